// `run` and `chat`: their forms, exit codes and terminal.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { configFile, fake, isReady, pidsIn, textIn } from "../process/trees.ts";
import { alive, binary, defer, launch, offlineAgents, run, scratch, startMock, until, writeFile } from "../support/index.ts";
import { callAs } from "../support/leads.ts";
import { jsonLines as events, quoted, terminal as onTerminal } from "../support/terminal.ts";

const mock = await startMock();
const { env, workspace } = offlineAgents(mock, ["claude-code"]);
const config = [
  "--config",
  configFile({
    fake,
    hasty: { ...fake, timeoutMs: 300 },
    echo: { command: ["cat"], promptVia: "stdin" },
    free: { command: ["cat"], sandbox: false },
    absent: { command: ["no-such-agent"] },
  }),
];

const start = (args: string[], input: string | null = "", cwd = scratch()) =>
  Object.assign(launch([binary, ...args], { env, cwd, input }), { cwd });
const cli = (args: string[], input = "") => start(args, input).done;

describe("run", { concurrency: 4 }, () => {
  test("prints the reply on stdout and the rest on stderr", async () => {
    const { code, stdout, stderr } = await cli(["run", "demo", "a tool and a permission"]);
    assert.equal(code, 0);
    assert.match(stdout, /^I am the demo agent.*That was denied, so I left it\. \n$/s);
    assert.doesNotMatch(stdout, /\[tool\]|my script/);
    assert.match(stderr, /^\[tool\] Read demo\.txt.*Denied: touch demo\.txt.*--access/s);
  });

  test("--json prints one event a line, the last a finish", async () => {
    const { code, stdout, stderr } = await cli(["run", "--json", "--access", "Danger-Full-Access", "demo", "permission"]);
    const all = events(stdout);
    assert.deepEqual([code, stderr], [0, ""]);
    assert.deepEqual([...new Set(all.map((event) => event.type))], ["reasoning", "text", "tool", "usage", "finish"]);
    assert.match(all.flatMap((event) => event.text ?? []).join(""), /That was allowed/);
    assert.partialDeepStrictEqual(all.at(-1), { type: "finish", reason: "done", denied: [] });
  });

  test("with no prompt, takes all of stdin, and text that looks like an option goes after --", async () => {
    assert.equal((await cli(["run", ...config, "echo"], "\uFEFF第一\n\nsecond\r\n")).stdout, "第一\n\nsecond\n");
    assert.equal((await cli(["run", ...config, "echo", "--", "--help"])).stdout, "--help\n");
  });

  test("passes the model, the effort and plan mode to a real CLI", async () => {
    const args = ["run", "--model", "claude-opus-4-7", "--effort", "low", "--plan", "claude-code", "options [[say planned]]"];
    const { code, stdout, stderr } = await run([binary, ...args], { env, cwd: workspace });
    assert.deepEqual([code, stdout], [0, "planned\n"], stderr);
    const [{ model, body }] = mock.requestsWith("options");
    assert.equal(model, "claude-opus-4-7");
    assert.match(JSON.stringify(body), /plan mode/i);
  });

  const failures: [string, string[], string, number, RegExp][] = [
    ["an error of the agent", ["demo", "fail"], "", 1, /demo failed \(turn\): The demo agent failed/],
    ["a crash", [...config, "fake", "speak crash"], "", 1, /exit code 7/],
    ["a missing command", [...config, "absent", "x"], "", 1, /`no-such-agent` was not found/],
    ["a preset that is not installed", ["codex", "x"], "", 1, /npm install/],
    ["no agent", [], "", 2, /<AGENT>/],
    ["an unknown agent", ["nobody", "x"], "", 2, /no route "nobody".*claude-code/],
    ["an unknown access", ["--access", "all", "demo", "x"], "", 2, /read-only, workspace-write, danger-full-access/],
    ["an empty prompt", ["demo"], " \n", 2, /the prompt is empty/],
    ["a prompt over the limit", ["demo"], "x".repeat(33 << 20), 2, /limit of 32 MiB/],
    ["a missing config file", ["--config", "none.yml", "demo", "x"], "", 2, /none\.yml: cannot be read/],
    ["a wrong field", ["--config", configFile({ a: { command: ["cat"], output: "xml" } }), "a", "x"], "", 2, /agents\.a\.output/],
    ["an unconfined command under read-only", [...config, "--access", "read-only", "free", "x"], "", 2, /read-only/],
    ["a timeout", [...config, "hasty", "hang"], "", 124, /timeoutMs/],
  ];
  for (const [what, args, input, expected, message] of failures) {
    test(`exits with ${expected} on ${what}`, async () => {
      const { code, stderr } = await cli(["run", ...args], input);
      assert.match(stderr, message);
      assert.equal(code, expected);
    });
  }

  test("a misspelt `agents` is refused, not run with the defaults", async () => {
    const file = join(scratch(), "typo.yml");
    writeFile(file, "agent:\n  demo: { permissionMode: read-only }\n");
    const { code, stdout, stderr } = await cli(["run", "--config", file, "demo", "x"]);
    assert.deepEqual([code, stdout], [2, ""]);
    assert.match(stderr, /agents/);
  });

  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    test(`exits with 130 on ${signal}, once its processes are gone`, async () => {
      const host = start(["run", "--json", ...config, "fake", "spawn speak hang"]);
      await until(() => host.stdout.includes("partial"));
      host.child.kill(signal);
      const { code, stdout } = await host.done;
      assert.deepEqual([code, events(stdout).at(-1).reason], [130, "cancelled"]);
      assert.deepEqual(pidsIn(host.cwd).filter(alive), []);
    });
  }

  test("outlives a hang-up under nohup", async () => {
    const host = launch(["sh", "-c", 'trap "" HUP; exec "$@"', "sh", binary, "chat", ...config, "echo"], { env, input: null });
    host.child.stdin.write("one\n");
    await until(() => host.stdout);
    host.child.kill("SIGHUP");
    host.child.stdin.end("two\n");
    assert.equal((await host.done).code, 0);
  });

  test("ends quietly when stdout is closed", async () => {
    const host = start(["run", "demo", "slow"]);
    await until(() => host.stdout);
    host.child.stdout.destroy();
    const { code, stderr } = await host.done;
    assert.deepEqual([code, stderr], [130, ""]);
  });

  /** Floods a stdout that nobody reads, until the agent has stood still for a while. */
  async function stalled() {
    const cwd = scratch();
    const child = spawn(binary, ["run", ...config, "fake", "spawn flood"], { env, cwd, stdio: ["ignore", "pipe", "inherit"] });
    defer(() => child.kill("SIGKILL"));
    await until(async () => {
      const before = textIn(cwd, "sent");
      await sleep(300);
      return before && before === textIn(cwd, "sent");
    });
    assert.ok(Number(textIn(cwd, "sent")) < 100);
    return { child, cwd };
  }

  test("a slow reader slows the agent and loses nothing", async () => {
    const { child } = await stalled();
    let bytes = 0;
    for await (const chunk of child.stdout) bytes += chunk.length;
    assert.equal(bytes, 640 * 50_000 + 1);
  });

  test("a signal works while stdout is stalled", async () => {
    const { child, cwd } = await stalled();
    child.kill("SIGTERM");
    assert.deepEqual(await once(child, "exit"), [130, null]);
    assert.deepEqual(pidsIn(cwd).filter(alive), []);
    child.stdout.destroy();
  });

  test("DSH_SUPERVISOR_LOG traces to stderr only", async () => {
    const { stdout, stderr } = await run([binary, "run", ...config, "echo", "hi"], {
      env: { ...env, DSH_SUPERVISOR_LOG: "debug" },
    });
    assert.equal(stdout, "hi\n");
    assert.match(stderr, /turn ended/);
  });
});

