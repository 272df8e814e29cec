// dsh 0.1.0 to 0.1.5.

import { FLAT_PROJECTION, serveBehindApi, serveOwnChannel, WIRED_PROJECTION } from "../channel.ts";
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
  // 0.1.2 took plugins' own channels away.
  serveCalls: (connection, answer) => (connection.fetch ? serveBehindApi : serveOwnChannel)(connection, answer),
  projectionAsIs: { ...FLAT_PROJECTION, ...WIRED_PROJECTION },
};
