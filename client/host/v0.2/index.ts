// The page of dsh 0.2.

import { API_CHANNEL } from "../../../plugin/names.ts";
import type { Context, Store } from "../context.ts";
import { type Line, pendingApproval } from "../line.ts";
import { showNotices } from "./notices.tsx";

interface Sessions {
  list: Store<{ byId: Record<string, { id: string; retainedBy: { mainView?: number } }> }>;
}

export function line(ctx: Context): Line {
  const { list } = ctx.get("sessions") as Sessions;
  return {
    channel: API_CHANNEL,
    pickerServices: ["modelDirectories", "remote.session"],
    iconNames: (name) => [`Icon${name}Regular`],
    currentSession: () => Object.values(list.getSnapshot().byId).find(({ retainedBy }) => retainedBy.mainView)?.id,
    openSession: async (session) => (ctx.get("uiWorkspace") as { openSession(session: string): void }).openSession(session),
    approvalIn: pendingApproval,
    showNotices: (slots, view) => showNotices(ctx, slots, view),
    providerOfGroup: (group) => group.querySelector<HTMLElement>("[data-provider-id]")?.dataset.providerId,
  };
}
