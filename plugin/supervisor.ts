// The `supervisor` row: the limits, the repair of old logs and the web pages' channel.

import { feature, hold, report } from "./core.ts";
import { compositionOf } from "./director/child.ts";
import { type Context, onReconfigure } from "./host/context.ts";
import { line } from "./host/line.ts";
import { rowSchema } from "./host/schema.ts";
import { repairOldLogs } from "./repair.ts";
import { mountWeb } from "./web/index.ts";

export const name = "supervisor";
export const Config = rowSchema({
  maxProcesses: "How many agents run at once.",
  maxMemoryMb: "The memory above which idle agents are parked.",
  idleMs: "How long an idle agent keeps its process.",
  agents: "By agent, what the settings page sets: enabled, defaultModel and permissionMode.",
});

export function apply(ctx: Context, config: unknown): void {
  const supervisor = hold(ctx);
  const setLimits = (row: unknown): void =>
    feature("limits", () => report(name, supervisor?.setLimits(line.settings.rowFields("agents", row ?? {})) ?? []));
  setLimits(config);
  onReconfigure(ctx, setLimits);
  // A child keeps its role's persona and filter also while the director's row is disabled.
  if (supervisor) line.composeChildren(ctx, compositionOf);
  if (supervisor) repairOldLogs(ctx);
  mountWeb(ctx, supervisor);
}
