// Binds a section of the settings (src/dsh/settings.rs) to dsh's files, for the rows, the commands and the page alike.

import { accessSync, constants, existsSync, readFileSync, realpathSync, statSync } from "node:fs";

import { addon, type EditOutcome, type InForce, type Section, type SectionView, type SettingsChange } from "./addon.ts";
import type { SettingsStore } from "./addon.ts";
import { feature, report, warn } from "./core.ts";
import { type Context, messageOf } from "./host/context.ts";
import { line } from "./host/line.ts";
import { announceChange, atomicWrite, onEdit, type SettingsFile, type SettingsSource } from "./host/settings.ts";

/** `routes` are the ids of the agents, if the section is theirs. */
export interface StoredSection {
  view(routes?: string[]): Promise<SectionView>;
  /** The changes are in force once this has given an empty outcome. */
  save(changes: SettingsChange[], routes?: string[]): Promise<EditOutcome>;
}

/** A section is absent while no row follows it. */
export const storedSections = new Map<Section, StoredSection>();
/** These outlive a reload of a row. */
const stores = new Map<Section, SettingsStore>();
/** Both sections may lie in one file, and dsh's lock makes a second writer of one process poll for it. */
let saves: Promise<unknown> = Promise.resolve();

/** Calls `listener` with the section now and after each edit, until the row is unloaded. */
export function followSettings(row: Context, section: Section, listener: (inForce: InForce) => void): void {
  line.settings.open(row, section, (ctx, source) =>
    feature(`the settings of the ${section}`, () => follow(ctx, section, source, listener)),
  );
}

function follow(ctx: Context, section: Section, source: SettingsSource, listener: (inForce: InForce) => void): void {
  const store = new (addon().SettingsStore)(section, source.successor, stores.get(section));
  stores.set(section, store);

  function publish(): void {
    if (storedSections.get(section) !== stored) return;
    const { inForce, problems, warnings } = store.takeNews();
    warnings.forEach(warn);
    for (const [name, found] of problems) report(name, found);
    if (inForce) listener(inForce);
    if (problems.length > 0) announceChange(ctx, section);
  }

  async function findFile(): Promise<SettingsFile | undefined> {
    const file = await source.file().catch((error: unknown) => void store.targetFailed(messageOf(error)));
    if (file) store.setTarget(file);
    publish();
    return file;
  }

  async function reload(): Promise<SettingsFile | undefined> {
    try {
      store.read(await source.read());
    } catch (error) {
      store.readFailed(messageOf(error));
    }
    return findFile();
  }

  const stored: StoredSection = {
    view: (routes = []) => findFile().then(() => store.view(routes)),
    save(changes, routes = []) {
      const saving = saves
        .then(reload)
        .then((file) => store.refusal() ?? write(ctx, store, file as SettingsFile, changes, routes));
      saves = saving.finally(reload).catch((error: unknown) => warn(messageOf(error)));
      return saves.then(() => saving);
    },
  };
  ctx.effect(() => {
    storedSections.set(section, stored);
    return async () => {
      await saves;
      store.close();
      publish();
      if (storedSections.get(section) === stored) storedSections.delete(section);
    };
  });
  for (const path of source.paths) onEdit(ctx, path, () => void reload());
  try {
    store.read(source.initial());
  } catch (error) {
    store.readFailed(messageOf(error));
  }
  void (store.beginTakeover() ? stored.save([]) : findFile());
  publish();
}

function write(ctx: Context, store: SettingsStore, file: SettingsFile, changes: SettingsChange[], routes: string[]) {
  const writing = atomicWrite(ctx).then(({ withFileLock, writeFileAtomic }) =>
    withFileLock(file.lock, async (): Promise<EditOutcome> => {
      const exists = existsSync(file.path);
      const text = exists
        ? new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(readFileSync(file.path))
        : file.blank;
      const edited = store.prepare({ changes, routes, layout: file.layout(), text, document: file.parse(text) }, file.parse);
      if (typeof edited !== "string") return edited;
      // The file is replaced by a rename, which must neither cut a link nor get past a file that was made read-only.
      const target = exists ? realpathSync(file.path) : file.path;
      if (exists) accessSync(target, constants.W_OK);
      await writeFileAtomic(target, edited, { mode: exists ? statSync(target).mode & 0o777 : 0o600 });
      return store.saved();
    }),
  );
  return writing.catch((error: unknown) => store.failed(messageOf(error)));
}
