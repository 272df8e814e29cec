// Writes a save to its file, under dsh's lock, once dsh's parser has read it back as what was meant.

import { accessSync, constants, existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";

import { addon, type EditOutcome, type EditRequest, type SettingsEditor, type Words } from "../addon.ts";
import type { AtomicWrite, SettingsFile } from "../host/settings.ts";

export const SAVED: EditOutcome = { conflicts: [], problems: [] };

export function refused({ en, zh }: Words): EditOutcome {
  return { conflicts: [], problems: [{ path: "", message: en, messageZh: zh }] };
}

/** Remembers what was deleted, for Undo. */
let editor: SettingsEditor | undefined;

export type Edit = Omit<EditRequest, "layout" | "text" | "document">;

export function saveTo(file: SettingsFile, { withFileLock, writeFileAtomic }: AtomicWrite, edit: Edit): Promise<EditOutcome> {
  function readsAs(text: string, document: unknown): boolean {
    try {
      return isDeepStrictEqual(JSON.parse(JSON.stringify(file.parse(text) ?? null)), document);
    } catch {
      // A text that dsh cannot parse is not written.
      return false;
    }
  }

  return withFileLock(file.lock, async () => {
    const exists = existsSync(file.path);
    const text = exists ? new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(readFileSync(file.path)) : file.blank;
    editor ??= new (addon().SettingsEditor)();
    const edited = editor.edit({ ...edit, layout: file.layout(), text, document: file.parse(text) });
    if (!edited) return SAVED;
    if ("conflicts" in edited) return edited;
    const { texts, document } = edited;
    const checked = texts.find((each) => readsAs(each, document));
    if (checked === undefined) {
      return refused({
        en: `Nothing was saved: ${file.path} is written in a way that this change would damage. Make the change in that file.`,
        zh: `未保存：按 ${file.path} 现在的写法，这项修改会损坏该文件。请直接在文件中修改。`,
      });
    }
    // The file is replaced by a rename, which must neither cut a link nor get past a file that was made read-only.
    const target = exists ? realpathSync(file.path) : file.path;
    if (exists) accessSync(target, constants.W_OK);
    await writeFileAtomic(target, checked, { mode: exists ? statSync(target).mode & 0o777 : 0o600 });
    return SAVED;
  });
}
