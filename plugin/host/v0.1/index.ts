// dsh 0.1.0 to 0.1.5.

import type { Line } from "../line.ts";
import { pinRoute } from "../loop.ts";
import { mirrorForStep } from "../tools.ts";
import { settings } from "./settings.ts";
import { subagents } from "./subagents.ts";

export const v01: Line = {
  settings,
  subagents,
  composeChildren() {},
  mirror: () => mirrorForStep,
  pinRoute,
};
