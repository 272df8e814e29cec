// A section of the settings. It is read in one place, for the rows, the commands and the page alike.

import { writeFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";

import { addon, type Carry, type EditOutcome, type Section, type SettingsChange, type Words } from "../addon.ts";
import { feature, report, warn } from "../core.ts";
import { type Context, messageOf } from "../host/context.ts";
import { line } from "../host/line.ts";
import { announceChange, atomicWrite, onEdit, SECTION_IDS, type SettingsSource } from "../host/settings.ts";
import { refused, SAVED, saveTo } from "./save.ts";

/** `unreadable` says why `settings` are the last good ones. */
type Listener = (settings: unknown, unreadable: Words | undefined) => void;

type ProblemKind = "hidden" | "import";

const followed = new Map<Section, StoredSection>();
/** What the files last held. It outlives a reload of a row, which may come while they cannot be read. */
const lastRead = new Map<Section, unknown>();
/** Both sections may lie in one file, and dsh's lock makes a second writer of one process poll for it. */
let saves: Promise<unknown> = Promise.resolve();

/** Calls `listener` with the section now and after each edit, until the row is unloaded. */
export function followSettings(row: Context, section: Section, listener: Listener): void {
  line.settings.open(row, section, (ctx, source) =>
    feature(`the settings of the ${section}`, () => new StoredSection(ctx, section, source, listener).follow()),
  );
}

/** Absent while no row follows the section. */
export function storedSection(section: Section): StoredSection | undefined {
  return followed.get(section);
}

/** The parser's further lines quote the file, which may hold values of `env`. */
const causeOf = (error: unknown): string => messageOf(error).replace(/\n[^]*/, "");

export class StoredSection {
  readonly #ctx: Context;
  readonly #section: Section;
  readonly #source: SettingsSource;
  readonly #listener: Listener;
  readonly #reported = new Map<ProblemKind, Words | undefined>();
  /** Settings of an older dsh. They apply from the start, also while they cannot be saved. */
  #carry: Carry | undefined;
  #state: { settings: unknown; unreadable: Words | undefined } | undefined;

  constructor(ctx: Context, section: Section, source: SettingsSource, listener: Listener) {
    this.#ctx = ctx;
    this.#section = section;
    this.#source = source;
    this.#listener = listener;
  }

  follow(): void {
    this.#ctx.effect(() => {
      followed.set(this.#section, this);
      return async () => {
        await saves;
        if (followed.get(this.#section) !== this) return;
        followed.delete(this.#section);
        for (const kind of this.#reported.keys()) this.#report(kind, undefined);
      };
    });
    for (const path of this.#source.paths) onEdit(this.#ctx, path, () => void this.#reload());
    this.#findCarry();
    try {
      this.#take(this.#source.initial());
    } catch (error) {
      this.#takeFailure(error);
    }
    void this.#findHidden();
    if (this.#carry) void this.#saveCarry(this.#carry);
  }

  /** What the page shows. `routes` are the ids of the agents. */
  view(routes: string[] = []): unknown {
    return addon().viewSection(this.#section, this.#state?.settings, routes);
  }

  /** `overridden` says where to edit instead. A file that cannot be read is among the reported problems. */
  async access(): Promise<{ writable: boolean; overridden?: Words }> {
    const file = await this.#source.file().catch(() => undefined);
    return { writable: file !== undefined && !file.overridden && !this.#state?.unreadable, overridden: file?.overridden };
  }

  /** The changes are in force once this has given an empty outcome. */
  save(changes: SettingsChange[], routes: string[] = []): Promise<EditOutcome> {
    const saving = saves.then(() => this.#write(changes, routes));
    saves = saving.catch(() => {});
    return saving;
  }

  async #write(changes: SettingsChange[], routes: string[]): Promise<EditOutcome> {
    await this.#reload();
    if (this.#state?.unreadable) return refused(this.#state.unreadable);
    const file = await this.#source.file();
    if (file.overridden) return refused(file.overridden);
    try {
      const edit = { section: this.#section, routes, changes, ...(this.#carry && { carry: this.#carry }) };
      const outcome = await saveTo(file, await atomicWrite(this.#ctx), edit);
      if (outcome === SAVED) this.#recordCarry();
      return outcome;
    } catch (error) {
      return refused({
        en: `${file.path} could not be saved: ${causeOf(error)}. Make the change in that file.`,
        zh: `无法保存 ${file.path}：${causeOf(error)}。请直接在该文件中修改。`,
      });
    } finally {
      await this.#reload();
    }
  }

  async #reload(): Promise<void> {
    await this.#source.read().then(
      (settings) => this.#take(settings),
      (error: unknown) => this.#takeFailure(error),
    );
    await this.#findHidden();
  }

  async #findHidden(): Promise<void> {
    const file = await this.#source.file().catch(() => undefined);
    this.#report("hidden", file?.hidden);
  }

  /** Replaces the problem of this kind, and tells the open pages. */
  #report(kind: ProblemKind, problem: Words | undefined): void {
    if (isDeepStrictEqual(this.#reported.get(kind), problem)) return;
    this.#reported.set(kind, problem);
    report(`${SECTION_IDS[this.#section]} (${kind})`, problem ? refused(problem).problems : []);
    announceChange(this.#ctx, this.#section);
  }

  #take(stored: unknown, unreadable?: Words): void {
    if (followed.get(this.#section) !== this) return;
    lastRead.set(this.#section, stored);
    const settings = this.#carry ? addon().mergeCarry(this.#section, this.#carry, stored)[0] : stored;
    if (isDeepStrictEqual(this.#state, { settings, unreadable })) return;
    this.#state = { settings, unreadable };
    // One source for both sections, so that a file that holds both is named once.
    report("settings", unreadable ? refused(unreadable).problems : []);
    this.#listener(settings, unreadable);
    announceChange(this.#ctx, this.#section);
  }

  #takeFailure(error: unknown): void {
    this.#take(lastRead.get(this.#section), {
      en: `${causeOf(error)}. The last good settings stay in force until the file is corrected.`,
      zh: `${causeOf(error)}。在文件修正之前，继续使用上一份有效的设置。`,
    });
  }

  #findCarry(): void {
    const { successor } = this.#source;
    try {
      this.#carry = (successor && addon().pendingCarry(this.#section, successor.home, successor.profile)) ?? undefined;
    } catch (error) {
      const en = `${causeOf(error)}. Its settings are taken over at the first start after it is corrected.`;
      report("old settings", refused({ en, zh: `${causeOf(error)}。修正后，下次启动时会接收其中的设置。` }).problems);
    }
  }

  async #saveCarry(carry: Carry): Promise<void> {
    const stored = lastRead.get(this.#section);
    const [merged, kept] = addon().mergeCarry(this.#section, carry, stored);
    if (kept.length > 0) warn(`${carry.source}: ${kept.join(", ")} not taken over, since the row has its own.`);
    try {
      if (isDeepStrictEqual(merged, stored)) return this.#recordCarry();
      const [problem] = (await this.save([])).problems;
      if (problem) this.#reportCarry(carry, { en: problem.message, zh: problem.messageZh ?? problem.message });
    } catch (error) {
      this.#reportCarry(carry, { en: causeOf(error), zh: causeOf(error) });
    }
  }

  #reportCarry({ source }: Carry, why: Words): void {
    const en = `Its settings in ${source} apply, but could not be moved into the row. ${why.en}`;
    const zh = `${source} 中的相关设置已生效，但未能移入该行。${why.zh}`;
    this.#report("import", { en, zh });
  }

  #recordCarry(): void {
    if (this.#carry) writeFileSync(this.#carry.recordFile, JSON.stringify(this.#carry.record), { mode: 0o600 });
    this.#carry = undefined;
    this.#report("import", undefined);
  }
}
