// A proxy in front of the mock, for what the mock's own log drops and its replies cannot say.
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, request } from "node:http";
import type { AddressInfo } from "node:net";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { defer } from "../support/index.ts";

/** Gives the proxy's URL. `hear` gets each request as it was sent, and `rewrite` each line of a reply, which also gets `headers`. */
export async function tap(
  target: string,
  hear: (body: string, headers: IncomingHttpHeaders) => void,
  rewrite: (line: string) => string,
  headers = () => ({}),
) {
  const server = createServer(async (incoming, outgoing) => {
    const body = await text(incoming).catch(() => "");
    hear(body, incoming.headers);
    const upstream = request(
      target + incoming.url,
      { method: incoming.method, headers: { "content-type": "application/json" } },
      (reply) => {
        // A CLI that honours this header gets through its retries at once.
        outgoing.writeHead(reply.statusCode!, {
          "content-type": reply.headers["content-type"] ?? "text/plain",
          "retry-after-ms": "1",
          ...headers(),
        });
        createInterface({ input: reply })
          .on("line", (line) => outgoing.write(`${rewrite(line)}\n`))
          .on("close", () => outgoing.end())
          .on("error", () => outgoing.destroy());
      },
    );
    outgoing.on("close", () => upstream.destroy());
    upstream.on("error", () => outgoing.destroy()).end(body);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  defer(() => server.closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
