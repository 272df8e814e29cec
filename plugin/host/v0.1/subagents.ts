// Subagents in dsh 0.1, where a child is either one-shot or continuable, and dsh itself keeps its persona and filter.

import type { Context } from "../context.ts";
import { restrictionOf } from "../filter.ts";
import type { Agent } from "../session.ts";
import { findTransport, type Run, startHostJob, type StartRequest, type Subagents } from "../subagents.ts";

interface Service {
  start(transport: string, request: StartRequest & { signal: AbortSignal }): Promise<Run>;
  startContinuable(spec: {
    provider: string;
    label: string;
    request: StartRequest;
    signal: AbortSignal;
  }): Promise<{ childId: string }>;
  drainContinuableChildren(parent: Agent, children: string[]): Promise<void>;
}

function forDsh({ toolFilter, ...request }: StartRequest): StartRequest {
  return { ...request, ...(toolFilter && { toolFilter: restrictionOf(request.parent, toolFilter) }) };
}

export function subagents(ctx: Context): Subagents {
  const service = (): Service => ctx.get("subagents") as Service;
  return {
    transport: (name) =>
      findTransport(ctx, name, ({ capabilities, prepareContinuable }) => {
        // dsh 0.1.0 declares no `agentOptions`, and hands them to every transport.
        const { persona = false, toolFilter = false, depthLimit = false, agentOptions = true } = capabilities;
        return { persona, toolFilter, depthLimit, agentOptions, continuable: prepareContinuable !== undefined };
      }),
    run: (transport, request, signal) => service().start(transport, { ...forDsh(request), signal }),
    start: async (provider, request, signal) =>
      (await service().startContinuable({ provider, label: request.label, request: forDsh(request), signal })).childId,
    drain: (parent, child) => service().drainContinuableChildren(parent, [child]),
    startJob: (owner, label, work) => startHostJob(ctx, owner, label, work),
  };
}
