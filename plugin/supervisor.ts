// The `supervisor` row: the limits and the web pages' channel.

import { feature, hold, report } from "./core.ts";
import { compositionOf } from "./director/child.ts";
import { type Context, onReconfigure } from "./host/context.ts";
import { line } from "./host/line.ts";
import { mountWeb } from "./web/index.ts";

export const name = "supervisor";

export function apply(ctx: Context, config: unknown): void {
  const supervisor = hold(ctx);
  const setLimits = (row: unknown): void => feature("limits", () => report(name, supervisor?.setLimits(row ?? {}) ?? []));
  setLimits(config);
  onReconfigure(ctx, setLimits);
  // A child keeps its role's persona and filter also while the director's row is disabled.
  if (supervisor) line.composeChildren(ctx, compositionOf);
  mountWeb(ctx, supervisor);
}
