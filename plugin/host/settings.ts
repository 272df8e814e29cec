// dsh's settings service.

import { type Context, service } from "./context.ts";

export type SettingsEdit = { op: "set"; path: string[]; value: unknown } | { op: "unset"; path: string[] };

interface SettingsService {
  register(
    namespace: string,
    schema: unknown,
  ): { get(): unknown; watch(listener: (section: unknown) => void): () => void };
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
  const scope = settings.register(namespace, AS_WRITTEN);
  ctx.effect(() => scope.watch(onChange));
  onChange(scope.get());
}

export async function writeSettings(ctx: Context, namespace: string, edits: SettingsEdit[]): Promise<void> {
  const settings = service<SettingsService>(ctx, "settings", "mutate");
  if (!settings) throw new Error("This dsh does not let plugins write settings.");
  await settings.mutate(namespace, edits);
}