describe("chat", { concurrency: 4 }, () => {
  test("runs one turn a line on one process, and goes on after a failure", async () => {
    const { code, stdout } = await cli(["chat", "--json", "demo"], "one\r\n\r\nfail\nthree");
    const all = events(stdout);
    const said = [
      ...all
        .flatMap((event) => event.text ?? [])
        .join("")
        .matchAll(/said: "(.*?)"\. This is message (\d) for process (\d+)/g),
    ];
    assert.deepEqual(
      said.map((match) => match.slice(1, 3)),
      [
        ["one", "1"],
        ["fail", "2"],
        ["three", "3"],
      ],
    );
    assert.equal(new Set(said.map((match) => match[3])).size, 1);
    assert.deepEqual([code, all.flatMap((event) => event.reason ?? [])], [1, ["done", "failed", "done"]]);
  });

  test("resumes the conversation after the agent was killed", async () => {
    const host = start(["chat", "demo"], null);
    host.child.stdin.write("slow\n");
    process.kill(Number(await until(() => /process (\d+)\./.exec(host.stdout)?.[1])), "SIGKILL");
    host.child.stdin.end("again\n");
    const { stdout, stderr } = await host.done;
    assert.match(stdout, /said: "again"\. This is message 1/);
    assert.match(stderr, /signal 9/);
    assert.doesNotMatch(stderr, /new session/);
  });

  test("gives a one-shot command the whole conversation", async () => {
    const { stdout } = await cli(["chat", ...config, "echo"], "alpha\nbeta\n");
    assert.match(stdout, /^alpha\n.*alpha.*alpha.*beta/s);
  });

  test("exits with 130 on a signal between turns", async () => {
    const host = start(["chat", ...config, "fake"], null);
    host.child.stdin.write("spawn speak\n");
    await until(() => isReady(host.cwd) && host.stdout === "partial\n");
    host.child.kill("SIGINT");
    assert.equal((await host.done).code, 130);
    assert.deepEqual(pidsIn(host.cwd).filter(alive), []);
  });
});

