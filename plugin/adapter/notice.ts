// What the user is told beside the reply, as one of dsh's context rows. The core never sends these to an agent.

import type { NoticeKind } from "../generated/events.ts";
import type { Words } from "../generated/words.ts";
import { type HostMessage, userMessage } from "../host/session.ts";

/** A kind of our own: newer hosts refuse the kind `plugin`. */
export const NOTICE_SOURCE = "dsh-supervisor";

/** dsh's limit for the line that shows while the row is folded. */
const SUMMARY_LENGTH = 120;

export function noticeMessage(notice: NoticeKind | "ownTurn" | "orchestrate", { en: text, zh: textZh }: Words): HostMessage {
  const summary = text.length > SUMMARY_LENGTH ? `${text.slice(0, SUMMARY_LENGTH - 1).toWellFormed()}…` : text;
  return userMessage(text, { kind: NOTICE_SOURCE, form: "notice", summary, notice, textZh });
}
