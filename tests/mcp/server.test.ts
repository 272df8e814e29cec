// `dsh-supervisor mcp` under the official client, with agents that need no model.
import assert from "node:assert/strict";
import { mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { alive, binary, marked, newMark, run, scratch, until, writeFile } from "../support/index.ts";
import { connectMcp } from "../support/mcp.ts";

const CONFIG = {
  agents: { demo: null, where: { command: ["/bin/sh", "-c", "pwd"], promptVia: "stdin" } },
  defaultProvider: "demo",
  roles: { reviewer: { description: "Reviews a change" } },
};
const ALLOW = { action: "accept", content: { decision: "Allow" } };

/** A home with its config file in the default place, and a folder to work in. */
function machine(config: string | object = CONFIG, more = {}) {
  const [home, cwd] = [scratch(), realpathSync(scratch())];
  writeFile(join(home, ".config", "dsh-supervisor", "config.yaml"), config);
  const env = { HOME: home, PATH: scratch(), ...newMark(), ...more };
  const connect = ({ args = [], ...options }: any = {}) => connectMcp([binary, "mcp", ...args], { env, cwd, ...options });
  return { home, cwd, env, connect };
}

const roleIds = async (server) => (await server.call("list_subagents")).roles.map(({ id }) => id).toSorted();

describe("the server", { concurrency: 4 }, () => {
  test("takes half a surrogate pair, and names the subagent ahead of a long answer", async () => {
    const server = await machine({ agents: { echo: { command: ["/bin/cat"], promptVia: "stdin" } } }).connect();
    const { text, output } = await server.call("subagent_role", { provider: "echo", prompt: `${"long ".repeat(1000)}x\ud83d` });
    assert.match(output, /long x\ufffd/);
    assert.match(text, /^Subagent \S+ on echo\/default is done/);
  });

  test("starts, continues and closes a subagent, with results that fit their schemas", async () => {
    const { connect, env } = machine();
    const server = await connect();
    const { tools } = await server.client.listTools();
    assert.deepEqual(
      tools.map(({ name }) => name),
      ["subagent_role", "send_message", "wait_subagents", "list_subagents", "merge_subagent", "close_subagent"],
    );
    assert.match(server.client.getInstructions(), /"reviewer": Reviews a change/);

    const progress: string[] = [];
    const onprogress = ({ message }) => progress.push(message);
    const first = await server.call("subagent_role", { role: "reviewer", prompt: "a tool" }, { onprogress });
    assert.deepEqual([first.status, first.route.provider, first.isError], ["done", "demo", false]);
    assert.match(progress.join("\n"), /Read demo\.txt/);
    const { subagent_id } = first;
    assert.match((await server.call("send_message", { subagent_id, message: "more" })).output, /This is message 2/);
    assert.equal((await server.call("close_subagent", { subagent_id })).isError, false);
    assert.deepEqual(
      marked(env).map(({ pid }) => pid),
      [server.pid],
    );
  });

  test("answers bad arguments with a tool error that names the valid ones", async () => {
    const server = await machine().connect();
    for (const [tool, input, expected] of [
      ["delegate", {}, /no tool "delegate".*subagent_role, send_message/],
      ["subagent_role", { prompt: "x", cwd: "/" }, /no argument cwd.*prompt, role, provider/],
      ["subagent_role", { prompt: 7 }, /prompt must be a text/],
      ["subagent_role", { prompt: "x", role: "tester" }, /no role "tester".*reviewer/],
      ["subagent_role", { prompt: "x", provider: "gpt" }, /"gpt".*demo, where/],
      ["send_message", { subagent_id: "../x", message: "x" }, /no subagent with the id/],
    ] as const) {
      const { isError, text } = await server.call(tool, input);
      assert.match(text, expected);
      assert.ok(isError);
    }
  });

  test("gives a checked value, keeps the schema for later messages, and keeps the text of a misfit", async () => {
    const script = `case $(/bin/cat) in *hopeless*) echo No. ;; *"cannot be used"*) echo 'So: [2]' ;; *) echo '["a"]' ;; esac`;
    const agents = { broken: { command: ["/nowhere"] }, mine: { command: ["/bin/sh", "-c", script], promptVia: "stdin" } };
    const server = await machine({ agents, roles: { counter: { provider: "broken", fallback: ["mine"] } } }).connect();
    await server.client.listTools();
    const schema = { type: "array", items: { type: "integer" } };
    const { subagent_id } = await server.call("subagent_role", { role: "counter", prompt: "x", schema, run_in_background: true });
    const [first] = (await server.call("wait_subagents")).subagents;
    assert.deepEqual([first.status, first.value, first.output], ["done", [2], "[2]"]);
    assert.match(first.notes.join(), /asked once more.*at \/0, "a" is not of type "integer"/);
    assert.match((await server.call("send_message", { subagent_id, message: "again" })).text, /^\[2\]\n/);

    const misfit = await server.call("send_message", { subagent_id, message: "hopeless" });
    assert.deepEqual([misfit.status, misfit.isError, misfit.value], ["failed", true, undefined]);
    assert.match(misfit.text, /the answer holds no JSON[^]*so far:\nNo\.\s+No\./);
    const refused = await server.call("subagent_role", { role: "counter", prompt: "x", schema: '{"type": "list"}' });
    assert.match(refused.text, /Nothing was started, because the schema is not a valid JSON Schema: at \/type/);
  });

  test("lists an earlier server's subagents, and leaves alone those that another server has", async () => {
    const { connect } = machine();
    const listed = async (server) => (await server.call("list_subagents")).subagents.map((it) => [it.subagent_id, it.status]);
    const [first, second] = await Promise.all([connect(), connect()]);
    const { subagent_id } = await first.call("subagent_role", { prompt: "hello" });
    const send = (server) => server.call("send_message", { subagent_id, message: "more" });
    await until(async () => /in use by another dsh-supervisor/.test((await send(second)).text));
    assert.deepEqual([await listed(first), await listed(second)], [[[subagent_id, "done"]], []]);

    await first.call("close_subagent", { subagent_id });
    assert.equal((await send(second)).status, "done");
    assert.match((await send(first)).text, /in use by another/);
    process.kill(second.pid, "SIGKILL");
    await until(() => !alive(second.pid));
    assert.deepEqual(await listed(await connect()), [[subagent_id, "done"]]);
    assert.deepEqual(await listed(await connect({ cwd: scratch() })), []);
  });

  test("names the providers when nothing gives a route", async () => {
    const server = await machine({ agents: CONFIG.agents }).connect();
    assert.match((await server.call("subagent_role", { prompt: "x" })).text, /The providers are: demo, where/);
  });

  test("sends progress while a subagent uses no tool", async () => {
    const server = await machine().connect();
    const { subagent_id } = await server.call("subagent_role", { prompt: "slow", run_in_background: true });
    const [heard, cancel] = [Promise.withResolvers<any>(), new AbortController()];
    const waiting = server.call("wait_subagents", {}, { onprogress: heard.resolve, signal: cancel.signal });
    assert.deepEqual(await heard.promise, { progress: 1, message: "Waiting for a subagent" });
    cancel.abort();
    await assert.rejects(waiting);
    const [report] = (await server.call("wait_subagents", { timeout_ms: 0 })).subagents;
    assert.deepEqual([report.subagent_id, report.status], [subagent_id, "running"]);
  });

  test("stops the turn of a cancelled call, keeps its output and continues it", async () => {
    const server = await machine().connect();
    const cancel = new AbortController();
    const options = { signal: cancel.signal, onprogress: () => cancel.abort() };
    await assert.rejects(server.call("subagent_role", { prompt: "a tool, then slow" }, options));
    const [{ subagent_id }] = (await server.call("list_subagents")).subagents;
    const [report] = (await server.call("wait_subagents", { subagent_ids: [subagent_id] })).subagents;
    assert.equal(report.status, "cancelled");
    assert.match(report.output, /This is message 1/);
    assert.match((await server.call("send_message", { subagent_id, message: "go on" })).output, /This is message 2/);
  });

  test("returns `running` before the client's timeout, and keeps one form open across calls", async () => {
    const answer = Promise.withResolvers<object>();
    const forms: any[] = [];
    const server = await machine(CONFIG, { MCP_TOOL_TIMEOUT: "600" }).connect({
      elicit: (form) => (forms.push(form), answer.promise),
    });
    const wait = async () => (await server.call("wait_subagents")).subagents[0];
    const { status, subagent_id, isError } = await server.call("subagent_role", { prompt: "permission" });
    assert.deepEqual([status, isError], ["running", false]);
    await until(async () => (await wait()) && forms.length > 0);
    assert.equal((await wait()).status, "running");
    answer.resolve(ALLOW);
    const report = await until(async () => [await wait()].find((it) => it.status !== "running"));
    assert.deepEqual([report.subagent_id, report.status, forms.length], [subagent_id, "done", 1]);
    assert.match(report.output, /That was allowed/);
    assert.match(forms[0].message, /\$ touch demo\.txt/);
  });

  test("denies what the person declines, and takes a form back when its subagent is closed", async () => {
    const signals: AbortSignal[] = [];
    const elicit = (_, signal) => (signals.push(signal) === 1 ? { action: "decline" } : new Promise(() => {}));
    const server = await machine().connect({ elicit });
    const { subagent_id, output } = await server.call("subagent_role", { prompt: "permission" });
    assert.match(output, /That was denied/);
    const waiting = server.call("send_message", { subagent_id, message: "permission" });
    await until(() => signals[1]);
    await server.call("close_subagent", { subagent_id });
    assert.equal((await waiting).status, "cancelled");
    await until(() => signals[1].aborted);
  });

  test("gives subagents the rights of --access, and lists what was denied where nobody can be asked", async () => {
    const { connect } = machine();
    for (const [access, prompt, denials] of [
      ["read-only", "edit", 1],
      ["workspace-write", "edit", 0],
      ["workspace-write", "permission", 1],
      ["danger-full-access", "permission", 0],
    ] as const) {
      const server = await connect({ args: ["--access", access] });
      assert.equal((await server.call("subagent_role", { prompt })).denied.length, denials, `${access}, ${prompt}`);
    }
    const inRoot = await connect({ cwd: "/" });
    assert.equal((await inRoot.call("subagent_role", { prompt: "edit" })).denied.length, 1);
  });

  test("works in the client's root if it was started outside", async () => {
    const { connect, cwd } = machine();
    const project = join(realpathSync(scratch()), "my 项目");
    mkdirSync(project);
    const folderWith = async (...roots) => {
      const server = await connect({ roots: roots.map((root) => pathToFileURL(root).href) });
      return (await server.call("subagent_role", { provider: "where", prompt: "x" })).output.trim();
    };
    assert.deepEqual([await folderWith(project), await folderWith(project, cwd)], [project, cwd]);
  });

  test("leaves no process after SIGKILL, and its successor continues the subagent", async () => {
    const { connect, env } = machine();
    const first = await connect();
    const { subagent_id } = await first.call("subagent_role", { prompt: "hello" });
    await first.client.close();

    const second = await connect();
    const reply = await second.call("send_message", { subagent_id, message: "a plum" });
    assert.deepEqual([reply.status, reply.notes], ["done", []]);
    await new Promise((onprogress) =>
      second.call("send_message", { subagent_id, message: "tool, slow" }, { onprogress }).catch(() => {}),
    );
    assert.ok(marked(env).length > 1);
    process.kill(second.pid, "SIGKILL");
    await until(() => marked(env).length === 0);

    const third = await connect();
    assert.equal((await third.call("send_message", { subagent_id, message: "again" })).status, "done");
    process.kill(third.pid, "SIGTERM");
    await until(() => !alive(third.pid));
    assert.deepEqual(marked(env), []);
    const elsewhere = await connect({ cwd: scratch() });
    assert.match((await elsewhere.call("send_message", { subagent_id, message: "x" })).text, /continued only from there/);
  });

  test("refuses calls beneath one of its agents, also with none of that agent's variables", async () => {
    const clientInfo = { name: "nested", version: "1" };
    const requests = [
      { id: 1, method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo } },
      { id: 2, method: "tools/call", params: { name: "subagent_role", arguments: { prompt: "x" } } },
    ].map((request) => JSON.stringify({ jsonrpc: "2.0", ...request }));
    const script = `printf '%s\\n' "$1" "$2" | /usr/bin/env -i HOME="$HOME" "$0" mcp`;
    const nested = { command: ["/bin/sh", "-c", script, binary, ...requests], promptVia: "stdin" };
    const server = await machine({ agents: { nested } }).connect();
    const { output } = await server.call("subagent_role", { provider: "nested", prompt: "x" });
    assert.match(output, /"id":2.*offers no tools here.*"isError":true/);
  });

  test("has the user's agent files as roles, and a repository's only if it is trusted", async () => {
    const { connect, home, cwd } = machine({ ...CONFIG, defaultRole: "mine" });
    const agent = (name, more = "") => `---\nname: ${name}\ndescription: From a file\n${more}---\nBe brief.`;
    writeFile(join(home, ".claude/agents/mine.md"), agent("mine"));
    writeFile(join(home, ".claude/agents/reviewer.md"), agent("reviewer"));
    writeFile(join(home, ".claude/agents/guarded.md"), agent("guarded", "hooks: { PreToolUse: [x] }\n"));
    writeFile(join(home, ".codex/agents/tidy.toml"), 'description = "Tidies"\ndeveloper_instructions = "Tidy up."');
    writeFile(join(cwd, ".claude/agents/theirs.md"), agent("theirs"));
    writeFile(join(cwd, ".git/HEAD"), "");
    mkdirSync(join(cwd, "src"));

    const server = await connect();
    assert.deepEqual(await roleIds(server), ["mine", "reviewer", "tidy"]);
    assert.match(server.client.getInstructions(), /"reviewer": Reviews a change/);
    await until(() => /not trusted that folder[^]*guarded\.md.*hooks/.test(server.stderr));
    for (const [file, trust] of [
      [".claude.json", { projects: { [cwd]: { hasTrustDialogAccepted: true } } }],
      [".codex/config.toml", `[projects.${JSON.stringify(cwd)}]\ntrust_level = "trusted"`],
    ] as const) {
      writeFile(join(home, file), trust);
      assert.deepEqual(await roleIds(await connect({ cwd: join(cwd, "src") })), ["mine", "reviewer", "theirs", "tidy"]);
      writeFile(join(home, file), "");
    }
  });

  test("names what is wrong with the config file", async () => {
    const broken = machine("roles: [");
    const { code, stdout, stderr } = await run([binary, "mcp"], broken);
    assert.deepEqual([code, stdout], [2, ""]);
    assert.match(stderr, /config\.yaml: is not valid YAML/);

    const faulty = machine({ ...CONFIG, roles: { ...CONFIG.roles, tester: { provder: "demo" } } });
    const refusal = await (await faulty.connect()).call("subagent_role", { role: "tester", prompt: "x" });
    assert.match(refusal.text, /roles\.tester\.provder.*did you mean provider/);
    const doctor = await run([binary, "doctor"], faulty);
    assert.match(doctor.stdout, /roles\.tester\.provder[^]*Roles for `mcp`: reviewer\n/);
    assert.equal(doctor.code, 2);
  });
});
