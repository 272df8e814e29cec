// What a model is told about the roles: a section of the system prompt, and a tool for what has no room there.

import { addon, type Guidance } from "../addon.ts";
import { on } from "../core.ts";
import type { Director } from "../director/state.ts";
import type { Context } from "../host/context.ts";
import { addSection, hasTool } from "../host/prompt.ts";
import { offerTool } from "../host/subagents.ts";

function guidanceOf({ roles, row }: Director): Guidance {
  return addon().roleGuidance(roles, row);
}

/** `ctx` has the system prompt. */
export function addGuidance(ctx: Context, director: Director): void {
  let text: string | undefined;
  on(ctx, "change", () => (text = undefined));
  addSection(ctx, "subagent_roles", (agent) => {
    text ??= guidanceOf(director).text;
    return text && hasTool(ctx, agent, director.row.toolName) ? text : "";
  });
}

/** Keeps the tool on offer for as long as the guidance refers to it. `ctx` has the tools service. */
export function offerLookup(ctx: Context, director: Director): void {
  let withdraw: (() => void) | undefined;
  const offer = (name: string): (() => void) =>
    offerTool(ctx, {
      name,
      description: `Search the roles that ${director.row.toolName} takes, and read their whole descriptions.`,
      properties: {
        query: {
          type: "string",
          description: "A few words about the task, with spaces between them. Leave it out for all roles.",
        },
        after: { type: "string", description: "To read on, the last role's id of an earlier answer." },
      },
      required: [],
      execute: async (lookup: object) => ({ text: addon().lookUpRoles(director.roles, director.row, lookup) }),
      render: ({ text }) => text,
    });
  function follow(): void {
    const { lookupTool } = guidanceOf(director);
    if (!lookupTool) withdraw?.();
    withdraw = lookupTool ? (withdraw ?? offer(lookupTool)) : undefined;
  }
  follow();
  on(ctx, "change", follow);
}
