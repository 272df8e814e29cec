// The tools `subagent_role` and `close_subagent`.

import { title } from "../api.ts";
import type { Call } from "../generated/roles.ts";
import { type Context, messageOf } from "../host/context.ts";
import { line } from "../host/line.ts";
import { type Agent, textOf } from "../host/session.ts";
import { guardMessages, type JobOutcome, offerTool } from "../host/subagents.ts";
import { type Finished, runOnce, withNotices } from "./one-shot.ts";
import { type Plan, plan } from "./plan.ts";
import type { Director } from "./state.ts";

interface Arguments extends Call {
  prompt?: unknown;
  description?: unknown;
  run_in_background?: unknown;
}

type Delegated =
  | ({ kind: "foreground" } & Finished)
  | { kind: "background"; jobId: string; notices: string[] }
  | { kind: "continuable"; subagentId: string; notices: string[] };

const BACKGROUND_HELP = {
  "one-shot": "Default false: the call waits for the result. True returns a job id for job_output and job_kill.",
  continuable:
    "Default true: the call returns a subagent id at once, and a notice brings the result. Continue the subagent " +
    "with send_message and end it with close_subagent. False waits for the result, and the subagent cannot be continued.",
};

const text = (description: string): { type: "string"; description: string } => ({ type: "string", description });

/** `ctx` has the tools service. */
export function offerDelegation(ctx: Context, director: Director): void {
  const { row } = director;
  offerTool<Arguments, Delegated>(ctx, {
    name: row.toolName,
    description:
      "Hand a task to a subagent with a role, or on a model or agent CLI of your choice. What you leave out comes " +
      "from the role, then from the user's default, then from your own model. Calls in one message run in parallel.",
    properties: {
      prompt: text("The task, with everything that the subagent needs to know."),
      role: text("A role's id. It sets the subagent's instructions, tools and model."),
      provider: text("A model provider or agent CLI, in place of the role's."),
      model: text("A model id, in place of the role's."),
      reasoningEffort: text("A reasoning effort that the model has, such as low or high."),
      description: text("A few words that name the task in lists."),
      ...(row.enableRunInBackground && {
        run_in_background: { type: "boolean", description: BACKGROUND_HELP[row.backgroundMode] },
      }),
    },
    required: ["prompt"],
    execute: (args, parent, signal) => delegate(director, args, parent, signal),
    render(value: Delegated): string {
      if (value.kind === "foreground") return withNotices(textOf(value.output), value.notices);
      const started = value.kind === "background" ? `background job ${value.jobId}` : `subagent ${value.subagentId}`;
      return withNotices(`started ${started}`, value.notices);
    },
  });
}

/** An argument that was passed over, such as a folder to work in, would leave the caller believing that it applied. */
function refuseUnknown(unknown: object, known: string): void {
  const names = Object.keys(unknown);
  if (names.length > 0) throw new Error(`There is no argument ${names.join(" or ")}. This tool takes ${known}.`);
}

async function delegate(director: Director, args: Arguments, parent: Agent, signal: AbortSignal): Promise<Delegated> {
  const { ctx, row } = director;
  const { prompt, description, role, provider, model, reasoningEffort, run_in_background: asked, ...unknown } = args;
  refuseUnknown(unknown, "prompt, role, provider, model, reasoningEffort, description and run_in_background");
  if (typeof prompt !== "string" || !prompt.trim()) throw new Error("prompt must be the text of the task.");
  const background = asked ?? (row.enableRunInBackground && row.backgroundMode === "continuable");
  if (typeof background !== "boolean") throw new Error("run_in_background must be true or false.");
  if (background && !row.enableRunInBackground) {
    throw new Error("The row's enableRunInBackground is false. Call again without run_in_background.");
  }
  const continuable = background && row.backgroundMode === "continuable";
  const label = (typeof description === "string" && description.trim()) || title(prompt);
  const planned = await plan(director, parent, { prompt, label, continuable, role, provider, model, reasoningEffort });
  const { transport, request, notices } = planned;

  if (!background) return { kind: "foreground", ...(await runOnce(director, planned, signal)) };
  if (!continuable) {
    const jobId = line.subagents(ctx).startJob(parent, label, (stop) => runAsJob(director, { ...planned, notices: [] }, stop));
    return { kind: "background", jobId, notices };
  }
  const subagentId = await line.subagents(ctx).start(transport, request, signal);
  return { kind: "continuable", subagentId, notices };
}

async function runAsJob(director: Director, planned: Plan, signal: AbortSignal): Promise<JobOutcome> {
  try {
    const { output, notices, overBudget } = await runOnce(director, planned, signal);
    const report = withNotices(textOf(output), notices);
    return overBudget ? { status: "failed", detail: report } : { status: "completed", output: report };
  } catch (error) {
    return signal.aborted ? { status: "killed" } : { status: "failed", detail: messageOf(error) };
  }
}

/** `ctx` has the tools service. */
export function offerClose(ctx: Context, director: Director): void {
  offerTool(ctx, {
    name: "close_subagent",
    description:
      "Release a subagent that you started and no longer need: its running turn is cancelled, its queued messages " +
      "are dropped, and its own subagents and processes are stopped. A later send_message resumes its conversation.",
    properties: { subagent_id: text("The id that you got when you started it.") },
    required: ["subagent_id"],
    async execute({ subagent_id: child, ...unknown }: { subagent_id?: unknown }, caller: Agent) {
      refuseUnknown(unknown, "subagent_id");
      if (typeof child !== "string") throw new Error("subagent_id must be the id of a subagent.");
      return director.release(child.trim(), caller.id);
    },
    render: ({ summary }) => summary,
  });
  const refusal = "That subagent is being closed. Send the message again to resume it.";
  guardMessages(ctx, (child) => (director.family.actors.closing(child) ? refusal : undefined));
}
