// Builds the plugin and runs it in a dsh of its own: the web UI, or one headless task.
import { cpSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runAttached } from "../bin/attached.mjs";
import { bootRows, chosenHost } from "./hosts.mjs";
import { installedProfile, storeEnv } from "./profile.mjs";
import { root, run } from "./run.mjs";
import { dshCommand, hostTool, install, runtimeEnv } from "./tools.mjs";

const args = process.argv.slice(2);
// `--debug` and `--js` are the build's; any other option, such as `--port`, is for `dsh web`.
const buildFlags = args.filter((arg) => ["--debug", "--js"].includes(arg));
const rest = args.filter((arg) => !buildFlags.includes(arg));
const profile = rest.length > 0 && !rest[0].startsWith("--") ? "headless" : "web";
const home = join(root, "target", "start", chosenHost, profile);
const patchFile = join(home, "cordis.patch.yml");

const ROWS = `# The rows of the dsh that \`npm start\` runs. Edits apply at once, and are kept.
- id: dsh-host
  config:
    agents:
      demo: { preset: demo }
- id: agent-default-model
  config:
    provider: !!js process.env.SUPERVISOR_AGENT || 'demo'
    model: !!js process.env.SUPERVISOR_MODEL || 'default'
`;

function prepareHome() {
  mkdirSync(home, { recursive: true });
  if (!existsSync(patchFile))
    writeFileSync(
      patchFile,
      ROWS +
        bootRows(chosenHost)
          .map((row) => `- ${JSON.stringify(row)}\n`)
          .join(""),
    );
  const folder = join(home, "profiles", profile);
  rmSync(folder, { recursive: true, force: true });
  cpSync(installedProfile(profile), folder, { recursive: true, verbatimSymlinks: true });
}

install("runtime", hostTool());
// Stdout is kept for the task's answer.
run([process.execPath, join(root, "scripts", "build.mjs"), ...buildFlags], { stdio: ["ignore", process.stderr, "inherit"] });
prepareHome();
console.error(`Starting dsh with the rows in ${patchFile}`);

runAttached([...dshCommand(), "--profile", profile, ...(profile === "web" ? ["--port", "0", ...rest] : [rest.join(" ")])], {
  cwd: process.env.INIT_CWD,
  env: { ...runtimeEnv(), ...storeEnv, DSH_HOME: home, DSH_TELEMETRY_DISABLED: "1" },
});
