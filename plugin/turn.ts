/** The reading end of one turn. */
import { nextBatch } from "./courier.ts";
import type { Answer, TurnEvent } from "./generated/events.ts";
import type { Message } from "./generated/turn.ts";
import { encode, type NativeTurn } from "./native.ts";

export type History = () => Message[] | Promise<Message[]>;

export interface TurnHooks {
  history?: History | undefined;
  onEvents?: (events: TurnEvent[]) => void;
}

export class Turn {
  readonly #native: NativeTurn;
  readonly #hooks: TurnHooks;
  #finished = false;

  constructor(native: NativeTurn, hooks: TurnHooks = {}) {
    this.#native = native;
    this.#hooks = hooks;
  }

  /** All events since the last call, with adjacent deltas joined; `[]` after `finish`. One caller at a time. */
  async next(): Promise<TurnEvent[]> {
    if (this.#finished) return [];
    const [events, historyNeeded] = JSON.parse(await nextBatch(this.#native)) as [TurnEvent[], boolean];
    this.#finished = events.at(-1)?.type === "finish";
    if (historyNeeded) await this.#supplyHistory();
    this.#hooks.onEvents?.(events);
    return events.length > 0 || !historyNeeded ? events : this.next();
  }

  /** Leaving the loop early cancels the turn. */
  async *[Symbol.asyncIterator](): AsyncGenerator<TurnEvent> {
    try {
      for (let events = await this.next(); events.length > 0; events = await this.next()) {
        for (const event of events) yield event;
      }
    } finally {
      this.cancel();
    }
  }

  cancel(): void {
    this.#native.cancel();
  }

  answer(id: string, answer: Answer): void {
    this.#native.answer(id, encode(answer));
  }

  /** Delivers what is new in `messages` into the running turn. If that gives false, the next prompt delivers it. */
  steer(messages: Message[]): Promise<boolean> {
    return this.#native.steer(encode(messages));
  }

  /** After `finish`, what to store with the reply and to pass back as that message's `resume`. */
  resumeState(): unknown {
    return JSON.parse(this.#native.resumeState() ?? "null") ?? undefined;
  }

  async #supplyHistory(): Promise<void> {
    try {
      if (!this.#hooks.history) throw new TypeError("A request with `partial: true` needs a `history` callback.");
      this.#native.supplyHistory(encode(await this.#hooks.history()));
    } catch (error) {
      this.cancel();
      throw error;
    }
  }
}
