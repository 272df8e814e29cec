// Picks the wording for a language. The page imports this file too.

import type { Words } from "./addon.ts";

/** `locale` is dsh's, such as `zh`. What another program said has no second wording. */
export function pick(locale: string, { en, zh }: { en: Words["en"]; zh?: Words["zh"] | null }): string {
  return (locale.startsWith("zh") ? zh : undefined) ?? en;
}
