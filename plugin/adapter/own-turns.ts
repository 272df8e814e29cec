// A turn that an agent begins by itself gets a dsh turn of its own, opened by a notice.

import type { Player, Supervisor } from "../addon.ts";
import { on } from "../core.ts";
import type { Context } from "../host/context.ts";
import { onClaimed, onDiscarded } from "../host/loop.ts";
import { type Agent, agentOf, type CallConfig, queueTurn } from "../host/session.ts";
import { noticeMessage } from "./notice.ts";
import { playbackOptions, Run } from "./run.ts";

/** By the id of the notice that waits in dsh's inbox. */
const queued = new Map<string, { agent: Agent; run: Run }>();
/** Set while a session has one queued. The later ones stay with the core meanwhile, which limits how many it keeps. */
const backlogs = new WeakMap<Agent, { route: string; id: number }[]>();
const lastConfigs = new WeakMap<Agent, Map<string, CallConfig>>();

/** Notes a prompted turn: an own turn runs on the same model, and one that is queued must now make way. */
export function notePrompt(agent: Agent, { provider, model, reasoningEffort }: CallConfig): void {
  const configs = lastConfigs.get(agent) ?? new Map<string, CallConfig>();
  lastConfigs.set(agent, configs.set(provider, { provider, model, reasoningEffort }));
  for (const { run } of queued.values()) run.makeWay();
}

export function showOwnTurns(ctx: Context, supervisor: Supervisor): void {
  /** Queues the oldest turn of the backlog that the core still has. */
  function queueNext(agent: Agent): void {
    const backlog = backlogs.get(agent) ?? [];
    for (let next = backlog.shift(); next; next = backlog.shift()) {
      const player = supervisor.playOwnTurn(next.id, playbackOptions(agent, next.route));
      if (player) return queue(agent, next.route, player);
    }
    backlogs.delete(agent);
  }

  on(ctx, "happening", (happening) => {
    if (happening.type !== "ownTurn") return;
    const { session, route, id } = happening;
    const agent = agentOf(ctx, session);
    if (!agent) return supervisor.adoptTurn(id)?.cancel();
    if (backlogs.get(agent)?.push({ route, id })) return;
    backlogs.set(agent, [{ route, id }]);
    queueNext(agent);
  });
  onClaimed(ctx, (agent, message) => {
    queued.get(message.id)?.run.start();
    // dsh is in the middle of changing its inbox.
    if (queued.delete(message.id)) queueMicrotask(() => queueNext(agent));
  });
  onDiscarded(ctx, (message) => {
    const own = queued.get(message.id);
    if (!own) return;
    queued.delete(message.id);
    own.run.cancel();
    for (const { id } of backlogs.get(own.agent) ?? []) supervisor.adoptTurn(id)?.cancel();
    backlogs.delete(own.agent);
  });
}

function queue(agent: Agent, route: string, player: Player): void {
  const config = lastConfigs.get(agent)?.get(route) ?? { provider: route, model: "default" };
  const notice = noticeMessage(agent, "ownTurn", {
    en: `${route} started this turn by itself.`,
    zh: `${route} 自行开始了这一轮。`,
  });
  const run = new Run(agent, config, player);
  queued.set(notice.id, { agent, run });
  queueTurn(agent, notice);
  run.readAhead();
}
