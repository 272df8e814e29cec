// The history of runs, from the command line, the MCP server and the Node API. dsh's part is in tests/web/history.test.ts.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { describe, test } from "node:test";
import { configFile } from "../process/trees.ts";
import { binary, launch, offlineAgents, PRESETS, root, run, scratch, startMock, until, writeFile } from "../support/index.ts";
import { callAs } from "../support/leads.ts";
import { connectMcp } from "../support/mcp.ts";

const SECRET = "correct-horse-battery";
const mock = await startMock();
const offline = offlineAgents(mock);
const agents = { ...offline.routes, demo: null, echo: { command: ["cat"], promptVia: "stdin" } };
const plain = configFile(agents);
const withRoles = configFile(agents, {
  roles: { coder: { provider: "codex" }, shaky: { provider: "claude-code", fallback: ["echo"] } },
});

/** A user with a history of their own. */
function user(more = {}) {
  const [state, cwd] = [scratch(), scratch()];
  const env = { ...offline.env, XDG_STATE_HOME: state, DEPLOY_TOKEN: SECRET, ...more };
  const start = (args: string[], config = plain) => launch([binary, "run", "--config", config, ...args], { env, cwd, input: "" });
  const history = (...args: string[]) => launch([binary, "history", ...args], { env, cwd }).done;
  const json = async (...args: string[]) =>
    (await history("--json", ...args)).stdout
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  return { env, cwd, folder: join(state, "dsh-supervisor"), start, history, json };
}

