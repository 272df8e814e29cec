// What scripts need of `run` and `chat`: sessions, piped input, attachments, roles, limits and the last event.
import assert from "node:assert/strict";
import { existsSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { tap } from "../agents/tap.ts";
import { configFile, fake, pidsIn } from "../process/trees.ts";
import { alive, binary, launch, offlineAgents, PRESETS, run, scratch, startMock, until, writeFile } from "../support/index.ts";
import { callAs } from "../support/leads.ts";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

const mock = await startMock();
/** The requests as the CLIs sent them. The mock's own copies lack the images. */
const bodies: string[] = [];
for (const preset of ["claude-code", "codex"])
  mock.urls[preset] = await tap(mock.urls[preset], (body) => bodies.push(body), String);
const { env, home, routes } = offlineAgents(mock);
const agents = { ...routes, fake, demo: null, echo: { command: ["cat"], promptVia: "stdin" } };
const plain = configFile(agents);
const withRoles = configFile(agents, {
  roles: {
    critic: { provider: "claude-code", persona: "You are the heron critic.", access: "read-only" },
    drifter: { persona: "You drift." },
    hasty: { provider: "fake", timeoutMs: 300 },
    thrifty: { provider: "claude-code", maxTokens: 1 },
  },
});

function start(args: string[], { input = "" as string | null, cwd = scratch(), config = plain, command = "run" } = {}) {
  return launch([binary, command, "--config", config, ...args], { env, cwd, input });
}
const cli = (args: string[], options = {}) => start(args, options).done;
const lastEvent = ({ stdout }) => JSON.parse(stdout.trimEnd().split("\n").at(-1));
const sent = (text: string) => JSON.stringify(mock.requestsWith(text).at(-1).body);

function file(name: string, content: string | Buffer) {
  const path = join(scratch(), name);
  writeFileSync(path, content);
  return path;
}

describe("--session", { concurrency: 2 }, () => {
  for (const preset of PRESETS) {
    test(`${preset} continues its own session in a later command`, async () => {
      const cwd = scratch();
      const first = await cli(["--session", "work", preset, `first of ${preset} [[say one]]`], { cwd });
      assert.deepEqual([first.code, first.stdout], [0, "one\n"], first.stderr);
      assert.match(first.stderr, /This begins the session work in/);
      const second = await cli(["--session", "work", preset, `second of ${preset} [[say two]]`], { cwd });
      assert.deepEqual([second.code, second.stdout, second.stderr], [0, "two\n", ""]);
      assert.ok(sent(`second of ${preset}`).includes(`first of ${preset}`));
      assert.doesNotMatch(sent(`second of ${preset}`), /This is the conversation so far/);
    });
  }

  test("another agent takes the conversation over, and a lost session is rebuilt", async () => {
    const cwd = scratch();
    await cli(["--session", "s", "claude-code", "remember the egret [[say noted]]"], { cwd });
    assert.match((await cli(["--session", "s", "echo", "and now?"], { cwd })).stdout, /remember the egret.*noted.*and now\?/s);
    rmSync(join(home, ".claude", "projects", realpathSync(cwd).replaceAll(/\W|_/g, "-")), { recursive: true });
    const { stdout, stderr } = await cli(["--session", "s", "claude-code", "after the loss [[say back]]"], { cwd });
    assert.equal(stdout, "back\n");
    assert.match(stderr, /started a new session/);
    assert.match(sent("after the loss"), /remember the egret/);
  });

  test("a name belongs to its folder, and `--json` gives the name of a session that had none", async () => {
    const cwd = scratch();
    const { session } = lastEvent(await cli(["--json", "echo", "the first"], { cwd }));
    assert.match((await cli(["--session", session, "--cwd", cwd, "echo", "more"])).stdout, /the first/);
    assert.match((await cli(["--session", session, "echo"], { cwd, command: "chat", input: "again\n" })).stdout, /more/);
    const elsewhere = await cli(["--session", session, "echo", "more"]);
    assert.equal(elsewhere.stdout, "more\n");
    assert.match(elsewhere.stderr, /This begins the session/);
  });

  test("a second command waits for the first, and then knows what it said", async () => {
    const cwd = scratch();
    const first = start(["--session", "s", "echo"], { cwd, command: "chat", input: null });
    first.child.stdin.write("early\n");
    await until(() => first.stdout);
    const second = start(["--session", "s", "echo", "late"], { cwd });
    await until(() => second.stderr.includes("waits for it"));
    first.child.stdin.end("in between\n");
    assert.match((await second.done).stdout, /early.*in between.*late/s);
  });

  test("the message of a command that was killed is not lost", async () => {
    const cwd = scratch();
    const killed = start(["--session", "s", "claude-code", "before the kill [[hold killed]]"], { cwd });
    await until(() => mock.requestsWith("before the kill").length);
    killed.child.kill("SIGKILL");
    await killed.done;
    assert.match((await cli(["--session", "s", "echo", "next"], { cwd })).stdout, /before the kill.*did not finish/s);
  });

  test("the next agent hears of the tools of a turn that was stopped, and `history` finds the session by its name", async () => {
    const cwd = scratch();
    const first = start(["--session", "s", "claude-code", "[[shell touch egg]] [[hold stopped]]"], { cwd });
    await until(() => mock.requestsWith("hold stopped").length === 2);
    first.child.kill("SIGINT");
    await first.done;
    const { stdout } = await cli(["--session", "s", "echo", "next"], { cwd });
    assert.match(stdout, /\[called Bash: touch egg\].*did not finish/s);
    assert.match((await run([binary, "history", "s"], { env, cwd })).stdout, /claude-code.*cancelled.*echo.*done/s);
  });
});

describe("input", { concurrency: 4 }, () => {
  test("what is piped in goes with the prompt", async () => {
    assert.equal((await cli(["echo", "review"], { input: "-a\n+b\n" })).stdout, "review\n\n<stdin>\n-a\n+b\n</stdin>\n");
    assert.equal((await cli(["echo", "review"], { input: "\n" })).stdout, "review\n");
    await cli(["codex", "review the pelican"], { input: "+a piped line\n" });
    assert.match(sent("review the pelican"), /\+a piped line/);
  });

  test("bytes that are not UTF-8 are replaced with a notice, and binary input is refused", async () => {
    const { stdout, stderr } = await cli(["echo", "review"], { input: Buffer.from("+caf\xe9\n", "latin1") });
    assert.deepEqual(
      [stdout, /not UTF-8, the first at offset 4/.test(stderr)],
      ["review\n\n<stdin>\n+caf\uFFFD\n</stdin>\n", true],
    );
    assert.match((await cli(["echo", "review"], { input: "a\0b" })).stderr, /NUL bytes/);
  });

  test("a timeout that passes while stdin is waited for still ends with a `finish`", async () => {
    const result = await cli(["--json", "--wait-for-stdin", "--timeout", "0.1s", "echo", "review"], { input: null });
    assert.deepEqual([result.code, lastEvent(result).failure.cause, lastEvent(result).route], [124, "timeout", "echo"]);
  });

  test("a silent stdin is passed over with a notice, unless it is waited for", async () => {
    const waiting = start(["--wait-for-stdin", "echo", "review"], { input: null });
    const { stdout, stderr } = await cli(["--timeout", "2.9s", "echo", "review"], { input: null });
    assert.equal(stdout, "review\n");
    assert.match(stderr, /Nothing came on stdin for 3 s.*--wait-for-stdin/);
    waiting.child.stdin.end("late\n");
    assert.match((await waiting.done).stdout, /<stdin>\nlate/);
  });

  test("text files and images are attached, whatever their names", async () => {
    const [notes, image] = [file("笔记 one.md", "\uFEFFa note\n"), file("shot.JPG", Buffer.from(PIXEL, "base64"))];
    const { stdout } = await cli(["--attach", notes, "echo", "read"]);
    assert.equal(stdout, `read\n\n<file name=${JSON.stringify(notes)}>\na note\n</file>\n`);
    for (const preset of ["claude-code", "codex"]) {
      const { code, stderr } = await cli(["--attach", notes, "--attach", image, preset, `look, ${preset}`]);
      assert.equal(code, 0, stderr);
      assert.ok(
        bodies.some((body) => [`look, ${preset}`, "a note", "image/png"].every((it) => body.includes(it))),
        preset,
      );
    }
  });

  test("--cwd is where the agent works, and files are named from where the command was typed", async () => {
    const [here, there] = [scratch(), scratch()];
    writeFile(join(here, "note.txt"), "from here");
    const args = ["--cwd", there, "--attach", "note.txt", "claude-code", "moved [[write made.txt x]] [[say done]]"];
    assert.equal((await cli(args, { cwd: here })).code, 0);
    assert.deepEqual([existsSync(join(there, "made.txt")), /from here/.test(sent("moved [["))], [true, true]);
  });

  const refusals: [string[], RegExp][] = [
    [["--attach", "none.txt"], /--attach none\.txt: it cannot be read/],
    [["--attach", file("a.pdf", "%PDF-1.4\n")], /neither UTF-8 text nor a PNG/],
    [["--attach", "/dev/zero"], /larger than the limit of 32 MiB/],
    [["--schema", file("s.json", "{")], /--schema .*s\.json: the schema is not JSON/],
    [["--cwd", "nowhere"], /--cwd nowhere: No such file/],
    [["--timeout", "soon"], /such as 90s/],
    [["--timeout", "0"], /above zero/],
    [["--session", " "], /the name is empty/],
    [["--role", "nobody"], /nobody/],
  ];
  for (const [args, message] of refusals) {
    test(`refuses with ${message}`, async () => {
      const { code, stdout, stderr } = await cli([...args, "echo", "x"]);
      assert.match(stderr, message);
      assert.deepEqual([code, stdout], [2, ""]);
    });
  }
});

describe("output", { concurrency: 2 }, () => {
  test("--quiet prints the final answer alone", async () => {
    const { stdout, stderr } = await cli(["-q", "claude-code", "[[say First I look.]] [[shell true]] [[say The answer.]]"]);
    assert.deepEqual([stdout, stderr], ["The answer.\n", ""]);
    const failed = await cli(["-q", "fake", "speak crash"]);
    assert.deepEqual([failed.code, failed.stdout], [1, ""]);
  });

  test("--schema prints the checked JSON alone", async () => {
    const schema = ["--schema", file("s.json", '\uFEFF{"type": "object",\r\n"required": ["ok"]}\r\n')];
    const script = '[[answer {"no": 1}]] [[repair {"ok": true}]]';
    assert.equal((await cli([...schema, "codex", script])).stdout, '{"ok":true}\n');
    const { answer, value } = lastEvent(await cli([...schema, "--json", "claude-code", '[[answer {"ok": 1}]]']));
    assert.deepEqual([answer, value], ['{"ok":1}', { ok: 1 }]);
  });

  test("the last event counts the subagents' tokens and denials, and --fail-on-denial does too", async () => {
    const task = callAs("claude-code", "subagent_role", { role: "critic", prompt: "[[write no.txt x]] [[say tried]]" });
    const args = ["--json", "--fail-on-denial", "--session", "team", "claude-code", `${task} [[say all done]]`];
    const result = await cli(args, { config: withRoles });
    const { usage, denied, ...rest } = lastEvent(result);
    assert.partialDeepStrictEqual(rest, { type: "finish", reason: "done", answer: "all done", session: "team" });
    assert.equal(denied.length, 1);
    assert.match(denied[0], /no\.txt.*That was the subagent/s);
    const own = [...result.stdout.matchAll(/"type":"usage".*?"outputTokens":(\d+)/g)].reduce((sum, [, n]) => sum + +n, 0);
    assert.ok(own > 0 && usage.outputTokens > own);
    assert.equal(result.code, 3);
    assert.equal((await cli(["--fail-on-denial", "demo", "a permission"])).code, 3);
    assert.equal((await cli(["--fail-on-denial", "demo", "a tool"])).code, 0);
  });

  test("the last event lists the files that changed, also by a command", async () => {
    const cwd = scratch();
    writeFile(join(cwd, "old.txt"), "one\n");
    writeFile(join(cwd, "same.txt"), "one\n");
    const { changes } = lastEvent(await cli(["--json", "codex", "[[shell echo two >> old.txt; echo > new.txt]]"], { cwd }));
    assert.deepEqual(
      changes.map(({ path, kind, added }) => [path, kind, added]),
      [
        ["new.txt", "added", 1],
        ["old.txt", "modified", 1],
      ],
    );
    const withoutGit = await run([binary, "run", "--json", "demo", "hello"], { env: { ...env, PATH: scratch() }, cwd });
    assert.match(lastEvent(withoutGit).changesUnknown, /git/);
  });

  test("each shell gets its completions", async () => {
    for (const shell of ["bash", "zsh", "fish", "powershell"]) {
      assert.match((await run([binary, "completions", shell], { env })).stdout, /fail-on-denial/);
    }
  });
});

describe("--role and limits", { concurrency: 2 }, () => {
  const asRole = (args: string[], options = {}) => cli(["--role", ...args], { config: withRoles, ...options });

  test("a role brings its route, persona and access", async () => {
    const cwd = scratch();
    const { stdout, stderr } = await asRole(["critic", "as a role [[write no.txt x]] [[say judged]]"], { cwd });
    assert.equal(stdout, "judged\n", stderr);
    assert.deepEqual([existsSync(join(cwd, "no.txt")), /heron critic/.test(sent("as a role"))], [false, true]);
  });

  test("an agent takes the place of the role's, and a role with none needs one", async () => {
    assert.equal((await asRole(["drifter", "echo", "hello"])).stdout, "You drift.\n\nhello\n");
    assert.equal((await asRole(["drifter", "echo"], { input: "piped" })).stdout, "You drift.\n\npiped\n");
    const { code, stderr } = await asRole(["drifter", "hello"]);
    assert.equal(code, 2);
    assert.match(stderr, /--role drifter AGENT/);
  });

  test("a role's budgets hold", async () => {
    const late = await asRole(["hasty", "hang"]);
    assert.deepEqual([late.code, /timeoutMs is 300/.test(late.stderr)], [124, true]);
    const dear = await asRole(["thrifty", "[[shell true]] [[hold never]]"]);
    assert.deepEqual([dear.code, /maxTokens is 1/.test(dear.stderr)], [1, true]);
  });

  test("--timeout ends the run and its processes, and in a chat only the turn", async () => {
    const cwd = scratch();
    const result = await cli(["--json", "--timeout", "1s", "fake", "spawn speak hang"], { cwd });
    assert.deepEqual([result.code, lastEvent(result).failure.cause, pidsIn(cwd).filter(alive)], [124, "timeout", []]);
    const chat = await cli(["--timeout", "2", "demo"], { command: "chat", input: "slow\nhello again\n" });
    assert.deepEqual([chat.code, /hello again/.test(chat.stdout)], [124, true]);
    assert.equal((await cli(["--timeout", "0.2s", "echo"], { input: null })).code, 124);
  });
});
