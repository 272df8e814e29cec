// Agents behind a `command` machine, from the command line and over MCP.
import assert from "node:assert/strict";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { binary, run, scratch, startMock, until, writeFile } from "../support/index.ts";
import { callAs } from "../support/leads.ts";
import { connectMcp } from "../support/mcp.ts";
import { change, project } from "../worktrees/project.ts";
import { editedProject, set } from "../worktrees/support.ts";
import { farMachine, home, SHELL } from "./support.ts";

const mock = await startMock();
const [far, small, doomed] = [farMachine(mock, ["claude-code", "codex"]), farMachine(mock, ["claude-code"]), farMachine(mock)];
for (const machine of [far, small, doomed]) machine.install();
writeFile(join(small.home, ".config/dsh-supervisor/config.yaml"), { maxProcesses: 1 });
const [there, gates] = [scratch(), scratch()];
const shell = { ...SHELL, writable: [gates] };
const here = home(
  mock,
  {
    "claude-code": { machine: "box" },
    codex: { machine: "box", cwd: there },
    shell: { ...shell, machine: "box", passEnv: ["NAMED"] },
    prepared: { ...shell, machine: "prepared" },
    unprepared: { ...shell, machine: "unprepared" },
    doomed: { ...shell, machine: "doomed" },
    lead: { preset: "claude-code", machine: "small" },
    helper: { ...shell, machine: "small" },
    limited: { command: ["sh", "-c", "echo '429 Too Many Requests' >&2; exit 1"], machine: "box", fallback: "shell" },
  },
  {
    machines: {
      box: { command: far.command },
      prepared: { command: far.command, setup: ["sh", "-c", "echo once >> installed.log"] },
      unprepared: { command: far.command, setup: ["sh", "-c", "echo no registry >&2; exit 1"] },
      doomed: { command: doomed.command },
      small: { command: small.command },
    },
    roles: { coder: { provider: "shell" }, helper: { provider: "helper" } },
  },
);
Object.assign(here.env, { NAMED: "named-value", UNNAMED: "unnamed-value" });
const hold = (name: string) => `: > ${gates}/${name}.held; until test -e ${gates}/${name}; do sleep 0.05; done`;
const held = (name: string) => until(() => existsSync(join(gates, `${name}.held`)));
const release = (name: string) => writeFile(join(gates, name), "");

