// Installs GitHub Copilot CLI, Kilo and Mistral Vibe, and runs on them the tests that `npm test` runs on the other five CLIs.
// Given presets, it tests only those. It needs the last build.
import { run } from "./run.mjs";
import { install, node, runtimeEnv } from "./tools.mjs";

const FILES = [
  "permissions/requests",
  "permissions/table",
  "permissions/commands",
  "permissions/withdrawn",
  "config/permissions",
  "config/roles",
  "agents/rpc-agents",
  "agents/failures",
  "dsh/five-agents",
  "leads/command-line",
  "cli/doctor",
  "own-commands/commands",
  "own-commands/servers",
  "terminal/command-line",
].map((name) => `tests/${name}.test.ts`);
const presets = process.argv.length > 2 ? process.argv.slice(2) : ["copilot", "kilo", "mistral-vibe"];

install("runtime", "moreAgents", "vibe");
const names = [...presets, "^dsh restarts", "no command runs unasked with less protection"].join("|");
run([node, "scripts/test.mjs", `--test-name-pattern=${names}`, ...FILES, "tests/more-agents/quirks.check.ts"], {
  env: { ...runtimeEnv(), SUPERVISOR_PRESETS: presets.join() },
});
