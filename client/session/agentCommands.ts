// The picked agent's own slash commands and skills, as rows of the composer's menu.

import type { RouteStore } from "../brands/routes.ts";
import type { Call, ResultOf } from "../channel.ts";
import type { MenuRows } from "../host/index.ts";

/** The keystrokes of one name share a list. The next time, it follows the permissions and the skills as they are then. */
const FRESH_MS = 3000;

export function agentCommands(call: Call, routes: RouteStore): MenuRows {
  let last: { key: string; commands: Promise<ResultOf<"commands">>; staleAt: number } | undefined;
  return async (session, selection, query) => {
    const { name: section, external } = routes.labelOf(selection.provider);
    if (!external) return [];
    const key = JSON.stringify([session, selection.provider]);
    if (last?.key !== key || query === "" || performance.now() > last.staleAt) {
      // If the agent cannot start, the message's own turn will say why.
      last = { key, commands: call("commands", { session, selection }).catch(() => []), staleAt: 0 };
    }
    last.staleAt = performance.now() + FRESH_MS;
    // Enter picks the first row, so only a name's start matches, and a path such as /usr matches nothing.
    const typed = query.toLowerCase();
    const fits = (name: string) => `:${name.toLowerCase()}`.includes(`:${typed}`);
    return (await last.commands)
      .filter(({ name }) => fits(name))
      .toSorted((one, other) => Number(other.name === query) - Number(one.name === query))
      .map(({ name, hint, description }) => ({ name, section, description: [description, hint].filter(Boolean).join(" · ") }));
  };
}
