// `dsh-supervisor compare`, with the real CLIs and with agents that need no model.
import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, test } from "node:test";
import { configFile } from "../process/trees.ts";
import { startAccount } from "../support/accounts.ts";
import { binary, launch, offlineAgents, run, scratch, startMock, until } from "../support/index.ts";
import { jsonLines, quoted, terminal } from "../support/terminal.ts";
import { change } from "./project.ts";
import { editedProject, set, shellAgent, worktreesIn } from "./support.ts";

const mock = await startMock();
const shell = shellAgent();
const doing = (script: string) => ({ ...shell.route, command: ["sh", "-c", `cat > /dev/null; ${script}`] });
const SCRIPTED = {
  good: doing(`${set(0, "good")}; echo I am good`),
  bad: doing(`${set(0, "bad")}; printf 'I \\033[2J am bad'`),
  broken: doing(`${set(0, "broken")}; exit 7`),
  idle: doing("echo nothing to do"),
  slow: doing(`${set(0, "slow")}; ${shell.hold("slow")}`),
  stuck: doing(`${set(0, "stuck")}; ${shell.hold("stuck")}`),
  "team/good": doing("echo I am good too"),
  gone: { preset: "codex", command: "no-such-codex" },
  careful: { preset: "claude-code", permissionMode: "default" },
};

function machine(presets = [], agents = {}, limits = {}) {
  const [{ env, home, routes, processes }, repo] = [offlineAgents(mock, presets), editedProject()];
  const command = [binary, "compare", "--config", configFile({ ...routes, ...SCRIPTED, ...agents }, limits)];
  const place = { env, cwd: repo.path };
  const compare = (...args: string[]) => launch([...command, ...args], place);
  const onTerminal = (...args: string[]) =>
    terminal(`exec ${quoted([...command, ...args])}`, { ...place, env: { ...env, TERM: "xterm" } });
  return { home, repo, place, processes, compare, onTerminal };
}

