// dsh 0.1 keeps the settings of all profiles in one settings.yaml, with a section for each plugin.

import { existsSync, readFileSync } from "node:fs";

import { addon } from "../../addon.ts";
import { service } from "../context.ts";
import type { HostSettings } from "../settings.ts";

interface FileSettings {
  documentPath: string;
  parse(text: string): unknown;
  get(namespace: string): { preference?: string } | undefined;
}

export const settings: HostSettings = {
  // The sections are not registered: dsh would ignore one that is empty or misshapen, and show all of each to its page.
  open: (row, section, follow) =>
    row.inject(["settings"], (ctx) => {
      const store = service<FileSettings>(ctx, "settings", "parse");
      if (!store) return;
      const path = store.documentPath;
      const parse = (text: string): unknown => store.parse(text);
      const read = (): unknown => addon().sectionIn(section, parse(existsSync(path) ? readFileSync(path, "utf8") : ""));
      follow(ctx, {
        paths: [path],
        initial: read,
        read: async () => read(),
        file: async () => ({ path, blank: "", layout: () => ({ kind: "sections" }), parse, lock: path }),
      });
    }),
  rowFields: (_section, config) => config,
  locale: (ctx) => service<FileSettings>(ctx, "settings", "get")?.get("locale")?.preference,
};
