/** Hands batches from the addon to the turns that wait for them. */
import type { NativeTurn } from "./native.ts";

const waiting = new Map<number, (batch: string) => void>();
let lastTicket = 0;
// The addon's callback does not keep Node alive, so this does while a turn waits.
const keepAlive = setInterval(() => {}, 2 ** 31 - 1).unref();

export function nextBatch(turn: NativeTurn): Promise<string> {
  return new Promise((resolve) => {
    lastTicket = (lastTicket + 1) >>> 0;
    turn.next(lastTicket);
    waiting.set(lastTicket, resolve);
    keepAlive.ref();
  });
}

export function deliver(ticket: number, batch: string): void {
  waiting.get(ticket)?.(batch);
  waiting.delete(ticket);
  if (waiting.size === 0) keepAlive.unref();
}
