// What the settings page reads and writes.

import type { EditOutcome, Section, SettingsChange } from "../addon.ts";
import type { Supervisor } from "../api.ts";
import { problems } from "../core.ts";
import { currentDirector } from "../director/state.ts";
import { storedSection } from "../settings/section.ts";
import type { SectionView, Settings } from "./calls.ts";

function idsIn(section: Section, supervisor: Supervisor | undefined): string[] {
  return section === "agents" ? (supervisor?.routes() ?? []).map(({ id }) => id) : [];
}

function faultyRoles(view: unknown): Settings["faultyRoles"] {
  const director = currentDirector();
  const paths = director?.findings().problems.map(({ path }) => `${path}.`) ?? [];
  if (!director || paths.length === 0) return [];
  const inForce = director.settings().roles;
  return Object.keys((view as { roles?: object } | undefined)?.roles ?? {})
    .filter((id) => paths.some((path) => path.startsWith(`roles.${id}.`)))
    .map((id) => ({ id, hasLastGood: Object.hasOwn(inForce, id) }));
}

export async function readSettings(supervisor: Supervisor | undefined): Promise<Settings> {
  async function show(section: Section): Promise<SectionView | undefined> {
    const stored = storedSection(section);
    return stored && { ...(await stored.access()), value: stored.view(idsIn(section, supervisor)) };
  }
  const sections = { roles: await show("roles"), agents: await show("agents") };
  const routes = supervisor?.routes() ?? [];
  // A route's own problems are shown on its card.
  const onCards = new Set(routes.flatMap((route) => route.problems.map(({ path }) => path)));
  return {
    sections,
    faultyRoles: faultyRoles(sections.roles?.value),
    routes,
    problems: problems()
      .filter(({ path }) => !onCards.has(path))
      .map(({ source, path, ...words }) => ({ path: [source, path].filter(Boolean).join(": "), ...words })),
  };
}

export function edit(supervisor: Supervisor | undefined, section: Section, changes: SettingsChange[]): Promise<EditOutcome> {
  const stored = storedSection(section);
  if (!stored) throw new Error(`dsh has no settings for the ${section} now.`);
  return stored.save(changes, idsIn(section, supervisor));
}
