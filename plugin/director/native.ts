// What the addon exports for roles and subagents. Strings named after a type hold that type as JSON.

import { encode, loadAddon, type NativeSupervisor } from "../native.ts";

export interface NativeRoles {
  update(section: string, unreadableWords: string): void;
  setCatalog(catalog: string): void;
  settings(): string;
  findings(): string;
  hasDefaultRoute(): boolean;
  /** Throws if dsh has no such transport. */
  transport(name: string): string;
  defaultFor(parentRoute: string, structured: boolean): string;
}

export interface NativeCheck {
  /** `Runnable`. Throws if the call cannot run. */
  call(call: string, continuable: boolean): string;
  verdicts(): string;
  listing(locale: string): string;
}

export interface NativeSubagents {
  begin(subagent: string, budget: string): void;
  end(session: string): void;
  spend(session: string, usage: string): void;
  parentOf(session: string): string | null;
  closing(session: string): Promise<void> | null;
  close(session: string): Promise<string>;
  status(): string;
}

type StepHandler = (step: string) => Promise<string>;

interface Exports {
  Roles: new () => NativeRoles;
  RoleCheck: new (roles: NativeRoles, supervisor: NativeSupervisor, row: string, caller: string) => NativeCheck;
  Subagents: new (supervisor: NativeSupervisor, halt: StepHandler, drain: StepHandler) => NativeSubagents;
  parseRow(row: string): string;
  fitEffort(choice: string, supported: string[]): string;
  hostFilter(toolFilter: string, tools: string[]): string;
  reasonToHandOver(trouble: string): string | null;
}

export const addon = (): Exports => loadAddon<Exports>();

export function decode<T>(json: string): T {
  return JSON.parse(json) as T;
}

export { encode };
