// Tells the history of runs what a subagent on one of dsh's own models does with dsh's tools.

import { onToolCall } from "../host/tool-calls.ts";
import type { Director } from "./state.ts";

export function recordToolCalls({ ctx, supervisor, runner }: Director): void {
  onToolCall(ctx, (session, call) => runner.tasks.has(session) && supervisor.recordToolCall(session, call));
}
