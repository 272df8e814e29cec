// dsh's subagent and job services, and the tools through which a model reaches them.

import type { Lineage, ToolFilter, Transport } from "../addon.ts";
import { depthOf } from "./children.ts";
import { type Context, service } from "./context.ts";
import { type Agent, agentOf, type Block, cwdOf, parentOf, type Session } from "./session.ts";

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

/** `owner` and the outcome of `work` are in the form that this line of dsh takes. */
export function startHostJob(
  ctx: Context,
  owner: unknown,
  label: string,
  work: (signal: AbortSignal) => Promise<object>,
): string {
  const jobs = service<{ start(job: object): string }>(ctx, "jobs");
  if (!jobs) throw new Error("This dsh has no jobs service. Call again with run_in_background: false.");
  const run = (): object => {
    const stop = new AbortController();
    return { cancel: (reason?: string) => stop.abort(reason), done: work(stop.signal) };
  };
  return jobs.start({ kind: "subagent", label, owner, run });
}

interface Persistence {
  inspect(session: string): Promise<{ meta: Session["header"] }>;
  stat(session: string): Promise<{ header: Session["header"] } | undefined>;
}

/** The header of any session that dsh has stored, also from before a restart. */
async function storedHeaderOf(ctx: Context, session: string): Promise<Session["header"] | undefined> {
  const store = ctx.get("sessionPersistence") as Partial<Persistence> | undefined;
  const read = async (): Promise<Session["header"] | undefined> =>
    store?.stat ? (await store.stat(session))?.header : (await store?.inspect?.(session))?.meta;
  // dsh throws for an id that it has not stored.
  return agentOf(ctx, session)?.session.header ?? (await read().catch(() => undefined));
}

/** dsh keeps no agent for a subagent that has finished, though its session can be open in the page. */
export async function workspaceOf(ctx: Context, session: string): Promise<string | undefined> {
  const agent = agentOf(ctx, session);
  return agent ? cwdOf(ctx, agent.session) : (await storedHeaderOf(ctx, session))?.cwd;
}

export async function storedLineageOf(ctx: Context, session: string): Promise<Lineage | undefined> {
  const header = await storedHeaderOf(ctx, session);
  const parent = header && parentOf({ header });
  return header && parent ? { parent, depth: depthOf({ header }) } : undefined;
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
  register(definition: object): () => void;
  guard(refuse: (execution: Execution) => string | undefined): void;
}

/** Offers a tool, whose calls run in parallel, until the result is called or the row is unloaded. */
export function offerTool<Args, Value extends object>(ctx: Context, tool: ToolSpec<Args, Value>): () => void {
  const { name, description, properties, required } = tool;
  return (ctx.get("tools") as Tools).register({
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
  service<Tools>(ctx, "tools", "guard")?.guard((execution) => {
    const child = addresseeOf(execution);
    return child === undefined ? undefined : refuse(child);
  });
}
