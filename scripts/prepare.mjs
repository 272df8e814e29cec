// Builds a clone that is being installed from a git URL. npm runs this in a checkout too, where it must build nothing.
import { requireBuild } from "./run.mjs";

const { env } = process;
// Both package managers prepare such a clone with an `npm install` of their own, and these variables tell who started it.
const byPnpm = env.PNPM_SCRIPT_SRC_DIR && env.npm_execpath?.endsWith("npm-cli.js");
const byNpm = env._PACOTE_NO_PREPARE_;

if (env.npm_command === "install" && (byPnpm || byNpm)) await import("./build.mjs");
else if (["pack", "publish"].includes(env.npm_command)) requireBuild();
