/** The reading end of one turn. */
import type { Answer, Message, Turn as NativeTurn, TurnEvent } from "./addon.ts";
import { viaCourier } from "./courier.ts";

export type History = () => Message[] | Promise<Message[]>;

export class Turn {
  readonly #native: NativeTurn;
  readonly #history: History | undefined;
  #finished = false;

  constructor(native: NativeTurn, history?: History) {
    this.#native = native;
    this.#history = history;
  }

  /** All events since the last call, with adjacent deltas joined; `[]` after `finish`. One caller at a time. */
  async next(): Promise<TurnEvent[]> {
    if (this.#finished) return [];
    const [events, historyNeeded] = await viaCourier<[TurnEvent[], boolean]>((ticket) => this.#native.next(ticket));
    this.#finished = events.at(-1)?.type === "finish";
    if (historyNeeded) await this.#supplyHistory();
    return events.length > 0 ? events : this.next();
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
    this.#native.answer(id, answer);
  }

  /** Delivers what is new in `messages` into the running turn. If that gives false, the next prompt delivers it. */
  steer(messages: Message[]): Promise<boolean> {
    return this.#native.steer(messages);
  }

  /** After `finish`, what to store with the reply and to pass back as that message's `resume`. */
  resumeState(): unknown {
    return this.#native.resumeState() ?? undefined;
  }

  async #supplyHistory(): Promise<void> {
    try {
      if (!this.#history) throw new TypeError("A request with `partial: true` needs a `history` callback.");
      this.#native.supplyHistory(await this.#history());
    } catch (error) {
      this.cancel();
      throw error;
    }
  }
}
