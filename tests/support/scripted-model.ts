// A dsh plugin for tests: native models that drive dsh's own tools, answered and logged by the mock.
import { createInterface } from "node:readline";
import { Readable } from "node:stream";

export const name = "scripted-model";
export const inject = ["llm"];

const ROUTES = ["scripted", "scripted-b"];
const MODELS = ["default", "small", "large"];
const EFFORTS = ["low", "medium", "high"].map((id) => ({ id, name: id }));

const textOf = (blocks) => blocks.flatMap((block) => (block.type === "text" ? block.text : [])).join("\n");

function chatMessages({ role, content, toolCallId }) {
  if (role === "tool") return { role, tool_call_id: toolCallId, content: textOf(content) };
  const results = content.filter((block) => block.type === "tool-result");
  if (results.length > 0)
    return results.map((result) => ({ role: "tool", tool_call_id: result.toolCallId, content: textOf(result.content) }));
  const calls = content.filter((block) => block.type === "tool-call");
  return {
    role,
    content: textOf(content),
    tool_calls: calls.map((call) => ({
      id: call.id,
      type: "function",
      function: { name: call.name, arguments: call.arguments },
    })),
  };
}

function ask(url: string, { model, system, messages, tools = [], signal, ...dsh }) {
  const body = {
    model,
    dsh,
    stream: true,
    // A title or summary request quotes the conversation, whose script must not run again.
    messages: [
      // From 0.1.5 the system prompt is among the messages, and the latest is the one in force.
      { role: "system", content: system ?? textOf(messages.findLast(({ role }) => role === "system")?.content ?? []) },
      ...messages.filter(({ role }) => role !== "system" && role !== "developer").flatMap(chatMessages),
      ...(dsh.purpose ? [{ role: "user", content: `[[say scripted ${dsh.purpose}]]` }] : []),
    ],
    tools: tools.map((tool) => ({ type: "function", function: tool })),
  };
  return fetch(`${url}/v1/chat/completions`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
    signal,
  });
}

/** The reply's pieces as `[block key, new block, text to append]`. */
async function* pieces(response: Response) {
  for await (const line of createInterface({ input: Readable.fromWeb(response.body) })) {
    const delta = line.startsWith("data: {") && JSON.parse(line.slice(6)).choices[0]?.delta;
    if (!delta) continue;
    if (delta.reasoning_content) yield ["reasoning", { type: "reasoning", text: "" }, delta.reasoning_content];
    if (delta.content) yield ["text", { type: "text", text: "" }, delta.content];
    for (const call of delta.tool_calls ?? [])
      yield [
        call.index,
        { type: "tool-call", id: call.id, name: call.function.name, arguments: "" },
        call.function.arguments ?? "",
      ];
  }
}

async function* stream(url: string, options) {
  const response = await ask(url, options);
  if (!response.ok) {
    yield {
      type: "finish",
      reason: {
        kind: "error",
        failure: { code: response.status === 401 ? "AUTH" : "SCRIPTED", message: (await response.json()).error.message },
      },
    };
    return;
  }
  const blocks = new Map();
  for await (const [key, fresh, text] of pieces(response)) {
    if (!blocks.has(key)) {
      yield { type: "block-start", index: blocks.size, blockType: fresh.type };
      blocks.set(key, { index: blocks.size, block: fresh });
    }
    const { index, block } = blocks.get(key);
    const isCall = block.type === "tool-call";
    block[isCall ? "arguments" : "text"] += text;
    yield isCall
      ? { type: "tool-call-delta", index, id: block.id, name: block.name, argumentsDelta: text }
      : { type: `${block.type}-delta`, index, text };
  }
  for (const ended of blocks.values()) yield { type: "block-end", ...ended };
  yield { type: "usage", usage: { inputTokens: 100, outputTokens: 10 } };
  yield { type: "finish", reason: { kind: blocks.has(0) ? "tool-calls" : "stop" } };
}

export function apply(ctx, { url }) {
  const describe = (provider, id) => ({ provider, id, name: id, ...(id !== "small" && { reasoning: { efforts: EFFORTS } }) });
  ctx.llm.registerAdapter(ROUTES, {
    providerInfo: (id) => ({ id, name: id }),
    providerRetryPolicy: () => undefined,
    providerCredential: () => undefined,
    imageRequestPricing: () => undefined,
    listModels: async (provider) => MODELS.map((id) => ({ provider, id, name: id })),
    resolveModel: async (provider, id) => describe(provider, id),
    prepareCall: async (provider, id) => ({ model: describe(provider, id), stream: (options) => stream(url, options) }),
    stream: (options) => stream(url, options),
  });
}
