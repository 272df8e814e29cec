// Takes part in each step of every subagent, for its actor: the route, the persona, the fallback and the budget.

import type { RequestFailure } from "../addon.ts";
import { noticeMessage } from "../adapter/notice.ts";
import { on } from "../core.ts";
import { writeFactsSoon } from "../facts.ts";
import {
  depthOf,
  descriptorOf,
  halt,
  hasRunTools,
  needsHostTools,
  settledChild,
  settledMessage,
  withoutOrderToReport,
  withoutReportTool,
} from "../host/children.ts";
import { unlessAborted } from "../host/context.ts";
import { type Assembly, onAssemble, onLastReply, onLife, onRequest, onRequestFailure, onStep, withRoute } from "../host/loop.ts";
import { effortIds } from "../host/models.ts";
import { addToNextStep, type Agent, agentOf, isRunning, parentOf } from "../host/session.ts";
import { withJobAnswer } from "../host/subagents.ts";
import { type Child, childOf, granted, inheritedRoute, limitSandbox, routeName } from "./child.ts";
import { place, withCallersFolder } from "./placement.ts";
import { expectMerge, noteEnd, withResults } from "./results.ts";
import { endingOf, type Task } from "./runner.ts";
import type { Director } from "./state.ts";
import { withTermsMark } from "./terms.ts";

const PERSONA_VARIABLE = "subagent_persona";

/** Each loaded child's task. dsh loads a child anew for each message that finds it settled. */
const tasks = new WeakMap<Agent, Task>();
/** Settles once the default route has been considered for a child. */
const routed = new WeakMap<Child, Promise<void>>();

/** The first call for a subagent tells its actor that it has work. */
export function taskOf(director: Director, agent: Agent | undefined): Task | undefined {
  const child = childOf(agent);
  return child && (tasks.get(child.agent) ?? begin(director, child));
}

function begin(director: Director, { agent, native, delegated, parent }: Child): Task {
  const { session, options } = agent;
  const isAwaited = delegated !== undefined && delegated.mode !== "continuable";
  const { label, mode } = delegated ?? descriptorOf(session) ?? {};
  const delivered = granted.has(agent.id) ? director.runner.tasks.get(agent.id) : undefined;
  const task = Object.assign(delivered ?? tasks.get(agent) ?? { isAwaited, steps: 0 }, { agent, placed: undefined });
  tasks.set(agent, task);
  const begun = {
    parent: parentOf(session) ?? "",
    depth: depthOf(session),
    label,
    continuable: mode === "continuable",
    isAwaited,
    route: routeName(options),
    isExternal: director.isExternal(options.provider),
    runsElsewhere: false,
    notes: delegated?.assignment.notes ?? [],
  };
  if (parent && !delivered && (begun.isExternal || native.hasTerms() || director.roles.hasDefaultRoute())) expectMerge(parent);
  director.runner.begin(agent.id, native, begun, task);
  return task;
}

