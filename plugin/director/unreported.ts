// Tells a parent of the subagents that were still at work when dsh last stopped. dsh itself forgets them.

import { loadFact, putFact } from "../facts.ts";
import { settledChild, settledMessage } from "../host/children.ts";
import type { Context } from "../host/context.ts";
import type { HostMessage, Session } from "../host/session.ts";

/** A subagent that got work, and whose result its parent may not have seen yet. */
export interface Unreported {
  session: string;
  label?: string | undefined;
  continuable: boolean;
}

/** By parent: those that got work from this dsh process, and those that an earlier one left. */
const lists = new Map<string, Record<"current" | "earlier", Unreported[]>>();
/** The parents whose stored list has been looked for. */
const checked = new WeakSet<Session>();

function listOf(ctx: Context, parent: string): Record<"current" | "earlier", Unreported[]> {
  return lists.get(parent) ?? { current: [], earlier: loadFact(ctx, "unreported", parent) ?? [] };
}

function save(ctx: Context, parent: string, current: Unreported[], earlier: Unreported[]): void {
  lists.set(parent, { current, earlier });
  if (current.length + earlier.length === 0) lists.delete(parent);
  putFact(ctx, "unreported", parent, [...earlier, ...current]);
}

export function noteWork(ctx: Context, parent: string, child: Unreported): void {
  const { current, earlier } = listOf(ctx, parent);
  if (!current.some(({ session }) => session === child.session)) save(ctx, parent, [...current, child], earlier);
}

/** The messages of a step of `parent`, with word of each child that an earlier dsh process cut off. */
export function withUnreported(
  ctx: Context,
  parent: Session,
  messages: HostMessage[],
  isWorking: (child: string) => boolean,
): HostMessage[] {
  if (checked.has(parent) && !lists.has(parent.id)) return messages;
  checked.add(parent);
  const { current, earlier } = listOf(ctx, parent.id);
  // By the parent's next step, dsh has reported on each child that has ended in this process.
  const working = current.filter(({ session }) => isWorking(session));
  if (earlier.length > 0 || working.length < current.length) save(ctx, parent.id, working, []);
  const reported = messages.map(settledChild);
  return [...earlier.filter(({ session }) => !reported.includes(session)).map(cutOff), ...messages];
}

function cutOff({ session, label, continuable }: Unreported): HostMessage {
  const summary = `dsh stopped before subagent ${session} had reported.`;
  const next = continuable
    ? "Continue it with send_message, or check its work."
    : "Check its work before you delegate the task again.";
  return settledMessage(
    session,
    summary,
    `Its task${label ? ` (${label})` : ""} may be half done, and it may have changed files. ${next}`,
  );
}
