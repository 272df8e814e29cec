// A dsh tool that runs nothing and reports what an external agent's tool did.

import type { CardResult } from "../addon.ts";
import { service } from "./context.ts";
import { type Agent, type Block, onLogged } from "./session.ts";

interface Execution {
  name: string;
  callId: string;
}

interface Result {
  isError: boolean;
  value?: CardResult;
  error?: { message: string };
  content: Block[];
  meta?: unknown;
}

interface Tools {
  register(definition: object): () => void;
  presentAs?(mode: "native"): () => void;
}

/**
 * Makes `name` callable for the rest of the agent's current step. It exists only between the model's reply and the
 * step's end, so no model is ever offered it; being the agent's own, it passes any tool filter.
 */
export function mirrorForStep(agent: Agent, name: string, resultOf: (callId: string) => Promise<CardResult | undefined>): void {
  const tools = agent.ctx.get("tools") as Tools;
  const undo = [
    tools.register({
      name,
      description: "Shows a tool call that an external agent made.",
      parameters: { type: "object" },
      output: {
        schema: { type: "object" },
        render: (_call: unknown, { text }: CardResult): Block[] => [{ type: "text", text }],
        presentationMeta: (_call: unknown, { meta }: CardResult) => meta,
      },
      isConcurrencySafe: () => true,
      async execute(_call: unknown, { callId }: Execution): Promise<CardResult> {
        const result = await resultOf(callId);
        if (!result) throw new Error(`${name} only shows what an external agent did`);
        return result;
      },
    }),
    // A thrown error would lose `meta`, which holds the exit code.
    agent.ctx.on("tools/execute", async (execution: Execution, next: () => Promise<Result>): Promise<Result> => {
      const result = await next();
      if (execution.name !== name || !result.value?.meta.failed) return result;
      return { isError: true, error: { message: result.value.text }, content: result.content, meta: result.meta };
    }),
    onLogged(agent, "step/end", () => undo.forEach((dispose) => dispose?.())),
    allowDirectCalls(agent),
  ];
}

/** Code mode refuses any call that is not made from a program. This lifts that until the result is called. */
export function allowDirectCalls(agent: Agent): (() => void) | undefined {
  try {
    return service<Tools>(agent.ctx, "tools")?.presentAs?.("native");
  } catch {
    // The agent's own scope has chosen already. That choice stands.
    return undefined;
  }
}
