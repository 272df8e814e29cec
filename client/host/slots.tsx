// Puts components into dsh's slots.

import { type ComponentType, type ReactNode, useMemo } from "react";

import type { Context, SlotEntry, SlotOptions } from "./context.ts";
import type { ContextMessage } from "./line.ts";

export const NAME = "dsh-supervisor";
export const CHAT_NODE = "conversation.chat.node";

/** Surrounds each component of ours. `t` is new after each change of language. */
export type Frame = ComponentType<{ t: ReturnType<Context["locale"]["bind"]>; children: ReactNode }>;

/** The props of a row of the chat that shows a context message. */
export interface MessageNodeProps {
  sessionId: string;
  node: { id: string; data: Omit<ContextMessage, "id"> };
}

export function messageIn({ node }: MessageNodeProps): ContextMessage {
  return { id: node.id, source: node.data.source, content: node.data.content };
}

export class Slots {
  readonly #ctx: Context;
  readonly #Frame: Frame;

  constructor(ctx: Context, Frame: Frame) {
    this.#ctx = ctx;
    this.#Frame = Frame;
  }

  /** A slot that this dsh lacks is never filled, and nothing else depends on it. It is emptied when `scope` ends. */
  fill<Props extends object>(options: SlotOptions, Component: ComponentType<Props>, scope = this.#ctx): void {
    const Frame = this.#Frame;
    function Filling(props: Props & { t: never }): ReactNode {
      return (
        <Frame t={props.t}>
          <Component {...props} />
        </Frame>
      );
    }
    scope.slots.inject(options.name, () => scope.slots.register({ locale: NAME, ...options }, Filling));
  }

  /** Takes over one kind of the chat's rows, once dsh has filled it. `wrap` gets dsh's own component for the rest. */
  shadow<Props extends object>(key: string, wrap: (Original: ComponentType<Props>) => ComponentType<Props>): void {
    const ctx = this.#ctx;
    let taken = false;
    const look = (): void => {
      const entry = ctx.slots.entries(CHAT_NODE).find(({ options }) => options.key === key);
      if (taken || !entry) return;
      taken = true;
      this.fill({ name: CHAT_NODE, key, priority: -1 }, wrap(withOwnLocale(ctx, entry)));
    };
    ctx.effect(() => ctx.slots.subscribe(CHAT_NODE, look));
    look();
  }
}

function withOwnLocale<Props extends object>(ctx: Context, { component, locale = "common" }: SlotEntry): ComponentType<Props> {
  const Original = component as ComponentType<Props>;
  return function Shadowed(props): ReactNode {
    const language = ctx.locale.getSnapshot().active;
    // dsh's component draws again only if this function is new.
    // oxlint-disable-next-line react-hooks/exhaustive-deps
    const t = useMemo(() => ctx.locale.bind(locale).bind(undefined), [language]);
    return <Original {...props} t={t} />;
  };
}
