// What belongs with a session but cannot go into its log, because a later dsh would refuse the log over it.

import { addon, type FactKind, type Facts } from "./addon.ts";
import { report } from "./core.ts";
import { type Context, homePath, messageOf } from "./host/context.ts";
import type { NoticeFacts } from "./web/calls.ts";

/** Each kind's value. `FactKind` says what its id is. */
interface Values {
  subagentNotes: string[];
  notice: NoticeFacts;
  orchestratedTask: true;
  oldMode: string;
}

type Kind = FactKind & keyof Values;

let native: Facts | undefined;
/** Kept, because a write may end after the row that asked for it has been unloaded. */
let folder = "";

export function factsOf(ctx: Context): Facts {
  folder ||= homePath(ctx, "supervisor");
  return (native ??= new (addon().Facts)(folder));
}

export function loadFact<K extends Kind>(ctx: Context, kind: K, id: string): Values[K] | undefined {
  return (factsOf(ctx).load(kind, id) ?? undefined) as Values[K] | undefined;
}

/** The fact can be loaded at once, and is written shortly. */
export function putFact<K extends Kind>(ctx: Context, kind: K, id: string, fact: Values[K]): void {
  factsOf(ctx).put(kind, id, fact);
  writeFactsSoon(ctx);
}

/** As `putFact`. Resolves when the fact is on disk, or when the failure to write it has been reported. */
export function saveFact<K extends Kind>(ctx: Context, kind: K, id: string, fact: Values[K]): Promise<void> {
  putFact(ctx, kind, id, fact);
  return writeFacts(ctx);
}

/** A sync of the disk would compete with the model request that is about to go out. */
const HEAD_START_MS = 5;
let isDue = false;
let writing: Promise<void> | undefined;

export function writeFactsSoon(ctx: Context): void {
  if (isDue) return;
  isDue = true;
  setTimeout(async () => {
    await writing;
    isDue = false;
    writing = writeFacts(ctx);
  }, HEAD_START_MS);
}

export async function writeFacts(ctx: Context): Promise<void> {
  try {
    await factsOf(ctx).flush();
    report("state folder", []);
  } catch (error) {
    const why = messageOf(error);
    const message = `cannot be written, so new subagents cannot be continued once dsh restarts: ${why}`;
    const messageZh = `无法写入，因此 dsh 重启后将无法继续新的子智能体：${why}`;
    report("state folder", [{ path: folder, message, messageZh }]);
  }
}
