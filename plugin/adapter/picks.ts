// dsh takes the route of a session's last step for the user's pick. After a failover that is the fallback, so the real
// pick is kept here, and the next turn asks for it again.

import type { Detour, RunsOn } from "../addon.ts";
import { factsOf, writeFactsSoon } from "../facts.ts";
import type { Context } from "../host/context.ts";
import { onModelPicked } from "../host/models.ts";
import { type Agent, agentOf, type CallConfig, forkedFrom } from "../host/session.ts";

/** Each session's is read from the disk once. */
const detours = new WeakMap<Agent, Detour | null>();

export function runsOn({ provider, model, reasoningEffort }: CallConfig): RunsOn {
  return { route: provider, model, effort: reasoningEffort };
}

export function configOf({ route, model, effort }: RunsOn): CallConfig {
  return { provider: route, model, reasoningEffort: effort };
}

function detourOf(agent: Agent): Detour | null {
  if (!detours.has(agent)) detours.set(agent, factsOf(agent.ctx).detour(agent.id, forkedFrom(agent.session)));
  return detours.get(agent) ?? null;
}

function setDetour(agent: Agent, detour: Detour | null): void {
  if (JSON.stringify(detour) === JSON.stringify(detourOf(agent))) return;
  detours.set(agent, detour);
  factsOf(agent.ctx).putDetour(agent.id, detour);
  writeFactsSoon(agent.ctx);
}

/** What the user picked, for a request that dsh makes on `config`. */
export function pickedFor(agent: Agent, config: CallConfig): CallConfig {
  const detour = detourOf(agent);
  if (!detour) return config;
  const { route, model, effort } = detour.fallback;
  const isFallback = config.provider === route && config.model === model && (config.reasoningEffort ?? effort) === effort;
  return isFallback ? configOf(detour.picked) : config;
}

/** dsh's steps are now on `config`, in a turn that asked for `picked`. */
export function noteRoute(agent: Agent, picked: CallConfig, config: CallConfig): void {
  setDetour(agent, config.provider === picked.provider ? null : { picked: runsOn(picked), fallback: runsOn(config) });
}

/** A user who picks the fallback itself stays on it. */
export function followPicks(ctx: Context): void {
  onModelPicked(ctx, (session) => {
    const agent = agentOf(ctx, session.id);
    if (agent) setDetour(agent, null);
  });
}
