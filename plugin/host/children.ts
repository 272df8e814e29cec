// What dsh has recorded about a subagent: its log, its queue, its persona and its tools.

import type { Access, Halted, ParentRoute, SettledNotice, ToolFilter } from "../addon.ts";
import { type Context, service } from "./context.ts";
import type { Assembly } from "./loop.ts";
import type { Agent, Block, CallConfig, HostMessage, Session } from "./session.ts";
import {
  eventsOf,
  inheritedEvents,
  isRunning,
  lineageOf,
  queuedMessages,
  sandboxPolicy,
  textOf,
  userMessage,
} from "./session.ts";
import { hasTool, toolsOf } from "./tools.ts";

/** The data of the first event of a type, leaving out what a fork took over. */
export function firstOwn<Data>(session: Session, type: string): Data | undefined {
  const start = inheritedEvents(session);
  return eventsOf(session).find((event) => event.seq >= start && event.type === type)?.data as Data | undefined;
}

/** The prompts and context that the session was given, leaving out what a fork took over. */
export function ownMessages(session: Session): HostMessage[] {
  const own = eventsOf(session).slice(inheritedEvents(session));
  return own.filter(({ type }) => type === "user/message").map(({ data }) => data as HostMessage);
}

export interface Descriptor {
  mode: "one-shot" | "continuable";
  label?: string;
  persona?: string;
  toolFilter?: ToolFilter;
}

export function hasRunTools(session: Session): boolean {
  return firstOwn(session, "tool/call") !== undefined;
}

/** A continuable child has this from its start; a one-shot child only from its first step, and without the persona. */
export function descriptorOf(session: Session): Descriptor | undefined {
  return firstOwn<Descriptor>(session, "subagent/descriptor");
}

/** From 0.1.5 dsh ends a continuable child's first prompt with this order, which only dsh's own models can follow. */
function isOrderToReport(block: Block): boolean {
  return block.type === "text" && /^Your parent agent id is "[^"]+"\. Before you finish, send your result /.test(block.text);
}

export function withoutOrderToReport<Message extends { content: Block[] }>(message: Message): Message {
  return message.content.some(isOrderToReport) ? { ...message, content: message.content.slice(0, -1) } : message;
}

/** dsh 0.1.0 gives that order with a tool of its own. */
export function withoutReportTool(assembly: Assembly): Assembly {
  const sections = assembly.sections.filter(({ name }) => name !== "tool:report");
  return { ...assembly, sections, tools: assembly.tools.filter(({ name }) => name !== "report") };
}

/** Whether someone asked the child for this, as opposed to context that dsh added. */
export function isTask({ source }: HostMessage): boolean {
  return source.kind === "user" || source.kind === "coordinator" || source.kind === "agent-message";
}

/** Cancels the child's turn and empties its queue. */
export function halt(agent: Agent): Halted {
  const halted = {
    interrupted: isRunning(agent),
    dropped: queuedMessages(agent).filter(isTask).length,
    written: writtenSinceTask(agent.session),
  };
  // Unless it is frozen, fetch adds a stack to it. dsh 0.1 then fails to log the turn's end, and reports it as completed.
  const cause = Object.freeze({ kind: "parent" });
  // A disposed agent's log takes no more events, and emptying its queue would write one.
  agent.cancel(cause, { keepInbox: !halted.interrupted && halted.dropped === 0 });
  return halted;
}

/** How many sessions are above this one. */
export function depthOf({ header }: Pick<Session, "header">): number {
  return (header as { delegationDepth?: number }).delegationDepth ?? 0;
}

/** Sets the child's sandbox to what `least` makes of its ancestors'. dsh copies the parent's only once. */
export function followSandbox(child: Agent, least: (modes: Access[]) => Access): void {
  const policy = sandboxPolicy(child.ctx);
  const [own, ...above] = policy ? lineageOf(child).map(({ session }) => policy.resolve({ session }).mode) : [];
  if (!own || least(above) === own) return;
  // A mode that somebody set on the child itself is never raised.
  const last = eventsOf(child.session).findLast(({ type }) => type === "sandbox/mode")?.data as { source?: string } | undefined;
  const mode = least(above.length > 0 && (!last || last.source === "delegation") ? above : [own, ...above]);
  if (mode !== own) append(child.session, "sandbox/mode", { mode, source: "delegation" });
}

