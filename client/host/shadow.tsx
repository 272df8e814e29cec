// Takes over one key of a slot while dsh's own component for it stays usable.

import { type ComponentType, type ReactNode, useMemo } from "react";

import { usePage } from "../page.ts";
import type { Context, SlotEntry } from "./context.ts";

/** Calls `take` once dsh has filled `key`, and only if its component needs nothing that we could not hand on. */
export function shadow<Props extends object>(
  ctx: Context,
  slot: string,
  key: string,
  take: (Original: ComponentType<Props>) => void,
): void {
  let taken = false;
  function look(): void {
    const entry = ctx.slots.entries?.(slot).find(({ options }) => options.key === key);
    if (taken || !entry || entry.inject || entry.children || entry.store) return;
    taken = true;
    take(withOwnLocale(entry));
  }
  ctx.effect(() => ctx.slots.subscribe?.(slot, look) ?? (() => {}));
  look();
}

function withOwnLocale<Props extends object>({ component, locale = "common" }: SlotEntry): ComponentType<Props> {
  const Original = component as ComponentType<Props>;
  return function Shadowed(props): ReactNode {
    const page = usePage();
    // The page is new after each change of language, and so must this function be.
    const t = useMemo(() => page.ctx.locale.bind(locale).bind(undefined), [page]);
    return <Original {...props} t={t} />;
  };
}