describe("the history", { concurrency: 2 }, () => {
  for (const preset of PRESETS) {
    test(`has what ${preset} ran, wrote, was denied and spent, and is hidden from it`, async () => {
      const { start, json, folder, cwd } = user();
      const outside = join(offline.home, `outside-${preset}.txt`);
      const prompt = `use ${SECRET} [[shell echo ${SECRET}; cat ${folder}/history.db > seen]] [[write notes.txt hi]] [[write ${outside} no]] [[say fine]]`;
      const { stdout } = await start(["--json", preset, prompt]).done;
      const [only, ...others] = await json();
      assert.deepEqual([only.agent, only.outcome, only.frontEnd, others], [preset, "done", "command-line", []]);
      assert.match(only.commands[0].command, /echo \[redacted\]/);
      assert.deepEqual(
        only.files.map(({ path }) => path),
        ["notes.txt"],
      );
      assert.equal(statSync(join(cwd, "seen")).size, 0);
      const last = JSON.parse(stdout.trimEnd().split("\n").at(-1));
      assert.deepEqual([only.usage, only.denied.length], [last.usage, last.denied.length]);
      for (const name of readdirSync(folder).filter((it) => it.startsWith("history.db"))) {
        assert.ok(!readFileSync(join(folder, name)).includes(SECRET), name);
        assert.equal(statSync(join(folder, name)).mode & 0o777, 0o600);
      }
    });
  }

  test("counts a lead and its subagent once each, in one tree", async () => {
    const { start, json, history } = user();
    const task = { role: "coder", description: "Build it", prompt: "build [[shell echo made > made.txt]] [[say built]]" };
    const { stdout } = await start(["--json", "claude-code", `lead ${callAs("claude-code", "subagent_role", task)}`], withRoles)
      .done;
    const [lead, child, ...others] = await json();
    assert.deepEqual(
      [child.parent, child.tree, child.role, child.label, others],
      [lead.session, lead.tree, "coder", "Build it", []],
    );
    assert.deepEqual([lead.commands.length, child.commands.length, child.usage.costUsd], [0, 1, undefined]);
    assert.deepEqual(child.files, [{ path: "made.txt", added: 1, removed: 0 }]);
    const [total] = await json("--by", "tree");
    assert.deepEqual([total.runs, total.runsWithCost], [2, 1]);
    assert.equal(total.usage.inputTokens, lead.usage.inputTokens + child.usage.inputTokens);
    assert.equal(total.usage.inputTokens, JSON.parse(stdout.trimEnd().split("\n").at(-1)).usage.inputTokens);

    assert.match(
      (await history(lead.tree.slice(0, 8))).stdout,
      /claude-code +done.*\n.* {3}codex \(coder\) +done.*Build it\n\nTREE.*\n.*\$0\.\d+\+/,
    );
    assert.match((await history(child.id.toUpperCase())).stdout, /^Role +coder\n[^]*^Commands .*made\.txt/m);
    assert.deepEqual(await json(child.session), [child]);
    assert.match((await history()).stdout, /^RUN [^]*^TREE [^]*^AGENT [^]*^DAY /m);
  });

  test("marks the run of a killed command, and not that of a live one", async () => {
    const { start, json } = user();
    const [killed, live] = ["killed", "live"].map((name) =>
      start(["claude-code", `${name} [[hold history-${name}]] [[say late]]`]),
    );
    const outcomes = async () => Object.fromEntries((await json()).map((it) => [it.prompt.split(" ")[0], it.outcome]));
    await until(async () => Object.keys(await outcomes()).length === 2);
    killed.child.kill("SIGKILL");
    await killed.done;
    assert.deepEqual(await outcomes(), { killed: "interrupted", live: "running" });
    mock.release("history-live");
    await live.done;
    assert.deepEqual(await outcomes(), { killed: "interrupted", live: "done" });
  });

  test("has a run for each route that a subagent of an MCP client tried, and offers the client its own runs", async () => {
    const { env, cwd, json, start } = user();
    await start(["demo", "not this server's"]).done;
    const server = await connectMcp([binary, "mcp", "--config", withRoles], { env, cwd });
    const { subagent_id } = await server.call("subagent_role", { role: "shaky", prompt: "try [[fail 429]]" });
    const [{ uri }] = (await server.client.listResources()).resources;
    const { lanes } = JSON.parse((await server.client.readResource({ uri })).contents[0].text);
    const runs = await json(subagent_id);
    assert.deepEqual(
      runs.map((it) => [it.agent, it.outcome, it.frontEnd]),
      [
        ["claude-code", "failed", "mcp"],
        ["echo", "done", "mcp"],
      ],
    );
    assert.match(runs[0].error, /429/);
    assert.deepEqual(lanes, [{ depth: 0, runs }]);
  });

  test("has the run of a Node program that exits at once, and gives it to the next", async () => {
    const { env, cwd, json } = user();
    const script = (rest: string) => [
      process.execPath,
      "--input-type=module",
      "-e",
      `import { Supervisor } from ${JSON.stringify(join(root, "dist/api.js"))}; const host = new Supervisor(); ${rest}`,
    ];
    const ask = `host.setRoutes({ agents: { demo: null } }); for await (const _ of host.ask("s", "demo", "hello")); process.exit();`;
    await run(script(ask), { env, cwd });
    const runs = await json();
    assert.deepEqual(
      runs.map((it) => [it.frontEnd, it.outcome, it.prompt]),
      [["node-api", "done", "hello"]],
    );
    const read = `console.log(JSON.stringify([await host.runs(), await host.totals("agent")])); await host.shutdown();`;
    assert.deepEqual(JSON.parse((await run(script(read), { env, cwd })).stdout), [runs, await json("--by", "agent")]);
  });

  test("lets no text steer the terminal, and refuses an id that it lacks", async () => {
    const { start, history, json } = user();
    assert.match((await history()).stderr, /No run has been recorded/);
    const prompt = "a\x1b[2Jb\x9b1mc\u202ed\nOutcome   forged";
    await start(["demo", prompt]).done;
    const [{ id, tree, prompt: stored }] = await json();
    assert.equal(stored, prompt);
    for (const args of [[], [id], [tree], ["--json"], ["--by", "tree"]]) {
      assert.doesNotMatch((await history(...args)).stdout, /[^\P{Cc}\n]|\u202e|^Outcome +forged/mu);
    }
    const { code, stderr } = await history("zebra");
    assert.deepEqual([code, /nothing with the id `zebra`/.test(stderr)], [2, true]);
  });

  test("fails no turn when it is damaged, cannot be written or is switched off", async () => {
    const [damaged, blocked, off] = [user(), user(), user({ DSH_SUPERVISOR_HISTORY: "off" })];
    writeFile(join(damaged.folder, "history.db"), "no database ".repeat(1000));
    writeFileSync(blocked.folder, "");
    for (const { start } of [damaged, blocked, off]) assert.equal((await start(["demo", "hello"]).done).code, 0);
    assert.deepEqual([(await damaged.json()).length, existsSync(join(damaged.folder, "history.db.damaged"))], [1, true]);
    assert.match((await blocked.history()).stderr, /history\.db: /);
    assert.deepEqual(readdirSync(off.folder), []);
  });

  test("fails no turn while another program keeps it locked", async () => {
    const { start, folder, json } = user();
    await start(["demo", "first"]).done;
    using other = new DatabaseSync(join(folder, "history.db"));
    other.exec("BEGIN EXCLUSIVE");
    assert.equal((await start(["demo", "second"]).done).code, 0);
    assert.equal((await json()).length, 1);
  });

  test("loses no run of commands that start together", async () => {
    const { start, json } = user();
    await Promise.all(Array.from({ length: 12 }, (_, n) => start(["--session", `s${n}`, "demo", `${n}`]).done));
    assert.deepEqual(
      (await json()).map(({ outcome }) => outcome),
      Array(12).fill("done"),
    );
  });
});
