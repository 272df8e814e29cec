// dsh 0.1 gives each context message a row, titled "Context injection". We draw the rows of our notices.

import type { Context } from "../context.ts";
import type { NoticeView } from "../line.ts";
import { messageIn, type MessageNodeProps, type Slots } from "../slots.tsx";
import { addStyles } from "../styles.ts";

/** From 0.1.2 on a finished turn is folded, and a plugin's row cannot ask to stay out of the fold. */
const UNFOLDED = `[data-turn-process-hidden]:has([data-notice]) {
  content-visibility: visible;
  margin-top: var(--dsh-chat-flow-gap, 16px);
}
[data-turn-process-hidden]:has([data-notice]) ~ [data-turn-process-answer] {
  --dsh-chat-flow-gap: 16px;
}`;

export function showNotices(ctx: Context, slots: Slots, { matches, Row }: NoticeView): void {
  addStyles(ctx, UNFOLDED);
  slots.shadow<MessageNodeProps>("context", (Original) => (props) => {
    const message = messageIn(props);
    return matches(message) ? <Row sessionId={props.sessionId} message={message} /> : <Original {...props} />;
  });
}
