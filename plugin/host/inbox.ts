// When a message reaches an agent: never, after its turn, or before that may end.

import { once } from "node:events";

import type { Context } from "./context.ts";
import type { Mail } from "./loop.ts";
import { type Agent, eventsOf, type HostMessage, isRunning, queuedMessages } from "./session.ts";

/** Takes unwanted messages out of any inbox as they arrive, until the row is unloaded. */
export function dropMessages(ctx: Context, isUnwanted: (message: HostMessage) => boolean): void {
  ctx.on("agent/inbox/inserted", async ({ agent, message }: Mail) => {
    if (!isUnwanted(message)) return;
    agent.inbox.remove(message.id);
    try {
      // dsh is about to wake the agent. After maintenance it does so only if a message is left.
      await agent.runMaintenance(async () => {});
    } catch {
      // The agent is busy, so it is not woken.
    }
  });
}

/** Once the agent is idle, starts a turn with the message. After a turn that was stopped, it waits for the user's next. */
export async function wakeWith(agent: Agent, take: () => Promise<HostMessage | null>): Promise<void> {
  const wasRunning = isRunning(agent);
  await agent.whenIdle();
  const end = wasRunning && eventsOf(agent.session).findLast(({ type }) => type === "turn/end");
  const wasStopped = end && (end.data as { reason: { kind: string } }).reason.kind === "aborted";
  const message = await take();
  if (message) agent[wasStopped ? "inject" : "followup"](message);
}

interface Hold {
  isHeld(agent: Agent): boolean;
  ready(agent: Agent): Promise<unknown>;
  take?(agent: Agent): Promise<HostMessage | null>;
}

/** Keeps a turn from ending while it is held and has no message. What is taken once it is ready begins a further step. */
export function holdTurns(ctx: Context, { isHeld, ready, take }: Hold): () => void {
  return ctx.on("agent/turn-stopping", async ({ agent, signal }: { agent: Agent; signal: AbortSignal }) => {
    while (isHeld(agent) && !signal.aborted && queuedMessages(agent).length === 0) {
      const [mail, over] = [Promise.withResolvers(), new AbortController()];
      const stop = agent.ctx.on("agent/inbox/inserted", mail.resolve);
      await Promise.race([ready(agent), mail.promise, once(signal, "abort", over)]);
      stop();
      over.abort();
      const message = !signal.aborted && (await take?.(agent));
      if (message) agent.inject(message);
    }
  });
}
