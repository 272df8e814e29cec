// dsh's two ways to ask the user, the approval panel and the question panel, and the ways in which its tools use them.

import type { Dialog, PanelAnswer, PanelReply, ToolRequest } from "../addon.ts";
import { MIRROR_TOOL } from "../names.ts";
import { append } from "./children.ts";
import { type Context, service } from "./context.ts";
import type { Assembly } from "./loop.ts";
import { type Agent, eventsOf, type Session, type SessionEvent } from "./session.ts";

interface Call {
  agent: Agent;
  callId: string;
  signal: AbortSignal;
}

type Approval = Call & { toolName: string; reason?: string };

interface Approvals {
  request(request: Approval): Promise<PanelReply>;
  /** As `request`, but it logs nothing, and so needs no open turn. */
  decide(request: Approval, session: Session): Promise<PanelReply>;
  effectivePolicy(session: Session): "ask" | "never";
}

interface Questions {
  ask(request: object): Promise<{ answers: PanelAnswer[] }>;
}

export async function showDialog(call: Call, { reason, questions }: Dialog, isForSubagent: boolean): Promise<PanelReply> {
  const { agent, signal } = call;
  if (reason !== null) {
    const approvals = service<Approvals>(agent.ctx, "approval", "request");
    // Under `never` dsh answers "rejected" without asking anybody.
    if (approvals?.effectivePolicy(agent.session) !== "ask") return "unavailable";
    const request = { ...call, toolName: MIRROR_TOOL, reason };
    if (!isForSubagent) return approvals.request(request);
    // dsh 0.1.0 shows only an approval that is in the log, so there it becomes a question.
    const decision = await approvals.decide(request, agent.session);
    if (decision !== "unavailable") return decision;
  }
  const asked = service<Questions>(agent.ctx, "userQuestions", "ask")?.ask({ agent, questions, signal });
  const onError = ({ code }: { code?: string }): PanelReply => (code === "ASK_CANCELLED" ? "cancelled" : "unavailable");
  return (await asked?.then(({ answers }) => ({ answers }), onError)) ?? "unavailable";
}

/** dsh forbids every subagent to ask, and tells it so. This lifts that, and tells it `text` instead. */
export function letAsk({ ctx, session }: Agent, assembly: Assembly, text: string): Assembly {
  if (service<Approvals>(ctx, "approval", "request")?.effectivePolicy(session) === "never")
    append(session, "approval/policy", { policy: "ask", source: "delegation" });
  const all = (assembly as Assembly & { contexts: { name: string }[] }).contexts;
  // dsh 0.2 puts its own text back under a name that it knows.
  const kept = all.filter(({ name }) => name !== "approval:policy" && name !== "subagent:delegation");
  return Object.assign({}, assembly, { contexts: [...kept, { name: "dsh-supervisor:asking", text }] });
}

/** Calls `listener` when a tool of dsh asks the user. If that gives a promise, it stands in for dsh's own panel. */
export function onToolRequest(ctx: Context, listener: (call: Call, request: ToolRequest) => Promise<unknown> | undefined): void {
  async function approve(approval: Approval, next: () => Promise<unknown>): Promise<unknown> {
    const { agent, toolName, callId, reason } = approval;
    if (toolName === MIRROR_TOOL) return next();
    const calls = eventsOf(agent.session) as readonly SessionEvent<{ callId?: string; arguments?: string }>[];
    const call = calls.findLast(({ type, data }) => type === "tool/call" && data.callId === callId)?.data;
    return listener(approval, { type: "approval", toolName, reason, arguments: call?.arguments }) ?? whileWaiting(agent, next);
  }
  function execute(call: Call & { name: string; arguments: unknown }, next: () => Promise<unknown>): Promise<unknown> {
    if (call.name === "exit_plan_mode") return whileWaiting(call.agent, next);
    if (call.name !== "ask_user_question") return next();
    const answers = listener(call, { type: "questions", arguments: call.arguments });
    return answers?.then((value) => ({ isError: false, value })) ?? whileWaiting(call.agent, next);
  }
  ctx.on("approval/request", approve, { prepend: true });
  ctx.on("tools/execute", execute);
}

/** Once for each of dsh's own panels that is open, the agent that waits for it. */
export const waiting: Agent[] = [];

function whileWaiting(agent: Agent, panel: () => Promise<unknown>): Promise<unknown> {
  waiting.push(agent);
  return panel().finally(() => waiting.splice(waiting.indexOf(agent), 1));
}
