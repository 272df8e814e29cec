// `/roles`, and the two ways of adding roles that it shares with the settings page.

import { homedir } from "node:os";

import { addon, type Additions, type Language, type Permits, type Places } from "../addon.ts";
import { checkAhead } from "../director/check.ts";
import type { Director } from "../director/state.ts";
import { type Command, localeOf } from "../host/commands.ts";
import { cwdOf } from "../host/session.ts";
import { storedSections } from "../settings.ts";
import { pick } from "../words.ts";

export interface Added extends Omit<Additions, "roles"> {
  added: string[];
}

async function save({ roles, ...report }: Additions, locale: string): Promise<Added> {
  const added = Object.keys(roles);
  if (added.length === 0) return { added, ...report };
  const stored = storedSections.get("roles");
  if (!stored) throw new Error("This dsh keeps no settings for plugins.");
  const present = new Map(Object.entries(((await stored.view()).value as { roles?: object }).roles ?? {}));
  const outcome = await stored.save(
    added.map((id) => ({ op: "set", path: ["roles", id], before: present.get(id), after: roles[id] })),
  );
  addon().checkAdded(outcome, locale);
  return { added, ...report };
}

/** `language` is that of the roles, and `locale` that of a refusal. */
export async function addStarterRoles(director: Director, language: Language, locale: string): Promise<Added> {
  return save(addon().starterRoles(director.roles, language, locale), locale);
}

/** Copies in the agent files of `workspace` and of the home folder. */
export async function importRoles(
  director: Director,
  workspace: string | undefined,
  locale: string,
  permits: Permits = { overwrite: false, widen: false },
): Promise<Added> {
  const { CLAUDE_CONFIG_DIR: claudeHome, CODEX_HOME: codexHome } = process.env;
  const places: Places = { workspace, home: homedir(), claudeHome, codexHome };
  const files = await addon().readRoleFiles(director.supervisor, places);
  return save(addon().importedRoles(director.roles, files, permits, locale), locale);
}

export function rolesCommand(director: Director): Command {
  const { ctx } = director;
  return {
    name: "roles",
    description: "List the subagent roles, import agent files, or add starter roles",
    hint: "[import [overwrite] [widen] | starter [en|zh]]",
    async run(agent, input) {
      const locale = localeOf(ctx);
      const reply = ({ text }: Added): string => pick(locale, text);
      const command = addon().parseRolesCommand(input, locale);
      if (command.verb === "starter") return reply(await addStarterRoles(director, command.language, locale));
      if (command.verb === "import")
        return reply(await importRoles(director, cwdOf(ctx, agent.session), locale, command.permits));
      return (await checkAhead(director, agent)).listing(locale);
    },
  };
}
