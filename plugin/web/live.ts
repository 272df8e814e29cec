// What the live view and `/agents` show, and their Stop and Release.

import { addon, type LiveView, type LoadedSession, type SubagentStatus, type Supervisor } from "../addon.ts";
import { currentDirector } from "../director/state.ts";
import { waiting } from "../host/approval.ts";
import type { Context } from "../host/context.ts";
import { projectionsOf, requestedRoute } from "../host/projections.ts";
import { type Agent, agentOf, isRunning, lastRoute, onEvent, onSessionUnloaded, parentOf, stopTurn } from "../host/session.ts";
import { type Job, jobsOf, killJobs, loadedAgents, withoutWaking } from "../host/work.ts";

/**
 * By session, a provider that was picked and has not run yet. dsh 0.1.0 keeps a pick to itself, and loads a session to
 * tell it, so the pages report picks here for each other's sidebars. They outlive a reload of the row, as dsh's own do.
 */
export const picks = new Map<string, string>();

export function forgetUsedPicks(ctx: Context): void {
  onEvent(ctx, (session, event) => {
    if (picks.has(session.id) && picks.get(session.id) === requestedRoute(event)?.provider) picks.delete(session.id);
  });
  onSessionUnloaded(ctx, (session) => void picks.delete(session.id));
}

/** A subagent that runs as a job is no command: it has a row of its own, and Stop spares it. */
function commandsOf(ctx: Context, agent: Agent): Job[] {
  return jobsOf(ctx, agent).filter(({ kind }) => kind !== "subagent");
}

function loadedSession(ctx: Context, id: string): LoadedSession | null {
  const agent = agentOf(ctx, id);
  if (!agent) return null;
  const { title, subagent, tokenUsage, modelSelection } = projectionsOf(ctx, agent.session);
  return {
    parent: parentOf(agent.session),
    title: subagent?.label ?? title,
    isRunning: isRunning(agent),
    isWaiting: waiting.includes(agent),
    lastRoute: lastRoute(agent.session),
    picked: modelSelection?.next?.provider ?? picks.get(id),
    commands: commandsOf(ctx, agent).length,
    usage: tokenUsage && { ...tokenUsage, inputTokens: tokenUsage.uncachedInputTokens },
  };
}

export async function liveView(ctx: Context, supervisor: Supervisor): Promise<LiveView> {
  const agents = await supervisor.status();
  const busy = loadedAgents(ctx).flatMap((agent) => (isRunning(agent) || jobsOf(ctx, agent).length > 0 ? agent.id : []));
  return new (addon().LiveView)(supervisor, agents, currentDirector()?.runner.actors, busy, (id) => loadedSession(ctx, id));
}

/** Cancels the turn, and with it the subagents that the turn waits for, and ends the session's processes and commands. */
export async function stop(ctx: Context, supervisor: Supervisor, session: string): Promise<void> {
  const agent = agentOf(ctx, session);
  if (agent) stopTurn(agent);
  await Promise.all([supervisor.close(session), agent && killJobs(ctx, agent, commandsOf(ctx, agent))]);
}

function heldSubagents(): SubagentStatus[] {
  return currentDirector()?.runner.actors.status() ?? [];
}

export function isHeld(session: string): boolean {
  return heldSubagents().some((status) => status.session === session);
}

/** For a subagent, what `close_subagent` does, and its lead is told. Any other session is stopped, and its subagents are closed. */
export async function release(ctx: Context, supervisor: Supervisor, session: string): Promise<void> {
  if (isHeld(session)) return currentDirector()?.runner.actors.release(session);
  const agent = agentOf(ctx, session);
  function endSubagents(): Promise<unknown> {
    const children = heldSubagents().filter(({ parent }) => parent === session);
    return Promise.all([
      agent && killJobs(ctx, agent, jobsOf(ctx, agent)),
      ...children.map((child) => currentDirector()?.runner.close(child.session)),
    ]);
  }
  await Promise.all([stop(ctx, supervisor, session), agent ? withoutWaking(agent, endSubagents) : endSubagents()]);
}
