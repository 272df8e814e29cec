// Where dsh keeps our two sections of the settings. We write that file ourselves, so this is all that dsh does for it:
// it parses the file, locks it and tells its page of a change.

import { unwatchFile, watchFile } from "node:fs";

import type { Layout, SaveTarget, Section, Successor } from "../addon.ts";
import { type Context, hostModule } from "./context.ts";

/** A section's key in settings.yaml, and the id of its row. */
export const SECTION_IDS: Record<Section, string> = { roles: "subagent-director", agents: "supervisor" };

const POLL_MS = 200;

export interface SettingsFile extends SaveTarget {
  /** The text that a missing file stands for. */
  blank: string;
  layout(): Layout;
  /** Reads a text as dsh would read it in this file. Throws if dsh would refuse it. */
  parse(text: string): unknown;
  /** The file that dsh locks while it writes this one. */
  lock: string;
}

export interface SettingsSource {
  /** An edit of any of these may change the section. */
  paths: string[];
  /** The section as dsh started with it. */
  initial(): unknown;
  /** The section as the files have it now. Rejects with the file and the place, if dsh cannot read one of them. */
  read(): Promise<unknown>;
  file(): Promise<SettingsFile>;
  successor?: Successor;
}

export interface HostSettings {
  /** Runs `follow` once the section can be read. */
  open(ctx: Context, section: Section, follow: (ctx: Context, source: SettingsSource) => void): void;
  /** A row's config without the settings that are kept in it. */
  rowFields(section: Section, config: unknown): unknown;
  /** The language that the user picked in dsh. */
  locale(ctx: Context): string | undefined;
}

interface AtomicWrite {
  withFileLock<Result>(path: string, work: () => Promise<Result>): Promise<Result>;
  writeFileAtomic(path: string, text: string, options: { mode: number }): Promise<void>;
}

export const atomicWrite = (ctx: Context): Promise<AtomicWrite> => hostModule(ctx, "dsh-atomic-write");

/** Calls `listener` after each edit, until the row is unloaded. Polling follows a link, and a file that is replaced. */
export function onEdit(ctx: Context, path: string, listener: () => void): void {
  ctx.effect(() => {
    watchFile(path, { interval: POLL_MS, persistent: false }, listener);
    return () => unwatchFile(path, listener);
  });
}

let revision = 0;

/** Has the open pages load the settings again. */
export function announceChange(ctx: Context, section: Section): void {
  ctx.emit("settings/document-updated", SECTION_IDS[section], ++revision);
}
