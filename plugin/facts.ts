// What belongs with a session but cannot go into its log, because a later dsh would refuse the log over it.

import { addon, type Facts } from "./addon.ts";
import { report } from "./core.ts";
import { type Context, homePath } from "./host/context.ts";

let facts: Facts | undefined;

export function factsOf(ctx: Context): Facts {
  return (facts ??= new (addon().Facts)(homePath(ctx, "supervisor")));
}

/** Resolves when all facts are on disk, or when the failure to write them has been reported. */
export async function writeFacts(ctx: Context, delayMs = 0): Promise<void> {
  report("state folder", await factsOf(ctx).flush(delayMs));
}

/** A sync of the disk would compete with the model request that is about to go out, so that gets a head start. */
export function writeFactsSoon(ctx: Context): void {
  void writeFacts(ctx, 5);
}
