// The web half of the plugin: fills dsh's slots.

import { type ComponentType, type ReactNode, useMemo } from "react";

import { MIRROR_TOOL } from "../plugin/adapter/card.ts";
import { pick } from "../plugin/words.ts";
import brandStyles from "./brands/brands.css";
import { markStyles } from "./brands/marks.tsx";
import { RouteStore } from "./brands/routes.ts";
import cardStyles from "./cards/cards.css";
import { type ContextProps, contextRow } from "./cards/ContextRow.tsx";
import { ToolCard } from "./cards/ToolCard.tsx";
import { connect } from "./channel.ts";
import controlStyles from "./controls.css";
import { type Context, SERVICES, type SlotOptions } from "./host/context.ts";
import { shadow } from "./host/shadow.tsx";
import liveStyles from "./live/live.css";
import { SidebarEntry } from "./live/SidebarEntry.tsx";
import { en } from "./locale/en.ts";
import { zh } from "./locale/zh.ts";
import { PageContext, type Say, type Translate } from "./page.ts";
import { ApprovalPanel, ourApproval } from "./session/ApprovalPanel.tsx";
import { PickerCompanion } from "./session/PickerCompanion.tsx";
import sessionStyles from "./session/session.css";
import { SubagentInDock, SubagentInHeader } from "./session/SubagentLine.tsx";
import settingsStyles from "./settings/settings.css";
import { SettingsSection } from "./settings/SettingsSection.tsx";

const NAME = "dsh-supervisor";

export const inject = SERVICES;

export function apply(ctx: Context): void {
  const call = connect(ctx.connection);
  const routes = new RouteStore(ctx, call);
  const say: Say = (english, chinese) => pick(ctx.locale.getSnapshot().active, { en: english, zh: chinese });
  ctx.effect(() => routes.follow());
  ctx.effect(() => ctx.locale.register(NAME, { en, zh }));
  ctx.effect(() => {
    const style = document.createElement("style");
    style.textContent = [controlStyles, brandStyles, markStyles, cardStyles, sessionStyles, liveStyles, settingsStyles].join(
      "\n",
    );
    document.head.append(style);
    return () => style.remove();
  });

  // A slot that this dsh lacks is never filled, and nothing else depends on it.
  function fill<Props extends object>(name: string, options: SlotOptions, Component: ComponentType<Props>): void {
    function Filling(props: Props & { t: Translate }): ReactNode {
      const page = useMemo(() => ({ ctx, call, routes, say, t: props.t }), [props.t]);
      return (
        <PageContext.Provider value={page}>
          <Component {...props} />
        </PageContext.Provider>
      );
    }
    ctx.slots.inject(name, () => ctx.slots.register({ name, locale: NAME, ...options }, Filling));
  }

  fill("tool.call.toolview", { key: MIRROR_TOOL }, ToolCard);
  shadow<ContextProps>(ctx, "conversation.chat.node", "context", (Original) => {
    fill("conversation.chat.node", { key: "context", priority: -1 }, contextRow(Original));
  });
  // After dsh's questions (0) and before its approvals (1).
  fill("conversation.composer", { priority: 0.5, select: ourApproval }, ApprovalPanel);
  fill("settings.section", { id: NAME, order: 25, label: () => ctx.locale.bind(NAME)("settings.title") }, SettingsSection);
  fill("sidebar.footer.action", { id: NAME, order: 10 }, SidebarEntry);
  fill("conversation.input.right", { id: NAME, order: 100 }, PickerCompanion);
  fill("conversation.composer.dock", { id: NAME, order: 100 }, SubagentInDock);
  fill("conversation.session.header.actions", { id: NAME, order: 100 }, SubagentInHeader);
}
