// A real dsh in a scratch home, with the packed plugin installed and the mock behind every model.
import assert from "node:assert/strict";
import { cpSync, existsSync, renameSync } from "node:fs";
import { join } from "node:path";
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
  /** The content of settings.yaml. */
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

export class Dsh {
  readonly home = scratch();
  readonly patchFile = join(this.home, "cordis.patch.yml");
  readonly settingsFile = join(this.home, "settings.yaml");
  /** The version that the next start boots. Setting it is an upgrade of dsh; call `setRows` afterwards. */
  host: string;
  readonly mock: Mock;
  readonly agents: OfflineAgents;
  readonly workspace: string;
  readonly env: Env;
  /** Counts the writes of the patch file. */
  rowsVersion = 0;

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

  setSettings(settings: object | string) {
    replaceFile(this.settingsFile, settings);
  }

  /** Starts dsh with any arguments. */
  launch(args: string[], { cwd = this.workspace, env }: { cwd?: string; env?: Env } = {}) {
    return launch([...dshCommand(this.host), ...args], { cwd, env: { ...this.env, ...env } });
  }

  /** The folder of a profile, which gets the plugin on first use. */
  profile(name: Profile) {
    const folder = join(this.home, "profiles", name);
    if (!existsSync(folder)) cpSync(installedProfile(name, this.host), folder, { recursive: true, verbatimSymlinks: true });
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
