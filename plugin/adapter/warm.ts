// Starts an agent's process while the user is still typing.

import type { Supervisor } from "../addon.ts";
import { warn } from "../core.ts";
import { type Context, messageOf } from "../host/context.ts";
import { defaultRoute } from "../host/models.ts";
import { agentOf, type CallConfig, isRunning, lastRoute, onAgentLoaded } from "../host/session.ts";
import { isAttended, requestFor } from "./request.ts";

/** Does nothing unless the session is idle and `picked`, or else its last route, is an external agent. */
export function warm(ctx: Context, supervisor: Supervisor, session: string, picked?: CallConfig): void {
  const agent = agentOf(ctx, session);
  if (!agent || isRunning(agent) || !isAttended(agent)) return;
  const config = picked ?? lastRoute(agent.session) ?? defaultRoute(ctx);
  const ours = supervisor.routes().some(({ id, enabled, keepsSession }) => id === config?.provider && enabled && keepsSession);
  if (config && ours) supervisor.warm(requestFor(agent, config));
}

/** dsh loads a session's agent when the user first opens it. */
export function warmOpenedSessions(ctx: Context, supervisor: Supervisor): void {
  onAgentLoaded(ctx, (agent) => {
    // A new session gets its permissions just after this event.
    setImmediate(() => {
      try {
        warm(ctx, supervisor, agent.session.id);
      } catch (error) {
        warn(`could not start an agent ahead of its turn: ${messageOf(error)}`);
      }
    }).unref();
  });
}
