// The points at which a plugin takes part in an agent's steps. Each listens until the row is unloaded.

import type { Usage } from "../generated/events.ts";
import type { Context } from "./context.ts";
import type { Agent, CallConfig, HostMessage, Session, SessionEvent } from "./session.ts";

export interface Assembly {
  sections: { name: string; text: string }[];
  variables: Record<string, string | undefined>;
}

export interface RequestFailure {
  code: string;
  message: string;
}

type Next<T> = () => Promise<T>;
type Step = { agent: Agent; signal: AbortSignal };
type Entry = { kind: "enter"; messages: HostMessage[] } | { kind: "reject" };

/** The first thing in a step: the system prompt, before its `{{variables}}` are filled in. */
export function onAssemble(ctx: Context, change: (agent: Agent, assembly: Assembly) => Promise<Assembly>): void {
  ctx.on("system-prompt/assemble", async (_draft: unknown, { agent }: { agent?: Agent }, next: Next<Assembly>) => {
    const assembly = await next();
    return agent ? change(agent, assembly) : assembly;
  });
}

/** The messages with which a step begins, before they are logged. */
export function onStep(ctx: Context, change: (step: Step, messages: HostMessage[]) => Promise<HostMessage[]>): void {
  ctx.on("agent/pre-step", async (step: Step, next: Next<Entry>): Promise<Entry> => {
    const entry = await next();
    return entry.kind === "enter" ? { ...entry, messages: await change(step, entry.messages) } : entry;
  });
}

export function onRequest(ctx: Context, change: (agent: Agent, config: CallConfig) => CallConfig): void {
  ctx.on("agent/request", async ({ agent }: Step, next: Next<CallConfig>) => change(agent, await next()));
}

/** Comes before dsh's own retries. If `recover` returns true, the request is built and sent again. */
export function onRequestFailure(ctx: Context, recover: (agent: Agent, failure: RequestFailure) => boolean): void {
  type Failed = Step & { failure: RequestFailure };
  const listener = async ({ agent, failure }: Failed, next: Next<unknown>): Promise<unknown> =>
    recover(agent, failure) ? { kind: "retry" } : next();
  ctx.on("agent/request-error", listener, { prepend: true });
}

export interface LifeListeners {
  /** A subagent got work, whichever tool sent it. */
  started(session: string): void;
  /** A subagent has no more work. For a continuable one, this comes before its parent is told. */
  settled(session: string): void;
  replied(session: string, provider: string | undefined, usage: Partial<Usage>): void;
  /** `error` is the cause, if the turn failed. */
  turnEnded(session: string, error: string | undefined): void;
}

export function onLife(ctx: Context, listeners: LifeListeners): void {
  type Logged = { message?: HostMessage; usage?: Partial<Usage>; reason?: { error?: { message: string } } };
  ctx.on("subagent/start", ({ id }: { id: string }) => listeners.started(id));
  ctx.on("subagent/end", ({ id }: { id: string }) => listeners.settled(id));
  ctx.on("agent/disposed", ({ agent }: Step) => listeners.settled(agent.id));
  ctx.on("session/event", ({ id }: Session, { type, data }: SessionEvent<Logged>) => {
    if (type === "assistant/message" && data.usage) listeners.replied(id, data.message?.source.provider, data.usage);
    if (type === "turn/end") listeners.turnEnded(id, data.reason?.error?.message);
  });
}
