/** Hands batches from the addon to the turns that wait for them. */
import type { Turn as NativeTurn, TurnEvent } from "./addon.ts";

type Batch = [events: TurnEvent[], historyNeeded: boolean];

const waiting = new Map<number, (batch: Batch) => void>();
let lastTicket = 0;
// The addon's callback does not keep Node alive, so this does while a turn waits.
const keepAlive = setInterval(() => {}, 2 ** 31 - 1).unref();

export function nextBatch(turn: NativeTurn): Promise<Batch> {
  return new Promise((resolve) => {
    lastTicket = (lastTicket + 1) >>> 0;
    turn.next(lastTicket);
    waiting.set(lastTicket, resolve);
    keepAlive.ref();
  });
}

export function deliver(ticket: number, ...batch: Batch): void {
  waiting.get(ticket)?.(batch);
  waiting.delete(ticket);
  if (waiting.size === 0) keepAlive.unref();
}
