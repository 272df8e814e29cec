// All that differs between the lines of dsh, 0.1 and 0.2. The files beside this one hold what the lines share.

import type { Context } from "./context.ts";
import type { Agent, CallConfig } from "./session.ts";
import type { HostSettings } from "./settings.ts";
import type { Composition, Subagents } from "./subagents.ts";
import { v01 } from "./v0.1/index.ts";
import { v02 } from "./v0.2/index.ts";
import { fitToVersion } from "./v0.2/later.ts";

export interface Line {
  settings: HostSettings;
  /** Throws on a dsh where the plugin cannot start subagents or change their routes. */
  subagents(ctx: Context): Subagents;
  /** Gives each child that dsh loads its persona and filter, as far as dsh does not do so itself. */
  composeChildren(ctx: Context, compositionOf: (child: Agent) => Composition): void;
  /** Set on a dsh that cannot show an external agent's tool calls. It throws the reason. */
  refuseCards?(): never;
  /** Sends every step of the agent to `config`, whatever is picked meanwhile, until the result is called. */
  pinRoute(agent: Agent, config: CallConfig): () => void;
  /** How dsh's job service is told whose jobs are meant. */
  jobOwner(agent: Agent): unknown;
}

/** The line of the dsh that runs. Each row calls `chooseLine` before anything reads this. */
export let line: Line;

export function chooseLine(ctx: Context): void {
  // From 0.2 on, dsh provides this service before it loads any row.
  const profile = ctx.get("profileContext") as { installAnchor: string } | undefined;
  line ??= profile ? fitToVersion(v02, profile.installAnchor) : v01;
}
