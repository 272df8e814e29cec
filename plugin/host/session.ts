// dsh's agents, sessions and messages.

import { randomUUID } from "node:crypto";

import type { Access } from "../generated/config.ts";
import { type Context, service } from "./context.ts";

export type Block =
  | { type: "text"; text: string }
  | { type: "reasoning"; text: string }
  | { type: "image"; attachment: unknown }
  | { type: "tool-call"; id: string; name: string; arguments: string }
  | { type: "tool-result"; toolCallId: string; content: Block[]; isError?: boolean };

export interface Source {
  kind: string;
  plugin?: string;
  provider?: string;
  replayState?: { response?: unknown };
  [field: string]: unknown;
}

export interface HostMessage {
  id: string;
  role: string;
  content: Block[];
  source: Source;
}

export interface SessionEvent<Data = unknown> {
  type: string;
  seq: number;
  data: Data;
}

/** The route of a model request. */
export interface CallConfig {
  provider: string;
  model: string;
  reasoningEffort?: string;
  maxTokens?: number;
}

export interface Session {
  id: string;
  header: { cwd?: string; parentSession?: string; origin?: string; delegationDepth?: number; seedLength?: number };
  events?: readonly SessionEvent[];
  snapshotEvents?(): readonly SessionEvent[];
  inheritedEventCount?: number;
  requestHeader(): { config: CallConfig } | undefined;
  deriveMessages(): HostMessage[];
}

export interface Agent {
  id: string;
  session: Session;
  options: Partial<CallConfig> & Record<string, unknown>;
  status: string;
  ctx: Context;
  /** Queues a turn. */
  followup(message: HostMessage): void;
  /** Adds a message to the next step, without starting a turn. */
  inject(message: HostMessage): void;
  cancel(cause: { kind: string }, options?: { keepInbox?: boolean }): void;
  whenIdle(): Promise<void>;
}

interface Agents {
  get(session: string): Agent | undefined;
  list(): Agent[];
}

/** The session's agent, while dsh has it loaded. */
export function agentOf(ctx: Context, session: string): Agent | undefined {
  return service<Agents>(ctx, "agents", "get")?.get(session);
}

export function liveAgents(ctx: Context): Agent[] {
  return service<Agents>(ctx, "agents", "list")?.list() ?? [];
}

/** The whole log. dsh copies it after every change, so this is not for use on each turn. */
export function eventsOf(session: Session): readonly SessionEvent[] {
  return session.snapshotEvents?.() ?? session.events ?? [];
}

/** How many of the first events a fork took over from its parent. */
export function inheritedEvents(session: Session): number {
  return session.inheritedEventCount ?? session.header.seedLength ?? 0;
}

export function isSubagent(session: Session): boolean {
  return session.header.origin === "subagent";
}

/** What the session allows now. A host that cannot say gets the narrowest. */
export function accessOf(ctx: Context, session: Session): Access {
  const policy = service<{ resolve(request: { session: Session }): { mode: Access } }>(ctx, "sandboxPolicy", "resolve");
  return policy?.resolve({ session }).mode ?? "read-only";
}

const planning = new WeakMap<Session, boolean>();

function isPlanEvent(event: SessionEvent): event is SessionEvent<{ active: boolean }> {
  return event.type === "plan/mode";
}

/** Keeps `inPlanMode` current without reading the log again. */
export function followPlanMode(ctx: Context): void {
  ctx.on("session/event", (session: Session, event: SessionEvent) => {
    if (isPlanEvent(event)) planning.set(session, event.data.active);
  });
}

export function inPlanMode(session: Session): boolean {
  const active = planning.get(session) ?? eventsOf(session).findLast(isPlanEvent)?.data.active ?? false;
  planning.set(session, active);
  return active;
}

export function userMessage(text: string, source: Source): HostMessage {
  return { id: randomUUID(), role: "user", content: [{ type: "text", text }], source };
}

/** The text blocks, without reasoning. */
export function textOf(blocks: readonly Block[]): string {
  return blocks.map((block) => (block.type === "text" ? block.text : "")).join("");
}
