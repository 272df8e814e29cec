// What a worktree and a list of changes add to a task, beside `git worktree add` and `git status`.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { cleanUp, scratch } from "../tests/support/cleanup.ts";
import { connectMcp } from "../tests/support/mcp.ts";
import { binary } from "../tests/support/paths.ts";
import { configFor } from "./support/commands.mjs";
import { field, figure, gain, heading, interleave, median, number, row, timed } from "./support/measure.mjs";
import { bareEnv } from "./support/sides.mjs";

/** `node benches/worktrees.mjs 0.1` tries it all at a tenth of the size. */
const scale = Number(process.argv[2] ?? 1);
const [FILES, DEPENDENCY_FILES, DEPENDENCY_BYTES] = [28_000 * scale, 60_000 * scale, 8334];
const EDITED = "package-0/folder-0/file-0.js";
const USERS = "package-0/folder-0/file-1.js";
/** It fails where the user's latest edit, or a dependency that the caller has, is missing. */
const AGENT = `read -r round < ${USERS}; while read -r line || [ -n "$line" ]; do task=$line; done
  [ "$round" = "\${task%% *}" ] &&
  { [ ! -e has-dependencies ] || [ -e node_modules/${EDITED} ]; } && echo "$round" >> ${EDITED} && echo edited`;

/** Ten files to a folder, and ten folders to a package. */
const pathOf = (index) => `package-${Math.floor(index / 100)}/folder-${Math.floor(index / 10) % 10}/file-${index % 10}.js`;

/** One commit, for `git fast-import`. That is many times quicker than `git add` and `git gc`, and gives a pack as a clone has. */
function commitOf(files) {
  const file = (path, text) => `M 100644 inline ${path}\ndata ${text.length}\n${text}\n`;
  const sources = Array.from({ length: files }, (_, index) =>
    file(pathOf(index), `export const value${index} = ${index};\n`.repeat(40)),
  );
  const head = "commit refs/heads/main\ncommitter bench <bench@example.com> 0 +0000\ndata 5\nStart\n";
  return Buffer.concat([head, file(".gitignore", "node_modules\n"), ...sources].map((part) => Buffer.from(part)));
}

function repository(files, { hasDependencies = false } = {}) {
  const [cwd, env] = [scratch(), { ...bareEnv(), PATH: process.env.PATH }];
  const git = (...args) => execFileSync("git", args, { cwd, env, encoding: "utf8" });
  git("init", "--quiet", "--initial-branch=main");
  execFileSync("git", ["-c", "fastimport.unpackLimit=0", "fast-import", "--quiet", "--depth=0"], {
    cwd,
    env,
    input: commitOf(files),
  });
  git("-c", "checkout.workers=0", "reset", "--quiet", "--hard");
  if (hasDependencies) {
    for (let index = 0; index < DEPENDENCY_FILES; index++) {
      const file = join(cwd, "node_modules", pathOf(index));
      if (index % 10 === 0) mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, "x".repeat(DEPENDENCY_BYTES));
    }
    writeFileSync(join(cwd, "has-dependencies"), "");
  }
  execFileSync("sync");
  return { cwd, env, git };
}

/** Gives the function that times one task of a new subagent, up to its result, and then its close. */
async function delegating({ cwd, env }, isolation, state) {
  const config = configFor({ editor: { command: ["/bin/sh", "-c", AGENT], promptVia: "stdin", sandbox: false } });
  const server = await connectMcp([binary, "mcp", "--config", config], { env, cwd });
  let count = 0;
  return async () => {
    writeFileSync(join(cwd, USERS), `${++count}\n`);
    const [call, options] = [{ provider: "editor", prompt: `${count} is the round`, isolation }, { timeout: 600_000 }];
    let result;
    const ms = await timed(async () => (result = await server.call("subagent_role", call, options)));
    assert.equal(result.status, "done", result.text);
    if (state) assert.deepEqual([result.changes.state, result.changes.files.map(({ path }) => path)], [state, [EDITED]]);
    const close = await timed(() => server.call("close_subagent", { subagent_id: result.subagent_id }, options));
    return { ms, close };
  };
}

/** The same task on a server that has no git, and so looks at no file. */
const withoutGit = (place) => delegating({ ...place, env: bareEnv() }, "none");

async function byHand({ git }) {
  const folder = join(scratch(), "worktree");
  let status;
  const ms = await timed(() => {
    git("worktree", "add", "--quiet", "--detach", folder);
    appendFileSync(join(folder, EDITED), "edited\n");
    status = git("-C", folder, "status", "--porcelain");
  });
  assert.equal(status, ` M ${EDITED}\n`);
  const close = await timed(() => rmSync(folder, { recursive: true }));
  git("worktree", "prune");
  return { ms, close };
}

/** Our time beyond the bare task's, for the first worktree and for those after it. */
async function measure(place, rounds, gitRounds = rounds) {
  const [ours, bare] = [await delegating(place, "worktree", "kept"), await withoutGit(place)];
  const first = await ours();
  const git = (round) => round < gitRounds && byHand(place);
  const samples = await interleave({ ours, bare, git }, { rounds, warmUp: 0, pauseMs: 1100 });
  samples.git = samples.git.filter(Boolean);
  const [times, closes] = [field(samples, "ms"), field(samples, "close")];
  const added = (ms) => ms - median(times.bare);
  cleanUp();
  return { first: added(first.ms), reused: times.ours.map(added), git: times.git, closes };
}

const results = [];
heading("Repository", "Our first worktree", "A reused one", "`git worktree add` and `git status`", "Against it", "Our close");
for (const [files, options, ...rounds] of [
  [FILES, {}, 7],
  // No target depends on git's time for these two, and it is most of the wait.
  [FILES * 10, {}, 3, 1],
  [FILES, { hasDependencies: true }, 5, 3],
]) {
  const { first, reused, git, closes } = await measure(repository(files, options), ...rounds);
  const dependencies = options.hasDependencies
    ? `, ${number((DEPENDENCY_FILES * DEPENDENCY_BYTES) / 1e6)} MB of node_modules`
    : "";
  row(
    `${number(files)} files${dependencies}`,
    `${number(first)} ms`,
    figure(reused),
    figure(git),
    gain(git, reused),
    figure(closes.ours),
  );
  results.push({ first, reused: median(reused) });
}

const [plain, large, withDependencies] = results;
const small = repository(100);
const sides = { ours: await delegating(small, "auto", "in_place"), bare: await withoutGit(small) };
const lone = field(await interleave(sides, { rounds: 41, warmUp: 3 }), "ms");
console.log();
heading("Work", "Measured");
row("a reused worktree at ten times the size", `${number(large.reused / plain.reused)}x the time`);
row("node_modules adds to a reused worktree", `${number(withDependencies.reused - plain.reused)} ms`);
row("node_modules adds to the first", `${number(withDependencies.first - plain.first)} ms`);
row("added to a lone delegation in place, 100 files", figure(lone.ours.map((ms) => ms - median(lone.bare))));
process.exit();
