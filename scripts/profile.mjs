// Packs the last build and installs it in dsh profiles, as a user would.
import { createHash } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { bootRows, chosenHost } from "./hosts.mjs";
import { capture, requireBuild, root } from "./run.mjs";
import { dshCommand, npm, runtimeEnv } from "./tools.mjs";

const cache = join(root, "target", "packed");

/** pnpm refuses to change a profile that was installed from another store. */
export const storeEnv = { pnpm_config_store_dir: join(root, "target", "pnpm-store") };

function buildHash() {
  requireBuild();
  const built = readdirSync(join(root, "dist"), { recursive: true }).map((file) => join("dist", file));
  const hash = createHash("sha256");
  for (const file of ["package.json", "cordis.patch.yml", ...built.toSorted()]) {
    if (statSync(join(root, file)).isFile()) hash.update(file).update(readFileSync(join(root, file)));
  }
  return hash.digest("hex").slice(0, 16);
}

/** The path of `name` among the things made from this build. If it is missing, `make(emptyFolder)` makes it and returns where. */
function cached(name, make) {
  const hash = buildHash();
  const path = join(cache, hash, name);
  if (existsSync(path)) return path;
  mkdirSync(join(cache, hash), { recursive: true });
  for (const other of readdirSync(cache)) if (other !== hash) rmSync(join(cache, other), { recursive: true, force: true });
  const folder = mkdtempSync(`${path}-`);
  const made = make(folder);
  try {
    renameSync(made, path);
  } catch (error) {
    // Test files run side by side, and another may have been quicker.
    if (!existsSync(path)) throw error;
  }
  rmSync(folder, { recursive: true, force: true });
  return path;
}

/** The tarball of the last build. */
export const packedPlugin = () =>
  cached("dsh-supervisor.tgz", (folder) => {
    capture([...npm, "pack", "--ignore-scripts", "--loglevel=error", "--pack-destination", folder]);
    return join(folder, readdirSync(folder)[0]);
  });

/** Adds that tarball to the profile `web` or `headless` of a dsh home, in place of an earlier one. Returns the profile's folder. */
function addPlugin(home, profile, host = chosenHost) {
  const env = { ...runtimeEnv(), ...storeEnv, DSH_HOME: home, DSH_TELEMETRY_DISABLED: "1" };
  capture([...dshCommand(host), "plugin", "--profile", profile, "add", packedPlugin()], { env, cwd: home });
  return join(home, "profiles", profile);
}

/** The folder of a new profile with the plugin, to be copied into a dsh home. */
export const installedProfile = (profile, host = chosenHost) =>
  cached(`${profile}-${host}`, (home) => addPlugin(home, profile, host));

const DEMO_ROWS = `# The rows of the dsh that \`npm start\` runs. Edits apply at once, and are kept.
- id: dsh-host
  config:
    agents:
      demo: { preset: demo }
- id: agent-default-model
  config:
    provider: !!js process.env.SUPERVISOR_AGENT || 'demo'
    model: !!js process.env.SUPERVISOR_MODEL || 'default'
`;

/**
 * Gives a profile of `npm start` the last build, and returns its patch file. The rest of the profile stays, since dsh 0.2 saves
 * the settings there. The first rows go there too: in the home's patch file they would hide the model that the user picks.
 */
export function prepareDemoProfile(home, profile) {
  const patchFile = join(home, "profiles", profile, "cordis.patch.yml");
  // dsh writes an empty patch file first, which an installation that fails would leave behind.
  const isNew = !existsSync(join(dirname(patchFile), "pnpm-lock.yaml"));
  mkdirSync(home, { recursive: true });
  addPlugin(home, profile);
  const boot = bootRows(chosenHost).map((row) => `- ${JSON.stringify(row)}\n`);
  if (isNew) writeFileSync(patchFile, DEMO_ROWS + boot.join(""));
  return patchFile;
}
