// Follows the calls of dsh's own tools.

import type { ToolCall } from "../addon.ts";
import { MIRROR_TOOL } from "../names.ts";
import type { Context } from "./context.ts";
import type { Execution } from "./tools.ts";

interface Result {
  isError?: boolean;
  value?: { exitCode?: unknown };
}

/** Calls `listener` when a call begins, and when it ends. */
export function onToolCall(ctx: Context, listener: (session: string, call: ToolCall) => void): void {
  ctx.on("tools/execute", async ({ agent, name, callId, arguments: input }: Execution, next: () => Promise<Result>) => {
    if (!agent || name === MIRROR_TOOL) return next();
    const text = (field: string): string | undefined => (typeof input?.[field] === "string" ? input[field] : undefined);
    const call = { id: callId, name, command: text("command"), path: text("file_path") };
    listener(agent.id, { ...call, status: "running" });
    let result: Result = { isError: true };
    try {
      return (result = await next());
    } finally {
      const code = result.value?.exitCode;
      const exitCode = Number.isInteger(code) ? (code as number) | 0 : undefined;
      listener(agent.id, { ...call, status: result.isError || exitCode ? "failed" : "done", exitCode });
    }
  });
}
