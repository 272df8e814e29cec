// dsh 0.2 keeps settings in the rows' configs, and saves them to each profile's cordis.patch.yml.

import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { addon, type PatchFile, type Section } from "../../addon.ts";
import { type Context, hostModule } from "../context.ts";
import { entriesOf, type Entry, evaluated, type Row } from "../rows.ts";
import { type HostSettings, SECTION_IDS, type SettingsFile, type SettingsSource } from "../settings.ts";

interface Profile {
  home: string;
  dir: string;
  patchPath: string;
  /** The rows of `--patch`. */
  overlays: Row[];
}

interface AppBoot {
  readBundlePatches(program: string, profile: Profile): Row[];
  readProfilePatches(program: string, profile: Profile): Row[];
  loadOptionalPatches(program: string, path: string): Row[] | undefined;
  composeEntries(layers: Row[][]): Row[];
}

function entryOf(ctx: Context, id: string): Entry | undefined {
  return entriesOf(ctx).find(({ options }) => options.id === id);
}

function sourceOf(ctx: Context, section: Section, entry: Entry): SettingsSource {
  const id = SECTION_IDS[section];
  const profile = ctx.get("profileContext") as Profile;
  const homePatch = join(profile.home, "cordis.patch.yml");
  const appBoot = (): Promise<AppBoot> => hostModule(ctx, "dsh-app-boot");
  const configIn = (boot: AppBoot, patches: Row[]): unknown =>
    boot.composeEntries([patches]).find((row) => row.id === id)?.config;

  function settingsIn(config: unknown): unknown {
    return addon().splitConfig(section, evaluated(entry, config))[1];
  }

  async function file(): Promise<SettingsFile> {
    const boot = await appBoot();
    const path = profile.patchPath;
    const patchesOf = (file: string): Row[] => boot.loadOptionalPatches("dsh", file) ?? [];
    const plugin = entry.options.name ?? "";
    const patchFile = (path: string): PatchFile => ({ path, rows: patchesOf(path) });
    return {
      ...addon().saveTarget(section, {
        plugin,
        profile: patchFile(path),
        home: patchFile(homePatch),
        overlays: profile.overlays,
      }),
      blank: "[]\n",
      lock: join(profile.dir, "package.json"),
      layout: () => ({
        kind: "rows",
        plugin,
        inherited: configIn(boot, [...boot.readBundlePatches("dsh", profile), ...patchesOf(path)]) ?? {},
      }),
      // dsh parses patches only from a file, and resolves the paths in them against its folder.
      parse(text) {
        const copy = `${path}.${process.pid}.check`;
        try {
          writeFileSync(copy, text, { mode: 0o600 });
          return patchesOf(copy);
        } finally {
          rmSync(copy, { force: true });
        }
      },
    };
  }

  return {
    paths: [profile.patchPath, homePatch],
    initial: () => settingsIn(entry.options.config),
    // Not taken from the running row: dsh reloads it only in some profiles, and misses an edit that closely follows another.
    read: () => appBoot().then((boot) => settingsIn(configIn(boot, boot.readProfilePatches("dsh", profile)))),
    file,
    successor: { home: profile.home, profile: profile.dir },
  };
}

export const settings: HostSettings = {
  open(ctx, section, follow) {
    const entry = entryOf(ctx, SECTION_IDS[section]);
    if (entry) follow(ctx, sourceOf(ctx, section, entry));
  },
  rowFields: (section, config) => addon().splitConfig(section, config ?? {})[0],
  locale: (ctx) => entryOf(ctx, "locale")?.fiber?.config?.preference?.get(),
};
