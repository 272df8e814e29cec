// The part of dsh's plugin context that we use, typed by shape so that nothing is imported from dsh.

import { homedir } from "node:os";
import { join } from "node:path";

export type Disposer = () => void | Promise<void>;

export interface Context {
  get(service: string): unknown;
  /** Runs `use` while all of `services` exist; what it registers ends when one of them goes. */
  inject(services: string[], use: (ctx: Context) => void): unknown;
  /** Runs `start` now, and awaits what it returns when the row is unloaded. */
  effect(start: () => Disposer, label?: string): unknown;
  on(event: string, listener: (...args: never[]) => unknown, options?: { prepend?: boolean }): () => void;
}

/** A service, if this host has it with all of `methods`. */
export function service<T extends object>(ctx: Context, name: string, ...methods: (keyof T)[]): T | undefined {
  const found = ctx.get(name) as T | undefined;
  return found && methods.every((method) => typeof found[method] === "function") ? found : undefined;
}

/** Takes changes of the row's config in place. dsh would otherwise unload the row and apply it again. */
export function onReconfigure(ctx: Context, listener: (config: unknown) => void): void {
  // Unlike other listeners, this kind is not removed with its row.
  ctx.effect(() => ctx.on("internal/update", (config: unknown) => void listener(config)));
}

/** A path under dsh's home folder. */
export function homePath(ctx: Context, name: string): string {
  const resolve = ctx.get("dshHomePath") as ((name: string) => string) | undefined;
  return resolve?.(name) ?? join(process.env.DSH_HOME || join(homedir(), ".dsh"), name);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
