// Places our views in dsh's page, and gives each its props in our own terms.

import { type ComponentType, type ReactNode, useMemo, useSyncExternalStore } from "react";

import { MIRROR_TOOL } from "../../plugin/adapter/card.ts";
import { LAST_ROUTE, type Selection } from "../../plugin/web/calls.ts";
import type { Context, Store } from "./context.ts";
import type { Approval, Line, NoticeView } from "./line.ts";
import { NAME, type Slots } from "./slots.tsx";

export interface PickerProps {
  sessionId: string;
  /** What the model picker shows. */
  selection: Selection | null;
  running: boolean;
  hasDraft: boolean;
}

export interface SubagentProps {
  sessionId: string;
  /** The route of its last model request. */
  ran?: Selection | null;
  continuable: boolean;
  running: boolean;
  place: "dock" | "header";
}

export interface Views {
  ToolCard: ComponentType<never>;
  notices: NoticeView;
  /** Takes the composer's place while an agent's request is next in line. */
  ApprovalPanel: ComponentType<{ approval: Approval }>;
  BesidePicker: ComponentType<PickerProps>;
  SubagentLine: ComponentType<SubagentProps>;
  SidebarEntry: ComponentType<{ wide: boolean }>;
  Settings: ComponentType;
}

interface Conversation {
  running: boolean;
  subagent?: { address: { mode: string }; parentAvailable?: boolean } | null;
}

/** What dsh gives to a component in a session's slot. */
interface SessionProps {
  sessionId: string;
  useSession<Value>(select: (conversation: Conversation) => Value): Value;
  useInput<Value>(select: (input: { draft: string }) => Value): Value;
  useProjection(key: string): unknown;
}

interface Directories {
  directoryFor(session: string): { store: Store<{ current: Selection | null }> };
}

function besidePicker(directories: Directories, View: Views["BesidePicker"]): ComponentType<SessionProps> {
  return function BesidePicker({ sessionId, useSession, useInput }): ReactNode {
    const store = useMemo(() => directories.directoryFor(sessionId).store, [sessionId]);
    const selection = useSyncExternalStore(store.subscribe, () => store.getSnapshot().current);
    const running = useSession((conversation) => conversation.running);
    const hasDraft = useInput(({ draft }) => draft !== "");
    return <View {...{ sessionId, selection, running, hasDraft }} />;
  };
}

/** dsh replaces the composer, and with it the slot below, where the subagent can take no message. */
function placeOf({ subagent, running }: Conversation): SubagentProps["place"] | undefined {
  if (!subagent) return undefined;
  return subagent.address.mode === "continuable" && (subagent.parentAvailable !== false || running) ? "dock" : "header";
}

function subagentLine(place: SubagentProps["place"], View: Views["SubagentLine"]): ComponentType<SessionProps> {
  return function SubagentLine({ sessionId, useSession, useProjection }): ReactNode {
    const ran = useProjection(LAST_ROUTE) as SubagentProps["ran"];
    const continuable = useSession(({ subagent }) => subagent?.address.mode === "continuable");
    const running = useSession((conversation) => conversation.running);
    return useSession(placeOf) === place && <View key={sessionId} {...{ sessionId, ran, continuable, running, place }} />;
  };
}

export function placeViews(ctx: Context, line: Line, slots: Slots, views: Views): void {
  const { ApprovalPanel } = views;
  const last = { id: NAME, order: 100 };
  function ourApproval(composer: never): Approval | null {
    const approval = line.approvalIn(composer);
    return approval?.toolName === MIRROR_TOOL ? approval : null;
  }

  slots.fill({ name: "tool.call.toolview", key: MIRROR_TOOL }, views.ToolCard);
  line.showNotices(slots, views.notices);
  // After dsh's questions (0) and before its approvals (1).
  slots.fill({ name: "conversation.composer", priority: 0.5, select: ourApproval }, ({ matched }: { matched: Approval }) => (
    <ApprovalPanel key={matched.key} approval={matched} />
  ));
  ctx.inject(line.pickerServices, (scope) => {
    const directories = scope.get("modelDirectories") as Directories;
    slots.fill({ name: "conversation.input.right", ...last }, besidePicker(directories, views.BesidePicker), scope);
  });
  slots.fill({ name: "conversation.composer.dock", ...last }, subagentLine("dock", views.SubagentLine));
  slots.fill({ name: "conversation.session.header.actions", ...last }, subagentLine("header", views.SubagentLine));
  slots.fill({ name: "sidebar.footer.action", id: NAME, order: 10 }, views.SidebarEntry);
  const label = () => ctx.locale.bind(NAME)("settings.title");
  slots.fill({ name: "settings.section", id: NAME, order: 25, label }, views.Settings);
}
