// A turn that an agent begins by itself gets a dsh turn of its own, opened by a notice.

import type { Supervisor } from "../api.ts";
import { on } from "../core.ts";
import type { Context } from "../host/context.ts";
import { onClaimed, onDiscarded } from "../host/loop.ts";
import { type Agent, agentOf, type CallConfig, queueTurn } from "../host/session.ts";
import { Feed } from "./feed.ts";
import { noticeMessage } from "./notice.ts";
import { Run, runOf } from "./run.ts";

interface Queued {
  agent: Agent;
  config: CallConfig;
  feed: Feed;
}

/** By the id of the notice that waits in dsh's inbox. */
const queued = new Map<string, Queued>();
/** Set while a session has one queued. The later ones stay with the core meanwhile, which limits how many it keeps. */
const backlogs = new WeakMap<Agent, { route: string; id: number }[]>();
const lastConfigs = new WeakMap<Agent, Map<string, CallConfig>>();

/** Notes a prompted turn: an own turn runs on the same model, and one that is queued must now make way. */
export function notePrompt(agent: Agent, { provider, model, reasoningEffort }: CallConfig): void {
  const configs = lastConfigs.get(agent) ?? new Map<string, CallConfig>();
  lastConfigs.set(agent, configs.set(provider, { provider, model, reasoningEffort }));
  for (const { feed } of queued.values()) feed.wake();
}

export function showOwnTurns(ctx: Context, supervisor: Supervisor): void {
  /** Queues the oldest turn of the backlog that the core still has. */
  function queueNext(agent: Agent): void {
    const backlog = backlogs.get(agent) ?? [];
    for (let next = backlog.shift(); next; next = backlog.shift()) {
      const turn = supervisor.adopt(next.id);
      if (turn) return queue(agent, next.route, new Feed(turn, agent.session.id));
    }
    backlogs.delete(agent);
  }

  on(ctx, "happening", (happening) => {
    if (happening.type !== "ownTurn") return;
    const { session, route, id } = happening;
    const agent = agentOf(ctx, session);
    if (!agent) return supervisor.adopt(id)?.cancel();
    if (backlogs.get(agent)?.push({ route, id })) return;
    backlogs.set(agent, [{ route, id }]);
    queueNext(agent);
  });
  onClaimed(ctx, (agent, message) => {
    const own = take(message.id);
    if (!own) return;
    new Run(agent, own.config, own.feed);
    // dsh is in the middle of changing its inbox.
    queueMicrotask(() => queueNext(agent));
  });
  onDiscarded(ctx, (message) => {
    const own = take(message.id);
    if (!own) return;
    own.feed.turn.cancel();
    for (const { id } of backlogs.get(own.agent) ?? []) supervisor.adopt(id)?.cancel();
    backlogs.delete(own.agent);
  });
}

function queue(agent: Agent, route: string, feed: Feed): void {
  const config = lastConfigs.get(agent)?.get(route) ?? { provider: route, model: "default" };
  const notice = noticeMessage(agent, "ownTurn", {
    en: `${route} started this turn by itself.`,
    zh: `${route} 自行开始了这一轮。`,
  });
  queued.set(notice.id, { agent, config, feed });
  queueTurn(agent, notice);
  void readAhead(agent, notice.id);
}

function take(id: string): Queued | undefined {
  const own = queued.get(id);
  queued.delete(id);
  return own;
}

/** dsh may first run a prompt that in turn waits for the own turn to end. So that one is read, and never left asking. */
async function readAhead(agent: Agent, id: string): Promise<void> {
  for (let own = queued.get(id); own && !own.feed.finish; own = queued.get(id)) {
    const { feed, config } = own;
    if (runOf(agent)?.route === config.provider) {
      for (const request of feed.requests.keys()) feed.turn.answer(request, { kind: "unavailable" });
      feed.requests.clear();
    }
    await feed.changed();
  }
}
