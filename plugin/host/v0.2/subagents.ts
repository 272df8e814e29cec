// Subagents in dsh 0.2, where every local child can be continued, and dsh takes no persona or filter for one.

import type { Context } from "../context.ts";
import { filterChildren, restrict } from "../filter.ts";
import { replacePersona } from "../prompt.ts";
import { type Agent, agentOf, type Block } from "../session.ts";
import type { Composition, RunResult, StartRequest, Subagents } from "../subagents.ts";
import { findTransport, startHostJob } from "../subagents.ts";
import { withPlace } from "./places.ts";

interface Activation {
  childId: string;
  result: Promise<RunResult>;
  dispose(): Promise<void>;
}

type Delivery = "caller" | "parent";

interface Service {
  startActivation(spec: {
    provider: string;
    label: string;
    childId: string | undefined;
    delivery: Delivery;
    request: StartRequest;
    signal: AbortSignal;
  }): Promise<Activation>;
  sendMessage(parent: Agent, child: string, message: Block[], options: { signal: AbortSignal }): Promise<unknown>;
  drainChildren(parent: Agent, children: string[]): Promise<void>;
}

export function subagents(ctx: Context): Subagents {
  const service = (): Service => ctx.get("subagents") as Service;
  const activate = (
    provider: string,
    request: StartRequest,
    signal: AbortSignal,
    delivery: Delivery,
    childId?: string,
  ): Promise<Activation> =>
    withPlace(ctx, request.parent, signal, () =>
      service().startActivation({ provider, label: request.label, childId, delivery, request, signal }),
    );
  return {
    transport: (name) =>
      findTransport(ctx, name, ({ capabilities: { depthLimit = false, agentOptions = false }, prepareContinuable }) => {
        const local = prepareContinuable !== undefined;
        // `composeChildren` finds a new child's persona and filter in its agent options.
        const composed = local && agentOptions;
        return { persona: composed, toolFilter: composed, depthLimit, agentOptions, continuable: local };
      }),
    async run(transport, request, signal) {
      const { childId, result, dispose } = await activate(transport, request, signal, "caller");
      // A failure to dispose also reaches the caller, who disposes of every run.
      const stop = (): void => void dispose().catch(() => {});
      signal.addEventListener("abort", stop);
      if (signal.aborted) stop();
      const settled = result.finally(() => signal.removeEventListener("abort", stop));
      return { id: childId, localAgent: agentOf(ctx, childId), result: settled, dispose };
    },
    continuesRuns: true,
    start: async (transport, request, signal, id) =>
      (await activate(transport, request, signal, id ? "caller" : "parent", id)).childId,
    send: (parent, child, message, signal) =>
      withPlace(ctx, parent, signal, () => service().sendMessage(parent, child, message, { signal })),
    drain: (parent, child) => service().drainChildren(parent, [child]),
    startJob: (owner, label, work) =>
      startHostJob(ctx, owner, label, async (signal) => {
        const outcome = await work(signal);
        return outcome.status === "completed" ? { status: outcome.status, result: outcome.output } : outcome;
      }),
  };
}

export function composeChildren(ctx: Context, compositionOf: (child: Agent) => Composition): void {
  filterChildren(ctx, compositionOf, (agent, { persona, toolFilter }) => {
    if (toolFilter) restrict(agent, toolFilter);
    if (persona) replacePersona(agent, persona);
  });
}
