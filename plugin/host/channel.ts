// The ways from dsh's page to a plugin. On either channel, dsh checks a request's host and origin, and its login where
// it has one, before `answer` sees it.

import { API_CHANNEL, OWN_CHANNEL } from "../names.ts";
import type { Context } from "./context.ts";

export type Answer = (payload: unknown) => Promise<object>;

interface Connection {
  rpc: { handle(channel: string, handler: (endpoint: string, payload: unknown) => Promise<object>, options: object): unknown };
  fetch: {
    register(route: {
      path: string;
      methods: string[];
      requestBody: string;
      fetch(request: Request): Promise<Response>;
    }): unknown;
  };
}

/** `ctx` has the connection. dsh 0.1.2 took plugins' own channels away, and gave them routes. */
export function serveCalls(ctx: Context, answer: Answer): void {
  const connection = ctx.get("connection") as Connection;
  (connection.fetch ? serveBehindApi : serveOwnChannel)(connection, answer);
}

function serveBehindApi({ fetch }: Connection, answer: Answer): void {
  fetch.register({
    path: `${API_CHANNEL.channel}/${API_CHANNEL.endpoint}`,
    methods: ["POST"],
    requestBody: "buffered",
    async fetch(request) {
      const { rpcId, payload } = (await request.json()) as { rpcId: string; payload: unknown };
      return Response.json({ type: "server-response", rpcId, result: { ok: true, value: await answer(payload) } });
    },
  });
}

/** For a dsh without a login. As for its own settings, only this machine may call. */
function serveOwnChannel({ rpc }: Connection, answer: Answer): void {
  rpc.handle(OWN_CHANNEL.channel, async (_endpoint, payload) => ({ ok: true, value: await answer(payload) }), {
    authority: "loopback",
  });
}
