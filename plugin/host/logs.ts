// dsh's stored session logs.

import type { Lineage } from "../addon.ts";
import { depthOf } from "./children.ts";
import { type Context, service } from "./context.ts";
import { agentOf, cwdOf, parentOf, type Session, type SessionEvent, type Source } from "./session.ts";

/** The format from which a plugin's message has a kind of its own. Earlier ones are converted only with the kind `plugin`. */
const FORMAT_WITH_PLUGIN_KINDS = 4;

/** The source of a plugin's notice, in the one form that the session's format and every later one accept. */
export function noticeSource({ header }: Session, plugin: string, summary: string): Source {
  const { version = 0 } = header as { version?: number };
  const origin = version >= FORMAT_WITH_PLUGIN_KINDS ? { kind: `plugin:${plugin}` } : { kind: "plugin", plugin };
  return { ...origin, form: "notice", summary };
}

/** When it was logged, if this is a change of the inbox that changes nothing. */
export function timeOfEmptyEvent(event: SessionEvent): number | undefined {
  const { type, time, data } = event as SessionEvent<{ inserted: unknown[]; removedCount?: number }> & { time: number };
  return type === "agent/inbox/spliced" && data.inserted.length === 0 && !data.removedCount ? time : undefined;
}

interface Persistence {
  locate(header: { id: string }): { kind: string; path: string } | undefined;
  inspect(session: string): Promise<{ meta: Session["header"] }>;
  stat(session: string): Promise<{ header: Session["header"] } | undefined>;
  /** From 0.1.5, every read and every resume of a stored session goes through this. */
  open(session: string, ...rest: unknown[]): Promise<{ close(): Promise<void> }>;
}

/** Where a session's log would go, on a dsh that keeps logs in files and converts older ones. */
export function exampleLogPath(ctx: Context): string | undefined {
  const location = service<Persistence>(ctx, "sessionPersistence", "locate", "open")?.locate({ id: "example" });
  return location?.kind === "jsonl" ? location.path : undefined;
}

/** Has dsh await `prepare` before it reads a stored session, until the row is unloaded. dsh has no event for that. */
export function beforeOpen(ctx: Context, prepare: (session: string) => Promise<void>): void {
  const store = ctx.get("sessionPersistence") as Persistence;
  const inherited = Object.getPrototypeOf(store) as Persistence;
  ctx.effect(() => {
    store.open = async function (this: Persistence, session, ...rest) {
      await prepare(session);
      return inherited.open.call(this, session, ...rest);
    };
    return () => void Reflect.deleteProperty(store, "open");
  });
}

/** Why dsh does not convert a stored session's log, if that is what keeps it from opening. */
export async function formatRefusal(ctx: Context, session: string): Promise<string | undefined> {
  try {
    await (await service<Persistence>(ctx, "sessionPersistence", "open")?.open(session, "read"))?.close();
    return undefined;
  } catch (error) {
    return error instanceof Error && error.name === "SessionFormatUnsupportedError" ? error.message : undefined;
  }
}

/** The header of any session that dsh has stored, also from before a restart. */
async function storedHeaderOf(ctx: Context, session: string): Promise<Session["header"] | undefined> {
  const store = ctx.get("sessionPersistence") as Partial<Persistence> | undefined;
  const read = async (): Promise<Session["header"] | undefined> =>
    store?.stat ? (await store.stat(session))?.header : (await store?.inspect?.(session))?.meta;
  // dsh throws for an id that it has not stored.
  return agentOf(ctx, session)?.session.header ?? (await read().catch(() => undefined));
}

/** dsh keeps no agent for a subagent that has finished, though its session can be open in the page. */
export async function workspaceOf(ctx: Context, session: string): Promise<string | undefined> {
  const agent = agentOf(ctx, session);
  return agent ? cwdOf(ctx, agent.session) : (await storedHeaderOf(ctx, session))?.cwd;
}

export async function storedLineageOf(ctx: Context, session: string): Promise<Lineage | undefined> {
  const header = await storedHeaderOf(ctx, session);
  const parent = header && parentOf({ header });
  return header && parent ? { parent, depth: depthOf({ header }) } : undefined;
}
