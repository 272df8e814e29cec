// The page of dsh 0.1.

import { API_CHANNEL, OWN_CHANNEL } from "../../../plugin/names.ts";
import type { Context, Store } from "../context.ts";
import { type Line, pendingApproval } from "../line.ts";
import { queuedApproval } from "./approvals.ts";
import { showNotices } from "./notices.tsx";

interface Sessions {
  list: Store<{
    current?: string;
    subagentsByParent: Record<string, { entries: { id: string; mode?: string }[] } | undefined>;
  }>;
  open(session: string): void;
  refreshSubagents(parent: string): Promise<void>;
  openSubagent(address: { parentSessionId: string; childSessionId: string; mode?: string }): void;
}

const FIRST = { channel: OWN_CHANNEL, pickerServices: ["modelDirectories"], approvalIn: queuedApproval };
const LATER = { channel: API_CHANNEL, pickerServices: ["modelDirectories", "remote.session"], approvalIn: pendingApproval };

export function line(ctx: Context): Line {
  const sessions = ctx.get("sessions") as Sessions;
  return {
    // 0.1.2 rebuilt the page's sessions, and moved `provide` to another service.
    ...("provide" in sessions ? FIRST : LATER),
    iconNames: (name) => [16, 14, 12].map((size) => `Icon${name}${size}`),
    currentSession: () => sessions.list.getSnapshot().current,
    async openSession(session) {
      const { parentId, origin } = ctx.sessions.list.getSnapshot().byId[session] ?? {};
      if (!parentId || origin !== "subagent") return sessions.open(session);
      // dsh opens only a subagent that it has listed under its parent.
      await sessions.refreshSubagents(parentId);
      const mode = sessions.list.getSnapshot().subagentsByParent[parentId]?.entries.find(({ id }) => id === session)?.mode;
      sessions.openSubagent({ parentSessionId: parentId, childSessionId: session, mode });
    },
    showNotices: (slots, view) => showNotices(ctx, slots, view),
    // The menu's id is PREFIX + "menu", and a heading's is PREFIX + the provider.
    providerOfGroup: (group, menu) => group.getAttribute("aria-labelledby")?.slice(menu.id.length - "menu".length),
  };
}
