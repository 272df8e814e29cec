// Tells the core about a session, so that it can say whether a role would run from there.

import { addon, type DshCaller, type DshSurvey, type ParentRoute, type RoleCheck, type Start, type Verdict } from "../addon.ts";
import { depthOf } from "../host/children.ts";
import { knownTools } from "../host/filter.ts";
import { line } from "../host/line.ts";
import { defaultRoute } from "../host/models.ts";
import { nextRoute } from "../host/prompt.ts";
import { type Agent, cwdOf, inPlanMode } from "../host/session.ts";
import { accessWithin, childOf, inheritedRoute } from "./child.ts";
import type { Director } from "./state.ts";

export async function surveyFor(director: Director, agent: Agent | undefined): Promise<DshSurvey> {
  const { ctx, row } = director;
  const catalog = await director.loadCatalog();
  const transports = catalog.transports.flatMap((name) => line.subagents(ctx).transport(name) ?? []);
  return { row, catalog, transports, tools: agent && knownTools(ctx, agent) };
}

async function checkFrom(director: Director, agent: Agent | undefined, route: ParentRoute): Promise<RoleCheck> {
  const { ctx, roles, row, supervisor } = director;
  const { tools, transports } = await surveyFor(director, agent);
  const caller: DshCaller = {
    caller: {
      session: agent?.id ?? "",
      cwd: (agent && cwdOf(ctx, agent.session)) ?? process.cwd(),
      access: agent ? accessWithin(agent) : "workspace-write",
      plan: agent !== undefined && inPlanMode(agent.session),
      roleAccess: childOf(agent)?.native.roleAccess(),
      toolFilter: childOf(agent)?.toolFilter,
      route,
      depth: agent ? depthOf(agent.session) : 0,
    },
    tools,
    transports,
  };
  return new (addon().RoleCheck)(roles, supervisor.native, row, caller);
}

/** Throws, with words for the calling model, if the call cannot run. */
export async function planCall(director: Director, parent: Agent, args: object): Promise<Start> {
  return (await checkFrom(director, parent, inheritedRoute(parent))).plan(args);
}

/** As from the agent's next step, or with no agent, from a new session. */
async function checkAhead(director: Director, agent: Agent | undefined): Promise<RoleCheck> {
  const { ctx } = director;
  return checkFrom(director, agent, agent ? await nextRoute(ctx, agent) : (defaultRoute(ctx) ?? {}));
}

/** Each role's id with its verdict. */
export async function verdicts(director: Director, agent: Agent | undefined): Promise<[string, Verdict][]> {
  return (await checkAhead(director, agent)).verdicts();
}

/** The text of `/roles`. */
export async function listRoles(director: Director, agent: Agent, locale: string): Promise<string> {
  return (await checkAhead(director, agent)).listing(locale);
}