describe("compare", { concurrency: 3 }, () => {
  test("three CLIs do one task, each is checked in the sandbox, and one's work is taken", async () => {
    const { home, repo, place, processes, compare } = machine(["claude-code", "codex", "gemini-cli"]);
    const check = `echo junk > junk.txt; echo junk > junk.pdf; touch ${repo.path}/escaped; node test.js`;
    const args = ["--json", "--check", check, "claude-code, codex,gemini-cli", `${change("one")} [[say finished]]`];
    const { code, stdout, stderr } = await compare(...args).done;
    assert.equal(code, 0, stdout + stderr);
    const attempts = jsonLines(stdout);
    assert.equal(attempts.map(({ agent }) => agent).join(), "claude-code,codex,gemini-cli");
    for (const { status, output, check, usage, durationMs, changes } of attempts) {
      assert.deepEqual([status, output, check.verdict, check.exitCode], ["done", "finished", "passed", 0]);
      assert.match(check.output, /passed with one: new,user: users/);
      assert.ok(usage.outputTokens > 0 && durationMs > 0);
      assert.deepEqual(changes.files, [{ path: "list.txt", kind: "modified", added: 1, removed: 1 }]);
    }
    assert.deepEqual([repo.changed(), worktreesIn(home), processes()], [["user: users"], [], []]);
    assert.doesNotMatch((await run([binary, "work", "list", "--json"], place)).stdout, /junk|ignoredFiles/);
    await run([binary, "work", "take", attempts[1].changes.branch], place);
    assert.deepEqual([repo.values(), repo.git("status", "--short")], ["new old old old old users", " M list.txt\n"]);
  });

  test("the table tells each outcome, and the exit code whether any passed", async () => {
    const { repo, compare } = machine();
    const check = ["--check", "echo > junk; grep 'one: good' list.txt || { echo not good; exit 3; }"];
    const { code, stdout, stderr } = await compare(...check, "good,bad,broken,idle", "a task").done;
    assert.equal(code, 0, stderr);
    for (const expected of [
      /^# +AGENT +OUTCOME +CHECK +TIME +TOKENS +COST +FILES +LINES +WORK$/m,
      /^1 +good +done +passed +\d+\.\ds +\d+ +1 +\+1 -1 +dsh\/good-a-task-\w+$/m,
      /^2 +bad +done +failed .* dsh\/bad/m,
      /^3 +broken +failed +\d.* dsh\/broken/m,
      /^4 +idle +done +failed .* 0 +\+0 -0$/m,
      /^2 bad\n {4}I \\u\{1b\}\[2J am bad\n {4}The end of the check's output:\n {4}not good$/m,
      /Error: .*exit code 7.*\n {4}Try again\./,
    ]) {
      assert.match(stdout, expected);
    }
    assert.match(stderr, /^1 good: done, check passed$/m);
    assert.equal(repo.branches().length, 3);
    assert.equal((await compare(...check, "bad,bad", "a task").done).code, 1);
  });

  test("a timeout stops an agent or a check, a signal stops all, and the work is kept", async () => {
    const { repo, compare, processes } = machine();
    const { stdout } = await compare("--timeout", "10", "--check", "sleep 600", "slow,good", "a task").done;
    assert.match(stdout, /^1 +slow +timed out .* dsh\/slow.*\n2 +good +done +timed out/m);

    const host = compare("stuck,good", "a task");
    await Promise.all([shell.held("stuck"), until(() => host.stderr.includes("2 good: done"))]);
    host.child.kill("SIGINT");
    assert.equal((await host.done).code, 130);
    assert.match(host.stdout, /^1 +stuck +cancelled .* \+1 -1 +dsh\/stuck/m);
    assert.deepEqual([repo.branches().length, processes()], [4, []]);
  });

  test("an agent that waits for a process loses none of its time, and a signal cancels it", async () => {
    const { compare } = machine([], { holder: doing(shell.hold("holder")) }, { maxProcesses: 1 });
    const statuses = async ({ done }) => jsonLines((await done).stdout).map(({ status }) => status);
    assert.deepEqual(await statuses(compare("--json", "--timeout", "10", "slow,team/good", "a task")), ["cancelled", "done"]);

    const host = compare("--json", "holder,holder", "a task");
    await shell.held("holder");
    host.child.kill("SIGINT");
    assert.deepEqual(await statuses(host), ["cancelled", "cancelled"]);
  });

  test("work that a fallback did is shown under its name", async () => {
    const account = await startAccount(mock, "claude-code");
    account.spend();
    const { compare } = machine(["claude-code", "codex"], {
      spent: { preset: "claude-code", env: account.env, fallback: "codex" },
    });
    assert.match((await compare("spent,Codex", "a task").done).stdout, /^1 +codex \(for spent\) +done.*\n2 +codex +done/im);
  });

  test("a terminal shows progress and requests, and takes the work that is chosen", async () => {
    const { repo, onTerminal } = machine(["claude-code"]);
    const screen = onTerminal("bad,good,careful", "[[shell touch /dev/null && echo was allowed]]");
    const steps = [
      ["2 good     working"],
      ["Allow?", "y\n"],
      ["done: was allowed"],
      ["decide later: ", "3\n"],
      ["No work has that number."],
      ["decide later: ", "d 1\n"],
      ["+one: bad"],
      ["decide later: ", "2\n"],
      ["Discard the work of the others?", "y\n"],
    ];
    for (const [shown, typed = ""] of steps) {
      await screen.shows(shown);
      screen.type(typed);
    }
    assert.deepEqual([await screen.exitCode(), repo.values(), repo.branches()], [0, "good old old old old users", []]);
  });

  test("bad usage starts nobody", async () => {
    const { home, repo, compare } = machine();
    for (const [args, message] of [
      [["good", "a task"], /give 2 to 32 agents/],
      [["good,godo", "a task"], /godo/],
      [["good,gone", "a task"], /^dsh-supervisor: gone failed .*not found.*\nInstall it/],
      [["good,bad"], /the prompt is empty/],
      [["--check", " ", "good,bad", "a task"], /the command is empty/],
      [["--role", "nobody", "good,bad", "a task"], /nobody/],
      [["--cwd", home, "good,bad", "a task"], /whole home folder/],
      [["--cwd", join(scratch(), "absent"), "good,bad", "a task"], /--cwd/],
    ] as const) {
      const { code, stderr } = await compare(...args).done;
      assert.equal(code, 2, stderr);
      assert.match(stderr, message);
    }
    assert.deepEqual(repo.branches(), []);
  });
});
