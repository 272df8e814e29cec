// What the live view and `/agents` show, and their Stop and Release.

import { stripVTControlCharacters } from "node:util";

import type { AgentStatus, SessionFacts, SubagentStatus } from "../addon.ts";
import type { Supervisor } from "../api.ts";
import { currentDirector } from "../director/state.ts";
import type { Context } from "../host/context.ts";
import { type Agent, agentOf, isRunning, lastRoute, parentOf, stopTurn } from "../host/session.ts";
import { projectionsOf } from "../host/web.ts";
import { type Job, jobsOf, killJobs, loadedAgents, withoutWaking } from "../host/work.ts";
import { picks } from "./picks.ts";

/** A subagent that runs as a job is no command: it has a row of its own, and Stop spares it. */
function commandsOf(ctx: Context, agent: Agent): Job[] {
  return jobsOf(ctx, agent).filter(({ kind }) => kind !== "subagent");
}

function subagentFacts(ctx: Context, status: SubagentStatus): SessionFacts {
  const { session, parent, label, role, provider, model, state, stateMs, usage } = status;
  const agent = agentOf(ctx, session);
  // It has not settled while its own subagents work, although its turn is over.
  const waits = state === "running" && agent !== undefined && !isRunning(agent);
  return {
    id: session,
    parent,
    title: label,
    role,
    route: provider,
    model,
    running: state === "running" && !waits,
    closing: state === "closing",
    stateMs: waits ? undefined : stateMs,
    commands: agent && commandsOf(ctx, agent).length,
    usage,
    held: true,
  };
}

/** Of a session that dsh does not have loaded, only the id is known. */
function sessionFacts(ctx: Context, id: string): SessionFacts {
  const agent = agentOf(ctx, id);
  if (!agent) return { id };
  const { session } = agent;
  const { title, subagent, tokenUsage, modelSelection } = projectionsOf(ctx, session);
  const running = isRunning(agent);
  const last = lastRoute(session);
  const route = (running ? undefined : (modelSelection?.next?.provider ?? picks.get(id))) ?? last?.provider;
  return {
    id,
    parent: parentOf(session),
    title: subagent?.label ?? title,
    route,
    model: route === last?.provider ? last?.model : undefined,
    running,
    commands: commandsOf(ctx, agent).length,
    usage: tokenUsage && { ...tokenUsage, inputTokens: tokenUsage.uncachedInputTokens },
  };
}

export async function gather(ctx: Context, supervisor: Supervisor): Promise<[SessionFacts[], AgentStatus[]]> {
  const agents = (await supervisor.status()).map((agent) => ({ ...agent, stderr: stripVTControlCharacters(agent.stderr) }));
  const sessions = new Map(heldSubagents().map((status) => [status.session, subagentFacts(ctx, status)]));
  const busy = loadedAgents(ctx).filter((agent) => isRunning(agent) || jobsOf(ctx, agent).length > 0);
  // The set grows while it is walked, up to the top of each tree.
  const ids = new Set([
    ...sessions.keys(),
    ...busy.map(({ id }) => id),
    ...agents.flatMap(({ session, parent }) => (parent ? [session, parent] : session)),
  ]);
  for (const id of ids) {
    const facts = sessions.get(id) ?? sessionFacts(ctx, id);
    sessions.set(id, facts);
    if (facts.parent) ids.add(facts.parent);
  }
  return [[...sessions.values()], agents];
}

/** Cancels the turn, and with it the subagents that the turn waits for, and ends the session's processes and commands. */
export async function stop(ctx: Context, supervisor: Supervisor, session: string): Promise<void> {
  const agent = agentOf(ctx, session);
  if (agent) stopTurn(agent);
  await Promise.all([supervisor.close(session), agent && killJobs(ctx, agent, commandsOf(ctx, agent))]);
}

function heldSubagents(): SubagentStatus[] {
  return currentDirector()?.runner.status() ?? [];
}

export function isHeld(session: string): boolean {
  return heldSubagents().some((status) => status.session === session);
}

const closeSubagent = async (session: string): Promise<unknown> => currentDirector()?.runner.close(session);

/** For a subagent, what `close_subagent` does. Any other session is stopped, and its subagents are closed. */
export async function release(ctx: Context, supervisor: Supervisor, session: string): Promise<void> {
  if (isHeld(session)) return void (await closeSubagent(session));
  const agent = agentOf(ctx, session);
  function endSubagents(): Promise<unknown> {
    const children = heldSubagents().filter(({ parent }) => parent === session);
    return Promise.all([
      agent && killJobs(ctx, agent, jobsOf(ctx, agent)),
      ...children.map((child) => closeSubagent(child.session)),
    ]);
  }
  await Promise.all([stop(ctx, supervisor, session), agent ? withoutWaking(agent, endSubagents) : endSubagents()]);
}
