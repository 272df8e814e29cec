// An agent CLI as a lead: its messages go to dsh's sessions, and the results that no call took come back to it.

import type { Delivery } from "../addon.ts";
import { isAttended } from "../adapter/request.ts";
import { settledChild, settledMessage } from "../host/children.ts";
import { messageOf } from "../host/context.ts";
import { line } from "../host/line.ts";
import { dropMessages, holdTurns, wakeWith } from "../host/inbox.ts";
import { type Agent, agentOf, type HostMessage, lastRoute } from "../host/session.ts";
import { granted, requestFor } from "./child.ts";
import type { Director } from "./state.ts";

const leads = new WeakSet<Agent>();

export const isLead = (agent: Agent): boolean => leads.has(agent);

export async function deliver({ ctx, runner }: Director, { session, parent, access, message, start }: Delivery): Promise<void> {
  const [lead, stop] = [agentOf(ctx, parent), new AbortController()];
  if (!lead) throw new Error("dsh has unloaded the session that delegates.");
  leads.add(lead);
  granted.set(session, access);
  runner.tasks.set(session, Object.assign(runner.tasks.get(session) ?? { steps: 0, isAwaited: false }, { stop }));
  try {
    if (start) await line.subagents(ctx).start(start.transport.name, requestFor(start, lead), stop.signal, session);
    else await line.subagents(ctx).send(lead, session, [{ type: "text", text: message }], stop.signal);
  } catch (error) {
    runner.end(session, {
      output: "",
      ...(stop.signal.aborted ? { status: "cancelled" } : { status: "failed", error: messageOf(error) }),
    });
  }
}

export async function takeResults({ runner }: Director, lead: Agent): Promise<HostMessage | null> {
  const notice = await runner.actors.takeResults(lead.id);
  return notice ? settledMessage(notice) : null;
}

/** While its turn lasts, the lead can still take the results with `wait_subagents`. */
export async function announce(director: Director, session: string): Promise<void> {
  const lead = agentOf(director.ctx, session);
  if (lead && isAttended(lead)) await wakeWith(lead, () => takeResults(director, lead));
}

export function followLeads(director: Director): void {
  const { ctx, runner } = director;
  dropMessages(ctx, (message) => granted.has(settledChild(message) ?? ""));
  // A message is delivered only once its subagent has a worktree, which may be after the turn that sent it.
  const mayLead = (agent: Agent): boolean => leads.has(agent) || director.isExternal(lastRoute(agent.session)?.provider);
  // The end of this turn would be the end of a subagent's task, or of headless dsh.
  holdTurns(ctx, {
    isHeld: (agent) => !isAttended(agent) && runner.actors.expectsResults(agent.id) && mayLead(agent),
    ready: (agent) => runner.actors.hasResults(agent.id),
    take: (agent) => takeResults(director, agent),
  });
}
