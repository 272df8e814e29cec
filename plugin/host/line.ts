// All that differs between the lines of dsh, 0.1 and 0.2. The files beside this one hold what the lines share.

import type { Context } from "./context.ts";
import { v01 } from "./v0.1/index.ts";
import { v02 } from "./v0.2/index.ts";

export interface Line {
  name: string;
}

/** The line of the dsh that runs. Each row calls `chooseLine` before anything reads this. */
export let line: Line;

export function chooseLine(ctx: Context): void {
  // From 0.2 on, dsh provides this service before it loads any row.
  line ??= ctx.get("profileContext") ? v02 : v01;
}
