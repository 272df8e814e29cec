// Stands in for a vendor's API: it refuses requests as that API does, and passes the others on to the mock.
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, request } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { defer } from "./cleanup.ts";

export interface Refusal {
  status: number;
  headers?: Record<string, string>;
  body: unknown;
}

export type Rule = (request: { body: string; headers: IncomingHttpHeaders }) => Refusal | false | undefined;

export async function startGateway(target: string) {
  const server = createServer(async (incoming, outgoing) => {
    const body = await text(incoming).catch(() => "");
    const refusal = gateway.refuses?.({ body, headers: incoming.headers });
    if (refusal) {
      gateway.refused++;
      outgoing.writeHead(refusal.status, { "content-type": "application/json", ...refusal.headers });
      return void outgoing.end(JSON.stringify(refusal.body));
    }
    const options = { method: incoming.method, headers: { "content-type": "application/json" } };
    const upstream = request(target + incoming.url, options, (reply) => {
      reply
        .on("error", () => outgoing.destroy())
        .pipe(outgoing.writeHead(reply.statusCode!, { ...reply.headers, ...gateway.headers }));
    });
    outgoing.on("close", () => upstream.destroy());
    upstream.on("error", () => outgoing.destroy()).end(body);
  });
  // As many company proxies do.
  server.on("upgrade", (_, socket) => {
    gateway.upgrades++;
    socket.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\n\r\n");
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  defer(() => server.closeAllConnections());
  const gateway = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** Decides on each request from now on. */
    refuses: undefined as Rule | undefined,
    /** Added to the replies that it passes on. */
    headers: {} as Record<string, string>,
    /** How many requests it has refused. */
    refused: 0,
    /** How many WebSocket connections it has refused. */
    upgrades: 0,
  };
  return gateway;
}
