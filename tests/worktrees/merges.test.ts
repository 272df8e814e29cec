// Who works where and what becomes of the work, through MCP, with an agent that needs no model.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { binary, offlineAgents, scratch, startMock, until, writeFile } from "../support/index.ts";
import { connectMcp } from "../support/mcp.ts";
import { editedProject, set, shellAgent, worktreesIn } from "./support.ts";

const mock = await startMock();
const roles = { apart: { isolation: "Worktree" }, reader: { access: "read-only" }, hasty: { timeoutMs: 5000 } };

function machine(more: object = {}) {
  const [{ env, home, bin }, repo, agent] = [offlineAgents(mock, []), editedProject(), shellAgent()];
  const config = { agents: { sh: { ...agent.route, ...more } }, defaultProvider: "sh", roles };
  writeFile(join(home, ".config/dsh-supervisor/config.yaml"), config);
  async function connect({ args = [], ...options }: any = {}) {
    const server = await connectMcp([binary, "mcp", ...args], { env, cwd: repo.path, ...options });
    // From now on the client checks each result against its schema.
    await server.client.listTools();
    const run = (script: string, input = {}, call?) => server.call("subagent_role", { prompt: `RUN: ${script}`, ...input }, call);
    const wait = async (...subagent_ids: string[]) => (await server.call("wait_subagents", { subagent_ids })).subagents[0];
    const start = async (script: string, input = {}) => (await run(script, { ...input, run_in_background: true })).subagent_id;
    const send = (subagent_id: string, script: string) => server.call("send_message", { subagent_id, message: `RUN: ${script}` });
    const apart = async (script: string, input = {}) => wait(await start(script, input));
    return { ...server, run, wait, start, send, apart };
  }
  return { ...agent, repo, home, bin, connect };
}

const summary = ({ changes }) => [changes.state, ...changes.files.map(({ path }) => path)];

