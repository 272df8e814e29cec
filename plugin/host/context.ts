// The part of dsh's plugin context that we use, typed by shape so that nothing is imported from dsh.

import { once } from "node:events";
import { homedir } from "node:os";
import { join } from "node:path";

export type Disposer = () => void | Promise<void>;

export interface Context {
  get(service: string): unknown;
  /** Runs `use` while all of `services` exist; what it registers ends when one of them goes. */
  inject(services: string[], use: (ctx: Context) => void): unknown;
  /** Runs `start` now, and awaits what it returns when the row is unloaded. */
  effect(start: () => Disposer, label?: string): unknown;
  emit(event: string, ...args: unknown[]): void;
  on(event: string, listener: (...args: never[]) => unknown, options?: { prepend?: boolean }): () => void;
}

/** A service, if this host has it with all of `methods`. */
export function service<T extends object>(ctx: Context, name: string, ...methods: (keyof T)[]): T | undefined {
  const found = ctx.get(name) as T | undefined;
  return found && methods.every((method) => typeof found[method] === "function") ? found : undefined;
}

/** One of dsh's own modules, in the copy that dsh runs, however this package was installed. */
export async function hostModule<Exports>(ctx: Context, name: string): Promise<Exports> {
  const loader = service<{ import(name: string): Promise<Exports> }>(ctx, "loader", "import");
  if (!loader) throw new Error(`this dsh does not let plugins load ${name}`);
  return loader.import(`@deepseek-ai/${name}`);
}

/** Takes changes of the row's config in place. `reload` has dsh unload the row and apply it again instead. */
export function onReconfigure(ctx: Context, listener: (config: unknown, reload: () => unknown) => unknown): void {
  // Unlike other listeners, this kind is not removed with its row.
  ctx.effect(() =>
    ctx.on("internal/update", (config: unknown, _noSave: boolean, reload: () => unknown) => listener(config, reload)),
  );
}

/** A path under dsh's home folder. */
export function homePath(ctx: Context, name: string): string {
  const resolve = ctx.get("dshHomePath") as ((name: string) => string) | undefined;
  return resolve?.(name) ?? join(process.env.DSH_HOME || join(homedir(), ".dsh"), name);
}

/** Resolves to nothing if `answer` is late. */
export function within<T>(limitMs: number, answer: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, limitMs);
    answer.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Gives up the wait, with no value, once `signal` is aborted. */
export function unlessAborted<T>(signal: AbortSignal, wait: Promise<T>): Promise<T | undefined> {
  const over = new AbortController();
  const aborted = signal.aborted ? Promise.resolve() : once(signal, "abort", over);
  return Promise.race([wait, aborted.then(() => undefined)]).finally(() => over.abort());
}
