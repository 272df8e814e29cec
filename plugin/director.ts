// The `subagent-director` row: delegation by role.

import { isDeepStrictEqual } from "node:util";

import { mountCommands } from "./commands/index.ts";
import { feature, hold } from "./core.ts";
import { compositionOf } from "./director/child.ts";
import { followLeads } from "./director/leads.ts";
import { passRequestsUp } from "./director/requests.ts";
import { followResults } from "./director/results.ts";
import { Director } from "./director/state.ts";
import { followSubagents } from "./director/steps.ts";
import { recordToolCalls } from "./director/tool-calls.ts";
import { offerClose, offerDelegation, offerMerge } from "./director/tools.ts";
import { type Context, onReconfigure } from "./host/context.ts";
import { line } from "./host/line.ts";
import { rowSchema } from "./host/schema.ts";
import { isHeadless } from "./host/session.ts";

export const name = "subagent-director";
export const Config = rowSchema({
  subagentProvider: "The transport that starts children.",
  toolName: "The delegation tool's name.",
  enableRunInBackground: "Whether a call may return before its result.",
  backgroundMode: "one-shot or continuable.",
  maxDepth: "How deep delegations may nest, or provider-managed.",
  applyDefaultRoute: "Whether children of other tools take the default route too.",
  defaultProvider: "The provider of a subagent whose call and role name none.",
  defaultModel: "The model of a subagent whose call and role name none.",
  defaultReasoningEffort: "The effort of a subagent whose call and role name none.",
  defaultRole: "The role for a call that names none.",
  fallbackOnInvalid: "Whether a role bound to a missing route runs on the next layer.",
  roles: "The roles, by id.",
});

export function apply(ctx: Context, config: unknown): void {
  const supervisor = hold(ctx);
  if (!supervisor) return;
  line.composeChildren(ctx, compositionOf);
  const row = line.settings.rowFields("roles", config);
  // A change to the roles alone must not take the tools away for a moment.
  onReconfigure(ctx, (next, reload) => isDeepStrictEqual(line.settings.rowFields("roles", next), row) || reload());
  const director = new Director(ctx, supervisor, row);
  Director.mount(director);
  director.followSettings();
  feature("delegation", () => {
    line.subagents(ctx);
    followSubagents(director);
    recordToolCalls(director);
    if (!isHeadless(ctx)) passRequestsUp(director);
    followLeads(director);
    followResults(director);
    ctx.inject(["tools", "subagents"], (scope) => {
      feature("the delegation tool", () => offerDelegation(scope, director));
      feature("merge_subagent", () => offerMerge(scope, director));
      feature("close_subagent", () => offerClose(scope, director));
    });
  });
  feature("guidance and commands", () => mountCommands(ctx, director));
}
