// The `supervisor` row: the limits and the web pages' channel.

import { feature, hold, report } from "./core.ts";
import { type Context, onReconfigure } from "./host/context.ts";
import { mountWeb } from "./web/index.ts";

export const name = "supervisor";

export function apply(ctx: Context, config: unknown): void {
  const supervisor = hold(ctx);
  const setLimits = (row: unknown): void => feature("limits", () => report(name, supervisor?.setLimits(row ?? {}) ?? []));
  setLimits(config);
  onReconfigure(ctx, setLimits);
  mountWeb(ctx, supervisor);
}
