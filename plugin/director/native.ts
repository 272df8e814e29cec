// What the addon exports for roles and subagents. Strings named after a type hold that type as JSON.

import type { NativeFacts } from "../facts.ts";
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
  /** `Start`. Throws if the call cannot run. */
  plan(args: string): string;
  verdicts(): string;
  listing(locale: string): string;
}

export interface NativeChild {
  hasTerms(): boolean;
  /** Returns whether there are new terms to write. */
  load(loadedChild: string, parent: NativeChild | undefined): boolean;
  takeRoute(choice: string): void;
  moveTo(choice: number): void;
  route(): string;
  persona(): string | null;
  isCapped(): boolean;
  hasFallback(): boolean;
  /** Throws if its terms are lost, as `wishes` does. */
  check(): void;
  toolFilter(origin: string): string;
  hostFilter(tools: string): string;
  wishes(origin: string): string;
}

export interface NativeSubagents {
  begin(child: NativeChild, begun: string): void;
  end(session: string, ending: string): void;
  spend(session: string, usage: string): void;
  effort(child: NativeChild, supported: string[]): string | null;
  handOver(session: string, requestFailure: string): Promise<number | null>;
  isClosing(session: string): boolean;
  refusal(session: string): string | null;
  admits(session: string): Promise<boolean>;
  finished(session: string, parent: string): Promise<string>;
  addendum(session: string, parent: string): Promise<string>;
  close(session: string, caller: string | undefined): Promise<string>;
  status(): string;
}

type Handler = (question: string) => Promise<string>;

interface Exports {
  Roles: new () => NativeRoles;
  RoleCheck: new (roles: NativeRoles, supervisor: NativeSupervisor, row: string, caller: string) => NativeCheck;
  Subagents: new (
    supervisor: NativeSupervisor,
    facts: NativeFacts,
    halt: Handler,
    release: Handler,
    parentOf: Handler,
  ) => NativeSubagents;
  Child: new (facts: NativeFacts, session: string) => NativeChild;
  parseRow(row: string): string;
  fitEffort(choice: string, supported: string[]): string;
  delegationTools(row: string): string;
  subagentToClose(args: string): string;
  leastAccess(sessionModes: string): string;
  withNotes(text: string, notes: string[]): string;
}

export const addon = (): Exports => loadAddon<Exports>();

export function decode<T>(json: string): T {
  return JSON.parse(json) as T;
}

export { encode };
