// Puts an agent's requests to the user.

import type { AgentRequest, Answer, Diff, Question, Tool } from "../addon.ts";
import { warn } from "../core.ts";
import { askQuestions, requestApproval } from "../host/approval.ts";
import { localeOf } from "../host/commands.ts";
import { messageOf } from "../host/context.ts";
import { type Agent, leavePlanMode } from "../host/session.ts";
import { pick } from "../words.ts";
import { MIRROR_TOOL } from "./card.ts";
import type { Feed } from "./feed.ts";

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

/** The dialogs of one turn. */
export class Dialogs {
  readonly #agent: Agent;
  readonly #route: string;
  readonly #feed: Feed;
  readonly #open = new Set<string>();

  constructor(agent: Agent, route: string, feed: Feed) {
    this.#agent = agent;
    this.#route = route;
    this.#feed = feed;
  }

  get waiting(): boolean {
    return this.#open.size > 0;
  }

  /** Opens each request whose context is on the screen. */
  openDue(): void {
    for (const [id, { request, after, withdrawal }] of this.#feed.requests) {
      if (this.#open.has(id) || (after && this.#feed.items.includes(after))) continue;
      this.#open.add(id);
      const answer = (given: Answer): void => {
        this.#open.delete(id);
        if (!withdrawal.signal.aborted) this.#feed.turn.answer(id, given);
        this.#feed.withdraw(id);
      };
      this.#ask(request, after?.type === "card" ? after.callId : id, withdrawal.signal, answer).then(answer, (error: unknown) => {
        warn(`could not ask the user: ${messageOf(error)}`);
        answer({ kind: "unavailable" });
      });
    }
  }

  async #ask(request: AgentRequest, callId: string, signal: AbortSignal, answer: (answer: Answer) => void): Promise<Answer> {
    if (request.kind === "questions") return this.#questions(request.questions, signal);
    if (request.kind === "plan") return this.#plan(request.plan, signal);
    const agent = this.#agent;
    approvals.set(callId, { session: agent.session.id, tool: request.tool, answer });
    try {
      const decision = await requestApproval({
        agent,
        toolName: MIRROR_TOOL,
        callId,
        reason: this.#reason(request.tool),
        signal,
      });
      if (decision === "allowed-once") return { kind: "allow" };
      return decision === "unavailable" ? { kind: "unavailable" } : { kind: "deny", message: null };
    } finally {
      approvals.delete(callId);
    }
  }

  /** All that a front end without our panel shows. */
  #reason({ title, name, command, diffs, folder, reason, leavesSandbox }: Tool): string {
    const locale = localeOf(this.#agent.ctx);
    const lines = [
      `${this.#route}: ${title || name}`,
      command === title ? "" : command,
      folder && pick(locale, { en: `It runs in ${folder}`, zh: `运行目录：${folder}` }),
      reason,
      leavesSandbox && pick(locale, LEAVES_SANDBOX),
      ...diffs.flatMap(linesOf),
    ];
    return lines.filter(Boolean).join("\n");
  }

  async #questions(questions: Question[], signal: AbortSignal): Promise<Answer> {
    const asked = questions.map(({ question, header, options, multiSelect }, index) => ({
      id: String(index),
      question,
      multiSelect,
      ...(header ? { header } : {}),
      options: options.map(({ label, description }) => (description ? { label, description } : { label })),
    }));
    const answers = await askQuestions(this.#agent, asked, signal);
    if (answers === "unavailable") return { kind: "unavailable" };
    return answers === "dismissed" ? DISMISSED : { kind: "chosen", answers };
  }

  async #plan(plan: string, signal: AbortSignal): Promise<Answer> {
    const review = {
      id: "plan-review",
      question: pick(localeOf(this.#agent.ctx), {
        en: `Carry out this plan of ${this.#route}?`,
        zh: `执行 ${this.#route} 的这个计划吗？`,
      }),
      detail: plan,
      options: [{ label: APPROVE }, { label: KEEP_PLANNING }],
      intent: { kind: "plan-review", approve: APPROVE } as const,
    };
    const answers = await askQuestions(this.#agent, [review], signal);
    if (answers === "unavailable") return { kind: "unavailable" };
    if (answers === "dismissed") return DISMISSED;
    const said = answers.flat();
    if (said.length !== 1 || said[0] !== APPROVE) {
      const feedback = said.filter((text) => text !== KEEP_PLANNING && text !== APPROVE);
      const text = ["The user wants you to keep planning.", ...feedback].join("\n");
      return feedback.length > 0 ? { kind: "feedback", text } : { kind: "deny", message: text };
    }
    leavePlanMode(this.#agent);
    // The notice also ends the step, and dsh changes the mode only between steps.
    this.#feed.items.push({
      type: "notice",
      kind: "other",
      text: "The plan was approved, and plan mode is off.",
      textZh: "计划已获批准，计划模式已关闭。",
    });
    return { kind: "allow" };
  }
}
