// The addon's functions for the pages.

import type { Overview, SessionFacts } from "../generated/overview.ts";
import type { AgentStatus } from "../generated/status.ts";
import { encode, loadAddon } from "../native.ts";

interface Exports {
  overview(sessionFacts: string, agentStatuses: string): string;
  overviewText(sessionFacts: string, agentStatuses: string, chinese: boolean): string;
}

export interface Facts {
  sessions: SessionFacts[];
  agents: AgentStatus[];
}

export function overviewOf({ sessions, agents }: Facts): Overview {
  return JSON.parse(loadAddon<Exports>().overview(encode(sessions), encode(agents))) as Overview;
}

export function overviewText({ sessions, agents }: Facts, chinese: boolean): string {
  return loadAddon<Exports>().overviewText(encode(sessions), encode(agents), chinese);
}
