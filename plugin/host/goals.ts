// dsh's `/goal`, which starts one turn after another until the model marks the goal complete with a tool of dsh's.

import { service } from "./context.ts";
import { addedSince, type ModelRequest } from "./llm.ts";
import type { Agent } from "./session.ts";

/** If `request` begins a round of the session's goal, has dsh start no further one until the user resumes the goal. */
export function makeLastGoalRound(agent: Agent, request: ModelRequest): boolean {
  type Goals = { get(agent: Agent): { activation: string } | undefined; disarm(agent: Agent): unknown };
  const goals = addedSince(request).some(({ source }) => source?.kind === "goal") && service<Goals>(agent.ctx, "goals");
  if (!goals || goals.get(agent)?.activation !== "armed") return false;
  goals.disarm(agent);
  return true;
}
