// What a session allows its agents, and telling them at once when that changes.

import type { Rights, Supervisor } from "../addon.ts";
import { warn } from "../core.ts";
import { accessWithin } from "../director/child.ts";
import { type Context, messageOf } from "../host/context.ts";
import { type Agent, inPlanMode, lineageOf, onModeChanged, onSessionUnloaded } from "../host/session.ts";

/** By session, the agents whose rights an agent CLI has been given. */
const followed = new Map<string, Agent>();

/** The agent's rights now. Its CLIs are told of every later change. */
export function rightsOf(agent: Agent): Rights {
  followed.set(agent.session.id, agent);
  return { access: accessWithin(agent), plan: inPlanMode(agent.session) };
}

export function followRights(ctx: Context, supervisor: Supervisor): void {
  onSessionUnloaded(ctx, ({ id }) => followed.delete(id));
  onModeChanged(ctx, (changed) => {
    for (const [session, agent] of followed) {
      try {
        if (lineageOf(agent).some(({ id }) => id === changed.id)) supervisor.setRights(session, rightsOf(agent));
      } catch (error) {
        warn(`stopped an agent whose new permissions could not be read: ${messageOf(error)}`);
        void supervisor.close(session);
      }
    }
  });
}
