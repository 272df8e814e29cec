// The model APIs of all clients, on loopback, answering as the prompt's script says.
import { defer } from "./cleanup.ts";
import { type Client, INSTALLED, toolCall } from "./dialects.ts";
import { requireTool } from "./paths.ts";
import { type Message, nextStep } from "./script.ts";

export interface ModelRequest {
  client: Client;
  model: string;
  system: string;
  userTexts: string[];
  toolResults: string[];
  /** The names of the tools on offer. */
  tools: string[];
  messages: Message[];
  /** From the scripted model only: the rest of dsh's request. */
  dsh?: { provider: string; sessionId: string; purpose?: string; reasoningEffort?: string; maxTokens?: number };
  /** The request as aimock normalised it, with the tools' schemas. */
  body: any;
}

/** What every reply costs. */
export const USAGE = { input: 100, output: 10 };

const usage = {
  input_tokens: USAGE.input,
  output_tokens: USAGE.output,
  prompt_tokens: USAGE.input,
  completion_tokens: USAGE.output,
  promptTokenCount: USAGE.input,
  candidatesTokenCount: USAGE.output,
};
const ERROR_TYPES: Record<number, string> = {
  400: "invalid_request_error",
  401: "authentication_error",
  429: "rate_limit_error",
};
/** A 401 names neither its status nor a login, so that a test of its cause cannot pass on the words. */
const ERROR_MESSAGES: Record<number, string> = { 401: "scripted refusal", 402: "Insufficient Balance" };
const PACES = { slow: { latency: 100, chunkSize: 8 }, cut: { latency: 20, chunkSize: 8, truncateAfterChunks: 8 } };

function readRequest(client: Client, body: any): ModelRequest {
  const messages: Message[] = body.messages.map(({ role, content, tool_calls }) => ({
    role,
    text: Array.isArray(content) ? content.map((part) => part.text ?? "").join("\n") : (content ?? ""),
    toolCalls: tool_calls?.map((call) => call.function) ?? [],
  }));
  const texts = (role: string) => messages.filter((message) => message.role === role).map((message) => message.text);
  const tools = body.tools?.map((tool) => tool.function.name) ?? [];
  return {
    client,
    model: body.model,
    system: texts("system").join("\n"),
    userTexts: texts("user"),
    toolResults: texts("tool"),
    tools,
    messages,
    dsh: body.dsh,
    body,
  };
}

/** Codex takes an MCP server's tool, and its own for subagents, as a name within a namespace, which aimock cannot say. */
function splitNamespaces(_, reply) {
  const write = reply.write.bind(reply);
  const split = (chunk: string) => chunk.replaceAll(/"name":"(mcp__\w+?|multi_agent_v1)__/g, '"namespace":"$1","name":"');
  reply.write = (chunk, ...rest) => write(typeof chunk === "string" ? split(chunk) : chunk, ...rest);
}

export type Mock = Awaited<ReturnType<typeof startMock>>;

export async function startMock() {
  const requests: ModelRequest[] = [];
  const lastBodies = new Map<Client, Buffer[]>();
  const gates = new Map<string, PromiseWithResolvers<void>>();
  const gate = (name: string) => gates.get(name) ?? gates.set(name, Promise.withResolvers()).get(name)!;
  const scripts: { prompt: string; directives: string; client?: Client }[] = [];

  function stepFor({ client, messages, tools }: ModelRequest) {
    const own = scripts.filter((script) => (script.client ?? client) === client);
    const scripted = (text: string) => own.reduceRight((all, { prompt, directives }) => all.split(prompt).join(directives), text);
    return nextStep(
      messages.map((message) => ({ ...message, text: scripted(message.text) })),
      tools,
    );
  }

  async function respond(request: ModelRequest) {
    requests.push(request);
    const { text, reasoning, calls, status, hold } = stepFor(request);
    if (hold !== undefined) await gate(hold).promise;
    if (status)
      return {
        status,
        error: { message: ERROR_MESSAGES[status] ?? `scripted failure ${status}`, type: ERROR_TYPES[status] ?? "api_error" },
      };
    const context = [request.system, ...request.userTexts].join("\n");
    const toolCalls = calls.map((call) => toolCall(request.client, call, context));
    return { usage, reasoning, ...(text && { content: text }), ...(toolCalls.length > 0 && { toolCalls }) };
  }

  // One server per client, since a request does not say whose tool names it wants.
  async function serve(client: Client) {
    const { LLMock } = requireTool("@copilotkit/aimock");
    const server = new LLMock({ host: "127.0.0.1", port: 0, logLevel: "silent", journalMaxEntries: 1 });
    const response = (body) => respond(readRequest(client, body));
    for (const [pace, timing] of Object.entries(PACES)) {
      server.addFixture({
        match: { predicate: (body) => stepFor(readRequest(client, body)).pace === pace },
        response,
        ...timing,
      });
    }
    server.addFixture({ match: { predicate: () => true }, response });
    const url = await server.start();
    // aimock would go on pacing a slow reply for minutes after its client has left.
    server.serverInstance.server.on("request", (_, reply) => reply.on("close", () => reply.end()));
    if (client === "codex") server.serverInstance.server.prependListener("request", splitNamespaces);
    server.serverInstance.server.prependListener("request", (request) => {
      const chunks: Buffer[] = [];
      request.on("data", (chunk) => chunks.push(chunk)).on("end", () => chunks.length > 0 && lastBodies.set(client, chunks));
    });
    defer(() => void server.stop());
    return [client, url];
  }

  return {
    urls: Object.fromEntries(await Promise.all([...INSTALLED, "scripted" as const].map(serve))) as Record<Client, string>,
    /** Every request so far, oldest first. */
    requests,
    /** The requests with `text` in a user message, without dsh's own for titles and summaries. */
    requestsWith: (text: string) =>
      requests.filter((request) => !request.dsh?.purpose && request.userTexts.some((user) => user.includes(text))),
    /** A client's latest request as it was sent, with what aimock leaves out, such as Codex's MCP tools. */
    lastBody: (client: Client) => Buffer.concat(lastBodies.get(client) ?? []).toString(),
    /** Answers a prompt in plain words as if it were these directives, for one client or for all. The latest call counts. */
    script: (prompt: string, directives: string, client?: Client) => void scripts.push({ prompt, directives, client }),
    /** Lets the replies behind `[[hold NAME]]` go, now and from now on. */
    release: (name: string) => gate(name).resolve(),
  };
}
