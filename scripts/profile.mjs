// Packs the last build and installs it in dsh profiles, as a user would.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { chosenHost } from "./hosts.mjs";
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

/** The folder of dsh's `web` or `headless` profile with that tarball added, to be copied into a dsh home. */
export const installedProfile = (profile, host = chosenHost) =>
  cached(`${profile}-${host}`, (home) => {
    const env = { ...runtimeEnv(), ...storeEnv, DSH_HOME: home, DSH_TELEMETRY_DISABLED: "1" };
    capture([...dshCommand(host), "plugin", "--profile", profile, "add", packedPlugin()], { env, cwd: home });
    return join(home, "profiles", profile);
  });
