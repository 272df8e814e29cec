// dsh's subagent and job services, and its tool `send_message`.

import { setImmediate } from "node:timers/promises";

import type { ToolFilter, Transport } from "../addon.ts";
import { sourceName } from "../names.ts";
import { type Context, service } from "./context.ts";
import { holdTurns } from "./inbox.ts";
import { line } from "./line.ts";
import { type Agent, type Block, type HostMessage, isHeadless, isSubagent, textOf } from "./session.ts";
import { type Execution, toolsOf } from "./tools.ts";

export interface StartRequest {
  parent: Agent;
  label: string;
  prompt: Block[];
  agentOptions?: Record<string, unknown>;
  persona?: string;
  toolFilter?: ToolFilter;
  maxDepth?: number;
}

export interface RunResult {
  output: Block[];
  stopReason: string;
  diagnostic?: string;
}

export interface Run {
  id: string;
  /** Absent if the transport runs the child in another process. */
  localAgent?: Agent;
  result: Promise<RunResult>;
  dispose(): Promise<void>;
}

/** What a role changes in a child that runs on one of dsh's models. */
export type Composition = Pick<StartRequest, "persona" | "toolFilter">;

export type JobOutcome = { status: "completed"; output: string } | { status: "failed"; detail: string } | { status: "killed" };

export interface Subagents {
  transport(name: string): Transport | undefined;
  /** Starts a child whose result goes to the caller. `signal` stops the child. */
  run(transport: string, request: StartRequest, signal: AbortSignal): Promise<Run>;
  /** Whether `send_message` reaches such a child afterwards. */
  continuesRuns: boolean;
  /** Starts a child that can be continued, and returns its id. `signal` covers only the start. A caller that picks the id delivers the result. */
  start(transport: string, request: StartRequest, signal: AbortSignal, id?: string): Promise<string>;
  /** Continues a child, also one from before a restart. */
  send(parent: Agent, child: string, message: Block[], signal: AbortSignal): Promise<unknown>;
  /** Has dsh let go of a child that it holds for `parent`. */
  drain(parent: Agent, child: string): Promise<void>;
  /** Runs `work` as a background job of `owner`, and returns the job's id. */
  startJob(owner: Agent, label: string, work: (signal: AbortSignal) => Promise<JobOutcome>): string;
}

/** What dsh tells of a transport. */
export interface TransportProvider {
  capabilities: { persona?: boolean; toolFilter?: boolean; depthLimit?: boolean; agentOptions?: boolean };
  /** Present if it runs its children in this dsh. */
  prepareContinuable?: unknown;
}

interface TransportRegistry {
  list(): string[];
  getProvider(name: string): TransportProvider | undefined;
}

/** There are none until dsh has loaded its subagent service. */
export function transportNames(ctx: Context): string[] {
  return service<TransportRegistry>(ctx, "subagents", "list")?.list() ?? [];
}

/** The transport as `describe` sees it. */
export function findTransport(
  ctx: Context,
  name: string,
  describe: (provider: TransportProvider) => Omit<Transport, "name">,
): Transport | undefined {
  const provider = service<TransportRegistry>(ctx, "subagents")?.getProvider(name);
  return provider && { name, ...describe(provider) };
}

/** By owner and job id, the answers that no notice has brought yet. */
const answers = new WeakMap<Agent, Map<string, string | undefined>>();

/** Puts a job's answer in dsh's notice of its end, which only points to `job_output`. An agent CLI lacks that tool. */
export function withJobAnswer(owner: Agent, message: HostMessage): HostMessage {
  if (sourceName(message.source) !== "tool-jobs") return message;
  const [, account, id = ""] =
    /^(background job (\S+) .*) Read its output with job_output\.$/s.exec(textOf(message.content)) ?? [];
  const answer = answers.get(owner)?.get(id);
  if (!answers.get(owner)?.delete(id)) return message;
  return { ...message, content: [{ type: "text", text: `${account}\n\n${answer ?? ""}`.trimEnd() }] };
}

/** Keeps the agent's turn open until dsh has told it that the job has ended, or it has other mail. */
function holdTurn(agent: Agent, job: Promise<unknown>): void {
  let isTold = false;
  const told = Promise.allSettled([job]).then(async () => (isTold = await setImmediate(true)));
  void told.then(holdTurns(agent.ctx, { isHeld: (it) => it === agent && !isTold, ready: () => told }));
}

/** The outcome of `work` is in the form that this line of dsh takes. */
export function startHostJob(
  ctx: Context,
  owner: Agent,
  label: string,
  work: (signal: AbortSignal) => Promise<{ status: string; result?: string; output?: string }>,
): string {
  const jobs = service<{ start(job: object): string }>(ctx, "jobs");
  if (!jobs) throw new Error("This dsh has no jobs service. Call again with run_in_background: false.");
  const run = (): object => {
    const stop = new AbortController();
    const done = work(stop.signal).then((outcome) => {
      answers.set(owner, (answers.get(owner) ?? new Map()).set(id, outcome.result ?? outcome.output));
      return outcome;
    });
    // dsh unloads a subagent that has settled, and drops its jobs with it. Headless dsh would exit before the job's changes are merged.
    if (isSubagent(owner.session) || isHeadless(ctx)) holdTurn(owner, done);
    return { cancel: (reason?: string) => stop.abort(reason), done };
  };
  const id = jobs.start({ kind: "subagent", label, owner: line.jobOwner(owner), run });
  return id;
}

/** The child that a call is for, if it is one of dsh's `send_message`. */
function addresseeOf({ name, arguments: args }: Execution): string | undefined {
  const child = name === "send_message" && (args?.subagent_id ?? args?.agent_id);
  return typeof child === "string" ? child : undefined;
}

/** Lets `explain` word a failure of dsh's `send_message`, which says no more than that the child is unavailable. */
export function explainFailedMessages(ctx: Context, explain: (child: string) => Promise<string | undefined>): void {
  ctx.on("tools/execute", async (execution: Execution, next: () => Promise<{ isError?: boolean }>) => {
    const [child, result] = [addresseeOf(execution), await next()];
    const reason = child !== undefined && result.isError && (await explain(child));
    if (reason) throw new Error(reason);
    return result;
  });
}

/** Lets `refuse` turn down a call of dsh's `send_message`. */
export function guardMessages(ctx: Context, refuse: (child: string) => string | undefined): void {
  toolsOf(ctx, "guard")?.guard((execution) => {
    const child = addresseeOf(execution);
    return child === undefined ? undefined : refuse(child);
  });
}
