// What a child's log says of its terms, which are themselves in our store.

import type { LoadedChild, Terms } from "../addon.ts";
import { ownMessages } from "../host/children.ts";
import type { HostMessage, Session } from "../host/session.ts";

/**
 * Stands in a child's first prompt as its `rpcId`, the one free field that every dsh accepts there. It tells a child
 * whose terms are lost from one that never had any.
 */
const MARK = "dsh-supervisor:charter";

/** The messages of a child's first step, saying that it has terms. */
export function withTermsMark(messages: HostMessage[]): HostMessage[] {
  const isPrompt = ({ source }: HostMessage): boolean => source.kind === "user" && source.rpcId === undefined;
  return messages.map((message) => (isPrompt(message) ? { ...message, source: { ...message.source, rpcId: MARK } } : message));
}

export function loggedTerms(session: Session): Pick<LoadedChild, "terms" | "isMarked"> {
  const messages = ownMessages(session);
  // Version 0.1.0 of this plugin kept the terms themselves in the log.
  return {
    terms: messages[0]?.source.charter as Terms | undefined,
    isMarked: messages.some(({ source }) => source.rpcId === MARK),
  };
}
