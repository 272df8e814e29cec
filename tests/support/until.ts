import { setTimeout as sleep } from "node:timers/promises";

/** Long enough for a cold agent CLI on a machine that is busy with other things. */
export const PATIENCE_MS = Number(process.env.SUPERVISOR_PATIENCE_MS ?? 120_000);

/** Polls until `probe` gives something truthy, and returns that. `what` names it in the failure. */
export async function until<T>(
  probe: () => T | Promise<T>,
  what: string | (() => string) = String(probe),
  timeoutMs = PATIENCE_MS,
) {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    const late = performance.now() > deadline;
    const value = await probe();
    if (value) return value as NonNullable<T>;
    if (late) throw new Error(`Waited ${timeoutMs} ms for ${typeof what === "string" ? what : what()}`);
    await sleep(25);
  }
}
