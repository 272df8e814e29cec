// Stands for other people's plugins: a transport that runs its child elsewhere, and a tool that wants structured output.
import { once } from "node:events";

export const name = "other-plugin";
export const inject = ["subagents", "tools"];

export function apply(ctx) {
  ctx.subagents.registerProvider({
    name: "elsewhere",
    capabilities: {},
    async start({ prompt: [{ text }], signal }) {
      const output = [{ type: "text", text: `elsewhere got ${text}` }];
      const ended = text === "hang" ? once(signal, "abort").then(() => "aborted") : Promise.resolve("completed");
      return { id: crypto.randomUUID(), result: ended.then((stopReason) => ({ output, stopReason })), async dispose() {} };
    },
  });
  ctx.tools.register({
    name: "structured",
    description: "Asks a child for an object.",
    parameters: { type: "object" },
    output: { schema: { type: "object" }, render: (_, value) => [{ type: "text", text: JSON.stringify(value) }] },
    async execute({ prompt }, { agent, signal }) {
      const request = { parent: agent, prompt: [{ type: "text", text: prompt }], outputSchema: { type: "object" } };
      const run = await ctx.subagents.startActivation({
        provider: "spawn",
        label: "structured",
        delivery: "caller",
        request,
        signal,
      });
      return (await run.result.finally(() => run.dispose())).structured;
    },
  });
}
