// A real dsh in a scratch home, with the packed plugin installed and the mock behind every model.
import assert from "node:assert/strict";
import { copyFileSync, cpSync, existsSync, linkSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { chosenHost, offlineRows } from "../../scripts/hosts.mjs";
import { installedProfile, storeEnv } from "../../scripts/profile.mjs";
import { dshCommand } from "../../scripts/tools.mjs";
import { type OfflineAgents, offlineAgents, writeFile } from "./agents.ts";
import { scratch } from "./cleanup.ts";
import { type Mock, startMock } from "./mock.ts";
import { type Env, launch } from "./processes.ts";
import type { Permission } from "./session.ts";
import { Web } from "./web.ts";

type Profile = "web" | "headless";
/** Patch rows, or their YAML as a block list. */
export type Rows = object[] | string;

export interface DshOptions {
  /** A version of scripts/hosts.mjs, which must be installed. */
  host?: string;
  mock?: Mock;
  agents?: OfflineAgents;
  /** Applied after the defaults, in which `dsh-host` has `agents.routes` and the default model is `scripted`. */
  rows?: Rows;
  /** See `Dsh.setSettings`. */
  settings?: object | string;
  env?: Env;
}

export interface HeadlessOptions {
  provider?: string;
  model?: string;
  permission?: Permission;
  cwd?: string;
  env?: Env;
}

const defaultModel = (provider: string, model = "default") => ({ id: "agent-default-model", config: { provider, model } });
const yaml = (rows: Rows) => (typeof rows === "string" ? rows : rows.map((row) => `- ${JSON.stringify(row)}\n`).join(""));

/** dsh watches these files, and must never see half of one. */
function replaceFile(path: string, content: string | object) {
  writeFile(`${path}.new`, content);
  renameSync(`${path}.new`, path);
}

/** Takes dsh's lock on a profile. It saves a picked model there some time later, and would undo a write in between. */
function whileLocked(profile: string, write: () => void) {
  const lock = join(profile, "package.json.lock");
  for (const deadline = performance.now() + 5000; performance.now() < deadline;) {
    try {
      writeFileSync(lock, `${process.pid}\n`, { flag: "wx" });
      break;
    } catch {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
    }
  }
  write();
  rmSync(lock, { force: true });
}

const nativeCopies = new Map<string, string>();

/** A debug build's native files are large, so the profiles of one test file share one copy of them by hard links. */
function copyProfile(installed: string, folder: string) {
  const native = join("node_modules", "dsh-supervisor", "dist", "native", `${process.platform}-${process.arch}`);
  const source = join(installed, native);
  cpSync(installed, folder, { recursive: true, verbatimSymlinks: true, filter: (path) => dirname(path) !== source });
  for (const name of readdirSync(source)) {
    const [path, copy] = [join(folder, native, name), nativeCopies.get(name) ?? join(scratch(), name)];
    if (!nativeCopies.has(name)) copyFileSync(join(source, name), copy);
    nativeCopies.set(name, copy);
    linkSync(copy, path);
  }
}

export class Dsh {
  readonly home = scratch();
  readonly patchFile = join(this.home, "cordis.patch.yml");
  /** The version that the next start boots. Setting it is an upgrade of dsh; call `setRows` afterwards. */
  host: string;
  readonly mock: Mock;
  readonly agents: OfflineAgents;
  readonly workspace: string;
  readonly env: Env;
  /** Counts the writes of the patch file. */
  rowsVersion = 0;
  #settings = "";
  /** The configs that `setRows` gave to rows which also hold settings. */
  #rowFields = new Map<string, object>();
  #profilePatch = "";

  constructor(mock: Mock, { host = chosenHost, agents = offlineAgents(mock), rows = [], settings, env }: DshOptions) {
    this.host = host;
    this.mock = mock;
    this.agents = agents;
    this.workspace = agents.workspace;
    this.env = { ...agents.env, ...storeEnv, DSH_HOME: this.home, DSH_TELEMETRY_DISABLED: "1", ...env };
    this.setRows(rows);
    if (settings) this.setSettings(settings);
  }

  /** Replaces the rows given before. For a running dsh, use `Web.setRows`. */
  setRows(rows: Rows) {
    if (this.settingsInRows && typeof rows !== "string") {
      // In the home's patch file, these configs would hide the settings of the profiles.
      const moves = (row) => ["subagent-director", "supervisor"].includes(row.id) && row.config;
      this.#rowFields = new Map(rows.filter(moves).map((row: any) => [row.id, row.config]));
      rows = rows.map((row) => (moves(row) ? { ...row, config: undefined } : row));
      if (this.#profileRows() !== this.#profilePatch) this.#writeProfiles();
    }
    const defaults = [
      ...offlineRows(this.host),
      {
        insert: [
          { id: "scripted-model", name: import.meta.resolve("./scripted-model.ts"), config: { url: this.mock.urls.scripted } },
        ],
      },
      { insert: [{ id: "rows-beacon", name: import.meta.resolve("./rows-beacon.ts"), config: { version: ++this.rowsVersion } }] },
      defaultModel("scripted"),
      { id: "dsh-host", config: { agents: this.agents.routes } },
    ];
    replaceFile(this.patchFile, yaml(defaults) + yaml(rows));
  }

  get settingsInRows() {
    return this.host.startsWith("0.2");
  }

  /** The file that `dsh web` saves its settings to. */
  get settingsFile() {
    return this.settingsInRows ? join(this.profile("web"), "cordis.patch.yml") : join(this.home, "settings.yaml");
  }

  /**
   * Replaces the settings, given as a settings.yaml holds them; a text is indented by two spaces. Where dsh keeps settings
   * in rows, each section becomes the config of its row in every profile.
   */
  setSettings(settings: object | string) {
    if (!this.settingsInRows) return replaceFile(this.settingsFile, settings);
    const section = ([id, fields]) =>
      `${id}:\n` +
      Object.entries(fields)
        .map(([key, value]) => `  ${JSON.stringify(key)}: ${JSON.stringify(value)}\n`)
        .join("");
    this.#settings = typeof settings === "string" ? settings : Object.entries(settings).map(section).join("");
    this.#writeProfiles();
  }

  #profileRows() {
    const eol = this.#settings.includes("\r") ? "\r\n" : "\n";
    const fields = new Map(this.#rowFields);
    const asRow = (_: string, id: string) => {
      const own = Object.entries(fields.get(id) ?? {}).map(([key, value]) => `${eol}    ${key}: ${JSON.stringify(value)}`);
      fields.delete(id);
      return `- id: ${id === "ui-onboarding" ? "ui-settings-general" : id}${eol}  config:${own.join("")}`;
    };
    const sections = this.#settings.replace(/^ /gm, "   ").replace(/(?<=^\uFEFF?)([\w-]+):/gm, asRow);
    return sections + yaml([...fields].map(([id, config]) => ({ id, config })));
  }

  #writeProfiles(names: Profile[] = ["web", "headless"]) {
    this.#profilePatch = this.#profileRows();
    for (const folder of names.map((name) => join(this.home, "profiles", name)).filter(existsSync))
      whileLocked(folder, () => replaceFile(join(folder, "cordis.patch.yml"), this.#profilePatch || "[]\n"));
  }

  /** Starts dsh with any arguments. */
  launch(args: string[], { cwd = this.workspace, env }: { cwd?: string; env?: Env } = {}) {
    return launch([...dshCommand(this.host), ...args], { cwd, env: { ...this.env, ...env } });
  }

  /** The folder of a profile, which gets the plugin on first use. */
  profile(name: Profile) {
    const folder = join(this.home, "profiles", name);
    if (existsSync(folder)) return folder;
    copyProfile(installedProfile(name, this.host), folder);
    if (this.#profilePatch) this.#writeProfiles([name]);
    return folder;
  }

  /** Starts a headless task. A model picked in the web UI of the same home beats `provider`. */
  startHeadless(task: string, { provider, model, permission, cwd, env }: HeadlessOptions = {}) {
    this.profile("headless");
    const patch = join(scratch(), "model.yml");
    writeFile(patch, provider ? [defaultModel(provider, model)] : []);
    return this.launch(["--profile", "headless", "--patch", patch, task], {
      cwd,
      env: { ...(permission && { DSH_PERMISSION_MODE: permission }), ...env },
    });
  }

  /** Runs a headless task to its end. */
  headless(task: string, options?: HeadlessOptions) {
    return this.startHeadless(task, options).done;
  }

  /** Starts `dsh web` on a free loopback port. */
  web() {
    this.profile("web");
    return new Web(this).start();
  }

  /** Takes effect at the next start. */
  async removePlugin(profile: Profile = "web") {
    this.profile(profile);
    const { code, stdout, stderr } = await this.launch(["plugin", "--profile", profile, "remove", "dsh-supervisor"]).done;
    assert.equal(code, 0, stdout + stderr);
  }
}

/** Pass `mock` along with `agents` that were set up for it. */
export const createDsh = async (options: DshOptions = {}) => new Dsh(options.mock ?? (await startMock()), options);
