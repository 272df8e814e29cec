// What a model is told about the roles: a section of the system prompt, and a tool for what has no room there.

import { addon } from "../addon.ts";
import { on } from "../core.ts";
import type { Director } from "../director/state.ts";
import type { Context } from "../host/context.ts";
import { addSection } from "../host/prompt.ts";
import { hasTool, offerTool } from "../host/tools.ts";

/** `ctx` has the system prompt. */
export function addGuidance(ctx: Context, director: Director): void {
  addSection(ctx, "subagent_roles", (agent) => {
    const { text } = director.guidance;
    return text && hasTool(ctx, agent, director.row.toolName) ? text : "";
  });
}

/** Keeps the tool on offer for as long as the guidance refers to it. `ctx` has the tools service. */
export function offerLookup(ctx: Context, director: Director): void {
  const execute = async (lookup: object) => ({ text: addon().lookUpRoles(director.roles, director.row, lookup) });
  let withdraw: (() => void) | undefined;
  function follow(): void {
    const tool = director.guidance.lookupTool;
    if (!tool) withdraw?.();
    withdraw = tool ? (withdraw ?? offerTool(ctx, { ...tool, execute, render: ({ text }) => text })) : undefined;
  }
  follow();
  on(ctx, "change", follow);
}