describe("placement", { concurrency: 3 }, () => {
  test("a lone writer works in place, and one that only reads is never moved", async () => {
    const { repo, connect } = machine();
    const server = await connect();
    const lone = await server.run(`${set(0, "lone")}; echo x > new.txt; rm test.js`);
    assert.deepEqual(summary(lone), ["in_place", "list.txt", "new.txt", "test.js"]);
    assert.match(lone.text, /while it worked:\n- list.txt \(\+1 -1\)\n- new.txt \(new, \+1 -0\)\n- test.js \(deleted/);
    const where = "test -e .git/logs/HEAD && test ! -e .git/objects/info/alternates && echo in place";
    for (const input of [{ role: "reader" }, { isolation: "none" }]) {
      const result = await server.apart(where, input);
      assert.deepEqual([result.output.trim(), ...summary(result)], ["in place", "unchanged"]);
    }
    assert.deepEqual(repo.branches(), []);
  });

  test("work beside a writer in place begins where that one did, is pending, and is announced", async () => {
    const { repo, connect, hold, held, release, home } = machine();
    const server = await connect();
    const first = server.run(`${set(0, "first")}; ${hold("first")}`);
    await held("first");
    const second = await server.apart(`${set(1, "second")}; node test.js`);
    assert.equal(second.output.trim(), "passed with two: second,user: users");
    assert.match(second.changes.notes[0], /did not see the later changes to list\.txt\./);
    assert.deepEqual([second.changes.state, [second.changes.branch]], ["pending", repo.branches()]);
    const closed = await server.call("close_subagent", { subagent_id: second.subagent_id });
    assert.match(closed.text, /Pending: /);
    assert.equal(repo.values(), "first old old old old users");

    release("first");
    const { later_merges, text, changes } = await first;
    assert.deepEqual([later_merges.map(summary), changes.files[0].added], [[["merged", "list.txt"]], 1]);
    assert.match(text, new RegExp(`The work of subagent ${second.subagent_id}:\nMerged`));
    assert.equal(repo.values(), "first second old old old users");
    assert.equal((await server.wait(second.subagent_id)).changes.state, "merged");
    assert.deepEqual([repo.branches(), worktreesIn(home)], [[], []]);
  });

  test("a subagent that lacks the caller's newer edits is told so, and a call made beside its rival says no pending", async () => {
    const prompts = scratch();
    const { route, hold, held, release } = shellAgent();
    const [shell, flag, script] = route.command;
    const { repo, connect } = machine({
      command: [shell, flag, `tee -a ${prompts}/all | { ${script}; }`],
      writable: [prompts, ...route.writable],
    });
    const server = await connect();
    const first = server.run(hold("first"));
    await held("first");
    repo.write("plan.md", "Use tabs.");
    const second = server.run(`${set(1, "second")}; test ! -e plan.md`);
    await until(
      async () =>
        (await server.call("list_subagents")).subagents.every((it, at) => at === 0 || it.status === "done") &&
        repo.branches().length === 1,
    );
    release("first");
    const { changes, text } = await second;
    assert.deepEqual([changes.state, (await first).later_merges], ["merged", undefined]);
    assert.match(text, /did not see the later changes to plan\.md\./);
    assert.match(
      readFileSync(join(prompts, "all"), "utf8"),
      /It lacks what that one or your caller has since changed in plan\.md/,
    );
  });

  test("in a folder that is no repository, a subagent's git init is told of and kept", async () => {
    const [{ connect }, cwd] = [machine(), scratch()];
    writeFile(join(cwd, "a.txt"), "a");
    const commit = "git -c user.name=a -c user.email=a@example.com commit -qm mine";
    const { output, changes } = await (await connect({ cwd })).apart(`git init -q; echo b > b.txt; git add -A; ${commit}`);
    const text = changes.notes.join("\n");
    assert.equal(changes.state, "merged", output);
    const [, kept] = /your folder is still no git repository.* kept in (\S+)\. /.exec(text) ?? assert.fail(text);
    assert.equal(execFileSync("git", ["--git-dir", kept!, "log", "-1", "--format=%s"], { encoding: "utf8" }), "mine\n");
  });

  test("the caller's paths lead to the worktree and back, and its checkout cannot be written", async () => {
    const outer = scratch();
    const { connect } = machine({ writable: [outer] });
    const repo = editedProject(join(outer, "我的 app"));
    repo.write("lib/a.txt", "a");
    symlinkSync(repo.path, join(outer, "link"));
    const server = await connect({ cwd: join(repo.path, "lib") });
    const commit = "git add -A . && git -c user.name=a -c user.email=a@example.com commit -qm mine && echo committed";
    const script = `echo b > '${repo.path}/lib/b.txt'; ${commit}; pwd; echo c > ${outer}/link/lib/c.txt || echo refused`;
    const result = await server.apart(script);
    assert.equal(result.output.trim(), `committed\n${repo.path}/lib\nrefused`);
    assert.deepEqual([summary(result), repo.has("lib/c.txt")], [["merged", "lib/b.txt"], false]);
    assert.equal(repo.git("log", "--format=%s"), "Start\n");
  });

  test("a worktree that was slow to make is taken over from an idle subagent, which can still be continued", async () => {
    const { repo, connect, bin, home } = machine();
    const git = realpathSync(join(bin, "git"));
    rmSync(join(bin, "git"));
    const slow = `#!/bin/sh\ncase "$*" in *read-tree*) sleep 1 ;; esac\nexec ${git} "$@"\n`;
    writeFileSync(join(bin, "git"), slow, { mode: 0o755 });
    const server = await connect();
    const { subagent_id } = await server.apart(set(0, "one"));
    await server.apart(set(1, "two"));
    assert.equal(worktreesIn(home).length, 1);
    await server.send(subagent_id, set(2, "three"));
    assert.deepEqual([repo.values(), repo.branches()], ["one two three old old users", []]);
  });

  test("without git, writers take turns and an explicit worktree is refused", async () => {
    const { repo, connect, hold, held, release, bin } = machine();
    rmSync(join(bin, "git"));
    const server = await connect();
    const first = server.run(`echo 1 >> log; ${hold("first")}; echo 2 >> log`);
    await held("first");
    const progress: string[] = [];
    const second = server.run("echo 3 >> log", {}, { onprogress: ({ message }) => progress.push(message) });
    await until(() => progress.join().includes("waits for its turn"));
    const third = await server.start("echo never >> log");
    await server.call("close_subagent", { subagent_id: third });
    release("first");
    await first;
    assert.match((await second).text, /took turns with other writers in your folder: git is not on the PATH/);
    const refused = await server.run("echo never >> log", { isolation: "worktree" });
    assert.match(refused.text, /could not have a worktree, so nothing was run: git is not on the PATH/);
    assert.equal(repo.read("log"), "1\n2\n3\n");
  });
});

describe("the way back", { concurrency: 3 }, () => {
  test("an explicit worktree waits for merge_subagent, which a read-only caller is refused", async () => {
    const { repo, connect } = machine();
    const server = await connect();
    const { subagent_id, changes, text } = await server.run(`${set(0, "apart")}; echo r > report.pdf`, { role: "apart" });
    assert.deepEqual([changes.state, repo.values().slice(0, 3)], ["kept", "old"]);
    assert.match(text, /report\.pdf/);
    assert.equal((await server.call("list_subagents")).subagents[0].unmerged, changes.branch);
    assert.deepEqual((await server.call("close_subagent", { subagent_id })).unmerged.map(summary), [["kept", "list.txt"]]);
    await server.client.close();

    const reader = await connect({ args: ["--access", "read-only"] });
    assert.match((await reader.call("merge_subagent", { subagent_id })).text, /You are read-only/);
    const writer = await connect();
    assert.deepEqual(summary(await writer.call("merge_subagent", { subagent_id })), ["merged", "list.txt"]);
    assert.deepEqual([repo.values().slice(0, 5), repo.branches()], ["apart", []]);
    assert.match((await writer.call("merge_subagent", { subagent_id })).text, /has no unmerged work/);
  });

  test("work on another branch is kept, and a result knows when the user has discarded it", async () => {
    const { repo, connect } = machine();
    repo.git("branch", "release", repo.git("commit-tree", "-p", "HEAD", "-m", "Release", "HEAD^{tree}").trim());
    const server = await connect();
    const { subagent_id, changes } = await server.apart(`git switch -q release; chmod +x test.js`);
    assert.deepEqual([changes.state, changes.files.length], ["kept", 1]);
    const again = () => server.call("wait_subagents", { subagent_ids: [subagent_id] });
    assert.match((await again()).text, /on another branch or commit than yours[^]*- test\.js \(executable, /);
    repo.git("branch", "-D", changes.branch);
    assert.match((await again()).text, /Its work is no longer on dsh\//);
  });

  test("a continued subagent has the caller's changes, also after a close", async () => {
    const { repo, connect } = machine();
    const server = await connect();
    const { subagent_id } = await server.apart(set(0, "one"));
    repo.write("list.txt", repo.read().replace("two: old", "two: edited"));
    const again = await server.send(subagent_id, `${set(2, "two")}; node test.js`);
    assert.deepEqual(
      [again.output.trim(), again.changes.state],
      ["passed with one: one,two: edited,three: two,user: users", "merged"],
    );
    await server.call("close_subagent", { subagent_id });
    assert.deepEqual(summary(await server.send(subagent_id, set(3, "three"))), ["merged", "list.txt"]);
    assert.equal(repo.values(), "one edited two three old users");
  });

  test("work that fails, is closed, runs out of time or meets a shutdown is on a branch", async () => {
    const { repo, connect, hold, held, home } = machine();
    const server = await connect();
    const working = (name: string, input = {}) => server.start(`echo ${name} > ${name}.txt; ${hold(name)}`, input);
    const [late, closed] = [await working("late", { role: "hasty" }), await working("closed"), await working("cut")];
    const failed = await server.apart("echo failed > failed.txt; exit 1");
    assert.deepEqual([failed.status, ...summary(failed)], ["failed", "kept", "failed.txt"]);
    await Promise.all(["closed", "cut"].map(held));
    const { unmerged } = await server.call("close_subagent", { subagent_id: closed });
    assert.deepEqual(unmerged.map(summary), [["kept", "closed.txt"]]);
    const stopped = await server.wait(late);
    assert.deepEqual([stopped.status, ...summary(stopped)], ["over_budget", "kept", "late.txt"]);
    await server.client.close();
    await until(() => worktreesIn(home).length === 0);
    const files = repo.branches().map((branch) => repo.git("ls-tree", "--name-only", branch).match(/\w+\.txt/)![0]);
    assert.deepEqual(files.toSorted(), ["closed.txt", "cut.txt", "failed.txt", "late.txt"]);
    assert.equal(repo.git("status", "--short"), " M list.txt\n");
  });

  test("a guarded file is asked about at the merge, unless access is full", async () => {
    const { repo, connect } = machine();
    const [forms, answers] = [[] as string[], ["Deny", "Allow"]];
    const elicit = ({ message }) => (forms.push(message), { action: "accept", content: { decision: answers.shift() } });
    const server = await connect({ elicit });
    const denied = await server.apart("echo 'export A=1' > .envrc");
    assert.deepEqual([denied.changes.state, denied.changes.guarded, denied.denied.length], ["kept", [".envrc"], 1]);
    assert.match(forms[0], /\.envrc[^]*\+ export A=1/);
    assert.ok(!repo.has(".envrc"));
    assert.equal((await server.call("merge_subagent", { subagent_id: denied.subagent_id })).changes.state, "merged");

    const unattended = await (await connect()).apart("echo x > .npmrc");
    assert.match(unattended.changes.reason, /no person approved the change to \.npmrc/);
    const full = await connect({ args: ["--access", "danger-full-access"] });
    assert.deepEqual(summary(await full.apart("echo x > .zshrc")), ["merged", ".zshrc"]);
  });

  test("after SIGKILL of the host, the next one finds the work and merges it", async () => {
    const { repo, connect, hold, held } = machine();
    const killed = await connect();
    const subagent_id = await killed.start(`${set(0, "saved")}; ${hold("killed")}`);
    await held("killed");
    const server = await connect();
    await until(async () => /in use by another/.test((await server.call("merge_subagent", { subagent_id })).text));
    process.kill(killed.pid, "SIGKILL");
    const found = await server.wait(subagent_id);
    assert.deepEqual([found.status, ...summary(found)], ["interrupted", "kept", "list.txt"]);
    await server.call("merge_subagent", { subagent_id });
    assert.equal(repo.values(), "saved old old old old users");
  });

  test("what an agent writes while it ends after SIGKILL of the host is saved too", async () => {
    const { repo, connect, hold, held } = machine({ command: ["sh", "-c", `eval "$(sed -n 's/.*RUN: //p')"`], graceMs: 60_000 });
    const [killed, server] = [await connect(), await connect()];
    // A write to the dead host's pipes would end the shell at once.
    const subagent_id = await killed.start(
      `exec >/dev/null 2>&1; trap 'sleep 2; ${set(0, "late").replaceAll("'", '"')}; exit' TERM; ${hold("killed")}`,
    );
    await held("killed");
    process.kill(killed.pid, "SIGKILL");
    await until(async () => !(await server.call("merge_subagent", { subagent_id })).text.includes("in use by another"));
    assert.equal(repo.values(), "late old old old old users");
  });

  test("another host's writer in place is a rival", async () => {
    const { repo, connect, hold, held, release } = machine();
    const [one, other] = [await connect(), await connect()];
    const stale = `old=$(cat list.txt); ${hold("one")}; echo "$old" > list.txt; ${set(0, "one")}`;
    const first = one.run(stale);
    await held("one");
    const second = await other.run(set(1, "other"));
    assert.equal(second.changes.state, "pending");
    release("one");
    await first;
    const announced = await other.call("wait_subagents");
    assert.match(announced.text, /The work of subagent \S+\nMerged into your folder:\n- list.txt/);
    assert.equal(repo.values(), "one other old old old users");
  });
});
