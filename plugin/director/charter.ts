// The terms on which a child runs. dsh forgets agent options when it disposes a child, so they are kept in our store.

import { loadFact, saveFact } from "../facts.ts";
import type { ToolFilter } from "../generated/config.ts";
import type { Choice } from "../generated/roles.ts";
import type { Budget } from "../generated/subagent.ts";
import { ownMessages } from "../host/children.ts";
import type { Context } from "../host/context.ts";
import type { HostMessage, Session } from "../host/session.ts";

export interface Charter extends Budget {
  role?: string | undefined;
  persona?: string | undefined;
  /** The route, then its fallbacks. */
  choices: Choice[];
  /** As written, so it may hold a CLI's names. */
  toolFilter?: ToolFilter | undefined;
}

/**
 * Stands in a child's first prompt as its `rpcId`, the one free field that every dsh accepts there. It tells a child
 * whose charter is lost from one that never had one.
 */
const MARK = "dsh-supervisor:charter";

export const LOST_CHARTER =
  "This subagent cannot be continued, because the record of its role, tool filter and budget is missing from " +
  "supervisor/facts in dsh's home folder. Start a new subagent for the task.";

export function saveCharter(ctx: Context, session: Session, charter: Charter): Promise<void> {
  return saveFact(ctx, "charter", session.id, charter);
}

/** The messages of a child's first step, saying that it has a charter. */
export function withCharterMark(messages: HostMessage[]): HostMessage[] {
  const isPrompt = ({ source }: HostMessage): boolean => source.kind === "user" && source.rpcId === undefined;
  return messages.map((message) => (isPrompt(message) ? { ...message, source: { ...message.source, rpcId: MARK } } : message));
}

/** A child's charter, if it was given one. */
export function storedCharter(ctx: Context, session: Session): Charter | "lost" | undefined {
  const stored = loadFact(ctx, "charter", session.id);
  if (stored) return stored;
  const messages = ownMessages(session);
  // Version 0.1.0 of this plugin kept it in the log.
  const logged = messages[0]?.source.charter as Charter | undefined;
  return logged ?? (messages.some(({ source }) => source.rpcId === MARK) ? "lost" : undefined);
}
