// dsh's page, as the rest of `client/` sees it. The line of dsh is chosen here, once.

import * as primitives from "@deepseek-ai/dsh-client-ui-primitives";
import type { ComponentType } from "react";

import { LAST_ROUTE } from "../../plugin/names.ts";
import type { Context } from "./context.ts";
import type { Line } from "./line.ts";
import { type Labels, pickerLabels, sessionLabels } from "./markup.ts";
import { addMenuRows, type MenuRows } from "./menu.ts";
import { type Frame, NAME, Slots } from "./slots.tsx";
import { addStyles } from "./styles.ts";
import { line as v01 } from "./v0.1/index.ts";
import { line as v02 } from "./v0.2/index.ts";
import { type Command, placeViews, type Views } from "./views.tsx";

export { type Context, SERVICES } from "./context.ts";
export type { Approval, ContextMessage } from "./line.ts";
export type { Labels } from "./markup.ts";
export type { MenuRows } from "./menu.ts";
export type { Command, ComposerProps, SubagentProps } from "./views.tsx";

export interface ListedSession {
  title: string;
  /** Absent where dsh shows the folder's name for lack of a title. */
  ownTitle?: string;
  cwd?: string;
  /** The provider of its last model request. */
  last?: string;
  /** The provider that is picked for its next one, where dsh says. */
  next?: string;
}

export interface Pages {
  Frame: Frame;
  views: Views;
  menuRows: MenuRows;
  styles: string[];
  dictionaries: Record<"en" | "zh", Record<string, string>>;
}

type Glyph = ComponentType<{ size: number }>;

export interface Host extends Pick<Line, "currentSession" | "openSession"> {
  mount(pages: Pages): void;
  /** Runs `start` now, and what it returns when the plugin is unloaded. */
  effect(start: () => () => void): void;
  /** Sends one call to the plugin, through dsh's checked channel. */
  send(payload: unknown): Promise<unknown>;
  language(): "en" | "zh";
  icon(name: string): Glyph | undefined;
  session(id: string): ListedSession | undefined;
  onSessionsChange(listener: () => void): () => void;
  /** Calls `listener` when the settings or the providers may have changed. */
  onChange(listener: () => void): () => void;
  /** Calls `listener` when a command that this page sent to the session has ended. */
  onCommand(session: string, listener: (command: Command) => void): () => void;
  pickerLabels(anchor: Element | null, provider: string | undefined): Labels;
  sessionLabels(anchor: Element | null): Labels;
}

export function hostOf(ctx: Context): Host {
  // 0.2 can show several sessions at once, so its list no longer opens one.
  const line = "open" in ctx.sessions ? v01(ctx) : v02(ctx);
  const icons = primitives as unknown as Record<string, Glyph | undefined>;
  return {
    currentSession: line.currentSession,
    openSession: line.openSession,
    mount({ Frame, views, menuRows, styles, dictionaries }) {
      ctx.effect(() => ctx.locale.register(NAME, dictionaries));
      addStyles(ctx, styles.join("\n"));
      placeViews(ctx, line, new Slots(ctx, Frame), views);
      addMenuRows(ctx, line, menuRows);
    },
    effect: (start) => void ctx.effect(start),
    async send(payload) {
      const { value, error } = await ctx.connection.rpc.call(line.channel.channel, line.channel.endpoint, payload);
      if (error) throw new Error(error.message);
      return value;
    },
    language: () => (ctx.locale.getSnapshot().active.startsWith("zh") ? "zh" : "en"),
    icon: (name) =>
      line
        .iconNames(name)
        .map((full) => icons[full])
        .find(Boolean),
    session(id) {
      const listed = ctx.sessions.list.getSnapshot().byId[id];
      if (!listed) return undefined;
      const { displayTitle: title, title: ownTitle, cwd, projectionValues: values } = listed;
      return { title, ownTitle, cwd, last: values?.[LAST_ROUTE]?.provider, next: values?.modelSelection?.next?.provider };
    },
    onSessionsChange: (listener) => ctx.sessions.list.subscribe(listener),
    onChange(listener) {
      const stops = [
        ctx.remote.$on("settings/document-updated", listener),
        ctx.remote.$on("llm/adapters-updated", listener),
        ctx.on("connection/reset", listener),
      ];
      return () => stops.forEach((stop) => stop());
    },
    onCommand: (session, listener) =>
      ctx.on("command/executed", (id: string, name: string, outcome: Command["outcome"]) => {
        if (id === session) listener({ name, outcome });
      }),
    pickerLabels: (anchor, provider) => pickerLabels(line, anchor, provider),
    sessionLabels,
  };
}
