// dsh 0.2 keeps settings in the rows' configs, and saves them to each profile's cordis.patch.yml.

import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { addon, type Section, type Words } from "../../addon.ts";
import { type Context, hostModule, service } from "../context.ts";
import { type HostSettings, SECTION_IDS, type SettingsFile, type SettingsSource } from "../settings.ts";

interface Row {
  id?: string;
  name?: string;
  config?: unknown;
}

interface Entry {
  options: Row;
  evaluate(expression: string): unknown;
  fiber?: { config?: { preference?: { get(): string | undefined } } };
}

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
  const entries = service<{ entries(): Iterable<Entry> }>(ctx, "loader", "entries")?.entries() ?? [];
  return [...entries].find(({ options }) => options.id === id);
}

function overriddenBy(id: string, place: Words): Words {
  return {
    en: `The row ${id} gets its config from ${place.en}, so dsh would ignore what is saved in the profile. Edit it there, or move the row to the profile's cordis.patch.yml.`,
    zh: `${id} 行的配置来自${place.zh}，dsh 会忽略保存到配置档中的内容。请在那里修改，或把该行移到配置档的 cordis.patch.yml 中。`,
  };
}

/** A second row beside the skipped one would hide its fields once its name is deleted. */
function skippedIn(path: string, { id, name }: Row): Words {
  return {
    en: `dsh skips the row ${id} of ${path}, since it names another plugin. Delete the line \`name: ${name}\` there.`,
    zh: `${path} 中的 ${id} 行写的是另一个插件的名称，dsh 会跳过它。请删除其中的 \`name: ${name}\` 一行。`,
  };
}

function hiddenBy(id: string, path: string, place: Words): Words {
  return {
    en: `The settings of the row ${id} in ${path} do not apply: dsh takes the row's whole config from ${place.en}. Put both in one row.`,
    zh: `${path} 中 ${id} 行的设置没有生效：dsh 只采用来自${place.zh}的整份配置。请把两者写在同一行配置中。`,
  };
}

function sourceOf(ctx: Context, section: Section, entry: Entry): SettingsSource {
  const id = SECTION_IDS[section];
  const profile = ctx.get("profileContext") as Profile;
  const homePatch = join(profile.home, "cordis.patch.yml");
  const appBoot = (): Promise<AppBoot> => hostModule(ctx, "dsh-app-boot");
  const configIn = (boot: AppBoot, patches: Row[]): unknown =>
    boot.composeEntries([patches]).find((row) => row.id === id)?.config;
  const setsConfig = (row: Row): boolean => row.id === id && "config" in row && (!row.name || row.name === entry.options.name);

  const hasSettings = (row?: Row): boolean => Object.keys(addon().splitConfig(section, row?.config)[1] ?? {}).length > 0;

  function settingsIn(config: unknown): unknown {
    const evaluate = (_key: string, value?: { __jsExpr?: string }): unknown =>
      typeof value?.__jsExpr === "string" ? entry.evaluate(value.__jsExpr) : value;
    return addon().splitConfig(section, JSON.parse(JSON.stringify(config ?? {}), evaluate))[1];
  }

  async function file(): Promise<SettingsFile> {
    const boot = await appBoot();
    const path = profile.patchPath;
    const patchesOf = (file: string): Row[] => boot.loadOptionalPatches("dsh", file) ?? [];
    const [own, home] = [patchesOf(path), patchesOf(homePatch)];
    const place = profile.overlays.some(setsConfig)
      ? { en: "the file given with --patch", zh: " --patch 指定的文件" }
      : home.some(setsConfig) && { en: homePatch, zh: ` ${homePatch} ` };
    const skipped = own.find((row) => row.id === id && "config" in row && !setsConfig(row));
    const last = [...own, ...home, ...profile.overlays].findLast(setsConfig);
    const hides = !hasSettings(last) && own.filter(setsConfig).some(hasSettings);
    return {
      path,
      blank: "[]\n",
      lock: join(profile.dir, "package.json"),
      overridden: place ? overriddenBy(id, place) : skipped && skippedIn(path, skipped),
      hidden: hides ? hiddenBy(id, path, place || { en: "a later row with that id", zh: "后面同 ID 的行" }) : undefined,
      layout: () => ({
        kind: "rows",
        plugin: entry.options.name ?? "",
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
