// `dsh-supervisor work`, on what subagents of the MCP server have left.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { binary, offlineAgents, root, run, scratch, startMock, until, writeFile } from "../support/index.ts";
import { connectMcp } from "../support/mcp.ts";
import { jsonLines, terminal } from "../support/terminal.ts";
import { editedProject, set, shellAgent } from "./support.ts";

const mock = await startMock();
const roles = { apart: { provider: "sh", isolation: "worktree" } };

async function machine() {
  const [{ env, home }, repo, agent] = [offlineAgents(mock, []), editedProject(), shellAgent()];
  writeFile(join(home, ".config/dsh-supervisor/config.yaml"), { agents: { sh: agent.route }, defaultProvider: "sh", roles });
  const server = await connectMcp([binary, "mcp"], { env, cwd: repo.path });
  const start = (description: string, script: string, input = {}) =>
    server.call("subagent_role", { description, prompt: `RUN: ${script}`, isolation: "worktree", ...input });
  const work = (...args: string[]) => run([binary, "work", ...args], { env, cwd: repo.path });
  const listed = async () => jsonLines((await work("list", "--json")).stdout);
  return { ...agent, env, repo, server, start, work, listed };
}

describe("work", { concurrency: 3 }, () => {
  test("lists, shows, takes and discards work, and leaves nothing", async () => {
    const { env, repo, start, work, listed } = await machine();
    assert.match((await work("list")).stderr, /no unmerged work/);
    const first = await start("Fix one", `${set(0, "taken")}; echo findings > report.pdf`);
    await start("Fix two \x1b[2J\u202e\nforged", set(1, "dropped"));

    const { stdout } = await work("list");
    assert.match(stdout, /^dsh\/fix-one-\w+ +0 min +1 +\+1 -1 +Fix one$/m);
    assert.match(stdout, /Fix two \\u\{1b\}\[2J\\u\{202e\}$/m);
    const { ignoredFiles, files, name } = (await listed()).find(({ subagent }) => subagent === first.subagent_id);
    assert.deepEqual([name, files], [first.changes.branch, first.changes.files]);
    assert.match((await work("diff", first.subagent_id)).stdout, /^-one: old\n\+one: taken$/m);

    for (const [args, message] of [
      [["take", "fix"], /could mean any of: dsh\/fix-/],
      [["discard", "fix-two", "fix-three"], /no unmerged work named `fix-three`/],
      [["discard", ""], /no unmerged work named ``/],
    ] as const) {
      const { code, stderr } = await work(...args);
      assert.equal(code, 2);
      assert.match(stderr, message);
    }
    assert.equal(repo.branches().length, 2);

    mkdirSync(join(repo.path, "inner"));
    const taken = await run([binary, "work", "take", "Fix-One"], { env, cwd: join(repo.path, "inner") });
    assert.match(taken.stderr, /^Merged dsh\/fix-one.*\n {2}list.txt\nIts ignored files stay in/);
    assert.deepEqual([repo.values(), repo.git("diff", "--cached")], ["taken old old old old users", ""]);
    assert.ok(existsSync(join(ignoredFiles, "report.pdf")));
    assert.equal((await run([binary, "work", "list", "--json"], { env, cwd: scratch() })).stdout, "");

    assert.match((await work("discard", "--all")).stderr, /Discarded dsh\/fix-two.* \(it was \w{12}\)/);
    assert.deepEqual([await listed(), repo.branches(), existsSync(ignoredFiles)], [[], [], false]);
  });

  test("writes nothing on a conflict, and its advice gives the markers", async () => {
    const { env, repo, start, work } = await machine();
    await start("clash", set(0, "theirs"));
    repo.write("list.txt", repo.read().replace("one: old", "one: mine"));
    const { code, stderr } = await work("take", "clash");
    assert.deepEqual([code, repo.values()], [1, "mine old old old old users"]);
    assert.match(stderr, /nothing was merged: list.txt/);
    const advice = /dsh-supervisor (work diff .*)/.exec(stderr)![1];
    await run(["sh", "-c", `git add -u; "$0" ${advice}`, binary], { env, cwd: repo.path });
    assert.match(repo.read(), /<{7}.*\none: mine\n={7}\none: theirs\n>{7}/);
  });

  test("asks before it takes a guarded file, and shows no control character on a terminal", async () => {
    const { env, repo, work } = await machine();
    const config = { agents: { sh: { ...shellAgent().route, sandbox: false } }, defaultProvider: "sh" };
    writeFile(join(env.HOME, ".config/dsh-supervisor/config.yaml"), config);
    const free = await connectMcp([binary, "mcp"], { env, cwd: repo.path });
    for (const name of ["envrc", "npmrc"]) {
      const prompt = `RUN: printf 'run\\033[2J\\n' > .${name}`;
      await free.call("subagent_role", { description: name, prompt, isolation: "worktree" });
    }
    const { code, stderr } = await work("take", "envrc");
    assert.deepEqual([code, repo.has(".envrc")], [1, false]);
    assert.match(stderr, /guarded files: \.envrc\n.*--allow-guarded/);
    assert.deepEqual([(await work("take", "--allow-guarded", "npmrc")).code, repo.has(".npmrc")], [0, true]);

    for (const answer of ["", "y"]) {
      const screen = terminal(`'${binary}' work diff envrc && '${binary}' work take envrc`, { env, cwd: repo.path });
      await screen.shows("Merge the work with these changes?");
      screen.type(`${answer}\n`);
      assert.deepEqual([await screen.exitCode(), repo.has(".envrc")], answer ? [0, true] : [1, false]);
      assert.ok(screen.raw().includes("run\\u{1b}[2J") && !screen.raw().includes("\x1b[2J"));
    }
  });

  test("waits for no writer in place, and finds the work of a host that was killed", async () => {
    const { repo, server, start, work, listed, hold, held } = await machine();
    await start("ready", set(0, "ready"));
    await start("cut", `${set(1, "cut")}; ${hold("apart")}`, { run_in_background: true });
    void start("writer", hold("here"), { isolation: "auto" }).catch(() => {});
    await Promise.all([held("apart"), held("here")]);
    assert.match((await work("take", "ready")).stderr, /a subagent is writing in/);
    process.kill(server.pid, "SIGKILL");
    await until(async () => (await listed()).length === 2);
    for (const name of ["ready", "cut"]) assert.equal((await work("take", name)).code, 0);
    assert.equal(repo.values(), "ready cut old old old users");
  });

  test("a running lead hears once of what the user takes and discards", async () => {
    const { start, work } = await machine();
    const ids = [(await start("good", set(0, "good"))).subagent_id, (await start("bad", set(1, "bad"))).subagent_id];
    await work("take", "good");
    await work("discard", "bad");
    const { later_merges, text } = await start("next", "true");
    const states = ids.map((id) => later_merges.find((it) => it.subagent_id === id).changes.state);
    assert.deepEqual(states, ["merged", "discarded"]);
    assert.match(text, /Merged into your folder:\n- list.txt \(\+1 -1\)\nThe user did that/);
    assert.equal((await start("last", "true")).later_merges, undefined);
  });

  for (const fate of ["moved", "deleted"]) {
    test(`deals with a killed host's worktree of a repository that was ${fate}`, async () => {
      const { env, repo, server, start, hold, held } = await machine();
      await start("cut", `${set(0, "cut")}; ${hold("cut")}`, { run_in_background: true });
      await held("cut");
      process.kill(server.pid, "SIGKILL");
      const [moved, other] = [join(scratch(), "renamed"), editedProject().path];
      const work = (cwd: string, ...args: string[]) => run([binary, "work", ...args], { env, cwd });
      renameSync(repo.path, moved);
      const { name, unsaved } = await until(async () => jsonLines((await work(other, "list", "--json")).stdout)[0]);
      assert.deepEqual([(await work(other, "discard", "--all")).stderr, existsSync(unsaved.worktree)], ["", true]);
      if (fate === "moved") {
        assert.match((await work(moved, "take", "cut")).stderr, /^Merged dsh\/cut-.*\n {2}list.txt/);
      } else {
        rmSync(moved, { recursive: true });
        assert.ok((await work(other, "list")).stdout.includes(`moved or deleted. \`dsh-supervisor work discard ${name}\``));
        await work(other, "discard", name);
      }
      assert.deepEqual([(await work(other, "list", "--json")).stdout, existsSync(unsaved.worktree)], ["", false]);
    });
  }

  test("the Node API lists, shows, takes and discards work", async () => {
    const { env, repo, start } = await machine();
    await start("good", set(0, "good"));
    await start("clash", set(0, "clash"));
    await start("guarded", "echo x > .envrc");
    const { Supervisor } = await import(join(root, "dist/api.js"));
    const [host, cwd] = [new Supervisor({ env }), repo.path];
    assert.deepEqual((await host.listWork(cwd)).map(({ label }) => label).toSorted(), ["clash", "good", "guarded"]);
    assert.match(await host.diffWork(cwd, "good"), /^-one: old\n\+one: good$/m);
    const { state, files } = await host.takeWork(cwd, "good");
    assert.deepEqual([state, files[0].path, repo.values().slice(0, 4)], ["merged", "list.txt", "good"]);
    assert.deepEqual(await host.takeWork(cwd, "clash"), { state: "conflict", conflicts: ["list.txt"] });
    assert.deepEqual(await host.takeWork(cwd, "guarded"), { state: "guarded", guarded: [".envrc"] });
    assert.equal((await host.takeWork(cwd, "guarded", { allowGuarded: true })).state, "merged");
    await assert.rejects(host.discardWork(cwd, "good"), /no unmerged work named `good`/);
    await host.discardWork(cwd, "clash");
    assert.deepEqual([await host.listWork(cwd), repo.has(".envrc")], [[], true]);
    await host.shutdown();
  });

  test("run refuses a role that must have a worktree", async () => {
    const { env, repo } = await machine();
    const { code, stderr } = await run([binary, "run", "--role", "apart", `RUN: ${set(0, "here")}`], { env, cwd: repo.path });
    assert.deepEqual([code, repo.values().slice(0, 3)], [2, "old"]);
    assert.match(stderr, /has `isolation: worktree`[^]*compare --role apart/);
  });
});
