// Writes a save to its file, under dsh's lock, once dsh's parser has read it back as what was meant.

import { accessSync, constants, existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";

import type { EditOutcome, EditRequest } from "../generated/edit.ts";
import type { Words } from "../generated/words.ts";
import type { AtomicWrite, SettingsFile } from "../host/settings.ts";
import { encode } from "../native.ts";
import { editText } from "./native.ts";

export const SAVED: EditOutcome = { conflicts: [], problems: [] };

export function refused({ en, zh }: Words): EditOutcome {
  return { conflicts: [], problems: [{ path: "", message: en, messageZh: zh }] };
}

export type Edit = Omit<EditRequest, "layout" | "text" | "document">;

export function saveTo(file: SettingsFile, { withFileLock, writeFileAtomic }: AtomicWrite, edit: Edit): Promise<EditOutcome> {
  function readsAs(text: string, document: unknown): boolean {
    try {
      return isDeepStrictEqual(JSON.parse(encode(file.parse(text))), document);
    } catch {
      // A text that dsh cannot parse is not written.
      return false;
    }
  }

  return withFileLock(file.lock, async () => {
    const exists = existsSync(file.path);
    const text = exists ? new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(readFileSync(file.path)) : file.blank;
    const edited = editText({ ...edit, layout: file.layout(), text, document: file.parse(text) });
    if ("Err" in edited) return edited.Err;
    if (!edited.Ok) return SAVED;
    const { texts, document } = edited.Ok;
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
