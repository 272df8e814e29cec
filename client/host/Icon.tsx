import * as primitives from "@deepseek-ai/dsh-client-ui-primitives";
import type { ComponentType, ReactNode } from "react";

const icons = primitives as unknown as Record<string, ComponentType<{ size: number }> | undefined>;

/** One of dsh's icons. Their names end in a size up to dsh 0.1, and in a weight later. */
export function Icon({ name, size = 14 }: { name: string; size?: number }): ReactNode {
  const Glyph = icons[`Icon${name}16`] ?? icons[`Icon${name}14`] ?? icons[`Icon${name}12`] ?? icons[`Icon${name}Regular`];
  return Glyph ? <Glyph size={size} /> : null;
}
