// dsh's settings service.

import { type Context, service } from "./context.ts";

export type SettingsEdit = { op: "set"; path: string[]; value: unknown } | { op: "unset"; path: string[] };

const RETRY_MS = 1000;
/** The level at which cordis logs them. */
const WARNINGS = 2;

interface SettingsService {
  register(namespace: string, schema: unknown): { get(): unknown; watch(listener: (section: unknown) => void): () => void };
  mutate(namespace: string, edits: SettingsEdit[]): Promise<void>;
}

/**
 * Stands in for a schemastery schema and passes a section on as the user wrote it. A real one would fill omitted lists
 * with `[]`, and would hide an invalid edit from the plugin and from the page that could mend it.
 */
const AS_WRITTEN = Object.assign((section: unknown): unknown => section ?? {}, {
  type: "any",
  toJSON: (): object => ({ uid: 0, refs: { 0: { type: "any", meta: {} } } }),
});

/** Calls `onChange` with the section now and after each edit, until the row is unloaded. Throws if dsh cannot. */
export function registerSettings(ctx: Context, namespace: string, onChange: (section: unknown) => void): void {
  const settings = service<SettingsService>(ctx, "settings", "register");
  if (!settings) throw new Error("this dsh keeps no settings for plugins");
  const follow = (): void => {
    const scope = settings.register(namespace, AS_WRITTEN);
    ctx.effect(() => scope.watch(onChange));
    onChange(scope.get());
  };
  try {
    follow();
  } catch (error) {
    // dsh refuses a section that is no mapping, an empty one too, and gives no sign when that is mended.
    retryUntilDone(ctx, follow);
    throw error;
  }
}

function retryUntilDone(ctx: Context, attempt: () => void): void {
  const timer = setInterval(() => {
    try {
      attempt();
      clearInterval(timer);
    } catch {
      // The first failure has been reported.
    }
  }, RETRY_MS).unref();
  ctx.effect(() => () => clearInterval(timer));
}

interface Logger {
  exporter?(exporter: { levels: { default: number }; export(message: { args: unknown[] }): void }): unknown;
}

let listening = false;

/**
 * Tells of an edit that dsh could not read, such as broken YAML, which it writes only to a log that nobody is shown.
 * This lasts as long as the process, because cordis removes the newest exporter in place of the one disposed.
 */
export function onUnreadableSettings(ctx: Context, listener: (message: string) => void): void {
  if (listening) return;
  listening = true;
  (ctx as { root?: { logger?: Logger } }).root?.logger?.exporter?.({
    levels: { default: WARNINGS },
    export({ args: [first] }): void {
      if (first instanceof Error && /^settings(-file:| section )/.test(first.message)) listener(first.message);
    },
  });
}

export async function writeSettings(ctx: Context, namespace: string, edits: SettingsEdit[]): Promise<void> {
  const settings = service<SettingsService>(ctx, "settings", "mutate");
  if (!settings) throw new Error("This dsh does not let plugins write settings.");
  await settings.mutate(namespace, edits);
}
