// What a step offers the model: sections of the system prompt, and tools.

import type { ParentRoute } from "../addon.ts";
import { currentRoute } from "./children.ts";
import { type Context, service } from "./context.ts";
import { restrictionOf } from "./filter.ts";
import type { Assembly } from "./loop.ts";
import { type Agent, isRunning } from "./session.ts";
import { allowDirectCalls } from "./tools.ts";

interface SystemPrompt {
  section(section: { name: string; order: number; text: string }): unknown;
  variable(name: string, value: (context: { agent?: Agent }) => string): unknown;
  assemble(context: { agent: Agent; scope: Agent }): Promise<Assembly>;
  getSectionOrder?(name: string): number | undefined;
}

interface Tools {
  get(name: string, agent: Agent): unknown;
  restrict(filter: object): () => void;
  guard(refuse: (call: { name: string; agent?: Agent }) => string | undefined): () => void;
}

/** Where dsh describes its own subagent tool, on hosts that do not tell. */
const SUBAGENT_ORDER = 116.5;

/**
 * Adds a section after dsh's own on subagents, until the row is unloaded. An empty one leaves no trace.
 * The text goes in as the value of the variable `name`, since dsh would fill in or refuse a `{{x}}` in the section itself.
 */
export function addSection(ctx: Context, name: string, text: (agent: Agent) => string): void {
  const prompt = service<SystemPrompt>(ctx, "systemPrompt", "section", "variable");
  if (!prompt) throw new Error("this dsh takes no prompt sections from plugins");
  prompt.variable(name, ({ agent }) => (agent ? text(agent) : ""));
  prompt.section({ name, order: (prompt.getSectionOrder?.("TOOL_SUBAGENT") ?? SUBAGENT_ORDER) + 0.25, text: `{{${name}}}` });
}

/** The route of the agent's next request, also if it was picked after the last one. */
export async function nextRoute(ctx: Context, agent: Agent): Promise<ParentRoute> {
  const last = currentRoute(agent);
  // dsh shows a pick only in the prompt's variables. Assembling it would also switch a step that is under way.
  if (isRunning(agent)) return last;
  const assembly = await service<SystemPrompt>(ctx, "systemPrompt", "assemble")?.assemble({ agent, scope: agent });
  const { provider = last.provider, model = last.model } = assembly?.variables ?? {};
  return provider === last.provider && model === last.model ? last : { provider, model };
}

export function hasTool(ctx: Context, agent: Agent, name: string): boolean {
  return service<Tools>(ctx, "tools", "get")?.get(name, agent) !== undefined;
}

/** The services that `confine` and `addSection` need and this host lacks. */
export function missingServices(ctx: Context): string[] {
  const services = {
    tools: service<Tools>(ctx, "tools", "get", "restrict", "guard"),
    systemPrompt: service<SystemPrompt>(ctx, "systemPrompt", "section", "variable"),
    subagents: ctx.get("subagents"),
  };
  return Object.entries(services).flatMap(([name, found]) => (found ? [] : `the service ${name}`));
}

/** Hides all tools but `allowed` from the agent and refuses calls of them, until the result is called. */
export function confine(agent: Agent, allowed: readonly string[], refusal: string): () => void {
  const tools = agent.ctx.get("tools") as Tools;
  const undo = [
    // A restriction spares the tools that were registered for this agent alone.
    tools.guard((call) => (call.agent !== agent || allowed.includes(call.name) ? undefined : refusal)),
    tools.restrict(restrictionOf(agent, { allow: [...allowed] })),
    allowDirectCalls(agent),
  ];
  return () => undo.forEach((dispose) => dispose?.());
}

/** Takes the tools that `confine` cannot hide off the offer, on hosts whose assembly lists them. */
export function offerOnly(assembly: Assembly & { tools?: { name: string }[] }, allowed: readonly string[]): Assembly {
  return { ...assembly, ...(assembly.tools && { tools: assembly.tools.filter(({ name }) => allowed.includes(name)) }) };
}
