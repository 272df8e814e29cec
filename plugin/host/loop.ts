// The points at which a plugin takes part in an agent's steps. Each listens until the row is unloaded.

import type { Status, Usage } from "../addon.ts";
import { sourceName } from "../names.ts";
import type { Context } from "./context.ts";
import { isInstruction, type ModelRequest } from "./llm.ts";
import { effortIds } from "./models.ts";
import { type Agent, type CallConfig, type HostMessage, onEvent, type Session, type SessionEvent, textOf } from "./session.ts";
import type { RunResult } from "./subagents.ts";

export interface Assembly {
  sections: { name: string; text: string; interpolate?: boolean }[];
  variables: Record<string, string | undefined>;
  tools: { name: string }[];
}

export interface RequestFailure {
  code: string;
  message: string;
}

type Next<T> = () => Promise<T>;
type Step = { agent: Agent; signal: AbortSignal };
type Entry = { kind: "enter"; messages: HostMessage[] } | { kind: "reject" };
export type Mail = { agent: Agent; message: HostMessage };

/** Calls `listener` when a turn takes up a message, before the prompt is assembled. */
export function onClaimed(ctx: Context, listener: (agent: Agent, message: HostMessage) => void): void {
  ctx.on("agent/inbox/claimed", ({ agent, message }: Mail) => listener(agent, message));
}

/** Calls `listener` when a queued message is dropped. */
export function onDiscarded(ctx: Context, listener: (message: HostMessage) => void): void {
  ctx.on("agent/inbox/discarded", ({ message }: Mail) => listener(message));
}

