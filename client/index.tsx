// The web half of the plugin.

import { type ReactNode, useMemo } from "react";

import { pick } from "../plugin/words.ts";
import brandStyles from "./brands/brands.css";
import { markStyles } from "./brands/marks.tsx";
import { RouteStore } from "./brands/routes.ts";
import cardStyles from "./cards/cards.css";
import { isNotice, NoticeRow } from "./cards/NoticeRow.tsx";
import { CommandReply, COMMANDS } from "./cards/CommandReply.tsx";
import { ToolCard } from "./cards/ToolCard.tsx";
import changesStyles from "./changes/changes.css";
import { connect } from "./channel.ts";
import controlStyles from "./controls.css";
import historyStyles from "./history/history.css";
import { type Context, hostOf, SERVICES } from "./host/index.ts";
import liveStyles from "./live/live.css";
import { SidebarEntry } from "./live/SidebarEntry.tsx";
import { en } from "./locale/en.ts";
import { zh } from "./locale/zh.ts";
import { PageContext, type Say, type Translate } from "./page.ts";
import { agentCommands } from "./session/agentCommands.ts";
import { ApprovalPanel } from "./session/ApprovalPanel.tsx";
import { ComposerDock } from "./session/ComposerDock.tsx";
import dockStyles from "./session/dock.css";
import { PickerCompanion } from "./session/PickerCompanion.tsx";
import sessionStyles from "./session/session.css";
import { SubagentLine } from "./session/SubagentLine.tsx";
import settingsStyles from "./settings/settings.css";
import { SettingsSection } from "./settings/SettingsSection.tsx";
import { TerminalButton } from "./terminal/TerminalButton.tsx";
import terminalStyles from "./terminal/terminal.css";

export const inject = SERVICES;

export function apply(ctx: Context): void {
  const host = hostOf(ctx);
  const call = connect(host);
  const routes = new RouteStore(host, call);
  const say: Say = (text) => pick(host.language(), text);
  host.effect(() => routes.follow());

  function Frame({ t, children }: { t: Translate; children: ReactNode }): ReactNode {
    const page = useMemo(() => ({ host, call, routes, say, t }), [t]);
    return <PageContext.Provider value={page}>{children}</PageContext.Provider>;
  }

  host.mount({
    Frame,
    dictionaries: { en, zh },
    styles: [
      controlStyles,
      brandStyles,
      markStyles,
      cardStyles,
      sessionStyles,
      dockStyles,
      changesStyles,
      liveStyles,
      historyStyles,
      settingsStyles,
      terminalStyles,
    ],
    menuRows: agentCommands(call, routes),
    views: {
      ToolCard,
      notices: { matches: isNotice, Row: NoticeRow },
      ApprovalPanel,
      commands: { names: COMMANDS, Row: CommandReply },
      BesidePicker: PickerCompanion,
      TerminalButton,
      AboveComposer: ComposerDock,
      SubagentLine,
      SidebarEntry,
      Settings: SettingsSection,
    },
  });
}
