// The addon's functions for the settings. Strings named after a type hold that type as JSON.

import type { Problem } from "../generated/config.ts";
import type { Carry, EditOutcome, EditRequest, Save, Section } from "../generated/edit.ts";
import { encode, loadAddon } from "../native.ts";

interface Editor {
  edit(editRequest: string): string;
}

interface Exports {
  SettingsEditor: new () => Editor;
  sectionIn(section: string, document: string): string;
  splitConfig(section: string, config: string): string;
  viewSection(section: string, settings: string, routes: string[]): string;
  readAgents(settings: string): string;
  pendingCarry(section: string, home: string, profile: string): string;
  mergeCarry(section: string, carry: string, settings: string): string;
}

const addon = (): Exports => loadAddon<Exports>();

/** Remembers what was deleted, for Undo. */
let editor: Editor | undefined;

/** `Ok` is null if the file already has what is asked for. */
export function editText(request: EditRequest): { Ok: Save | null } | { Err: EditOutcome } {
  editor ??= new (addon().SettingsEditor)();
  return JSON.parse(editor.edit(encode(request))) as ReturnType<typeof editText>;
}

export function sectionIn(section: Section, document: unknown): unknown {
  return JSON.parse(addon().sectionIn(encode(section), encode(document)));
}

export function splitConfig(section: Section, config: unknown): { row: unknown; settings: unknown } {
  const [row, settings] = JSON.parse(addon().splitConfig(encode(section), encode(config))) as unknown[];
  return { row, settings };
}

export function viewSection(section: Section, settings: unknown, routes: string[]): unknown {
  return JSON.parse(addon().viewSection(encode(section), encode(settings), routes));
}

export function readAgents(settings: unknown): [agents: unknown, problems: Problem[]] {
  return JSON.parse(addon().readAgents(encode(settings))) as ReturnType<typeof readAgents>;
}

export function pendingCarry(section: Section, home: string, profile: string): Carry | null {
  return JSON.parse(addon().pendingCarry(encode(section), home, profile)) as Carry | null;
}

export function mergeCarry(section: Section, carry: Carry, settings: unknown): [merged: unknown, kept: string[]] {
  return JSON.parse(addon().mergeCarry(encode(section), encode(carry), encode(settings))) as ReturnType<typeof mergeCarry>;
}
