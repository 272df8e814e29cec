// What the settings page reads and writes.

import type { Supervisor } from "../api.ts";
import { problems } from "../core.ts";
import { currentDirector, NAMESPACE } from "../director/state.ts";
import type { Problem } from "../generated/config.ts";
import type { SettingsChange } from "../generated/edit.ts";
import type { Context } from "../host/context.ts";
import { storedSection } from "../host/web.ts";
import type { EditOutcome, Section, Settings } from "./calls.ts";
import { editSection } from "./native.ts";

const NAMESPACES: Record<Section, string> = { roles: NAMESPACE, agents: "supervisor" };

export function readSettings(ctx: Context, supervisor: Supervisor | undefined): Settings {
  const [roles, agents] = [NAMESPACES.roles, NAMESPACES.agents].map((namespace) => storedSection(ctx, namespace));
  const routes = supervisor?.routes() ?? [];
  // A route's own problems are shown on its card.
  const onCards = new Set(routes.flatMap((route) => route.problems.map(({ path }) => path)));
  return {
    sections: { roles: roles?.value, agents: agents?.value },
    writable: (roles ?? agents)?.writable ?? false,
    routes,
    problems: problems()
      .filter(({ path }) => !onCards.has(path))
      .map(({ source, path, ...words }) => ({ path: [source, path].filter(Boolean).join(": "), ...words })),
  };
}

/** What is wrong already does not count, or a file with two faults could not be mended one at a time. */
function newProblems(section: Section, before: unknown, after: unknown): Problem[] {
  const director = currentDirector();
  if (section !== "roles" || !director) return [];
  const known = new Set(director.validate(before).problems.map(({ path }) => path));
  return director.validate(after).problems.filter(({ path }) => !known.has(path));
}

export async function edit(ctx: Context, section: Section, changes: SettingsChange[]): Promise<EditOutcome> {
  for (;;) {
    const stored = storedSection(ctx, NAMESPACES[section]);
    if (!stored) throw new Error(`dsh has no settings for the ${section} now.`);
    const edited = editSection(stored.value, changes);
    if ("Err" in edited) return { conflicts: edited.Err, problems: [] };
    const found = newProblems(section, stored.value, edited.Ok);
    if (found.length > 0 || (await stored.replace(edited.Ok))) return { conflicts: [], problems: found };
  }
}
