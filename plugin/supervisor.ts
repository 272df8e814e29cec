// The `supervisor` row: the limits and the web pages' channel.

import { hold, report } from "./core.js";
import type { Context } from "./host/context.js";

export const name = "supervisor";

export function apply(ctx: Context, config: unknown): void {
  const supervisor = hold(ctx);
  if (supervisor) report(name, supervisor.setLimits(config ?? {}));
}
