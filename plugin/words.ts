// Text in both of dsh's languages. The page imports this file too.

import type { Problem, Words } from "./addon.ts";

/** `locale` is dsh's, such as `zh`. What another program said has no second wording. */
export function pick(locale: string, text: Words | string): string {
  return typeof text === "string" ? text : locale.startsWith("zh") ? text.zh : text.en;
}

/** The Node API gives a problem's two wordings as two fields. */
export function problem(text: Words | string, path = ""): Problem {
  return { path, message: pick("en", text), messageZh: pick("zh", text) };
}
