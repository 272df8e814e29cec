// dsh 0.2 hides context messages, but lets a plugin make rows of its own from the log's events.

import type { Context } from "../context.ts";
import type { ContextMessage, NoticeView } from "../line.ts";
import { CHAT_NODE, messageIn, type MessageNodeProps, NAME, type Slots } from "../slots.tsx";

const KIND = `${NAME}-notice`;

interface MessageEvent {
  seq: number;
  surfaceOp?: unknown;
  data: ContextMessage;
}

interface Match {
  event: MessageEvent;
  location: unknown;
}

function definition(matches: NoticeView["matches"]): object {
  return {
    kind: KIND,
    target: "chat",
    match: {
      // Any other operation rewrites what the model sees, and is no part of the chat.
      "user/message": ({ surfaceOp, data }: MessageEvent) =>
        surfaceOp === "append" && matches(data) ? { id: data.id, role: "start" } : null,
    },
    start: (_context: unknown, { event }: Match) => event,
    update: ({ state }: { state: MessageEvent }) => state,
    buildViewNode: ({ key, id, start }: { key: string; id: string; start: Match }) => ({
      key,
      id,
      kind: KIND,
      target: "chat",
      anchorSeq: start.event.seq,
      location: start.location,
      visibility: "visible",
      // Beside the turn's steps, not among them, so that folding them leaves it.
      groupTree: "turn",
      data: start.event.data,
    }),
  };
}

export function showNotices(ctx: Context, slots: Slots, { matches, Row }: NoticeView): void {
  ctx.inject(["uiConversation"], (scope) => {
    (scope.get("uiConversation") as { events: { register(definition: object): unknown } }).events.register(definition(matches));
  });
  slots.fill({ name: CHAT_NODE, key: KIND }, (props: MessageNodeProps) => (
    <Row sessionId={props.sessionId} message={messageIn(props)} />
  ));
  // dsh draws a message that starts a turn itself, which would show that notice twice.
  slots.shadow<MessageNodeProps>("turn-trigger", (Original) => (props) => !matches(messageIn(props)) && <Original {...props} />);
}
