// The rows that dsh has loaded, ours and those of other plugins.

import { type Context, service } from "./context.ts";

export interface Row {
  id?: string;
  name?: string;
  config?: unknown;
}

export interface Entry {
  options: Row;
  disabled: boolean;
  evaluate(expression: string): unknown;
  fiber?: { config?: { preference?: { get(): string | undefined } } };
}

export function entriesOf(ctx: Context): Entry[] {
  return [...(service<{ entries(): Iterable<Entry> }>(ctx, "loader", "entries")?.entries() ?? [])];
}

/** `config` with each `!!js` expression worked out, as dsh does for the entry's plugin. */
export function evaluated(entry: Entry, config: unknown): unknown {
  const evaluate = (_key: string, value?: { __jsExpr?: string }): unknown =>
    typeof value?.__jsExpr === "string" ? entry.evaluate(value.__jsExpr) : value;
  return JSON.parse(JSON.stringify(config ?? {}, evaluate));
}

/** The enabled rows that may be MCP servers. */
export function serverRows(ctx: Context): Row[] {
  return entriesOf(ctx).flatMap((entry) => {
    const { name, config } = entry.options;
    try {
      return name?.includes("mcp") && !entry.disabled ? [{ name, config: evaluated(entry, config) }] : [];
    } catch {
      // An expression that throws keeps dsh from starting the server too, and dsh reports it.
      return [];
    }
  });
}

/** Calls `listener` once dsh has added, changed or removed some rows. */
export function onRowsChange(ctx: Context, listener: () => void): void {
  let pending: NodeJS.Immediate | undefined;
  function schedule(): void {
    clearImmediate(pending);
    pending = setImmediate(listener);
  }
  ctx.on("loader/entry-init", schedule);
  ctx.on("loader/partial-dispose", schedule);
  ctx.effect(() => () => clearImmediate(pending));
}
