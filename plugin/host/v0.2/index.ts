// dsh 0.2.

import type { Line } from "../line.ts";
import { pinRoute } from "../loop.ts";
import { settings } from "./settings.ts";
import { composeChildren, subagents } from "./subagents.ts";

export const v02: Line = {
  settings,
  subagents,
  composeChildren,
  pinRoute,
  jobOwner: (agent) => agent.id,
};
