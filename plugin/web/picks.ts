// Which route a session will run on next, where that is not the one it last ran on. dsh 0.1.0 keeps a pick to
// itself, and loads a session to tell it, so the pages report picks here for each other's sidebars.

import type { Context } from "../host/context.ts";
import { onEvent, onSessionUnloaded } from "../host/session.ts";
import { requestedRoute } from "../host/web.ts";

/** Kept across a reload of the row, as dsh's own picks are. */
export const picks = new Map<string, string>();

export function forgetUsedPicks(ctx: Context): void {
  onEvent(ctx, (session, event) => {
    if (picks.has(session.id) && picks.get(session.id) === requestedRoute(event)?.provider) picks.delete(session.id);
  });
  onSessionUnloaded(ctx, (session) => void picks.delete(session.id));
}
