// Tool filters on dsh's own models. dsh's restrictions spare the tools that were registered for one agent alone, and
// in the web app its `subagent` is one of those, so they are held back here.

import type { ToolFilter } from "../addon.ts";
import { type Context, service } from "./context.ts";
import type { Assembly } from "./loop.ts";
import { type Agent, isSubagent, onAgentLoaded } from "./session.ts";
import type { Composition } from "./subagents.ts";

interface Tools {
  view(agent: Agent): Record<"knownNames" | "restrictableNames", Set<string>>;
  guard(refuse: (call: { name: string; agent?: Agent }) => string | undefined): unknown;
}

/** Through these a child reports, or calls its other tools. No filter takes them away. */
const PLUMBING = ["structured_output", "report", "run_code"];

const viewOf = (ctx: Context, agent: Agent): ReturnType<Tools["view"]> | undefined =>
  service<Tools>(ctx, "tools", "view")?.view(agent);

/** The names of all tools that dsh has for the agent, filtered or not, if this host tells. */
export function knownTools(ctx: Context, agent: Agent): string[] | undefined {
  const names = viewOf(ctx, agent)?.knownNames;
  return names && [...names];
}

/** The part of `filter` that dsh takes as a restriction. It refuses any other name. */
export function restrictionOf(agent: Agent, { allow, deny }: ToolFilter): ToolFilter {
  const names = viewOf(agent.ctx, agent)?.restrictableNames;
  const taken = (list: string[]): string[] => list.filter((name) => names?.has(name) ?? true);
  return { ...(allow && { allow: taken(allow) }), ...(deny && { deny: taken(deny) }) };
}

const composed = new WeakSet<Agent>();

/** Holds each child that dsh loads to its filter, and hands it to `more`. Several rows may ask for this. */
export function filterChildren(
  ctx: Context,
  compositionOf: (child: Agent) => Composition,
  more?: (child: Agent, composition: Composition) => void,
): void {
  onAgentLoaded(ctx, (agent) => {
    if (!isSubagent(agent.session) || composed.has(agent)) return;
    composed.add(agent);
    const composition = compositionOf(agent);
    if (composition.toolFilter) holdBack(agent, composition.toolFilter);
    more?.(agent, composition);
  });
}

function holdBack(agent: Agent, { allow, deny }: ToolFilter): void {
  const admits = ({ name }: { name: string }): boolean =>
    PLUMBING.includes(name) || ((allow?.includes(name) ?? true) && !deny?.includes(name));
  service<Tools>(agent.ctx, "tools")?.guard((call) =>
    call.agent !== agent || admits(call) ? undefined : `Your role does not have the tool ${call.name}.`,
  );
  type Offer = Assembly & { tools: { name: string }[] };
  agent.ctx.on("system-prompt/assemble", async (_draft: unknown, context: { agent?: Agent }, next: () => Promise<Offer>) => {
    const assembly = await next();
    return context.agent === agent ? { ...assembly, tools: assembly.tools.filter(admits) } : assembly;
  });
}
