// dsh's two ways to ask the user: the approval panel and the question panel.

import { service } from "./context.ts";
import type { Agent, Session } from "./session.ts";

export type Decision = "allowed-once" | "rejected" | "cancelled" | "unavailable";

interface ApprovalRequest {
  agent: Agent;
  toolName: string;
  callId: string;
  reason: string;
  signal: AbortSignal;
}

interface Approvals {
  request(request: ApprovalRequest): Promise<Decision>;
  overrideOf?(session: Session): string | undefined;
  config?: { policy?: string };
}

export async function requestApproval(request: ApprovalRequest): Promise<Decision> {
  const approvals = service<Approvals>(request.agent.ctx, "approval", "request");
  const policy = approvals?.overrideOf?.(request.agent.session) ?? approvals?.config?.policy;
  // Under `never` dsh answers "rejected" without asking anybody.
  return approvals && policy !== "never" ? approvals.request(request) : "unavailable";
}

export interface HostQuestion {
  id: string;
  question: string;
  header?: string;
  detail?: string;
  options: { label: string; description?: string }[];
  multiSelect?: boolean;
  intent?: { kind: "plan-review"; approve: string };
}

interface Reply {
  id: string;
  selected: string[];
  custom?: string;
}

interface Questions {
  ask(request: { agent: Agent; questions: HostQuestion[]; signal: AbortSignal }): Promise<{ answers: Reply[] }>;
}

/** Per question, the chosen labels and then any typed text. */
export async function askQuestions(
  agent: Agent,
  questions: HostQuestion[],
  signal: AbortSignal,
): Promise<string[][] | "dismissed" | "unavailable"> {
  const panel = service<Questions>(agent.ctx, "userQuestions", "ask");
  if (!panel) return "unavailable";
  try {
    const { answers } = await panel.ask({ agent, questions, signal });
    return questions.map(({ id }) =>
      answers.filter((reply) => reply.id === id).flatMap(({ selected, custom }) => (custom ? [...selected, custom] : selected)),
    );
  } catch (error) {
    return (error as { code?: string }).code === "ASK_CANCELLED" ? "dismissed" : "unavailable";
  }
}
