// What the user is told beside the reply, as one of dsh's context rows. The core never sends these to an agent.

import type { SessionNotice, Words } from "../addon.ts";
import { factsOf, writeFacts } from "../facts.ts";
import { noticeSource } from "../host/logs.ts";
import { type Agent, type HostMessage, userMessage } from "../host/session.ts";
import { PLUGIN } from "../names.ts";

/** dsh's limit for the line that shows while the row is folded. */
const SUMMARY_LENGTH = 120;

/** The message holds the English. The kind and the Chinese go to our store, where the page finds them by that text. */
export function noticeMessage(agent: Agent, kind: SessionNotice["kind"], words: Words): HostMessage {
  factsOf(agent.ctx).putNotice({ kind, text: words });
  void writeFacts(agent.ctx);
  const text = words.en;
  const summary = text.length > SUMMARY_LENGTH ? `${text.slice(0, SUMMARY_LENGTH - 1).toWellFormed()}…` : text;
  return userMessage(text, noticeSource(agent.session, PLUGIN, summary));
}
