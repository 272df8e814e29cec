// The part of dsh's page that we use, typed by shape.

import type { ComponentType } from "react";

import type { Selection } from "../../plugin/web/calls.ts";

export interface Store<State> {
  getSnapshot(): State;
  subscribe(listener: () => void): () => void;
}

export interface SessionSummary {
  displayTitle: string;
  cwd?: string;
  parentId?: string;
  origin?: string;
  projectionValues?: {
    supervisorLastRoute?: Selection | null;
    /** Only a newer dsh has it. */
    modelSelection?: { next?: Selection | null };
  };
}

export interface SessionList {
  byId: Record<string, SessionSummary | undefined>;
  subagentsByParent?: Record<string, { entries: { id: string; mode?: string }[] } | undefined>;
  current?: string;
}

export interface Conversation {
  running: boolean;
  subagent?: { address: { mode: string }; parentAvailable: boolean } | null;
}

/** What dsh gives to a component in a session's slot. */
export interface SessionProps {
  sessionId: string;
  useSession<Value>(select: (conversation: Conversation) => Value): Value;
  useProjection(key: string): unknown;
}

export interface Connection {
  rpc: { call(channel: string, endpoint: string, payload: unknown): Promise<{ value?: unknown; error?: { message: string } }> };
}

export interface SlotOptions {
  id?: string;
  key?: string;
  order?: number;
  /** The lowest goes first. dsh's own entries have 0 unless they say otherwise. */
  priority?: number;
  label?(): string;
  select?(owner: never): unknown;
}

export interface SlotEntry {
  options: SlotOptions;
  component: unknown;
  locale?: string;
  inject?: unknown;
  children?: unknown;
  store?: unknown;
}

/** An approval or a question that waits for the user. */
export interface Interaction {
  kind: string;
  key: string;
  sessionId: string;
  payload: { approvalId: string; toolName?: string; callId?: string; reason?: string };
  respond(result: object): Promise<{ accepted: boolean; reason?: string }>;
}

export async function answerApproval(approval: Interaction, outcome: "allowed-once" | "rejected"): Promise<void> {
  const receipt = await approval.respond({
    ok: true,
    value: { sessionId: approval.sessionId, approvalId: approval.payload.approvalId, outcome },
  });
  if (!receipt.accepted) throw new Error(receipt.reason);
}

export interface Context {
  get(service: string): unknown;
  effect(start: () => () => void): unknown;
  on(event: string, listener: () => void): () => void;
  connection: Connection;
  remote: { $on(event: string, listener: () => void): () => void };
  locale: {
    register(namespace: string, dictionaries: Record<"en" | "zh", Record<string, string>>): () => void;
    bind(namespace: string): (key: string, values?: Record<string, string | number>) => string;
    getSnapshot(): { active: string };
  };
  sessions: {
    list: Store<SessionList>;
    open?(session: string): void;
    refreshSubagents?(parent: string): Promise<void>;
    openSubagent?(address: { parentSessionId: string; childSessionId: string; mode?: string }): void;
  };
  slots: {
    entries?(slot: string): readonly SlotEntry[];
    subscribe?(slot: string, listener: () => void): () => void;
    inject(slot: string, register: () => unknown): unknown;
    register<Props>(options: SlotOptions & { name: string; locale: string }, component: ComponentType<Props>): unknown;
  };
}

export const SERVICES = ["slots", "locale", "connection", "remote", "sessions"];

/** Calls `listener` when the settings or the providers may have changed. */
export function onHostChange(ctx: Context, listener: () => void): () => void {
  const stops = [
    ctx.remote.$on("settings/document-updated", listener),
    ctx.remote.$on("llm/adapters-updated", listener),
    ctx.on("connection/reset", listener),
  ];
  return () => stops.forEach((stop) => stop());
}

type ModelChoice = Store<{ current: Selection | null }>;

/** What the session's model picker shows. A host without the picker has none. */
export function modelChoiceOf(ctx: Context, session: string): ModelChoice | undefined {
  const directories = ctx.get("modelDirectories") as { directoryFor?(session: string): { store: ModelChoice } } | undefined;
  return directories?.directoryFor?.(session).store;
}

export async function openSession({ sessions }: Context, session: string): Promise<void> {
  const { parentId, origin } = sessions.list.getSnapshot().byId[session] ?? {};
  if (!parentId || origin !== "subagent") return sessions.open?.(session);
  // dsh opens only a subagent that it has listed under its parent.
  await sessions.refreshSubagents?.(parentId);
  const mode = sessions.list.getSnapshot().subagentsByParent?.[parentId]?.entries.find(({ id }) => id === session)?.mode;
  sessions.openSubagent?.({ parentSessionId: parentId, childSessionId: session, mode });
}
