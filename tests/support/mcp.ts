// The official MCP client, on a server's stdio.
import { createRequire } from "node:module";
import { toolPath } from "../../scripts/tools.mjs";
import { defer } from "./cleanup.ts";
import type { Env } from "./processes.ts";

const load = (module: string) =>
  createRequire(toolPath("mcp-client", "..", "package.json"))(`@modelcontextprotocol/sdk/${module}`);
const { Client } = load("client/index.js");
const { StdioClientTransport } = load("client/stdio.js");
const { ElicitRequestSchema, ListRootsRequestSchema } = load("types.js");

export interface Connection {
  env: Env;
  cwd: string;
  /** What the client calls itself. */
  name?: string;
  /** Fills in a form. The signal tells when the server takes it back. */
  elicit?: (form: any, signal: AbortSignal) => object | Promise<object>;
  /** As URLs. */
  roots?: string[];
}

export async function connectMcp([command, ...args]: string[], { env, cwd, name = "test", elicit, roots }: Connection) {
  const capabilities = { ...(elicit && { elicitation: {} }), ...(roots && { roots: {} }) };
  const client = new Client({ name, version: "1.0.0" }, { capabilities });
  if (elicit) client.setRequestHandler(ElicitRequestSchema, ({ params }, { signal }) => elicit(params, signal));
  if (roots) client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: roots.map((uri) => ({ uri })) }));
  const transport = new StdioClientTransport({ command, args, env, cwd, stderr: "pipe" });
  const server = {
    client,
    pid: 0,
    stderr: "",
    /** The result's text, whether it is an error, and its structured fields. */
    async call(tool: string, input: object = {}, options?: object) {
      const { content, isError, structuredContent } = await client.callTool({ name: tool, arguments: input }, undefined, options);
      return { text: content[0].text as string, isError, ...structuredContent };
    },
  };
  transport.stderr.on("data", (text) => (server.stderr += text));
  defer(() => void client.close());
  await client.connect(transport);
  server.pid = transport.pid;
  return server;
}
