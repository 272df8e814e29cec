// How an external agent's tool call is stored in a dsh session. The web client draws cards from these types.

import type { Diff, Refusal, Todo, ToolKind } from "../addon.ts";

export const MIRROR_TOOL = "agent_tool";

/** The call's arguments. `title` comes first because dsh's own row shows the first string. */
export interface CardCall {
  title: string;
  /** The agent's own name for the tool. */
  tool: string;
  kind: ToolKind;
  /** The agent's own id for the call. */
  id: string;
  command?: string;
  paths?: string[];
  diffs?: Diff[];
  todos?: Todo[];
  /** Only where there is no command, no diff and no todo list. */
  input?: unknown;
}

/** The result's `meta`: what was learnt after the call began. The output is the result's text. */
export interface CardMeta extends Partial<Pick<CardCall, "title" | "command" | "paths" | "diffs" | "todos">> {
  failed: boolean;
  /** Why a failed call was never made. */
  refused?: Refusal;
  exitCode?: number;
  /** Where the result's text is a note of ours, the same in Chinese. */
  outputZh?: string;
  /** The tool was still running when the agent went on. A later card with the same `id` has its result. */
  pending?: boolean;
}
