// Places our views in dsh's page, and gives each its props in our own terms.

import { type ComponentType, type ReactNode, useMemo, useSyncExternalStore } from "react";

import { MIRROR_TOOL } from "../../plugin/names.ts";
import { LAST_ROUTE } from "../../plugin/names.ts";
import type { Selection } from "../channel.ts";
import type { Context, Store } from "./context.ts";
import type { Approval, Line, NoticeView } from "./line.ts";
import { NAME, type Slots } from "./slots.tsx";

export interface ComposerProps {
  sessionId: string;
  /** What the model picker shows. */
  selection: Selection | null;
  running: boolean;
  /** The session has no message yet. */
  blank: boolean;
  draft: string;
  setDraft(text: string): void;
}

/** A slash command, with no outcome while it runs. */
export interface Command {
  name: string;
  args?: string | null;
  outcome: { kind: "success" | "error"; text?: string } | null;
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
  commands: { names: string[]; Row: ComponentType<{ command: Command }> };
  BesidePicker: ComponentType<ComposerProps>;
  /** These two only in a main session. */
  TerminalButton: ComponentType<ComposerProps>;
  AboveComposer: ComponentType<ComposerProps>;
  SubagentLine: ComponentType<SubagentProps>;
  SidebarEntry: ComponentType<{ wide: boolean }>;
  Settings: ComponentType;
}

interface Conversation {
  blank: boolean;
  running: boolean;
  subagent?: { address: { mode: string }; parentAvailable?: boolean } | null;
}

/** What dsh gives to a component in a session's slot. */
interface SessionProps {
  sessionId: string;
  useSession<Value>(select: (conversation: Conversation) => Value): Value;
  useInput<Value>(select: (input: { draft: string }) => Value): Value;
  inputActions: { setDraft(text: string): void };
  useProjection(key: string): unknown;
}

export interface Directories {
  directoryFor(session: string): { store: Store<{ current: Selection | null }> };
}

function inComposer(directories: Directories, View: ComponentType<ComposerProps>): ComponentType<SessionProps> {
  return function InComposer({ sessionId, useSession, useInput, inputActions: { setDraft } }): ReactNode {
    const store = useMemo(() => directories.directoryFor(sessionId).store, [sessionId]);
    const selection = useSyncExternalStore(store.subscribe, () => store.getSnapshot().current);
    const running = useSession((conversation) => conversation.running);
    const blank = useSession((conversation) => conversation.blank) && !running;
    const draft = useInput((input) => input.draft);
    return <View key={sessionId} {...{ sessionId, selection, running, blank, draft, setDraft }} />;
  };
}

function inMainSession(View: ComponentType<SessionProps>): ComponentType<SessionProps> {
  return (props) => props.useSession(({ subagent }) => !subagent) && <View {...props} />;
}

/** dsh replaces the composer, and with it the slot above, where the subagent can take no message. */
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
  const { ApprovalPanel, commands } = views;
  const last = { id: NAME, order: 100 };
  function ourApproval(composer: never): Approval | null {
    const approval = line.approvalIn(composer);
    return approval?.toolName === MIRROR_TOOL ? approval : null;
  }

  slots.fill({ name: "tool.call.toolview", key: MIRROR_TOOL }, views.ToolCard);
  line.showNotices(slots, views.notices);
  for (const key of commands.names)
    slots.fill({ name: "conversation.chat.commandview", key }, ({ node }: { node: Command }) => <commands.Row command={node} />);
  // After dsh's questions (0) and before its approvals (1).
  slots.fill({ name: "conversation.composer", priority: 0.5, select: ourApproval }, ({ matched }: { matched: Approval }) => (
    <ApprovalPanel key={matched.key} approval={matched} />
  ));
  ctx.inject(line.pickerServices, (scope) => {
    const directories = scope.get("modelDirectories") as Directories;
    slots.fill({ name: "conversation.input.right", ...last }, inComposer(directories, views.BesidePicker), scope);
    const terminal = inMainSession(inComposer(directories, views.TerminalButton));
    slots.fill({ name: "conversation.input.right", ...last, id: `${NAME}-terminal` }, terminal, scope);
    slots.fill({ name: "conversation.input.dock", ...last }, inMainSession(inComposer(directories, views.AboveComposer)), scope);
  });
  slots.fill({ name: "conversation.input.dock", ...last, id: `${NAME}-subagent` }, subagentLine("dock", views.SubagentLine));
  slots.fill({ name: "conversation.session.header.actions", ...last }, subagentLine("header", views.SubagentLine));
  slots.fill({ name: "sidebar.footer.action", id: NAME, order: 10 }, views.SidebarEntry);
  const label = () => ctx.locale.bind(NAME)("settings.title");
  slots.fill({ name: "settings.section", id: NAME, order: 25, label }, views.Settings);
}
