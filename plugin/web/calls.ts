// What the page may ask of the plugin. Both sides import this file.

import type {
  Diagnosis,
  EditOutcome,
  NoticeKind,
  Overview,
  Problem,
  Remark,
  RouteInfo,
  Section,
  SettingsChange,
  Standing,
  Tool,
  Verdict,
  Words,
} from "../addon.ts";

/** Where the calls go: a channel of our own, or on a dsh that gives plugins none, a route behind its `/api`. */
export const OWN_CHANNEL = { channel: "/dsh-supervisor", endpoint: "call" };
export const API_CHANNEL = { channel: "/api", endpoint: "dsh-supervisor/call" };

/** The session projection that holds the `Selection` of the last model request, or null. */
export const LAST_ROUTE = "supervisorLastRoute";

/** What a notice's message in the log has no room for. */
export interface NoticeFacts {
  kind: NoticeKind | "ownTurn" | "orchestrate";
  textZh: string;
}

export interface Selection {
  provider: string;
  model: string;
  reasoningEffort?: string;
}

export interface RouteLabel {
  id: string;
  name: string;
  preset?: string | null;
  /** One of our agents, not a provider of dsh's. */
  external: boolean;
}

export interface Routes {
  labels: RouteLabel[];
  /** By session, a provider that was picked and has not run yet. */
  picks: Record<string, string>;
}

export interface Provider {
  id: string;
  name: string;
  models: { id: string; name: string; efforts: string[] }[];
}

export interface SectionView {
  /** As delegation reads it, in the manual's spelling. A wrong value is as it was typed. */
  value: unknown;
  writable: boolean;
  /** Where to edit instead, if dsh would not heed a save. */
  overridden?: Words;
}

export interface Settings {
  /** A section is absent if its row is not mounted. */
  sections: Partial<Record<Section, SectionView>>;
  /** The roles that are not in force as they are shown, since they have a problem. */
  faultyRoles: { id: string; hasLastGood: boolean }[];
  routes: RouteInfo[];
  /** A path begins with the row or feature that the problem is in. */
  problems: Problem[];
}

export interface AddedRoles {
  added: string[];
  skipped: string[];
  remarks: Remark[];
}

export interface Calls {
  routes(request: object): Routes;
  /** Tells which route a session will run on next. */
  picked(request: { session: string; provider: string }): Routes;
  warm(request: { session: string; selection: Selection }): void;
  /** By the notice's English text. */
  notice(request: { text: string }): NoticeFacts | null;
  /** What an open approval is about. */
  approval(request: { session: string; callId: string }): Tool | null;
  allowForConversation(request: { session: string; callId: string }): void;
  /** What the subagent's parent was told beside its output. */
  subagentNotes(request: { session: string }): string[];
  overview(request: object): Overview;
  /** With a `route`, ends only the process that the session has on it. */
  stop(request: { session: string; route?: string }): void;
  release(request: { session: string }): void;
  /** Whether a subagent has anything left to release. */
  isHeld(request: { session: string }): boolean;
  /** Tells the language for the commands' replies. */
  language(request: { language: "en" | "zh" }): void;
  /** Orchestrate mode, if it is on, for a turn on `provider`. */
  orchestration(request: { session: string; provider?: string }): Standing | null;
  settings(request: object): Settings;
  /** Whether each role would run from the session, or without one, from a new session. */
  verdicts(request: { session?: string }): [id: string, Verdict][];
  providers(request: object): Provider[];
  edit(request: { section: Section; changes: SettingsChange[] }): EditOutcome;
  doctor(request: { route: string }): Diagnosis;
  addStarterRoles(request: { language: "en" | "zh" }): AddedRoles;
  /** From the home folder, and from the session's workspace. */
  importRoles(request: { session?: string; language?: "en" | "zh" }): AddedRoles;
}

export type CallName = keyof Calls;
export type RequestOf<Name extends CallName> = Parameters<Calls[Name]>[0];
export type ResultOf<Name extends CallName> = ReturnType<Calls[Name]>;

/** A failure travels as a value, because dsh's page rejects error codes that it does not know. */
export interface Reply {
  value?: unknown;
  error?: string;
}
