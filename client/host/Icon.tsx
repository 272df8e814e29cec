import { createElement, type ReactNode } from "react";

import { usePage } from "../page.ts";

/** One of dsh's icons, by its name without the size or weight. */
export function Icon({ name, size = 14 }: { name: string; size?: number }): ReactNode {
  const glyph = usePage().host.icon(name);
  return glyph && createElement(glyph, { size });
}
