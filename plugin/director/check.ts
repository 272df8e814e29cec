// Tells the core about a session, so that it can say whether a role would run from there.

import { addon, type Caller, type DshCaller, type DshSurvey, type ParentRoute, type RoleCheck } from "../addon.ts";
import { depthOf } from "../host/children.ts";
import { knownTools } from "../host/filter.ts";
import { line } from "../host/line.ts";
import { defaultRoute } from "../host/models.ts";
import { nextRoute } from "../host/prompt.ts";
import { type Agent, inPlanMode } from "../host/session.ts";
import { accessWithin, childOf } from "./child.ts";
import { folderOf } from "./placement.ts";
import type { Director } from "./state.ts";

export async function surveyFor(director: Director, agent: Agent | undefined): Promise<DshSurvey> {
  const { ctx, row } = director;
  const catalog = await director.loadCatalog();
  const transports = catalog.transports.flatMap((name) => line.subagents(ctx).transport(name) ?? []);
  return { row, catalog, transports, tools: agent && knownTools(ctx, agent) };
}

export function callerOf(agent: Agent | undefined, route: ParentRoute): Caller {
  return {
    session: agent?.id ?? "",
    cwd: agent ? folderOf(agent) : process.cwd(),
    access: agent ? accessWithin(agent) : "workspace-write",
    plan: agent !== undefined && inPlanMode(agent.session),
    roleAccess: childOf(agent)?.native.roleAccess(),
    toolFilter: childOf(agent)?.toolFilter,
    route,
    depth: agent ? depthOf(agent.session) : 0,
  };
}

/** The roles as seen from `agent`, whose children would inherit `route`. */
export async function checkFrom(director: Director, agent: Agent | undefined, route: ParentRoute): Promise<RoleCheck> {
  const { roles, row, supervisor } = director;
  const { tools, transports } = await surveyFor(director, agent);
  const caller: DshCaller = { caller: callerOf(agent, route), tools, transports };
  return new (addon().RoleCheck)(roles, supervisor, row, caller);
}

/** As from the agent's next step, or with no agent, from a new session. */
export async function checkAhead(director: Director, agent: Agent | undefined): Promise<RoleCheck> {
  const { ctx } = director;
  return checkFrom(director, agent, agent ? await nextRoute(ctx, agent) : (defaultRoute(ctx) ?? {}));
}
