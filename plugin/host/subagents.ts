// dsh's subagent and job services, and the tools through which a model reaches them.

import type { ToolFilter } from "../generated/config.ts";
import { type Context, service } from "./context.ts";
import { type Agent, agentOf, type Block, parentOf, type Session } from "./session.ts";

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

export interface Transport {
  name: string;
  capabilities: { persona?: boolean; toolFilter?: boolean; depthLimit?: boolean; agentOptions?: boolean };
  /** Present if its children can be continued. */
  prepareContinuable?: unknown;
}

export interface SubagentService {
  list(): string[];
  getProvider(name: string): Transport | undefined;
  start(transport: string, request: StartRequest & { signal: AbortSignal }): Promise<Run>;
  startContinuable(spec: {
    provider: string;
    label: string;
    request: StartRequest;
    signal: AbortSignal;
  }): Promise<{ childId: string }>;
  drainContinuableChildren(parent: Agent, children: string[]): Promise<void>;
}

/** Throws on a host that starts subagents in another way. */
export function subagentsOf(ctx: Context): SubagentService {
  const found = service<SubagentService>(ctx, "subagents", "getProvider", "start", "startContinuable");
  if (!found) throw new Error("this dsh has no subagent service of a kind that the plugin knows");
  return found;
}

export function transportNames(ctx: Context): string[] {
  return service<SubagentService>(ctx, "subagents", "list")?.list() ?? [];
}

/** Has dsh let go of a continuable child. Without the parent, dsh does so by itself once the child is cancelled. */
export async function drainChild(ctx: Context, parent: string, child: string): Promise<void> {
  const agent = agentOf(ctx, parent);
  const subagents = service<SubagentService>(ctx, "subagents", "drainContinuableChildren");
  if (agent) await subagents?.drainContinuableChildren(agent, [child]);
}

interface Persistence {
  inspect(session: string): Promise<{ meta: Session["header"] }>;
  stat(session: string): Promise<{ header: Session["header"] } | undefined>;
}

/** The parent of any subagent that dsh has stored, also from before a restart. */
export async function storedParentOf(ctx: Context, session: string): Promise<string | undefined> {
  const store = ctx.get("sessionPersistence") as Partial<Persistence> | undefined;
  const read = async (): Promise<Session["header"] | undefined> =>
    store?.stat ? (await store.stat(session))?.header : (await store?.inspect?.(session))?.meta;
  // dsh throws for an id that it has not stored.
  const header = agentOf(ctx, session)?.session.header ?? (await read().catch(() => undefined));
  return header && parentOf({ header });
}

export type JobOutcome = { status: "completed"; output: string } | { status: "failed"; detail: string } | { status: "killed" };

/** Runs `work` as a background job of `owner`, and returns the job's id. */
export function startJob(ctx: Context, owner: Agent, label: string, work: (signal: AbortSignal) => Promise<JobOutcome>): string {
  const jobs = service<{ start(job: object): string; readAt?: unknown }>(ctx, "jobs", "start");
  if (!jobs) throw new Error("This dsh has no jobs service. Call again with run_in_background: false.");
  // Hosts that keep a job's output as a stream take the owner by id, and the answer as `result`.
  const streams = jobs.readAt !== undefined;
  const translate = (outcome: JobOutcome): object =>
    streams && outcome.status === "completed" ? { status: outcome.status, result: outcome.output } : outcome;
  const run = (): object => {
    const stop = new AbortController();
    return { cancel: (reason?: string) => stop.abort(reason), done: work(stop.signal).then(translate) };
  };
  return jobs.start({ kind: "subagent", label, owner: streams ? owner.id : owner, run });
}

export interface ToolSpec<Args, Value> {
  name: string;
  description: string;
  properties: Record<string, { type: "string" | "boolean"; description: string }>;
  required: string[];
  /** dsh does not check the arguments against the schema. */
  execute(args: Args, caller: Agent, signal: AbortSignal): Promise<Value>;
  render(value: Value): string;
}

interface Execution {
  name: string;
  arguments?: { subagent_id?: unknown; agent_id?: unknown };
  agent?: Agent;
  signal: AbortSignal;
}

interface Tools {
  register(definition: object): void;
  guard(refuse: (execution: Execution) => string | undefined): void;
}

/** Offers a tool, whose calls run in parallel, until the row is unloaded. */
export function offerTool<Args, Value extends object>(ctx: Context, tool: ToolSpec<Args, Value>): void {
  const { name, description, properties, required } = tool;
  (ctx.get("tools") as Tools).register({
    name,
    description,
    parameters: { type: "object", properties, required },
    output: {
      schema: { type: "object" },
      render: (_args: unknown, value: Value): Block[] => [{ type: "text", text: tool.render(value) }],
    },
    isConcurrencySafe: () => true,
    async execute(args: Args | null, { agent, signal }: Execution): Promise<Value> {
      if (!agent) throw new Error(`${name} can only be called by an agent.`);
      return tool.execute(args ?? ({} as Args), agent, signal);
    },
  });
}

/** Lets `refuse` turn down a call of dsh's `send_message`. */
export function guardMessages(ctx: Context, refuse: (child: string) => string | undefined): void {
  service<Tools>(ctx, "tools", "guard")?.guard(({ name, arguments: args }) => {
    const child = name === "send_message" && (args?.subagent_id ?? args?.agent_id);
    return typeof child === "string" ? refuse(child) : undefined;
  });
}
