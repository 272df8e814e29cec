// A dsh plugin with a native model that answers at once, which shows what a turn costs in dsh alone.
// `fill N` adds N messages to the conversation, and `read N` reads `card.txt` N times with dsh's own tool.
import { order, replyTo } from "./replies.mjs";

export const name = "instant-model";
export const inject = ["llm"];

// Not from the user: for each of those dsh's titles read the whole log, and 10,000 would take minutes.
const source = { kind: name };
const filler = (n) => ({
  id: crypto.randomUUID(),
  role: "user",
  content: [{ type: "text", text: `Message ${n}, of an ordinary length for a chat.` }],
  source,
});
const textOf = (message) => message.content.map((block) => block.text ?? "").join("");

function* reads(count) {
  for (let index = 0; index < count; index++) {
    const call = { id: crypto.randomUUID(), name: "read" };
    const text = JSON.stringify({ file_path: "card.txt", offset: index + 1, limit: 1 });
    yield { type: "block-start", index, blockType: "tool-call" };
    yield { type: "tool-call-delta", index, ...call, argumentsDelta: text };
    yield { type: "block-end", index, block: { type: "tool-call", ...call, arguments: text } };
  }
  yield { type: "finish", reason: { kind: "tool-calls" } };
}

async function* stream({ messages }) {
  const asked = messages.findLastIndex((message) => message.source?.rpcId);
  const prompt = textOf(messages.at(asked));
  const { act, count } = order(prompt);
  if (act === "read" && !messages.slice(asked).some(({ role }) => role === "assistant")) return yield* reads(count);
  const text = replyTo(prompt);
  yield { type: "block-start", index: 0, blockType: "text" };
  yield { type: "text-delta", index: 0, text };
  yield { type: "block-end", index: 0, block: { type: "text", text } };
  yield { type: "finish", reason: { kind: "stop" } };
}

export function apply(ctx) {
  ctx.llm.registerAdapter(["instant"], {
    providerInfo: (id) => ({ id, name: id }),
    providerRetryPolicy: () => undefined,
    listModels: async (provider) => [{ provider, id: "default", name: "default" }],
    resolveModel: async (provider, id) => ({ provider, id, name: id }),
    imageRequestPricing: () => undefined,
    prepareCall: async (provider, id) => ({ model: { provider, id, name: id }, stream }),
    stream,
  });
  ctx.on("agent/pre-step", async (_, next) => {
    const step = await next();
    const fill = step.messages?.map((message) => order(textOf(message))).find(({ act }) => act === "fill");
    return fill ? { ...step, messages: [...step.messages, ...Array.from({ length: fill.count }, (_, n) => filler(n))] } : step;
  });
}
