// Builds the plugin and runs it in a dsh of its own: the web UI, or one headless task.
import { join } from "node:path";
import { runAttached } from "../bin/attached.mjs";
import { chosenHost } from "./hosts.mjs";
import { prepareDemoProfile, storeEnv } from "./profile.mjs";
import { root, run } from "./run.mjs";
import { dshCommand, hostTool, install, runtimeEnv } from "./tools.mjs";

const args = process.argv.slice(2);
// `--debug` and `--js` are the build's; any other option, such as `--port`, is for `dsh web`.
const buildFlags = args.filter((arg) => ["--debug", "--js"].includes(arg));
const rest = args.filter((arg) => !buildFlags.includes(arg));
const profile = rest.length > 0 && !rest[0].startsWith("--") ? "headless" : "web";
const home = join(root, "target", "start", chosenHost, profile);

install("runtime", hostTool());
// Stdout is kept for the task's answer.
run([process.execPath, join(root, "scripts", "build.mjs"), ...buildFlags], { stdio: ["ignore", process.stderr, "inherit"] });
const patchFile = prepareDemoProfile(home, profile);
console.error(`Starting dsh with the rows in ${patchFile}`);

runAttached([...dshCommand(), "--profile", profile, ...(profile === "web" ? ["--port", "0", ...rest] : [rest.join(" ")])], {
  cwd: process.env.INIT_CWD,
  env: { ...runtimeEnv(), ...storeEnv, DSH_HOME: home, DSH_TELEMETRY_DISABLED: "1" },
});
