// dsh's tools service: offering a tool, and showing what an agent CLI's tool did.

import type { CardResult, DshTool, ToolFilter } from "../addon.ts";
import { type Context, service } from "./context.ts";
import { type Agent, type Block, onLogged } from "./session.ts";

export interface Execution {
  name: string;
  callId: string;
  arguments?: Record<string, unknown>;
  agent?: Agent;
  signal: AbortSignal;
}

interface Result {
  isError: boolean;
  value?: CardResult;
  error?: { message: string; info?: { name: string } };
  content: Block[];
  meta?: unknown;
}

export interface Tools {
  register(definition: object): () => void;
  get(name: string, agent: Agent): { parameters: object } | undefined;
  view(agent: Agent): Record<"knownNames" | "restrictableNames", Set<string>>;
  restrict(filter: ToolFilter): () => void;
  guard(refuse: (call: Execution) => string | undefined): () => void;
  presentAs?(mode: "native"): () => void;
}

/** The service, if this host has it with all of `methods`. */
export function toolsOf(ctx: Context, ...methods: (keyof Tools)[]): Tools | undefined {
  return service<Tools>(ctx, "tools", ...methods);
}

export function hasTool(ctx: Context, agent: Agent, name: string): boolean {
  return toolsOf(ctx, "get")?.get(name, agent) !== undefined;
}

interface Offered<Value> extends DshTool {
  /** dsh does not check the arguments against the schema. */
  execute(args: object, caller: Agent, signal: AbortSignal): Promise<Value>;
  render(value: Value): string;
}

/** Offers a tool, whose calls run in parallel, until the result is called or the row is unloaded. */
export function offerTool<Value extends object>(ctx: Context, tool: Offered<Value>): () => void {
  const { name, description, properties, required } = tool;
  const render = (value: Value): Block[] => [{ type: "text", text: tool.render(value) }];
  const values = new WeakMap<Execution, Value>();
  return (ctx.get("tools") as Tools).register({
    name,
    description,
    parameters: { type: "object", properties, required },
    output: {
      schema: { type: "object" },
      render: (_args: unknown, value: Value): Block[] => render(value),
    },
    isConcurrencySafe: () => true,
    async execute(args: object | null, execution: Execution): Promise<Value> {
      const { agent, signal } = execution;
      if (!agent) throw new Error(`${name} can only be called by an agent.`);
      const value = await tool.execute(args ?? {}, agent, signal);
      values.set(execution, value);
      return value;
    },
    // When a turn is stopped, dsh also says "aborted" of calls that had ended, whose work the model would then do again.
    finalizeContent(execution: Execution, { error }: Result): Block[] | undefined {
      const value = values.get(execution);
      return value && error?.info?.name === "AbortError" ? render(value) : undefined;
    },
  });
}

/** Holds back the result of each call of a tool until `wait` is over, until the row is unloaded. */
export function afterTools(ctx: Context, wait: (caller: Agent, signal: AbortSignal) => Promise<unknown> | undefined): void {
  ctx.on("tools/execute", async ({ agent, signal }: Execution, next: () => Promise<Result>): Promise<Result> => {
    const result = await next();
    if (agent) await wait(agent, signal);
    return result;
  });
}

/**
 * Makes `name` callable for the rest of the agent's current step. It exists only between the model's reply and the
 * step's end, so no model is ever offered it; being the agent's own, it passes any tool filter.
 */
export function mirrorForStep(agent: Agent, name: string, resultOf: (callId: string) => Promise<CardResult | undefined>): void {
  const undo = [
    toolsOf(agent.ctx)?.register({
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
    return toolsOf(agent.ctx)?.presentAs?.("native");
  } catch {
    // The agent's own scope has chosen already. That choice stands.
    return undefined;
  }
}
