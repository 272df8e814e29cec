// The `subagent-director` row: delegation by role.

import { mountCommands } from "./commands/index.ts";
import { feature, hold } from "./core.ts";
import { compositionOf } from "./director/child.ts";
import { Director } from "./director/state.ts";
import { followSubagents } from "./director/steps.ts";
import { offerClose, offerDelegation } from "./director/tools.ts";
import type { Context } from "./host/context.ts";
import { line } from "./host/line.ts";

export const name = "subagent-director";

export function apply(ctx: Context, config: unknown): void {
  const supervisor = hold(ctx);
  if (!supervisor) return;
  line.composeChildren(ctx, compositionOf);
  const director = new Director(ctx, supervisor, config);
  Director.mount(director);
  ctx.inject(["settings"], (scope) => director.followSettings(scope));
  feature("delegation", () => {
    line.subagents(ctx);
    followSubagents(director);
    ctx.inject(["tools", "subagents"], (scope) => {
      feature("the delegation tool", () => offerDelegation(scope, director));
      feature("close_subagent", () => offerClose(scope, director));
    });
  });
  feature("guidance and commands", () => mountCommands(ctx, director));
}
