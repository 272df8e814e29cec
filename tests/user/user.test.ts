// Runs jobs.ts as an ordinary user: the current one, or `nobody` if that is root, whom no file's mode ever stops.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { isAbsolute, join, relative } from "node:path";
import { test } from "node:test";
import { installedProfile } from "../../scripts/profile.mjs";
import { hostTool, node, toolPath } from "../../scripts/tools.mjs";
import { root, scratch } from "../support/index.ts";

const NOBODY = 65_534;
const JOBS = 23;

/** A copy that anyone can read. Hard links make it cheap, so no file's owner or mode is changed but a real copy's. */
function mirror(from: string, to: string) {
  fs.mkdirSync(to, { recursive: true });
  for (const entry of fs.readdirSync(from, { withFileTypes: true })) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    if (entry.isDirectory()) mirror(source, target);
    else if (entry.isFile()) mirrorFile(source, target);
    else if (!isAbsolute(fs.readlinkSync(source))) fs.symlinkSync(fs.readlinkSync(source), target);
  }
}

function mirrorFile(source: string, target: string) {
  const { mode, dev } = fs.statSync(source);
  const forAll = mode & 0o100 ? 0o555 : 0o444;
  // A new link changes a file's ctime, at which every running dsh would reload that part of its page.
  const isWatched = source.startsWith(toolPath(hostTool()));
  if (!isWatched && (mode & forAll) === forAll && dev === fs.statSync(join(target, "..")).dev) return fs.linkSync(source, target);
  fs.copyFileSync(source, target);
  fs.chmodSync(target, mode | forAll);
}

/** What the jobs need of the checkout, which may lie in a folder that only root can enter. */
function openCheckout() {
  process.umask(0o022);
  const copy = scratch();
  fs.chmodSync(copy, 0o755);
  const sources = ["dist", "plugin", "scripts", "tests"].map((name) => join(root, name));
  const tools = ["runtime", "agents", hostTool()].map((name) => toolPath(name));
  for (const folder of [...sources, ...tools, installedProfile("web")]) mirror(folder, join(copy, relative(root, folder)));
  for (const name of ["package.json", "cordis.patch.yml"]) mirrorFile(join(root, name), join(copy, name));
  return copy;
}

const isRoot = process.getuid!() === 0;
const checkout = isRoot ? openCheckout() : root;

/** Runs those tests of a file whose names match. They must all pass, and it gives their number. */
function passes(file: string, names = "") {
  const args = ["--test-reporter=tap", ...(names ? [`--test-name-pattern=${names}`] : []), file];
  const settings = Object.entries(process.env).filter(([name]) => name.startsWith("SUPERVISOR_"));
  const { status, stdout, stderr, error } = spawnSync(join(checkout, relative(root, node)), args, {
    cwd: checkout,
    env: { PATH: "/usr/bin:/bin", ...Object.fromEntries(settings) },
    encoding: "utf8",
    timeout: 560_000,
    ...(isRoot && { uid: NOBODY, gid: NOBODY }),
  });
  assert.equal(status, 0, error?.message ?? stdout + stderr);
  return Number(/^# pass (\d+)$/m.exec(stdout)![1]);
}

test("the main jobs run as an ordinary user", () => assert.equal(passes("tests/user/jobs.ts"), JOBS));

test("an ordinary user's agent has no way out through its subagents, skills and MCP tools", () =>
  assert.equal(passes("tests/permissions/commands.test.ts", "own subagent|user's MCP server"), 3));

test("the sandbox holds for an ordinary user", () => assert.ok(passes("tests/sandbox/walls.test.ts") > 0));

test("git works in it for an ordinary user", () => assert.ok(passes("tests/sandbox/git.test.ts") > 0));