export function followSubagents(director: Director): void {
  const { ctx, runner } = director;
  const { actors } = runner;

  // Some may have settled while the row was not loaded.
  for (const [session, { agent, isAwaited }] of runner.tasks) {
    if (agent && !isAwaited && !agentOf(ctx, session)) runner.end(session, { status: "interrupted", output: "" });
  }
  onLife(ctx, {
    started(session) {
      const task = taskOf(director, agentOf(ctx, session));
      if (task) task.isAnnounced = true;
    },
    settled(session, result) {
      const task = runner.tasks.get(session);
      if (!task?.agent || task.isAwaited || (!result && task.isAnnounced)) return;
      const parent = childOf(task.agent)?.parent;
      if (parent && !granted.has(session)) noteEnd(parent, session);
      runner.end(session, endingOf(result ?? { stopReason: task.error ? "error" : "aborted", output: [] }, task));
    },
    replied(session, provider, usage) {
      // An agent CLI's tokens are counted as they are spent.
      if (runner.tasks.has(session) && !director.isExternal(provider)) actors.spend(session, usage);
    },
    turnEnded(session, error) {
      const task = runner.tasks.get(session);
      if (task) task.error = error;
    },
  });
  on(ctx, "usage", ({ session, usage }) => runner.tasks.has(session) && actors.spend(session, usage));
  on(ctx, "turnEnd", ({ session, finish }) => {
    const task = runner.tasks.get(session);
    if (task) task.failure = finish.reason === "failed" ? finish.failure : undefined;
  });

  onAssemble(ctx, async (agent, assembly) => {
    const child = childOf(agent);
    if (!child) return assembly;
    if (isRunning(agent)) {
      taskOf(director, agent);
      if (!child.route && !routed.has(child)) routed.set(child, applyDefault(director, child));
      await routed.get(child);
    }
    const worded = withOwnWords(child, granted.has(agent.id) ? withoutReportTool(assembly) : assembly);
    return director.isExternal(child.route?.provider ?? agent.options.provider)
      ? worded
      : withCallersFolder(director, child, worded);
  });

  onStep(ctx, async ({ agent, signal }, mail) => {
    const claimed = mail.map((it) => withJobAnswer(agent, it));
    const reported = claimed.flatMap((it) => settledChild(it) ?? []);
    const cutOff = actors.cutOff(agent.id, reported)?.map(settledMessage);
    if (cutOff) writeFactsSoon(ctx);
    const told = await withResults(director, agent, claimed, signal);
    const messages = [...(cutOff ?? []), ...(granted.has(agent.id) ? told.map(withoutOrderToReport) : told)];
    const child = childOf(agent);
    if (!child) return messages;
    child.native.check();
    // The notice that one of its own subagents has stopped would set it to work again.
    if (runner.tasks.get(agent.id)?.stop?.signal.aborted) halt(agent);
    await admitted(director, child, signal);
    if ((child.native.hasTerms() || director.isExternal(agent.options.provider)) && !signal.aborted) limitSandbox(agent);
    if (child.hasBegun || messages.length === 0 || signal.aborted) return messages;
    child.hasBegun = true;
    return child.native.hasTerms() ? withTermsMark(messages) : messages;
  });

  onRequest(ctx, async ({ agent, signal }, config) => {
    const child = childOf(agent);
    if (child) await place(director, child, taskOf(director, agent) as Task, (child.route ?? config).provider, signal);
    if (!child?.route) return config;
    const { provider, model } = child.route;
    const effort = child.route.effort && actors.effort(child.native, await effortIds(ctx, provider, model));
    return withRoute(config, provider, model, effort);
  });

  onLastReply(ctx, (agent, text) => {
    const native = childOf(agent)?.native;
    const repair = native?.instruction() && actors.reviewAnswer(native, text());
    if (repair) addToNextStep(agent, noticeMessage(agent, "other", repair));
  });

  onRequestFailure(ctx, async (agent, { code, message }) => {
    const task = runner.tasks.get(agent.id);
    if (!task) return false;
    const hadEffects = task.failure?.hadEffects === true || hasRunTools(agent.session);
    const failure: RequestFailure = { cause: task.failure?.cause, code, message, hadEffects };
    task.failure = undefined;
    const choice = await actors.handOver(agent.id, failure);
    if (choice != null) childOf(agent)?.moveTo(choice);
    return choice != null;
  });
}

/** Gives the default route to a new child that another tool started without one. */
async function applyDefault(director: Director, child: Child): Promise<void> {
  const { ctx, row, roles } = director;
  if (child.hasBegun || !child.parent || !row.applyDefaultRoute || !roles.hasDefaultRoute() || child.hasOwnRoute) return;
  await director.loadCatalog();
  const choice = roles.defaultFor(inheritedRoute(child.parent), needsHostTools(ctx, child.agent));
  if (!choice) return;
  child.takeRoute(choice);
  begin(director, child);
}

/** Holds a step back while the child is being closed. If the step began too late to be cancelled, it is new work. */
async function admitted(director: Director, child: Child, signal: AbortSignal): Promise<void> {
  const { actors } = director.runner;
  const { id } = child.agent;
  const task = taskOf(director, child.agent) as Task;
  // Before its first step it has spent nothing, so what the registry has published is enough.
  if (signal.aborted || (task.steps++ === 0 && !actors.isClosing(id))) return;
  const isAdmitted = await unlessAborted(signal, actors.admits(id));
  if (!isAdmitted && !signal.aborted) begin(director, child);
}

/** Names the real route in the prompt, and keeps dsh from reading a persona's `{{x}}` as a variable. */
function withOwnWords(child: Child, assembly: Assembly): Assembly {
  const ofRole = child.native.persona();
  const persona = ofRole ?? child.origin.persona;
  const route = child.route && routeName(child.route);
  const schema = child.native.instruction() ?? undefined;
  const variables: Assembly["variables"] = { ...assembly.variables, ...route, ...(schema && { subagent_schema: schema }) };
  if (schema) assembly.sections.push({ name: "supervisor:schema", text: "{{subagent_schema}}", interpolate: true });
  if (!persona?.includes("{{")) return { ...assembly, variables };
  // Another tool's persona may use dsh's variables on purpose.
  const unfilled = persona.replace(/\{\{(\w+)\}\}/g, (whole, name: string) => (variables[name] ? "" : whole));
  if (!unfilled.includes("{{") && ofRole === null) return { ...assembly, variables };
  const text = `{{${PERSONA_VARIABLE}}}`;
  const sections = assembly.sections.map((section) =>
    section.text === persona ? { ...section, text, interpolate: true } : section,
  );
  return { ...assembly, sections, variables: { ...variables, [PERSONA_VARIABLE]: persona } };
}
