// dsh 0.2 has a fixed number of places for the subagents beneath one root session, and refuses a start when all are taken.

import { type Context, messageOf } from "../context.ts";
import { type Agent, isRunning, isSubagent, lineageOf, queuedMessages, rootOf } from "../session.ts";
import { loadedAgents } from "../work.ts";

interface Start {
  caller: Agent;
  /** Set while it waits for a place. */
  wake?: (() => void) | undefined;
}

const starts = new Set<Start>();

/** Tries `begin` again whenever a place may have come free. Throws if no subagent that holds one could ever end. */
export async function withPlace<T>(ctx: Context, caller: Agent, signal: AbortSignal, begin: () => Promise<T>): Promise<T> {
  const start: Start = { caller };
  starts.add(start);
  try {
    for (;;) {
      try {
        return await begin();
      } catch (error) {
        if ((error as { code?: string }).code !== "ACTIVATION_LIMIT_REACHED") throw error;
        await waitForChange(ctx, start, signal, messageOf(error));
      }
    }
  } finally {
    starts.delete(start);
    for (const { wake } of starts) wake?.();
  }
}

async function waitForChange(ctx: Context, start: Start, signal: AbortSignal, refusal: string): Promise<void> {
  signal.throwIfAborted();
  const { promise, resolve } = Promise.withResolvers<void>();
  const wake = (): void => resolve();
  start.wake = wake;
  if (!placeWillFree(ctx, rootOf(start.caller))) {
    throw new Error(
      `dsh has no place for another subagent, and none of those that hold one is about to end: ${refusal}. ` +
        "Do this task yourself, or ask the user to raise maxActiveSubagents in dsh's row subagent.",
    );
  }
  const stops = [ctx.on("subagent/end", wake), ctx.on("agent/status", wake)];
  signal.addEventListener("abort", wake);
  await promise;
  start.wake = undefined;
  signal.removeEventListener("abort", wake);
  for (const stop of stops) stop();
  signal.throwIfAborted();
}

/** A subagent cannot end while it or one beneath it waits for a place, nor while it is idle with messages queued. */
function placeWillFree(ctx: Context, root: string): boolean {
  const inTree = (agent: Agent): boolean => rootOf(agent) === root;
  const stuck = new Set<Agent>();
  for (const { caller, wake } of starts) {
    // A start that is under way may hold a place already, and wakes the others when it is over.
    if (!wake && inTree(caller)) return true;
    for (const agent of lineageOf(caller)) stuck.add(agent);
  }
  const canEnd = (agent: Agent): boolean => !stuck.has(agent) && (isRunning(agent) || queuedMessages(agent).length === 0);
  return loadedAgents(ctx).some((agent) => isSubagent(agent.session) && inTree(agent) && canEnd(agent));
}
