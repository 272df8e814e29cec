// The menu that a slash opens in dsh's composer.

import type { Selection } from "../channel.ts";
import type { Context } from "./context.ts";
import type { Line } from "./line.ts";
import { NAME } from "./slots.tsx";
import type { Directories } from "./views.tsx";

export interface MenuRow {
  /** What picking the row puts after the slash. */
  name: string;
  description: string;
  /** The heading of the rows that share it. */
  section: string;
}

/** Gives the rows for what has been typed after the slash, with `selection` in the model picker. */
export type MenuRows = (session: string, selection: Selection, query: string) => Promise<MenuRow[]>;

/** Our rows go after dsh's commands (0) and skills (2), so that Enter on a name of dsh's stays dsh's. */
const ORDER = 3;

/**
 * A row only completes the draft, which is then sent as a message. A command of dsh's would do neither: it is no
 * message in the history, and its name can have no colon, dot or capital.
 */
export function addMenuRows(ctx: Context, line: Line, rows: MenuRows): void {
  ctx.inject([...line.pickerServices, "inputTriggers"], (scope) => {
    const directories = scope.get("modelDirectories") as Directories;
    const triggers = scope.get("inputTriggers") as { registerSource(source: object): () => void };
    async function candidates({ sessionId }: { sessionId: string }, typed: { query: string; position: string }) {
      const isSubagent = ctx.sessions.list.getSnapshot().byId[sessionId]?.origin === "subagent";
      if (isSubagent || typed.position !== "leading") return [];
      const selection = directories.directoryFor(sessionId).store.getSnapshot().current;
      return selection ? rows(sessionId, selection, typed.query) : [];
    }
    const onPick = ({ candidate }: { candidate: MenuRow }) => ({ text: `/${candidate.name} ` });
    scope.effect(() =>
      triggers.registerSource({ trigger: "/", name: NAME, order: ORDER, showGroupTitle: false, candidates, onPick }),
    );
  });
}
