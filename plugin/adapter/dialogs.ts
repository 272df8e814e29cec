// Puts an agent's requests to the user.

import type { AgentRequest, Answer, Diff, Question, Tool } from "../addon.ts";
import { askQuestions, requestApproval } from "../host/approval.ts";
import { localeOf } from "../host/commands.ts";
import { type Agent, leavePlanMode } from "../host/session.ts";
import { MIRROR_TOOL } from "../names.ts";
import { pick } from "../words.ts";

const APPROVE = "Approve";
const KEEP_PLANNING = "Keep planning";
const DISMISSED: Answer = { kind: "deny", message: "The user closed this without answering. Stop and wait for their message." };
const REASON_LENGTH = 2000;
const LEAVES_SANDBOX = { en: "If you allow it, it can run outside the sandbox.", zh: "允许后，它可以在沙箱之外运行。" };

function linesOf({ path, oldText, newText, movedFrom, deleted }: Diff): string[] {
  const marked = (mark: string, text: string | null): string =>
    text
      ? `${text.slice(0, REASON_LENGTH).replace(/\n$/, "")}${text.length > REASON_LENGTH ? "…" : ""}`.replace(/^/gm, mark)
      : "";
  const heading = deleted ? `${path} → /dev/null` : movedFrom ? `${movedFrom} → ${path}` : path;
  return [heading, marked("- ", oldText), marked("+ ", newText)];
}

/** The open approvals, by dsh's call id. */
const approvals = new Map<string, { session: string; tool: Tool; answer(answer: Answer): void }>();

/** What an open approval is about. */
export function pendingApproval(session: string, callId: string): Tool | undefined {
  const open = approvals.get(callId);
  return open?.session === session ? open.tool : undefined;
}

/** Allows an open approval, and the same command from now on. dsh's own panel has no such answer. */
export function allowForConversation(session: string, callId: string): boolean {
  if (!pendingApproval(session, callId)) return false;
  approvals.get(callId)?.answer({ kind: "allowAlways" });
  return true;
}

interface Dialog {
  /** dsh's id for the card that a permission is about. */
  callId: string;
  /** Closes the dialog. */
  signal: AbortSignal;
  /** Answers from outside the dialog. */
  answer(answer: Answer): void;
}

export async function ask(
  agent: Agent,
  route: string,
  request: AgentRequest,
  { callId, signal, answer }: Dialog,
): Promise<Answer> {
  if (request.kind === "questions") return askToChoose(agent, request.questions, signal);
  if (request.kind === "plan") return reviewPlan(agent, route, request.plan, signal);
  approvals.set(callId, { session: agent.session.id, tool: request.tool, answer });
  try {
    const decision = await requestApproval({
      agent,
      toolName: MIRROR_TOOL,
      callId,
      reason: reasonFor(agent, route, request.tool),
      signal,
    });
    if (decision === "allowed-once") return { kind: "allow" };
    return decision === "unavailable" ? { kind: "unavailable" } : { kind: "deny", message: null };
  } finally {
    approvals.delete(callId);
  }
}

/** All that a front end without our panel shows. */
function reasonFor(agent: Agent, route: string, { title, name, command, diffs, folder, reason, leavesSandbox }: Tool): string {
  const locale = localeOf(agent.ctx);
  const lines = [
    `${route}: ${title || name}`,
    command === title ? "" : command,
    folder && pick(locale, { en: `It runs in ${folder}`, zh: `运行目录：${folder}` }),
    reason,
    leavesSandbox && pick(locale, LEAVES_SANDBOX),
    ...diffs.flatMap(linesOf),
  ];
  return lines.filter(Boolean).join("\n");
}

async function askToChoose(agent: Agent, questions: Question[], signal: AbortSignal): Promise<Answer> {
  const asked = questions.map(({ question, header, options, multiSelect }, index) => ({
    id: String(index),
    question,
    multiSelect,
    ...(header ? { header } : {}),
    options: options.map(({ label, description }) => (description ? { label, description } : { label })),
  }));
  const answers = await askQuestions(agent, asked, signal);
  if (answers === "unavailable") return { kind: "unavailable" };
  return answers === "dismissed" ? DISMISSED : { kind: "chosen", answers };
}

async function reviewPlan(agent: Agent, route: string, plan: string, signal: AbortSignal): Promise<Answer> {
  const review = {
    id: "plan-review",
    question: pick(localeOf(agent.ctx), {
      en: `Carry out this plan of ${route}?`,
      zh: `执行 ${route} 的这个计划吗？`,
    }),
    detail: plan,
    options: [{ label: APPROVE }, { label: KEEP_PLANNING }],
    intent: { kind: "plan-review", approve: APPROVE } as const,
  };
  const answers = await askQuestions(agent, [review], signal);
  if (answers === "unavailable") return { kind: "unavailable" };
  if (answers === "dismissed") return DISMISSED;
  const said = answers.flat();
  if (said.length !== 1 || said[0] !== APPROVE) {
    const feedback = said.filter((text) => text !== KEEP_PLANNING && text !== APPROVE);
    const text = ["The user wants you to keep planning.", ...feedback].join("\n");
    return feedback.length > 0 ? { kind: "feedback", text } : { kind: "deny", message: text };
  }
  leavePlanMode(agent);
  return { kind: "allow" };
}
