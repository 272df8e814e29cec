// What the tests need of the API between dsh and its page, which was replaced after 0.1.0.
import { EventEmitter } from "node:events";
import type { SessionEvent } from "../session.ts";

/** An approval or a set of questions that dsh has put to the user. */
export interface Request {
  kind: "approval" | "questions";
  id: string;
  session: string;
  payload: any;
  open: boolean;
}

/** What a session has done since it was first followed. Emits each `event`, and each `text` delta. */
export class Live extends EventEmitter {
  readonly events: SessionEvent[] = [];
  /** The text that the latest turn has streamed. */
  text = "";

  log(event: SessionEvent) {
    if (event.type === "turn/start") this.text = "";
    this.events.push(event);
    this.emit("event", event);
  }

  stream(chunk?: { type: string; text: string }) {
    if (chunk?.type !== "text-delta") return;
    this.text += chunk.text;
    this.emit("text", chunk.text);
  }
}

export interface Api {
  /** All that dsh has pushed to its page. */
  readonly frames: object[];
  readonly requests: Request[];
  connect(): Promise<void>;
  call(method: string, request: object): Promise<any>;
  callPlugin(payload: object): Promise<{ value?: any; error?: string }>;
  providers(): Promise<any[]>;
  follow(session: string): Promise<Live>;
  prompt(id: string, request: object): Promise<unknown>;
  command(session: string, line: string): Promise<any>;
  history(session: string): Promise<SessionEvent[]>;
  children(parent: string): Promise<{ id: string; mode: string; label?: string; events: SessionEvent[] }[]>;
  answer(request: Request, answer: unknown): Promise<void>;
}

/** More than any test's session holds. */
export const ALL_MESSAGES = 10_000;
