// dsh's system prompt.

import type { ParentRoute } from "../addon.ts";
import { currentRoute } from "./children.ts";
import { type Context, service } from "./context.ts";
import type { Assembly } from "./loop.ts";
import { type Agent, isRunning } from "./session.ts";
import { toolsOf } from "./tools.ts";

interface SystemPrompt {
  section(section: { name: string; order: number; text: string; interpolate?: boolean }): unknown;
  variable(name: string, value: (context: { agent?: Agent }) => string): unknown;
  assemble(context: { agent: Agent; scope: Agent }): Promise<Assembly>;
  getSectionOrder?(name: string): number | undefined;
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

/** Has `text` take the place of the profile's persona, for this agent. From dsh 0.2. */
export function replacePersona(agent: Agent, text: string): void {
  const prompt = agent.ctx.get("systemPrompt") as Required<SystemPrompt>;
  const order = prompt.getSectionOrder("DEPLOYMENT_PERSONA_PREFIX") as number;
  prompt.section({ name: "deployment:persona-prefix", order, text, interpolate: false });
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

/** The services that `confine` and `addSection` need and this host lacks. */
export function missingServices(ctx: Context): string[] {
  const services = {
    tools: toolsOf(ctx, "get", "restrict", "guard"),
    systemPrompt: service<SystemPrompt>(ctx, "systemPrompt", "section", "variable"),
    subagents: ctx.get("subagents"),
  };
  return Object.entries(services).flatMap(([name, found]) => (found ? [] : `the service ${name}`));
}