/** The first thing in a step: the system prompt, before its `{{variables}}` are filled in. */
export function onAssemble(ctx: Context, change: (agent: Agent, assembly: Assembly) => Promise<Assembly>): () => void {
  return ctx.on("system-prompt/assemble", async (_draft: unknown, { agent }: { agent?: Agent }, next: Next<Assembly>) => {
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

/** A turn is about to end with this reply. A message added now gives it a further step, and an error fails it. */
export function onLastReply(ctx: Context, listener: (agent: Agent, text: () => string) => void): void {
  const text = ({ session }: Agent): string =>
    textOf(session.deriveMessages().findLast((it) => it.role === "assistant")?.content ?? []);
  ctx.on("agent/turn-stopping", ({ agent }: Step) => listener(agent, () => text(agent)));
}

export function onRequest(ctx: Context, change: (step: Step, config: CallConfig) => Promise<CallConfig>): void {
  ctx.on("agent/request", async (step: Step, next: Next<CallConfig>) => change(step, await next()));
}

/** An agent stays in here, without a route, between its pinned turns, so that its listeners are added only once. */
const pins = new WeakMap<Agent, CallConfig | undefined>();

export function pinRoute(agent: Agent, config: CallConfig): () => void {
  async function pin(_step: unknown, next: Next<CallConfig>): Promise<CallConfig> {
    const [pinned, picked] = [pins.get(agent), await next()];
    if (!pinned) return picked;
    const { provider, model, reasoningEffort } = pinned;
    // An agent may have reported since that its model lacks the effort, and dsh would end the turn over that.
    const keeps = reasoningEffort && (await effortIds(agent.ctx, provider, model)).includes(reasoningEffort);
    return withRoute(picked, provider, model, keeps ? reasoningEffort : undefined);
  }
  // From 0.1.5 dsh announces a pick at the next step, where it would be false and would cause a step of its own.
  async function withoutAnnouncement(_step: unknown, next: Next<Entry>): Promise<Entry> {
    const [pinned, entry] = [pins.get(agent), await next()];
    if (!pinned || entry.kind !== "enter") return entry;
    return { ...entry, messages: entry.messages.filter(({ source }) => sourceName(source) !== "model-selection") };
  }
  if (!pins.has(agent)) {
    agent.ctx.on("agent/request", pin, { prepend: true });
    agent.ctx.on("agent/pre-step", withoutAnnouncement, { prepend: true });
  }
  pins.set(agent, config);
  return () => void pins.set(agent, undefined);
}

export function withRoute(config: CallConfig, provider: string, model: string, effort?: string | null): CallConfig {
  const { reasoningEffort: _proposed, ...rest } = config;
  return { ...rest, provider, model, ...(effort && { reasoningEffort: effort }) };
}

/** By session, how to know the request that its loop is about to make. */
const awaited = new WeakMap<Session, { signal: AbortSignal; newest: string | undefined }>();

/** Keeps `isStep` working until the row is unloaded. */
export function followSteps(ctx: Context): void {
  const expect = async ({ agent: { session }, signal }: Step, next: Next<CallConfig>): Promise<CallConfig> => {
    const newest = session.deriveMessages().findLast((message) => !isInstruction(message))?.id;
    const config = await next();
    awaited.set(session, { signal, newest });
    return config;
  };
  ctx.on("agent/request", expect, { prepend: true });
  onEvent(ctx, (session, { type, data }) => {
    const step = awaited.get(session);
    // From 0.1.5 dsh logs a step's own messages only after it has chosen the route.
    if (step && type === "user/message") step.newest = (data as HostMessage).id;
    if (type === "assistant/message" || type === "step/end") awaited.delete(session);
  });
}

/** Whether the session's own loop asks. Other plugins use its id too, but without its history or its turn's signal. */
export function isStep(session: Session, { signal, messages }: ModelRequest): boolean {
  const step = awaited.get(session);
  if (!step || step.signal !== signal) return false;
  return step.newest === undefined || messages.findLast(({ id }) => id === step.newest) !== undefined;
}

/** Comes before dsh's own retries. If `recover` returns true, the request is built and sent again. */
export function onRequestFailure(ctx: Context, recover: (agent: Agent, failure: RequestFailure) => Promise<boolean>): void {
  type Failed = Step & { failure: RequestFailure };
  const listener = async ({ agent, failure }: Failed, next: Next<unknown>): Promise<unknown> =>
    (await recover(agent, failure)) ? { kind: "retry" } : next();
  ctx.on("agent/request-error", listener, { prepend: true });
}

const STATUSES: Record<string, Status> = {
  completed: "done",
  aborted: "cancelled",
  "max-tokens": "output_limit",
  refusal: "declined",
};

/** For dsh's reason why a subagent stopped. */
export function statusOf(stopReason: string): Status {
  return STATUSES[stopReason] ?? "failed";
}

export interface LifeListeners {
  /** A subagent got work, whichever tool sent it. */
  started(session: string): void;
  /** A subagent has no more work, or with no result, dsh has unloaded it. This comes before its parent's next step. */
  settled(session: string, result?: RunResult): void;
  replied(session: string, provider: string | undefined, usage: Partial<Usage>): void;
  /** `error` is the cause, if the turn failed. */
  turnEnded(session: string, error: string | undefined): void;
}

export function onLife(ctx: Context, listeners: LifeListeners): void {
  type End = { id: string; stopReason: string; lastAssistantMessage?: RunResult["output"] };
  type Logged = { message?: HostMessage; usage?: Partial<Usage>; reason?: { error?: { message: string } } };
  ctx.on("subagent/start", ({ id }: { id: string }) => listeners.started(id));
  ctx.on("subagent/end", ({ id, stopReason, lastAssistantMessage: output = [] }: End) =>
    listeners.settled(id, { stopReason, output }),
  );
  ctx.on("agent/disposed", ({ agent }: Step) => listeners.settled(agent.id));
  onEvent(ctx, ({ id }, event) => {
    const { type, data } = event as SessionEvent<Logged>;
    if (type === "assistant/message" && data.usage) listeners.replied(id, data.message?.source.provider, data.usage);
    if (type === "turn/end") listeners.turnEnded(id, data.reason?.error?.message);
  });
}
