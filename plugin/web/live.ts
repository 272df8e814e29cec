// What the live view and `/agents` show, and their Stop and Release.

import { stripVTControlCharacters } from "node:util";

import type { Supervisor } from "../api.ts";
import { currentDirector } from "../director/state.ts";
import type { SessionFacts } from "../generated/overview.ts";
import type { SubagentStatus } from "../generated/subagent.ts";
import type { Context } from "../host/context.ts";
import { agentOf, isRunning, lastRoute, parentOf, stopTurn } from "../host/session.ts";
import { projectionsOf } from "../host/web.ts";
import type { Facts } from "./native.ts";
import { picks } from "./picks.ts";

function subagentFacts({ session, parent, label, role, provider, model, state, stateMs, usage }: SubagentStatus): SessionFacts {
  return {
    id: session,
    parent,
    title: label,
    role,
    route: provider,
    model,
    running: state === "running",
    closing: state === "closing",
    stateMs,
    usage,
    held: true,
  };
}

/** Of a session that dsh does not have loaded, only the id is known. */
function sessionFacts(ctx: Context, id: string): SessionFacts {
  const agent = agentOf(ctx, id);
  if (!agent) return { id };
  const { session } = agent;
  const { title, subagent, tokenUsage } = projectionsOf(ctx, session);
  const running = isRunning(agent);
  const last = lastRoute(session);
  const route = (running ? undefined : picks.get(id)) ?? last?.provider;
  return {
    id,
    parent: parentOf(session),
    title: subagent?.label ?? title,
    route,
    model: route === last?.provider ? last?.model : undefined,
    running,
    usage: tokenUsage && { ...tokenUsage, inputTokens: tokenUsage.uncachedInputTokens },
  };
}

export async function gather(ctx: Context, supervisor: Supervisor): Promise<Facts> {
  const agents = (await supervisor.status()).map((agent) => ({ ...agent, stderr: stripVTControlCharacters(agent.stderr) }));
  const subagents = currentDirector()?.status() ?? [];
  const sessions = new Map(subagents.map((status) => [status.session, subagentFacts(status)]));
  // The set grows while it is walked, up to the top of each tree.
  const ids = new Set([...sessions.keys(), ...agents.flatMap(({ session, parent }) => (parent ? [session, parent] : session))]);
  for (const id of ids) {
    const facts = sessions.get(id) ?? sessionFacts(ctx, id);
    sessions.set(id, facts);
    if (facts.parent) ids.add(facts.parent);
  }
  return { sessions: [...sessions.values()], agents };
}

/** Cancels the turn and ends the session's processes. */
export async function stop(ctx: Context, supervisor: Supervisor, session: string): Promise<void> {
  const agent = agentOf(ctx, session);
  if (agent) stopTurn(agent);
  await supervisor.close(session);
}

/** For a subagent, what `close_subagent` does. Any other session is stopped, and its subagents are closed. */
export async function release(ctx: Context, supervisor: Supervisor, session: string): Promise<void> {
  const director = currentDirector();
  const subagents = director?.status() ?? [];
  if (subagents.some((status) => status.session === session)) {
    await director?.release(session);
    return;
  }
  const children = subagents.filter(({ parent }) => parent === session);
  await Promise.all([stop(ctx, supervisor, session), ...children.map((child) => director?.release(child.session))]);
}
