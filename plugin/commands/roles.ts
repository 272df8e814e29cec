// `/roles`, and the two ways of adding roles that it shares with the settings page.

import { homedir } from "node:os";

import { decode, encode } from "../director/native.ts";
import type { Director } from "../director/state.ts";
import type { Additions, Language, Permits, Places, RolesCommand } from "../generated/commands.ts";
import { type Command, localeOf } from "../host/commands.ts";
import { nextRoute } from "../host/prompt.ts";
import { cwdOf } from "../host/session.ts";
import { pick } from "../words.ts";
import { addon } from "./native.ts";

export interface Added extends Omit<Additions, "roles"> {
  added: string[];
}

async function save(director: Director, additions: string): Promise<Added> {
  const { roles, ...report } = decode<Additions>(additions);
  const added = Object.keys(roles);
  if (added.length > 0) await director.write(added.map((id) => ({ op: "set", path: ["roles", id], value: roles[id] })));
  return { added, ...report };
}

/** `language` is that of the roles, and `locale` that of a refusal. */
export async function addStarterRoles(director: Director, language: Language, locale: string): Promise<Added> {
  return save(director, addon().starterRoles(director.roles, encode(language), locale));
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
  const files = await addon().readRoleFiles(director.supervisor.native, encode(places));
  return save(director, addon().importedRoles(director.roles, files, encode(permits), locale));
}

export function rolesCommand(director: Director): Command {
  const { ctx, roles } = director;
  return {
    name: "roles",
    description: "List the subagent roles, import agent files, or add starter roles",
    hint: "[import [overwrite] [widen] | starter [en|zh]]",
    async run(agent, input) {
      const locale = localeOf(ctx);
      const reply = ({ text, textZh }: Added): string => pick(locale, { en: text, zh: textZh });
      const command = decode<RolesCommand>(addon().parseRolesCommand(input, locale));
      if (command.verb === "starter") return reply(await addStarterRoles(director, command.language, locale));
      if (command.verb === "import")
        return reply(await importRoles(director, cwdOf(ctx, agent.session), locale, command.permits));
      const [route] = await Promise.all([nextRoute(ctx, agent), director.loadCatalog()]);
      return addon().listRoles(roles, encode(route), locale);
    },
  };
}
