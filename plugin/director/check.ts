// Tells the core about a session, so that it can say whether a role would run from there.

import type { Call, Caller, ParentRoute, Runnable, Verdict } from "../generated/roles.ts";
import { knownTools } from "../host/filter.ts";
import { line } from "../host/line.ts";
import { defaultRoute } from "../host/models.ts";
import { nextRoute } from "../host/prompt.ts";
import { accessOf, type Agent, cwdOf } from "../host/session.ts";
import { transportNames } from "../host/subagents.ts";
import { inheritedRoute, planningCap } from "./child.ts";
import { addon, decode, encode, type NativeCheck } from "./native.ts";
import type { Director } from "./state.ts";

async function checkFrom(director: Director, agent: Agent | undefined, route: ParentRoute): Promise<NativeCheck> {
  const { ctx, roles, row, supervisor } = director;
  await director.loadCatalog();
  const caller: Caller = {
    route,
    cwd: (agent && cwdOf(ctx, agent.session)) ?? process.cwd(),
    access: agent && (planningCap(ctx, agent).access ?? accessOf(ctx, agent.session)),
    tools: agent && knownTools(ctx, agent),
    transports: transportNames(ctx).flatMap((name) => line.subagents(ctx).transport(name) ?? []),
  };
  return new (addon().RoleCheck)(roles, supervisor.native, encode(row), encode(caller));
}

/** Throws, with words for the calling model, if the call cannot run. */
export async function checkCall(director: Director, parent: Agent, call: Call, continuable: boolean): Promise<Runnable> {
  return decode((await checkFrom(director, parent, inheritedRoute(parent))).call(encode(call), continuable));
}

/** As from the agent's next step, or with no agent, from a new session. */
async function checkAhead(director: Director, agent: Agent | undefined): Promise<NativeCheck> {
  const { ctx } = director;
  return checkFrom(director, agent, agent ? await nextRoute(ctx, agent) : (defaultRoute(ctx) ?? {}));
}

/** Each role's id with its verdict. */
export async function verdicts(director: Director, agent: Agent | undefined): Promise<[string, Verdict][]> {
  return decode((await checkAhead(director, agent)).verdicts());
}

/** The text of `/roles`. */
export async function listRoles(director: Director, agent: Agent, locale: string): Promise<string> {
  return (await checkAhead(director, agent)).listing(locale);
}
