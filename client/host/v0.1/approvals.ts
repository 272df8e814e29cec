// Approvals on 0.1.0, where the composer's slot gets every open request as it came over the wire.

import type { Approval } from "../line.ts";

interface Interaction {
  kind: string;
  key: string;
  sessionId: string;
  payload: { approvalId: string; toolName?: string; callId?: string; reason?: string };
  respond(result: object): Promise<{ accepted: boolean; reason?: string }>;
}

export function queuedApproval({ interactions }: { interactions: readonly Interaction[] }): Approval | undefined {
  const first = interactions.find(({ kind }) => kind === "approval");
  if (!first) return undefined;
  const { key, sessionId, payload } = first;
  return {
    ...payload,
    key,
    sessionId,
    async answer(outcome) {
      const receipt = await first.respond({ ok: true, value: { sessionId, approvalId: payload.approvalId, outcome } });
      if (!receipt.accepted) throw new Error(receipt.reason);
    },
  };
}
