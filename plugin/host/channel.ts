// The ways from dsh's page to a plugin. On either channel, dsh checks a request's host and origin, and its login where
// it has one, before `answer` sees it.

import { API_CHANNEL, OWN_CHANNEL, type Reply } from "../web/calls.ts";

export type Answer = (payload: unknown) => Promise<Reply>;

export interface Connection {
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

export function serveBehindApi({ fetch }: Connection, answer: Answer): void {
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
export function serveOwnChannel({ rpc }: Connection, answer: Answer): void {
  rpc.handle(OWN_CHANNEL.channel, async (_endpoint, payload) => ({ ok: true, value: await answer(payload) }), {
    authority: "loopback",
  });
}

const same = (value: unknown): unknown => value;
const anyValue = { parse: same };

/** The fields of a session projection whose state goes to the page unchanged: as 0.1.0 reads them, and as later versions do. */
export const FLAT_PROJECTION = { schema: anyValue, view: same };
export const WIRED_PROJECTION = { stateSchema: anyValue, wire: { viewSchema: anyValue, view: same } };
