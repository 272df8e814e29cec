// Changes of what a session allows.

import type { Context } from "./context.ts";
import { onEvent, type Session } from "./session.ts";

/** Calls `listener` when `accessOf` or `inPlanMode` may have changed for a session. */
export function onModeChanged(ctx: Context, listener: (session: Session) => void): void {
  onEvent(ctx, (session, { type }) => {
    // After the event's other listeners, among which are those that keep the modes.
    if (type === "plan/mode" || /^(sandbox|permission|working-directory)\//.test(type)) queueMicrotask(() => listener(session));
  });
}
