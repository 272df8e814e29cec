// The `supervisor` row: the limits and the web pages' channel.

import { hold, report } from "./core.ts";
import type { Context } from "./host/context.ts";

export const name = "supervisor";

export function apply(ctx: Context, config: unknown): void {
  const supervisor = hold(ctx);
  if (supervisor) report(name, supervisor.setLimits(config ?? {}));
}
