// dsh's `/goal`, which starts one turn after another until the model marks the goal complete with a tool of dsh's.

import { service } from "./context.ts";
import type { ModelRequest } from "./llm.ts";
import type { Agent } from "./session.ts";

/** Whether dsh began this turn as a round of the session's goal. */
export function isGoalRound({ messages }: ModelRequest): boolean {
  const from = messages.findLastIndex(({ role }) => role === "assistant") + 1;
  return messages.slice(from).some(({ source }) => source?.kind === "goal");
}

/** dsh starts no further round until the user resumes the goal. Returns false if it would not have. */
export function disarmGoal(agent: Agent): boolean {
  const goals = service<{ get(agent: Agent): { activation: string } | undefined; disarm(agent: Agent): unknown }>(
    agent.ctx,
    "goals",
  );
  if (goals?.get(agent)?.activation !== "armed") return false;
  goals.disarm(agent);
  return true;
}
