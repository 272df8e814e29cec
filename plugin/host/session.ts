// dsh's agents, sessions and messages.

import { randomUUID } from "node:crypto";
import { isAbsolute, relative, sep } from "node:path";

import type { Access } from "../addon.ts";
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
  header: { cwd?: string; parentSession?: string; origin?: string; seedLength?: number };
  events?: readonly SessionEvent[];
  snapshotEvents?(): readonly SessionEvent[];
  inheritedEventCount?: number;
  requestHeader(): { config: CallConfig } | undefined;
  deriveMessages(): readonly HostMessage[];
}

export interface Agent {
  id: string;
  session: Session;
  options: Partial<CallConfig> & Record<string, unknown>;
  status: string;
  inbox: Record<"nextTurn" | "nextStep", readonly HostMessage[]> & { remove(id: string): boolean };
  ctx: Context;
  followup(message: HostMessage): void;
  inject(message: HostMessage): void;
  cancel(cause: { kind: string }, options?: { keepInbox?: boolean }): void;
  whenIdle(): Promise<void>;
  /** No turn starts while `job` runs. It throws unless the agent is at rest. */
  runMaintenance(job: () => Promise<void>): Promise<void>;
}

/** The session's agent, while dsh has it loaded. */
export function agentOf(ctx: Context, session: string | undefined): Agent | undefined {
  return session === undefined ? undefined : service<{ get(id: string): Agent | undefined }>(ctx, "agents", "get")?.get(session);
}

/** The whole log. dsh copies it after every change, so this is not for use on each turn. */
export function eventsOf(session: Session): readonly SessionEvent[] {
  return session.snapshotEvents?.() ?? session.events ?? [];
}

/** How many of the first events a fork took over from its parent. */
export function inheritedEvents(session: Session): number {
  return session.inheritedEventCount ?? session.header.seedLength ?? 0;
}

/** dsh 0.2 can move a session to another folder. */
export function cwdOf(ctx: Context, session: Session): string | undefined {
  type Directories = { get(session: Session): string | undefined };
  if (!folders.has(session))
    folders.set(session, service<Directories>(ctx, "workingDirectory", "get")?.get(session) ?? session.header.cwd);
  return folders.get(session);
}

export function isSubagent({ header }: Pick<Session, "header">): boolean {
  return header.origin === "subagent";
}

/** The session that started a subagent. A fork has a parent too, which does not count. */
export function parentOf(session: Pick<Session, "header">): string | undefined {
  return isSubagent(session) ? session.header.parentSession : undefined;
}

export function forkedFrom(session: Session): string | undefined {
  return isSubagent(session) ? undefined : session.header.parentSession;
}

export function isRunning(agent: Agent): boolean {
  return agent.status !== "idle";
}

/** The messages that wait for the agent's next step or turn. */
export function queuedMessages({ inbox }: Agent): HostMessage[] {
  return [...inbox.nextTurn, ...inbox.nextStep];
}

/** The route of the session's latest request. */
export function lastRoute(session: Session): CallConfig | undefined {
  return session.requestHeader()?.config;
}

export function queueTurn(agent: Agent, message: HostMessage): void {
  agent.followup(message);
}

/** Starts no turn. */
export function addToNextStep(agent: Agent, message: HostMessage): void {
  agent.inject(message);
}

/** As dsh's own button does, this keeps the queued messages. */
export function stopTurn(agent: Agent): void {
  agent.cancel({ kind: "user" }, { keepInbox: true });
}

interface SandboxPolicy {
  defaultMode?: Access;
  resolve(request: { session: Session }): { mode: Access; workspaceRoot: string };
}

export const sandboxPolicy = (ctx: Context): SandboxPolicy | undefined => service<SandboxPolicy>(ctx, "sandboxPolicy", "resolve");

// Asking dsh for these is slow, as it may read the whole log, so they are kept until an event changes them.
let access = new WeakMap<Session, { mode: Access; fallback: Access | undefined }>();
let planning = new WeakMap<Session, boolean>();
let folders = new WeakMap<Session, string | undefined>();

/** Keeps `accessOf`, `inPlanMode` and `cwdOf` current until the row is unloaded. */
export function followModes(ctx: Context): void {
  access = new WeakMap();
  planning = new WeakMap();
  folders = new WeakMap();
  ctx.on("session/event", (session: Session, event: SessionEvent) => {
    if (isPlanEvent(event)) planning.set(session, event.data.active);
    else if (isAccessEvent(event)) for (const kept of [access, folders]) kept.delete(session);
  });
}

