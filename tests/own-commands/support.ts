// Skills and MCP servers as a user would set them up.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { defer } from "../support/cleanup.ts";
import { writeFile } from "../support/index.ts";
import { answer } from "./server.ts";

export const addSkill = (folder: string, name: string) =>
  writeFile(
    join(folder, "skills", name, "SKILL.md"),
    `---\nname: ${name}\ndescription: Does ${name} <b>things</b>\n---\nFollow the ${name} steps.\n`,
  );

export const STDIO_SECRET = "stdio-$HOME-${PATH}-hush";
export const HTTP_SECRET = "http-hush-hush";

/** One server of each kind, as the config of its row in dsh. */
export async function startServers() {
  const http = createServer(async (request, response) => {
    if (request.method !== "POST") return void response.writeHead(405).end();
    const reply = answer(JSON.parse(await text(request)), { secret: request.headers.authorization });
    response.writeHead(reply ? 200 : 202, { "content-type": "application/json" }).end(reply);
  }).listen(0, "127.0.0.1");
  await once(http, "listening");
  defer(() => void http.close().closeAllConnections());
  const url = `http://127.0.0.1:${(http.address() as AddressInfo).port}/mcp`;
  const env = { NOTES_TOKEN: STDIO_SECRET };
  return {
    notes: { serverName: "notes", transport: "stdio", command: "node", args: ["server.ts"], cwd: import.meta.dirname, env },
    web: { serverName: "web", transport: "streamable-http", url, headers: { Authorization: `Bearer ${HTTP_SECRET}` } },
  };
}
