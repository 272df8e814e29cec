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
  config: CallConfig;
  feed: Feed;
}

/** By the id of the notice that waits in dsh's inbox. */
const queued = new Map<string, Queued>();
const lastConfigs = new WeakMap<Agent, Map<string, CallConfig>>();

/** Notes a prompted turn: an own turn runs on the same model, and one that is queued must now make way. */
export function notePrompt(agent: Agent, { provider, model, reasoningEffort }: CallConfig): void {
  const configs = lastConfigs.get(agent) ?? new Map<string, CallConfig>();
  lastConfigs.set(agent, configs.set(provider, { provider, model, reasoningEffort }));
  for (const { feed } of queued.values()) feed.wake();
}

export function showOwnTurns(ctx: Context, supervisor: Supervisor): void {
  on(ctx, "happening", (happening) => {
    if (happening.type !== "ownTurn") return;
    const { session, route, id } = happening;
    const turn = supervisor.adopt(id);
    const agent = agentOf(ctx, session);
    if (!turn || !agent) return turn?.cancel();
    const config = lastConfigs.get(agent)?.get(route) ?? { provider: route, model: "default" };
    const notice = noticeMessage(agent, "ownTurn", {
      en: `${route} started this turn by itself.`,
      zh: `${route} 自行开始了这一轮。`,
    });
    queued.set(notice.id, { config, feed: new Feed(turn, session) });
    queueTurn(agent, notice);
    void readAhead(agent, notice.id);
  });
  onClaimed(ctx, (agent, message) => {
    const own = take(message.id);
    if (own) new Run(agent, own.config, own.feed);
  });
  onDiscarded(ctx, (message) => take(message.id)?.feed.turn.cancel());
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
