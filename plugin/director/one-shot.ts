// Runs a one-shot delegation to its end, and releases all that it held.

import type { Halted } from "../generated/subagent.ts";
import { line } from "../host/line.ts";
import { type Block, textOf } from "../host/session.ts";
import type { Run } from "../host/subagents.ts";
import { Child, childOf, routeName } from "./child.ts";
import type { Family, Worker } from "./family.ts";
import type { Plan } from "./plan.ts";
import type { Director } from "./state.ts";

export interface Finished {
  runId: string;
  output: Block[];
  provider: string;
  model: string;
  notices: string[];
  /** Whether a budget stopped it before its end. */
  overBudget: boolean;
}

const ENDINGS: Record<string, string> = {
  aborted: "was cancelled",
  error: "failed",
  "max-tokens": "reached its model's output limit",
  refusal: "declined the task",
};

export function withNotices(text: string, notices: string[]): string {
  return [text, notices.map((notice) => `Note: ${notice}`).join("\n")].filter(Boolean).join("\n\n");
}

/** Throws, with the cause and the output so far, unless the child completed or a budget stopped it. */
export async function runOnce({ ctx, family }: Director, plan: Plan, signal: AbortSignal): Promise<Finished> {
  const stop = new AbortController();
  const run = await line.subagents(ctx).run(plan.transport, plan.request, AbortSignal.any([signal, stop.signal]));
  const worker: Worker = childOf(family, run.localAgent) ?? remoteWorker(run, plan, stop);
  if (!run.localAgent) family.begin(worker);
  const result = await run.result.finally(() => release(family, run, worker));

  const { provider, model } = worker.describe();
  const notices = [...plan.notices, ...worker.notices];
  const finished = { runId: run.id, provider, model, notices, overBudget: worker.overBudget };
  if (result.stopReason === "completed") {
    return { ...finished, output: result.output.filter(({ type }) => type === "text") };
  }
  const written = await worker.stopped();
  if (worker.overBudget) return { ...finished, output: [{ type: "text", text: written }] };
  const cause = (worker instanceof Child && worker.error) || result.diagnostic;
  const ending = ENDINGS[result.stopReason] ?? `ended with ${result.stopReason}`;
  const account = `The subagent on ${routeName(finished)} ${ending}${cause ? `: ${cause}` : "."}`;
  throw new Error(withNotices(written ? `${account}\nIts output so far:\n${written}` : account, notices));
}

/** The close comes first, since dsh drains a child's own subagents only while it has the child loaded. */
async function release(family: Family, run: Run, worker: Worker): Promise<void> {
  try {
    const { released } = await family.close(run.id);
    const cut = released.filter(({ session, interrupted }) => interrupted && session !== run.id).length;
    if (cut > 0 && !worker.overBudget) {
      worker.notices.push(`It ended with ${cut} of its own subagents at work, which were stopped.`);
    }
  } finally {
    family.end(run.id);
    await run.dispose();
  }
}

/** A child that a transport such as `acp` runs in another process, where its steps cannot be seen. */
function remoteWorker(run: Run, { transport, request, commission, first }: Plan, stop: AbortController): Worker {
  const { role, timeoutMs, maxTokens } = commission.charter;
  const unapplied = [first.layer !== "parent" && "route", maxTokens && "maxTokens"].filter(Boolean).join(" and ");
  return {
    describe: () => ({
      session: run.id,
      parent: request.parent.id,
      role,
      label: request.label,
      provider: transport,
      model: "default",
      continuable: false,
    }),
    budget: { timeoutMs },
    notices: unapplied ? [`${transport} runs its child outside this dsh, so the ${unapplied} may not apply.`] : [],
    overBudget: false,
    cancel(): Halted {
      stop.abort();
      return { interrupted: true, dropped: 0 };
    },
    stopped: async () => textOf((await run.result).output),
  };
}
