// What the addon exports for guidance and the commands. Strings named after a type hold that type as JSON.

import type { NativeRoles } from "../director/native.ts";
import { loadAddon, type NativeSupervisor } from "../native.ts";

export interface Orchestration {
  isOn(): boolean;
  observe(logged: string): void;
  claim(text: string, isTask: boolean): void;
  /** Whether the mode is on and nothing is in its way. */
  applies(situation: string): boolean;
  /** `Words` */
  news(situation: string): string | null;
  /** `Standing | null` */
  standing(situation: string): string;
  answer(input: string, situation: string, locale: string): string;
}

interface Exports {
  Orchestration: new () => Orchestration;
  orchestrationRules(tool: string): string;
  readRoleFiles(supervisor: NativeSupervisor, places: string): Promise<object>;
  importedRoles(roles: NativeRoles, files: object, permits: string, locale: string): string;
  starterRoles(roles: NativeRoles, language: string, locale: string): string;
  parseRolesCommand(input: string, locale: string): string;
  hasRoles(roles: NativeRoles): boolean;
  /** `Guidance` */
  roleGuidance(roles: NativeRoles, row: string): string;
  lookUpRoles(roles: NativeRoles, row: string, lookup: string): string;
}

export const addon = (): Exports => loadAddon<Exports>();