describe("a command machine", { concurrency: 2 }, () => {
  test("Claude Code edits a copy, the work comes home, and a later command resumes the session", async () => {
    const repo = editedProject();
    const first = await here.run(repo.path, "--session", "s", "claude-code", `kiwi [[write new.txt fresh]] ${change("one")}`);
    assert.deepEqual([first.code, repo.values(), repo.read("new.txt")], [0, "new old old old old users", "fresh\n"], first.all);
    assert.deepEqual(repo.branches(), []);
    const edit = first.events.findLast((event) => event.kind === "edit");
    assert.deepEqual([edit.status, edit.diffs[0].newText], ["done", "fresh\n"]);

    repo.write("new.txt", "changed at home\n");
    const second = await here.run(repo.path, "--session", "s", "claude-code", "mango [[shell cat new.txt]]");
    assert.match(second.text, /changed at home/, second.all);
    assert.match(JSON.stringify(mock.requestsWith("mango")[0].body), /kiwi/);
    assert.equal(second.notices, "");
  });

  test("Codex works in a folder there, within that machine's sandbox, and nothing is copied", async () => {
    const [repo, outside] = [project(), scratch()];
    const turn = await here.run(repo.path, "codex", `[[shell ls > seen.txt; touch ${outside}/escaped]]`);
    assert.equal(readFileSync(join(there, "seen.txt"), "utf8"), "seen.txt\n", turn.all);
    assert.deepEqual([existsSync(join(outside, "escaped")), repo.git("status", "--short")], [false, ""]);
  });

  test("only named variables leave, and neither ignored files nor history do", async () => {
    const repo = editedProject();
    repo.write("secret.pdf", "hidden");
    const turn = await here.run(repo.path, "shell", "RUN: echo ${#NAMED} ${#UNNAMED} $(ls) $(git status --short) $PWD");
    assert.equal(turn.text.trim(), `11 0 list.txt test.js M list.txt ${repo.path}`, turn.all);
  });

  for (const [file, script] of [
    [".envrc", "echo run > .envrc"],
    [".gitignore", ": > .gitignore"],
  ]) {
    test(`a change to ${file} is kept on a branch when nobody approves it`, async () => {
      const repo = project();
      const route = { ...SHELL, machine: "box", sandbox: false };
      const turn = await home(mock, { route }, { machines: { box: { command: far.command } } }).run(
        repo.path,
        "--fail-on-denial",
        "route",
        `RUN: ${script}`,
      );
      assert.match(turn.notices, new RegExp(`no person approved the change to ${file}`), turn.all);
      assert.deepEqual([turn.code, repo.git("status", "--short"), repo.branches().length], [3, "", 1]);
    });
  }

  test("work cannot be written through a link that leads out of the folder", async () => {
    const [repo, outside] = [project(), scratch()];
    repo.write(".git/info/exclude", "/out\n");
    symlinkSync(outside, join(repo.path, "out"));
    const turn = await here.run(repo.path, "shell", "RUN: mkdir out; echo x > out/file; git add -f out");
    assert.deepEqual([existsSync(join(outside, "file")), repo.branches().length], [false, 1], turn.all);
  });

  test("a reset there does not undo the user's uncommitted edit", async () => {
    const repo = editedProject();
    const turn = await here.run(repo.path, "shell", `RUN: git reset -q --hard; ${set(0, "new")}`);
    assert.equal(repo.values(), "new old old old old users", turn.all);
  });

  test("a conflict writes nothing, and is resolved there at the next message", async () => {
    const repo = editedProject();
    const running = here.run(repo.path, "--session", "c", "shell", `RUN: ${set(0, "theirs")}; ${hold("conflict")}`);
    await held("conflict");
    repo.write("list.txt", repo.read().replace("one: old", "one: mine"));
    release("conflict");
    assert.match((await running).notices, /conflict with yours in list\.txt/);
    assert.equal(repo.values(), "mine old old old old users");
    const turn = await here.run(repo.path, "--session", "c", "shell", "RUN: sed -i '/^[<=>]/d; /mine/d' list.txt");
    assert.deepEqual([repo.values(), repo.branches()], ["theirs old old old old users", []], turn.all);
  });

  test("setup runs once in a copy, what it makes stays there, and its failure is told", async () => {
    const folder = scratch();
    await here.run(folder, "--session", "p", "prepared", "RUN: echo plain > made.txt");
    const turn = await here.run(folder, "--session", "p", "prepared", "RUN: cat installed.log");
    assert.equal(turn.text.trim(), "once", turn.all);
    assert.deepEqual(
      ["made.txt", "installed.log"].map((file) => existsSync(join(folder, file))),
      [true, false],
    );
    assert.match((await here.run(folder, "unprepared", "RUN: true")).all, /its setup .* failed:\\nno registry/);
  });

  test("a lost link fails the turn once, leaves no process, and the next turn brings its work", async () => {
    const repo = editedProject();
    const script = `RUN: echo ran >> runs.txt; ${hold("lost")}`;
    const running = here.run(repo.path, "--session", "l", "doomed", script);
    await held("lost");
    process.kill(doomed.processes().find(({ command }) => command === "dsh-supervisor serve")!.pid, "SIGKILL");
    assert.match((await running).all, /the link to the machine doomed was lost/);
    await until(() => doomed.processes().length === 0);
    const turn = await here.run(repo.path, "--session", "l", "doomed", "RUN: true");
    assert.deepEqual([turn.code, repo.read("runs.txt")], [0, "ran\n"], turn.all);
  });

  test("a fallback takes the turn over", async () => {
    const repo = editedProject();
    const turn = await here.run(repo.path, "limited", `RUN: ${set(1, "new")}`);
    assert.deepEqual([turn.code, repo.values()], [0, "old new old old old users"], turn.all);
  });

  test("parallel subagents there all merge", async () => {
    const repo = editedProject();
    const server = await connectMcp([binary, "mcp", "--config", here.config], { env: here.env, cwd: repo.path });
    const calls = [0, 1, 2].map((at) => server.call("subagent_role", { role: "coder", prompt: `RUN: ${set(at, "new")}` }));
    const results = await Promise.all(calls);
    assert.deepEqual(
      results.map(({ status }) => status),
      ["done", "done", "done"],
      JSON.stringify(results),
    );
    await until(() => repo.values() === "new new new old old users");
    await server.client.close();
  });

  for (const isolation of ["none", "worktree"]) {
    test(`a subagent's work that was held back is reported as kept, and can be merged, with isolation ${isolation}`, async () => {
      const [repo, answers] = [editedProject(), ["decline", "accept"]];
      const elicit = () => ({ action: answers.shift(), content: { decision: "Allow" } });
      const server = await connectMcp([binary, "mcp", "--config", here.config], { env: here.env, cwd: repo.path, elicit });
      const prompt = `RUN: echo x > .envrc; ${set(0, "new")}`;
      const { subagent_id, changes } = await server.call("subagent_role", { role: "coder", isolation, prompt });
      assert.deepEqual([changes.state, changes.files.length, [changes.branch]], ["kept", 2, repo.branches()]);
      const merged = await server.call("merge_subagent", { subagent_id });
      assert.deepEqual(
        [repo.read(".envrc"), repo.values(), repo.branches()],
        ["x\n", "new old old old old users", []],
        merged.text,
      );
      const next = await server.call("send_message", { subagent_id, message: "RUN: cat .envrc" });
      assert.deepEqual([next.output.trim(), next.changes.state], ["x", "unchanged"]);
      await server.client.close();
    });
  }

  test("a lead there lends its machine's only slot, and shares its files with its subagent", async () => {
    const repo = editedProject();
    const call = callAs("claude-code", "subagent_role", { role: "helper", prompt: "RUN: cp lead.txt helper.txt" });
    const turn = await here.run(repo.path, "lead", `[[write lead.txt from the lead]] ${call} [[shell cat helper.txt]]`);
    assert.match(turn.text, /from the lead/, turn.all);
    assert.equal(repo.read("helper.txt"), "from the lead\n");
  });

  test("the history and a failure name the machine", async () => {
    const missing = join(there, "missing");
    const other = home(
      mock,
      { lost: { ...SHELL, machine: "box", cwd: missing } },
      { machines: { box: { command: far.command } } },
    );
    assert.match((await other.run(scratch(), "lost", "RUN: true")).all, /does not exist.*This was on the machine box/);
    const history = async (...args: string[]) => (await run([binary, "history", ...args], { env: other.env })).stdout;
    const { id, machine, folder } = JSON.parse(await history("--json"));
    assert.deepEqual([machine, folder], ["box", missing]);
    assert.match(await history(), /lost on box +failed/);
    assert.match(await history(id), /^Machine +box$/m);
  });

  test("doctor examines a route there, and names another version", async () => {
    const machines = { box: { command: far.command }, old: { command: ["sh", "-c", "echo dsh-supervisor link 0.0.1"] } };
    const agents = { demo: { machine: "box" }, old: { ...SHELL, machine: "old" }, "qwen-code": { machine: "box" } };
    const { stdout } = await home(mock, agents, { machines }).start(scratch(), ["doctor"]).done;
    assert.match(stdout, /^demo: ok, found, on box, version .*answers/m);
    assert.match(stdout, /^old: FAILED, on old\n.*it has dsh-supervisor 0\.0\.1/m);
    assert.match(stdout, /^qwen-code: FAILED, on box\n.*`qwen` was not found/m);
  });

  test("a wrong machine is refused, and its route never runs here instead", async () => {
    const machines = { both: { ssh: "a", command: ["b"] }, box: { command: ["env"] } };
    const agents = {
      a: { ...SHELL, machine: "both" },
      b: { ...SHELL, machine: "bx" },
      c: { ...SHELL, machine: "box", cwd: "src" },
    };
    const wrong = home(mock, agents, { machines });
    for (const [route, problem] of [
      ["a", /machines\.both: needs exactly one of/],
      ["b", /agents\.b\.machine: "bx" is not one of: both, box/],
      ["c", /agents\.c\.cwd: .* must be absolute/],
    ] as const) {
      const { code, stderr } = await wrong.start(scratch(), ["run", route, "RUN: true"]).done;
      assert.equal(code, 2);
      assert.match(stderr, problem);
    }
  });
});

test("nothing is left there", () => until(() => [far, small, doomed].every((machine) => machine.processes().length === 0)));