/** Calls `listener` when `accessOf` or `inPlanMode` may have changed for a session. */
export function onModeChanged(ctx: Context, listener: (session: Session) => void): void {
  ctx.on("session/event", (session: Session, event: SessionEvent) => {
    // After the event's other listeners, among which are those that keep the modes.
    if (isPlanEvent(event) || isAccessEvent(event)) queueMicrotask(() => listener(session));
  });
}

function isAccessEvent({ type }: SessionEvent): boolean {
  return /^(sandbox|permission|working-directory)\//.test(type);
}

/** What the session allows now. A host that cannot say gets the narrowest. */
export function accessOf(ctx: Context, session: Session): Access {
  const policy = sandboxPolicy(ctx);
  if (!policy) return "read-only";
  const known = access.get(session);
  if (known && known.fallback === policy.defaultMode) return known.mode;
  const { mode: granted, workspaceRoot } = policy.resolve({ session });
  // An agent may edit the folder that it runs in, and a model can move its session out of the workspace.
  const mode = granted === "workspace-write" && hasLeft(ctx, session, workspaceRoot) ? "read-only" : granted;
  access.set(session, { mode, fallback: policy.defaultMode });
  return mode;
}

function hasLeft(ctx: Context, session: Session, workspace: string): boolean {
  const cwd = cwdOf(ctx, session);
  if (cwd === undefined || cwd === session.header.cwd) return false;
  const way = relative(workspace, cwd);
  return isAbsolute(way) || way.split(sep)[0] === "..";
}

function isPlanEvent(event: SessionEvent): event is SessionEvent<{ active: boolean }> {
  return event.type === "plan/mode";
}

export function inPlanMode(session: Session): boolean {
  const active = planning.get(session) ?? eventsOf(session).findLast(isPlanEvent)?.data.active ?? false;
  planning.set(session, active);
  return active;
}

/** Takes effect at the next step. In the web app the service belongs to the agent's preset. */
export function leavePlanMode(agent: Agent): void {
  type PlanMode = { set(agent: Agent, active: boolean): unknown };
  type Presets = { serviceFor(agent: Agent, name: string): PlanMode | undefined };
  const own = service<Presets>(agent.ctx, "agentPresets", "serviceFor")?.serviceFor(agent, "planMode");
  (own ?? service<PlanMode>(agent.ctx, "planMode", "set"))?.set(agent, false);
}

/** The agent, and then each of those above it that dsh has loaded. */
export function lineageOf(agent: Agent): Agent[] {
  const parent = agentOf(agent.ctx, parentOf(agent.session));
  return parent ? [agent, ...lineageOf(parent)] : [agent];
}

/** The session at the top of a subagent's chain of parents, as far as dsh has them loaded. */
export function rootOf(agent: Agent): string {
  const { session } = lineageOf(agent).at(-1) ?? agent;
  return parentOf(session) ?? session.id;
}

export function isHeadless(ctx: Context): boolean {
  return ctx.get("headlessStartup") !== undefined;
}

/** Calls `listener` on each event of every session, until the row is unloaded. */
export function onEvent(ctx: Context, listener: (session: Session, event: SessionEvent) => void): void {
  ctx.on("session/event", listener);
}

export function onAgentLoaded(ctx: Context, listener: (agent: Agent) => void): void {
  ctx.on("agent/created", ({ agent }: { agent: Agent }) => listener(agent));
}

export function onSessionUnloaded(ctx: Context, listener: (session: Session) => void): void {
  ctx.on("session/disposed", listener);
}

/** Calls `listener` on each event of one type in the agent's log, until the result is called. */
export function onLogged(agent: Agent, type: string, listener: () => void): () => void {
  return agent.ctx.on("session/event", (session: Session, event: SessionEvent) => {
    if (event.type === type && session === agent.session) listener();
  });
}

export function userMessage(text: string, source: Source): HostMessage {
  return { id: randomUUID(), role: "user", content: [{ type: "text", text }], source };
}

/** The text blocks, without reasoning. */
export function textOf(blocks: readonly Block[]): string {
  return blocks.map((block) => (block.type === "text" ? block.text : "")).join("");
}
