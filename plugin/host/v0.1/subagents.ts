// Subagents in dsh 0.1, where a child is either one-shot or continuable, and dsh itself keeps its persona and filter.

import type { Context } from "../context.ts";
import { restrictionOf } from "../filter.ts";
import type { Agent, Block, Source } from "../session.ts";
import { findTransport, type Run, startHostJob, type StartRequest, type Subagents } from "../subagents.ts";

interface Service {
  start(transport: string, request: StartRequest & { signal: AbortSignal }): Promise<Run>;
  startContinuable(spec: {
    provider: string;
    label: string;
    childId: string | undefined;
    request: StartRequest;
    signal: AbortSignal;
  }): Promise<{ childId: string }>;
  /** Called `followup` in 0.1.0, which also needs the message's source. */
  sendMessage?: Service["followup"];
  followup(parent: Agent, child: string, message: Block[], options: { signal: AbortSignal; source?: Source }): Promise<unknown>;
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
    continuesRuns: false,
    start: async (provider, request, signal, childId) =>
      (await service().startContinuable({ provider, label: request.label, childId, request: forDsh(request), signal })).childId,
    send: (parent, child, message, signal) =>
      service().sendMessage?.(parent, child, message, { signal }) ??
      service().followup(parent, child, message, {
        signal,
        source: { kind: "coordinator", form: "relay", senderSessionId: parent.id },
      }),
    drain: (parent, child) => service().drainContinuableChildren(parent, [child]),
    startJob: (owner, label, work) => startHostJob(ctx, owner, label, work),
  };
}
