// What a worktree and a list of changes add to a task, beside `git worktree add` and `git status`.
import assert from "node:assert/strict";
import { appendFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cleanUp, scratch } from "../tests/support/cleanup.ts";
import { connectMcp } from "../tests/support/mcp.ts";
import { binary } from "../tests/support/paths.ts";
import { configFor } from "./support/commands.mjs";
import { field, figure, gain, heading, interleave, median, number, row, timed } from "./support/measure.mjs";
import { bareEnv } from "./support/sides.mjs";
import { DEPENDENCY_BYTES, repository } from "./support/repository.mjs";

/** `node benches/worktrees.mjs 0.1` tries it all at a tenth of the size. */
const scale = Number(process.argv[2] ?? 1);
const [FILES, DEPENDENCY_FILES] = [28_000 * scale, 60_000 * scale];
const EDITED = "package-0/folder-0/file-0.js";
const USERS = "package-0/folder-0/file-1.js";
/** It fails where the user's latest edit, or a dependency that the caller has, is missing. */
const AGENT = `read -r round < ${USERS}; while read -r line || [ -n "$line" ]; do task=$line; done
  [ "$round" = "\${task%% *}" ] &&
  { [ ! -e has-dependencies ] || [ -e node_modules/${EDITED} ]; } && echo "$round" >> ${EDITED} && echo edited`;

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
  [FILES, { dependencyFiles: DEPENDENCY_FILES }, 5, 3],
]) {
  const { first, reused, git, closes } = await measure(repository(files, options), ...rounds);
  const dependencies = options.dependencyFiles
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
