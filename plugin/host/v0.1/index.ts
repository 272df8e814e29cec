// dsh 0.1.0 to 0.1.5.

import { filterChildren } from "../filter.ts";
import type { Line } from "../line.ts";
import { pinRoute } from "../loop.ts";
import { settings } from "./settings.ts";
import { subagents } from "./subagents.ts";

export const v01: Line = {
  settings,
  subagents,
  composeChildren: filterChildren,
  pinRoute,
  jobOwner: (agent) => agent,
};
