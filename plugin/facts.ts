// What belongs with a session but cannot go into its log, because a later dsh would refuse the log over it.

import { report } from "./core.ts";
import type { Charter } from "./director/charter.ts";
import type { Unreported } from "./director/unreported.ts";
import type { FactKind } from "./generated/facts.ts";
import { type Context, homePath, messageOf } from "./host/context.ts";
import { encode, loadAddon } from "./native.ts";
import type { NoticeFacts } from "./web/calls.ts";

/** Each kind's value. `FactKind` says what its id is. */
interface Values {
  charter: Charter;
  subagentNotes: string[];
  unreported: Unreported[];
  notice: NoticeFacts;
  orchestratedTask: true;
  oldMode: string;
}

type Kind = FactKind & keyof Values;

interface NativeFacts {
  load(kind: string, id: string): string | null;
  save(kind: string, id: string, fact: string): Promise<void>;
}

let native: NativeFacts | undefined;

function factsOf(ctx: Context): NativeFacts {
  return (native ??= new (loadAddon<{ Facts: new (stateDir: string) => NativeFacts }>().Facts)(homePath(ctx, "supervisor")));
}

export function loadFact<K extends Kind>(ctx: Context, kind: K, id: string): Values[K] | undefined {
  const fact = factsOf(ctx).load(encode(kind), id);
  return fact === null ? undefined : (JSON.parse(fact) as Values[K]);
}

/** The fact can be loaded at once. Resolves when it is on disk, or when the failure to write it has been reported. */
export async function saveFact<K extends Kind>(ctx: Context, kind: K, id: string, fact: Values[K]): Promise<void> {
  try {
    await factsOf(ctx).save(encode(kind), id, encode(fact));
    report("state folder", []);
  } catch (error) {
    const why = messageOf(error);
    const message = `cannot be written, so new subagents cannot be continued once dsh restarts: ${why}`;
    const messageZh = `无法写入，因此 dsh 重启后将无法继续新的子智能体：${why}`;
    report("state folder", [{ path: homePath(ctx, "supervisor"), message, messageZh }]);
  }
}
