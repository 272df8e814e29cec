// Tool filters on dsh's own models. dsh's restrictions spare the tools that were registered for one agent alone, and
// in the web app its `subagent` is one of those, so they are held back here.

import type { ToolFilter } from "../addon.ts";
import type { Context } from "./context.ts";
import { onAssemble } from "./loop.ts";
import { type Agent, isSubagent, onAgentLoaded } from "./session.ts";
import type { Composition } from "./subagents.ts";
import { allowDirectCalls, toolsOf } from "./tools.ts";

/** Through these a child reports, or calls its other tools. No filter takes them away. */
const PLUMBING = ["structured_output", "report", "run_code"];

/** The names of all tools that dsh has for the agent, filtered or not, if this host tells. */
export function knownTools(ctx: Context, agent: Agent): string[] | undefined {
  const names = toolsOf(ctx, "view")?.view(agent).knownNames;
  return names && [...names];
}

/** The part of `filter` that dsh takes as a restriction. It refuses any other name. */
export function restrictionOf(agent: Agent, { allow, deny }: ToolFilter): ToolFilter {
  const names = toolsOf(agent.ctx, "view")?.view(agent).restrictableNames;
  const taken = (list: string[]): string[] => list.filter((name) => names?.has(name) ?? true);
  return { ...(allow && { allow: taken(allow) }), ...(deny && { deny: taken(deny) }) };
}

export function restrict(agent: Agent, filter: ToolFilter): (() => void) | undefined {
  return toolsOf(agent.ctx)?.restrict(restrictionOf(agent, filter));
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
    const { allow, deny } = composition.toolFilter ?? {};
    const admits = (name: string): boolean =>
      PLUMBING.includes(name) || ((allow?.includes(name) ?? true) && !deny?.includes(name));
    if (composition.toolFilter) holdBack(agent, admits, (name) => `Your role does not have the tool ${name}.`);
    more?.(agent, composition);
  });
}

/** Leaves the agent only the `allowed` tools, until the result is called. */
export function confine(agent: Agent, allowed: string[], refusal: string): () => void {
  const admits = (name: string): boolean => allowed.includes(name);
  const undo = [...holdBack(agent, admits, () => refusal), restrict(agent, { allow: allowed }), allowDirectCalls(agent)];
  return () => undo.forEach((dispose) => dispose?.());
}

/** Hides the other tools from the agent and refuses calls of them. Returns what undoes that. */
function holdBack(agent: Agent, admits: (name: string) => boolean, refusal: (name: string) => string) {
  return [
    toolsOf(agent.ctx)?.guard((call) => (call.agent !== agent || admits(call.name) ? undefined : refusal(call.name))),
    onAssemble(agent.ctx, async (assembled, assembly) =>
      assembled === agent ? { ...assembly, tools: assembly.tools.filter(({ name }) => admits(name)) } : assembly,
    ),
  ];
}
