// A dsh plugin with a native model that answers at once, which shows what a turn costs in dsh alone.
// `fill N` adds N messages to the conversation.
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

async function* stream({ messages }) {
  const text = replyTo(textOf(messages.findLast((message) => message.source?.rpcId) ?? messages.at(-1)));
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
