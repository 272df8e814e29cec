// The `supervisor` row: the limits and the web pages' channel.

import { feature, hold, report } from "./core.ts";
import type { Context } from "./host/context.ts";

export const name = "supervisor";

export function apply(ctx: Context, config: unknown): void {
  const supervisor = hold(ctx);
  if (supervisor) feature("limits", () => report(name, supervisor.setLimits(config ?? {})));
}
