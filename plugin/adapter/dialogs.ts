// Puts a request of an agent CLI, or of any subagent, to the user.

import { addon, type Answer, type Asker, type Subject, type Tool } from "../addon.ts";
import { showDialog } from "../host/approval.ts";
import { localeOf } from "../host/commands.ts";
import { type Agent, leavePlanMode } from "../host/session.ts";

/** The open approvals, by dsh's call id. */
const approvals = new Map<string, { session: string; tool: Tool & { asker: Asker }; answer(answer: Answer): void }>();

/** What an open approval is about. */
export function pendingApproval(session: string, callId: string): (Tool & { asker: Asker }) | undefined {
  const open = approvals.get(callId);
  return open?.session === session ? open.tool : undefined;
}

/** Allows an open approval, and the same command from now on. dsh's own panel has no such answer. */
export function allowForConversation(session: string, callId: string): void {
  if (pendingApproval(session, callId)) approvals.get(callId)?.answer({ kind: "allowAlways" });
}

interface Dialog {
  /** dsh's id for the card that a permission is about. */
  callId: string;
  /** Closes the dialog. */
  signal: AbortSignal;
  /** Answers from outside the dialog. */
  answer(answer: Answer): void;
}

/** Asks in the agent's session, for a subagent or for the agent CLI on a route. */
export async function ask(
  agent: Agent,
  who: Asker | string,
  subject: Subject,
  { callId, signal, answer }: Dialog,
): Promise<Answer> {
  const asker = typeof who === "string" ? { name: who, isSubagent: false, remembers: true } : who;
  if (subject.kind === "permission") approvals.set(callId, { session: agent.id, tool: { ...subject.tool, asker }, answer });
  const shown = showDialog({ agent, callId, signal }, addon().dialogFor(subject, asker, localeOf(agent.ctx)), asker.isSubagent);
  const given = addon().answerTo(subject, await shown.finally(() => approvals.delete(callId)));
  if (subject.kind === "plan" && given.kind === "allow" && !asker.isSubagent) leavePlanMode(agent);
  return given;
}
