// Takes part in each step of every subagent: its route, its persona, its fallback and its budget.

import { once } from "node:events";

import { on } from "../core.ts";
import { saveFact } from "../facts.ts";
import type { Choice } from "../generated/roles.ts";
import { needsHostTools, settledChild, writtenSinceTask } from "../host/children.ts";
import { type Assembly, onAssemble, onLife, onRequest, onRequestFailure, onStep } from "../host/loop.ts";
import { type Agent, agentOf, type HostMessage, isRunning } from "../host/session.ts";
import { withCharterMark } from "./charter.ts";
import { Child, childOf, inheritedRoute, knownChild } from "./child.ts";
import { decode, encode } from "./native.ts";
import { withFittedEffort } from "./plan.ts";
import type { Director } from "./state.ts";
import { withUnreported } from "./unreported.ts";

const PERSONA_VARIABLE = "subagent_persona";

/** By parent, then by child: what to add to dsh's notice that the child has settled. */
const addenda = new WeakMap<Agent, Map<string, string[]>>();

export function followSubagents(director: Director): void {
  const { ctx, family } = director;
  const working = (session: string): Child | undefined => {
    const worker = family.worker(session);
    return worker instanceof Child ? worker : undefined;
  };

  // Some may have settled while the row was not loaded.
  for (const { session } of director.status()) {
    if (working(session) && !agentOf(ctx, session)) family.end(session);
  }
  onLife(ctx, {
    started: (session) => void childOf(family, agentOf(ctx, session)),
    settled(session) {
      const child = working(session);
      if (child) leaveAddendum(director, child);
      if (child?.notes.length) void saveFact(ctx, "subagentNotes", session, child.notes);
      family.end(session);
    },
    replied(session, provider, usage) {
      // An agent CLI's tokens are counted as they are spent.
      if (working(session) && !director.isExternal(provider)) family.actors.spend(session, encode(usage));
    },
    turnEnded(session, error) {
      const child = working(session);
      if (child) child.error = error;
    },
  });
  on(ctx, "usage", ({ session, usage }) => family.actors.spend(session, encode(usage)));
  on(ctx, "turnEnd", ({ session, finish }) => {
    const child = working(session);
    if (child) child.failure = finish.reason === "failed" ? finish.failure : undefined;
  });

  onAssemble(ctx, async (agent, assembly) => {
    const child = isRunning(agent) ? childOf(family, agent) : knownChild(agent);
    if (!child) return assembly;
    await (child.routed ??= applyDefault(director, child));
    return withOwnWords(child, child.persona(ctx), assembly);
  });

  onStep(ctx, async ({ agent, signal }, claimed) => {
    const told = withUnreported(ctx, agent.session, claimed, (session) => family.worker(session) !== undefined);
    const messages = told.map((message) => withAddendum(agent, message));
    const child = knownChild(agent);
    if (!child) return messages;
    child.requireCharter();
    await child.charterSaved;
    await admitted(director, child, signal);
    if (child.begun || messages.length === 0 || signal.aborted) return messages;
    child.begun = true;
    return child.charter ? withCharterMark(messages) : messages;
  });

  onRequest(ctx, async (agent, config) => {
    const child = knownChild(agent);
    if (!child?.choice) return config;
    const { reasoningEffort: _proposed, ...rest } = config;
    // A fallback's effort is first checked here, and an agent CLI tells its models' efforts only once it runs.
    // By now even an effort from the call is dropped, as for a fallback: an error would fail a task that is under way.
    const { provider, model, effort } = await withFittedEffort(ctx, { ...child.choice, layer: "fallback" }, child.notices);
    return { ...rest, provider, model, ...(effort && { reasoningEffort: effort }) };
  });

  onRequestFailure(ctx, (agent, failure) => {
    const child = knownChild(agent);
    if (!child?.handOver(failure)) return false;
    // It never goes back to the route that failed. The core takes this close before the fallback's turn.
    void director.supervisor.close(agent.id);
    family.begin(child);
    return true;
  });
}

/** Gives the default route to a new child that another tool started without one. */
async function applyDefault(director: Director, child: Child): Promise<void> {
  const { ctx, row, roles, family } = director;
  if (child.charter || child.begun || !child.parent || !row.applyDefaultRoute) return;
  if (!roles.hasDefaultRoute() || child.hasOwnRoute) return;
  await director.loadCatalog();
  const choice = decode<Choice | null>(roles.defaultFor(encode(inheritedRoute(child.parent)), needsHostTools(ctx, child.agent)));
  if (!choice) return;
  child.grant(ctx, { choices: [await withFittedEffort(ctx, choice, child.notices)] });
  family.begin(child);
}

/** Holds a step back while the child is being closed. The close cancels it, unless it came after the close's cancel. */
async function admitted({ family }: Director, child: Child, signal: AbortSignal): Promise<void> {
  const closing = signal.aborted ? null : family.actors.closing(child.agent.id);
  if (!closing) return;
  await Promise.race([closing, once(signal, "abort")]);
  if (!signal.aborted) family.begin(child);
}

/** Names the real route in the prompt, and keeps dsh from reading a persona's `{{x}}` as a variable. */
function withOwnWords({ choice, charter }: Child, persona: string | undefined, assembly: Assembly): Assembly {
  const route = choice && { provider: choice.provider, model: choice.model };
  const variables: Assembly["variables"] = { ...assembly.variables, ...route };
  if (!persona?.includes("{{")) return { ...assembly, variables };
  // Another tool's persona may use dsh's variables on purpose.
  const unfilled = persona.replace(/\{\{(\w+)\}\}/g, (whole, name: string) => (variables[name] ? "" : whole));
  if (!unfilled.includes("{{") && charter?.role === undefined) return { ...assembly, variables };
  const text = `{{${PERSONA_VARIABLE}}}`;
  const sections = assembly.sections.map((section) =>
    section.text === persona ? { ...section, text, interpolate: true } : section,
  );
  return { ...assembly, sections, variables: { ...variables, [PERSONA_VARIABLE]: persona } };
}

/** dsh's notice gives no cause for a failure, and knows nothing of fallbacks and budgets. */
function leaveAddendum(director: Director, child: Child): void {
  const { session, provider, continuable } = child.describe();
  if (!continuable || !child.parent || !(child.charter || child.charterLost || director.isExternal(provider))) return;
  const lines = [...child.notices];
  if (child.error) lines.push(`The cause: ${child.error}`);
  const written = child.overBudget || child.error ? writtenSinceTask(child.agent.session) : "";
  if (written) lines.push(`Its output so far:\n${written}`);
  if (lines.length === 0) return;
  const pending = addenda.get(child.parent) ?? new Map<string, string[]>();
  addenda.set(child.parent, pending.set(session, [...(pending.get(session) ?? []), ...lines]));
}

function withAddendum(parent: Agent, message: HostMessage): HostMessage {
  const child = settledChild(message) ?? "";
  const lines = addenda.get(parent)?.get(child);
  if (!lines) return message;
  addenda.get(parent)?.delete(child);
  return { ...message, content: [...message.content, { type: "text", text: `\n\n${lines.join("\n")}` }] };
}
