// What the settings page reads and writes.

import type { EditOutcome, Section, SettingsChange, Supervisor } from "../addon.ts";
import { problems } from "../core.ts";
import { currentDirector } from "../director/state.ts";
import { storedSections } from "../settings.ts";

/** A section is absent if its row is not mounted. */
export async function readSettings(supervisor: Supervisor | undefined) {
  const roles = await storedSections.get("roles")?.view();
  const routes = supervisor?.routes() ?? [];
  const agents = await storedSections.get("agents")?.view(routes.map(({ id }) => id));
  // A route's own problems are shown on its card.
  const onCards = new Set(routes.flatMap((route) => route.problems.map(({ path }) => path)));
  return {
    sections: { roles, agents },
    faultyRoles: currentDirector()?.roles.faulty(roles?.value) ?? [],
    routes,
    problems: problems().filter(({ field }) => !onCards.has(field)),
  };
}

export function edit(supervisor: Supervisor | undefined, section: Section, changes: SettingsChange[]): Promise<EditOutcome> {
  const stored = storedSections.get(section);
  if (!stored) throw new Error(`dsh has no settings for the ${section} now.`);
  return stored.save(changes, section === "agents" ? supervisor?.routes().map(({ id }) => id) : []);
}