export function append(session: Session, type: string, data: object): void {
  (session as Session & { append(type: string, data: object): unknown }).append(type, data);
}

export function whenStopped(agent: Agent): Promise<void> {
  return agent.whenIdle();
}

/** All that the child has written since it was last asked for something. dsh itself keeps only the last step's. */
export function writtenSinceTask(session: Session): string {
  const events = eventsOf(session);
  const task = events.findLastIndex(({ type, data }) => type === "user/message" && isTask(data as HostMessage));
  const since = events.slice(Math.max(task, inheritedEvents(session)));
  const replies = since.filter(({ type }) => type === "assistant/message");
  const texts = replies.map(({ data }) => textOf((data as { message: HostMessage }).message.content));
  return texts.filter(Boolean).join("\n\n");
}

/** The route of the agent's latest request. An effort that the provider filled in by itself is left out. */
export function currentRoute(agent: Agent): ParentRoute {
  type Header = { config: Partial<CallConfig>; adapterDefaults?: { reasoningEffort?: boolean } };
  const { config, adapterDefaults }: Header = agent.session.requestHeader() ?? { config: agent.options };
  const reasoningEffort = adapterDefaults?.reasoningEffort ? undefined : config.reasoningEffort;
  return { provider: config.provider, model: config.model, reasoningEffort };
}

/** dsh's registries hold one layer per agent, and offer no call that reads it. */
interface Layered<Layer> {
  layers?: { peek?(agent: Agent): Layer | undefined };
}

/** The persona that the child's starter gave it, as typed. */
export function composedPersona(ctx: Context, agent: Agent): string | undefined {
  type Prompt = Layered<{ sections?: { values(): Iterable<{ name: string; text: unknown }> } }>;
  const sections = service<Prompt>(ctx, "systemPrompt")?.layers?.peek?.(agent)?.sections?.values() ?? [];
  const text = [...sections].find(({ name }) => name.startsWith("deployment:persona"))?.text;
  return typeof text === "string" && text ? text : undefined;
}

/** The tool filter that the child's starter gave it. */
export function composedFilter(ctx: Context, agent: Agent): ToolFilter | undefined {
  type Restrictions = { values(): Iterable<{ allow?: Set<string>; deny?: Set<string> }> };
  const tools = service<Layered<{ restrictions?: Restrictions }>>(ctx, "tools");
  let filter: ToolFilter | undefined;
  for (const { allow, deny } of tools?.layers?.peek?.(agent)?.restrictions?.values() ?? []) {
    filter ??= {};
    if (allow) filter.allow = (filter.allow ?? [...allow]).filter((name) => allow.has(name));
    if (deny) filter.deny = [...(filter.deny ?? []), ...deny];
  }
  return filter;
}

/** Whether dsh gave the child tools of its own: a preset's or a team's. */
export function needsHostTools(ctx: Context, agent: Agent): boolean {
  const hasOwnPreset = firstOwn(agent.session, "agent-preset/selected") !== undefined;
  return hasOwnPreset || hasTool(ctx, agent, "wait_agent");
}

/** The schema of the result that the child's starter, such as a workflow, wants through dsh's tool for that. */
export function outputSchemaOf(agent: Agent): object | undefined {
  return toolsOf(agent.ctx, "get")?.get("structured_output", agent)?.parameters;
}

/** The child that the message is about, if it is the notice that a child has settled. */
export function settledChild({ source }: HostMessage): string | undefined {
  return source.kind === "subagent-settled" ? String(source.senderSessionId) : undefined;
}

export function settledMessage({ session, summary, text }: SettledNotice): HostMessage {
  return userMessage(text, { kind: "subagent-settled", form: "notice", summary, senderSessionId: session });
}