describe("on a terminal", { concurrency: 4 }, () => {
  const terminal = (line: string) => onTerminal(line, { env, cwd: scratch() });

  test("a subagent asks by name, also while the agent that leads it is idle", async () => {
    const lead = (command: string) => [binary, command, "--config", configFile({ demo: null }, { defaultProvider: "demo" })];
    const delegate = (more = {}) =>
      callAs("claude-code", "subagent_role", { description: "tidy", prompt: "permission", ...more });
    const chat = terminal(`exec ${quoted([...lead("chat"), "claude-code"])}`);
    const steps = [
      ["> ", `${delegate()}\n`],
      ["Subagent: tidy (demo/default)"],
      ["Allow?", "y\n"],
      ["That was allowed"],
      ["> ", `${delegate({ run_in_background: true })} [[say started]]\n`],
      ["Allow?", "n\n"],
      ["have settled"],
      ["> ", "\u0004"],
    ];
    for (const [shown, typed = ""] of steps) {
      await chat.shows(shown);
      chat.type(typed);
    }
    assert.equal(await chat.exitCode(), 0);
    assert.notDeepEqual(mock.requestsWith("The user did not allow it."), []);

    const run = terminal(`exec ${quoted([...lead("run"), "claude-code", delegate({ run_in_background: true })])}`);
    await run.shows("Allow?");
    run.type("y\n");
    await run.shows("have settled");
    assert.equal(await run.exitCode(), 0);
  });

  test("chat asks for permission, and Ctrl-C cancels only the turn", async () => {
    const screen = terminal(`exec ${quoted([binary, "chat", "demo"])}`);
    const steps = [
      ["> ", "permission\n"],
      ["$ touch demo.txt"],
      ["Allow?", "\n"],
      ["That was denied"],
      ["> ", "slow\n"],
      ["1 2 ", "\u0003"],
      ["Cancelled."],
      ["> ", "permission\n"],
      ["Allow?", "a\n"],
      ["That was allowed"],
      ["> ", "permission\n"],
      ["message 4"],
      ["That was allowed"],
      ["> ", "\u0004"],
    ];
    for (const [shown, typed = ""] of steps) {
      await screen.shows(shown);
      screen.type(typed);
    }
    assert.equal(await screen.exitCode(), 0);
  });

  test("run asks there also when its prompt is piped", async () => {
    const screen = terminal(`echo permission | ${quoted([binary, "run", "demo"])}`);
    await screen.shows("Allow?");
    screen.type("y\n");
    await screen.shows("That was allowed");
    assert.equal(await screen.exitCode(), 0);
  });

  test("a real CLI's question is asked, and its answer reaches the model", async () => {
    const options = ["red", "blue"].map((label) => ({ label, description: `It is ${label}` }));
    const ask = JSON.stringify({ questions: [{ question: "Which colour?", header: "Colour", multiSelect: false, options }] });
    const screen = terminal(quoted([binary, "run", "claude-code", `colours [[tool AskUserQuestion ${ask}]] [[say Noted]]`]));
    await screen.shows("2. blue: It is blue");
    await screen.shows("A number");
    screen.type("2\n");
    assert.equal(await screen.exitCode(), 0);
    assert.match(mock.requestsWith("colours").at(-1)!.toolResults.join(), /blue/);
  });

  test("an approved plan is carried out, and plan mode ends", async () => {
    const screen = terminal(quoted([binary, "chat", "--plan", "claude-code"]));
    // Claude Code refuses an inline plan, and names the file that it wants.
    screen.type('plans [[tool ExitPlanMode {"plan":"Inline"}]]\n');
    const [planFile] = await until(() => /\/\S+\/plans\/\S+\.md/.exec(screen.raw()));
    screen.type(`[[write ${planFile} Write a note]] [[tool ExitPlanMode {}]] [[say Approved]]\n`);
    await screen.shows("Carry out this plan?");
    screen.type("y\n");
    await screen.shows("Approved");
    screen.type(`act [[write ${join(screen.cwd, "note")} written]] [[say Done]]\n\u0004`);
    assert.equal(await screen.exitCode(), 0);
    assert.equal(textIn(screen.cwd, "note").trim(), "written");
  });

  test("an agent's control characters are shown, not obeyed", async () => {
    const screen = terminal(quoted([binary, "run", ...config, "fake", "escape"]));
    await screen.shows("\\u{1b}[2Jhidden\\r");
    assert.ok(!screen.raw().includes("\u001b[2J"));
    assert.equal(await screen.exitCode(), 0);
  });
});
