// The tools `subagent_role`, `merge_subagent` and `close_subagent`.

import { addon, type Choice, type Start } from "../addon.ts";
import { type Context, messageOf, unlessAborted } from "../host/context.ts";
import { line } from "../host/line.ts";
import { effortIds } from "../host/models.ts";
import { type Agent, type Block, textOf } from "../host/session.ts";
import { guardMessages, type JobOutcome, type StartRequest } from "../host/subagents.ts";
import { offerTool } from "../host/tools.ts";
import { callerOf, checkFrom } from "./check.ts";
import { inheritedRoute, requestFor } from "./child.ts";
import { type Outcome, runOnce } from "./one-shot.ts";
import type { Director } from "./state.ts";

/** In code mode, a program gets this. */
type Value = { notices: string[] } & (
  | ({ kind: "foreground"; output: Block[] } & Omit<Outcome, "output">)
  | { kind: "background"; jobId: string }
  | { kind: "continuable"; subagentId: string }
);

/** `ctx` has the tools service. */
export function offerDelegation(ctx: Context, director: Director): void {
  offerTool<Value>(ctx, {
    ...addon().delegationTools(director.row)[0],
    execute: (args, parent, signal) => delegate(director, args, parent, signal),
    render(value: Value): string {
      if (value.kind === "foreground") return addon().resultText(textOf(value.output), value.accountOfChanges, value.notices);
      const started = value.kind === "background" ? `background job ${value.jobId}` : `subagent ${value.subagentId}`;
      return addon().resultText(`started ${started}`, "", value.notices);
    },
  });
}

async function delegate(director: Director, args: object, parent: Agent, signal: AbortSignal): Promise<Value> {
  const { ctx } = director;
  const start = (await checkFrom(director, parent, inheritedRoute(parent))).plan(args);
  const { terms, notes } = start.assignment;
  const { provider, model, effort } = terms.choices[0] as Choice;
  if (effort !== null) start.assignment = addon().fitEffort(terms, notes, await effortIds(ctx, provider, model));
  const [request, notices] = [requestFor(start, parent), start.assignment.notes];
  if (start.mode === "continuable") {
    return { kind: start.mode, subagentId: await line.subagents(ctx).start(start.transport.name, request, signal), notices };
  }
  if (start.mode === "background") {
    const jobId = line.subagents(ctx).startJob(parent, start.label, (stop) => runAsJob(director, start, request, stop));
    return { kind: start.mode, jobId, notices };
  }
  const { output, ...finished } = await runOnce(director, start, request, signal);
  return { kind: start.mode, ...finished, output: [{ type: "text", text: output }] };
}

async function runAsJob(director: Director, start: Start, request: StartRequest, signal: AbortSignal): Promise<JobOutcome> {
  try {
    const { output, accountOfChanges, notices, overBudget } = await runOnce(director, start, request, signal);
    const report = addon().resultText(output, accountOfChanges, notices);
    return overBudget ? { status: "failed", detail: report } : { status: "completed", output: report };
  } catch (error) {
    return signal.aborted ? { status: "killed" } : { status: "failed", detail: messageOf(error) };
  }
}

/** `ctx` has the tools service. */
export function offerClose(ctx: Context, director: Director): void {
  const { runner } = director;
  offerTool(ctx, {
    ...addon().delegationTools(director.row)[1],
    execute: async (args: object, caller: Agent) => runner.close(addon().subagentToClose(args), caller.id),
    render: ({ summary }) => summary,
  });
  guardMessages(ctx, (child) => runner.actors.refusal(child) ?? undefined);
}

/** `ctx` has the tools service. */
export function offerMerge(ctx: Context, director: Director): void {
  offerTool(ctx, {
    ...addon().delegationTools(director.row)[2],
    async execute(args: object, caller: Agent, signal: AbortSignal) {
      const merged = await unlessAborted(signal, director.runner.actors.merge(args, callerOf(caller, inheritedRoute(caller))));
      if (!merged) throw new Error("The call was cancelled, but the merge may still go through.");
      return { ...merged[0], summary: merged[1] };
    },
    render: ({ summary }) => summary,
  });
}
