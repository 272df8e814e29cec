// Hands the addon's values to those who wait for them.

const waiting = new Map<number, (json: string) => void>();
let lastTicket = 0;
// The addon's callback does not keep Node alive, so this does while a turn waits.
const keepAlive = setInterval(() => {}, 2 ** 31 - 1).unref();

/** Resolves to the value that `order` asks the addon for. */
export function viaCourier<Value>(order: (ticket: number) => void): Promise<Value> {
  return new Promise((resolve) => {
    lastTicket = (lastTicket + 1) >>> 0;
    order(lastTicket);
    waiting.set(lastTicket, (json) => resolve(JSON.parse(json) as Value));
    keepAlive.ref();
  });
}

export function deliver(ticket: number, json: string): void {
  waiting.get(ticket)?.(json);
  waiting.delete(ticket);
  if (waiting.size === 0) keepAlive.unref();
}
