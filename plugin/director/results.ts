// What a parent hears of the children that dsh reports on by itself. dsh tells it at once, before their changes are merged,
// so the parent is held until they are.

import { queuedMessages, type Agent, type HostMessage, isHeadless, isSubagent } from "../host/session.ts";
import { isTask, settledChild, settledMessage } from "../host/children.ts";
import { unlessAborted } from "../host/context.ts";
import { holdTurns } from "../host/inbox.ts";
import { line } from "../host/line.ts";
import { afterTools } from "../host/tools.ts";
import { isLead, takeResults } from "./leads.ts";
import type { Director } from "./state.ts";

/** By parent, the children that have ended since its last step. */
const ended = new WeakMap<Agent, Set<string>>();
/** Sessions with whose turn headless dsh would end, and that have a child which may be in a worktree. */
const awaitingMerges = new WeakSet<Agent>();

export function noteEnd(parent: Agent, child: string): void {
  ended.set(parent, (ended.get(parent) ?? new Set<string>()).add(child));
}

export function expectMerge(parent: Agent): void {
  if (isHeadless(parent.ctx) && !isSubagent(parent.session)) awaitingMerges.add(parent);
}

/** Settles once the changes of the children that have ended are merged, or set aside. */
export function whenMerged({ runner }: Director, parent: Agent, signal: AbortSignal): Promise<unknown> | undefined {
  const children = ended.get(parent);
  return children && unlessAborted(signal, Promise.all([...children].map((child) => runner.actors.admits(child))));
}

export function followResults(director: Director): void {
  const { ctx, runner } = director;
  // A workflow, or dsh's own tool when it waits, returns a child's answer to a program that may read the files next.
  afterTools(ctx, (agent, signal) => whenMerged(director, agent, signal));
  holdTurns(ctx, {
    isHeld: (agent) => awaitingMerges.has(agent) && runner.actors.expectsResults(agent.id),
    ready: (agent) => runner.actors.hasResults(agent.id),
    take: (agent) => takeResults(director, agent),
  });
}

/** The messages of a step, with all that dsh's own leave out: a child's notes and changes, and merges that came later. */
export async function withResults(
  director: Director,
  parent: Agent,
  mail: HostMessage[],
  signal: AbortSignal,
): Promise<HostMessage[]> {
  const { actors } = director.runner;
  const children = [...(ended.get(parent) ?? [])];
  await whenMerged(director, parent, signal);
  if (signal.aborted) return mail;
  for (const child of children) ended.get(parent)?.delete(child);
  if (ended.get(parent)?.size === 0) ended.delete(parent);

  const noticed = children.length > 0 ? [...mail, ...queuedMessages(parent)].map(settledChild) : [];
  const told = await Promise.all(mail.map((message) => withAddendum(director, parent, message)));
  for (const child of children.filter((id) => !noticed.includes(id))) {
    const notices = await actors.noticesOfChanges(child, parent.id, line.subagents(director.ctx).continuesRuns);
    told.push(...notices.map(settledMessage));
  }
  // Within its turn, an agent CLI takes these with `wait_subagents`.
  const takesThem = !isLead(parent) || mail.some(isTask);
  const later = takesThem && actors.mayHaveResults(parent.id) && (await takeResults(director, parent));
  return later ? [...told, later] : told;
}

async function withAddendum({ runner }: Director, parent: Agent, message: HostMessage): Promise<HostMessage> {
  const child = settledChild(message);
  const text = child && (await runner.actors.addendum(child, parent.id));
  return text ? { ...message, content: [...message.content, { type: "text", text: `\n\n${text}` }] } : message;
}
