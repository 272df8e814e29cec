// Installs, lints, builds and tests everything. Given paths, it only runs those Node test files against the last build.
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { installChromium } from "./browser.mjs";
import { requirePrograms } from "./debian.mjs";
import { writeDeclarations } from "./declarations.mjs";
import { HOSTS } from "./hosts.mjs";
import { installedProfile } from "./profile.mjs";
import { fail, root, run } from "./run.mjs";
import { hostTool, install, node, oxfmt, oxlint, runtimeEnv, tsc } from "./tools.mjs";

const TEST_TIMEOUT_MS = 300_000;
/** These folders of tests/ are left to `--slow`, which keeps the rest under 20 minutes. */
const SLOW = [
  "install",
  "leads",
  "load",
  "machines",
  "own-commands",
  "permissions",
  "recipes",
  "sandbox",
  "terminal",
  "upgrade",
  "user",
  "worktrees",
];
const testsIn = (folders) => folders.map((folder) => `tests/${folder}/**/*.test.ts`);

function step(title, command, options) {
  console.log(`\n== ${title}`);
  run(command, options);
}

function nodeTests(args) {
  // One file runs a dsh and several CLIs, so two at once fill two cores.
  const flags = ["--test", "--test-concurrency=2", `--test-timeout=${TEST_TIMEOUT_MS}`, "--test-reporter=spec"];
  step("Node tests", [node, ...flags, ...args], { env: runtimeEnv() });
}

/** The Rust tests write the TypeScript types as they run; here they write a copy to compare. */
function rustTests() {
  const fresh = mkdtempSync(join(tmpdir(), "generated-"));
  process.on("exit", () => rmSync(fresh, { recursive: true }));
  step("Rust tests", ["cargo", "test", "--workspace", "--quiet"], { env: { ...process.env, TS_RS_EXPORT_DIR: fresh } });
  writeDeclarations(fresh);
  const read = (folder) =>
    new Map(
      readdirSync(folder, { recursive: true })
        .filter((file) => file.endsWith(".ts"))
        .map((file) => [file, readFileSync(join(folder, file), "utf8")]),
    );
  const [wanted, committed] = [fresh, join(root, "napi", "generated")].map(read);
  const stale = [...new Set([...wanted.keys(), ...committed.keys()])].filter((file) => wanted.get(file) !== committed.get(file));
  if (stale.length > 0) fail(`Out of date in napi/generated: ${stale.join(", ")}. Run \`npm run types\`.`);
}

// The test of an upgrade starts from each older dsh.
install("build", "runtime", ...Object.keys(HOSTS).map(hostTool), "agents", "mcp-client");
// The dsh from the wheel has no other sandbox for its own models' commands. A recipe uses jq.
if (process.platform === "linux") requirePrograms({ bwrap: "bubblewrap", jq: "jq" });
const chosen = process.argv.slice(2);
if (chosen[0] === "--slow") {
  nodeTests(testsIn(SLOW));
} else if (chosen.length > 0) {
  nodeTests(chosen);
} else {
  installChromium();
  step("rustfmt", ["cargo", "fmt", "--all", "--check"]);
  step("oxfmt", [...oxfmt, "--check"]);
  step("oxlint", [...oxlint, "--deny-warnings"]);
  step("tsc", tsc);
  step("clippy", ["cargo", "clippy", "--workspace", "--all-targets", "--quiet", "--", "-D", "warnings"]);
  rustTests();
  step("Build", [node, join(root, "scripts", "build.mjs"), "--debug"]);
  // Made once here, not by each of the first test files.
  for (const profile of ["web", "headless"]) installedProfile(profile);
  const folders = readdirSync(join(root, "tests"), { withFileTypes: true }).filter((entry) => entry.isDirectory());
  nodeTests(testsIn(folders.map(({ name }) => name).filter((name) => !SLOW.includes(name))));
}
