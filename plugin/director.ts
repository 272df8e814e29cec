// The `subagent-director` row: delegation by role.

import { mountCommands } from "./commands/index.ts";
import { feature, hold } from "./core.ts";
import { Director } from "./director/state.ts";
import { followSubagents } from "./director/steps.ts";
import { offerClose, offerDelegation } from "./director/tools.ts";
import type { Context } from "./host/context.ts";

export const name = "subagent-director";

export function apply(ctx: Context, config: unknown): void {
  const supervisor = hold(ctx);
  if (!supervisor) return;
  const director = new Director(ctx, supervisor, config);
  Director.mount(director);
  followSubagents(director);
  ctx.inject(["settings"], (scope) => director.followSettings(scope));
  ctx.inject(["tools", "subagents"], (scope) => {
    feature("the delegation tool", () => offerDelegation(scope, director));
    feature("close_subagent", () => offerClose(scope, director));
  });
  feature("guidance and commands", () => mountCommands(ctx, director));
}
