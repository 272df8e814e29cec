// Each real CLI leads subagents from `run` and `chat`.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { configFile } from "../process/trees.ts";
import {
  binary,
  launch,
  offlineAgents,
  type Preset,
  PRESETS,
  run,
  scratch,
  startMock,
  until,
  writeFile,
} from "../support/index.ts";
import { hasOneShot, INSTALLED } from "../support/dialects.ts";
import { callAs, subagentIdsIn, trustInGemini } from "../support/leads.ts";

const mock = await startMock();
const { env, home, workspace, routes, processes } = offlineAgents(mock);
trustInGemini(home, workspace);

const roles = {
  poet: { provider: "claude-code", description: "Writes verse about herons." },
  narrow: { toolFilter: { allow: ["read", "subagent_role"] } },
};
const config = (more = {}, agents = {}) => ["--config", configFile({ ...routes, demo: null, ...agents }, { roles, ...more })];

/** A chat whose `say` gives the reply to one line, and the lead's tool calls in that turn. */
function chat(lead: Preset, ...args: string[]) {
  const session = launch([binary, "chat", "--json", ...args, lead], { env, cwd: workspace, input: null });
  const turns = () => session.stdout.split(/^.*"type":"finish".*\n/m).slice(0, -1);
  async function say(line: string) {
    const before = turns().length;
    session.child.stdin.write(`${line}\n`);
    const turn = await until(() => turns()[before]);
    const events = turn
      .trimEnd()
      .split("\n")
      .map((text) => JSON.parse(text));
    const of = (type) => events.filter((event) => event.type === type);
    const tools = of("tool").filter(({ status }) => status !== "running");
    return {
      text: of("text")
        .map(({ text }) => text)
        .join(""),
      tools,
      notices: of("notice").map(({ text }) => text),
    };
  }
  return { say, end: () => (session.child.stdin.end(), session.done) };
}

describe("each CLI leads", () => {
  for (const lead of PRESETS) {
    const others = [1, 2].map((step) => INSTALLED[(INSTALLED.indexOf(lead) + step) % INSTALLED.length]);

    test(`${lead} has ${others.join(" and ")} work side by side, continues one and closes it`, async () => {
      const { say, end } = chat(lead, ...config());
      // These make one call at a time.
      const run_in_background = ["gemini-cli", "qwen-code", "mistral-vibe"].includes(lead);
      const start = (provider) =>
        callAs(lead, "subagent_role", {
          provider,
          prompt: `for ${lead} [[hold ${lead}]] [[say from ${provider}]]`,
          run_in_background,
        });
      const waits = run_in_background ? callAs(lead, "wait_subagents").repeat(2) : "";
      const first = say(others.map(start).join(" [[and]] ") + waits);
      await until(() => others.every((other) => mock.requestsWith(`for ${lead}`).some(({ client }) => client === other)));
      mock.release(lead);
      const { tools, notices } = await first;
      assert.deepEqual(notices, []);
      assert.match(tools[0].title, lead === "gemini-cli" ? /provider: / : /^Hand to [\w-]+: for /);
      // A wait also shows what a subagent that is still running has said so far.
      const answers = tools.map(({ output }) => output.replaceAll(/so far:\n.*/g, ""));
      for (const other of others) assert.equal(answers.filter((answer) => answer.includes(`from ${other}`)).length, 1, other);
      assert.match(mock.lastBody(lead), /Writes verse about herons/);

      const { output } = tools.find(({ output }) => new RegExp(`(on |"provider":")${others[0]}`).test(output));
      const [subagent_id] = subagentIdsIn(output);
      assert.match((await say(callAs(lead, "send_message", { subagent_id, message: "[[say once more]]" }))).text, /once more/);
      assert.match(mock.requests.findLast(({ client }) => client === others[0]).userTexts.join(), new RegExp(`for ${lead}`));
      const before = processes().length;
      await say(callAs(lead, "close_subagent", { subagent_id }));
      assert.ok(processes().length < before);
      assert.equal((await end()).code, 0);
      await until(() => processes().length === 0);
    });
  }
});

for (const order of [PRESETS, PRESETS.toReversed()]) {
  const chain = [...new Set([...order, ...INSTALLED])].slice(0, 4);
  test(`${chain.join(" > ")} on one slot, and the last may go no deeper`, async () => {
    const script = ([lead, provider, ...rest]: Preset[]) =>
      provider ? callAs(lead, "subagent_role", { provider, prompt: script([provider, ...rest]) }) : "[[say from the bottom]]";
    const command = [binary, "run", ...config({ maxProcesses: 1 }), chain[0], script(chain)];
    const { stdout, stderr } = await run(command, { env, cwd: workspace });
    assert.match(stdout, /from the bottom/, stderr);
    assert.doesNotMatch(mock.lastBody(chain.at(-1)), /subagent_role/);
  });
}

describe("in plan mode, through an allow list and one-shot", () => {
  for (const lead of PRESETS) {
    const file = `by-${lead}.txt`;
    const write = callAs(lead, "subagent_role", { provider: "claude-code", prompt: `[[write ${file} x]] [[say I tried]]` });

    test(`${lead} in plan mode delegates unasked, and its subagent cannot write`, async () => {
      const { stdout, stderr } = await run([binary, "run", ...config(), "--plan", lead, write], { env, cwd: workspace });
      assert.ok(stdout.includes("I tried") && stdout.includes("Denied: Write"), stdout + stderr);
      assert.ok(!existsSync(join(workspace, file)));
    });

    if (lead !== "codex" && lead !== "mistral-vibe")
      test(`${lead} with an allow list passes it on`, async () => {
        const task = callAs("claude-code", "subagent_role", { role: "narrow", provider: lead, prompt: write });
        const { stdout, stderr } = await run([binary, "run", ...config(), "claude-code", task], { env, cwd: workspace });
        assert.match(stdout, /I tried/, stderr);
        assert.ok(!existsSync(join(workspace, file)));
      });

    if (lead !== "gemini-cli" && hasOneShot(lead))
      test(`${lead}'s one-shot command leads too`, async () => {
        const once = { ...routes[lead], promptVia: lead === "codex" ? "stdin-dash" : "stdin" };
        const cwd = scratch();
        writeFile(join(home, ".qwen", "trustedFolders.json"), { [cwd]: "TRUST_FOLDER" });
        const task = callAs(lead, "subagent_role", { provider: "demo", prompt: "hello" });
        const { stdout, stderr } = await run([binary, "run", ...config({}, { once }), "once", task], { env, cwd });
        assert.match(stdout, /I am the demo agent/, stderr);
        assert.doesNotMatch(stderr, /cannot hand work/);
      });
  }
});

test("run waits for a subagent in the background, and gives its result to the lead", async () => {
  const task = callAs("codex", "subagent_role", {
    role: "poet",
    prompt: "[[hold late]] [[say a late verse]]",
    run_in_background: true,
  });
  const running = launch([binary, "run", ...config(), "codex", `${task} [[say started]]`], { env, cwd: workspace });
  await until(() => running.stdout.includes("started"));
  mock.release("late");
  assert.equal((await running.done).code, 0);
  assert.match(mock.requests.findLast(({ client }) => client === "codex").userTexts.at(-1), /have settled.*a late verse/s);
});

test("a read-only lead delegates unasked beside the user's own servers and allow rules", async () => {
  const other = offlineAgents(mock, ["qwen-code", "claude-code"]);
  const settings = join(other.home, ".qwen", "settings.json");
  writeFile(settings, { ...JSON.parse(readFileSync(settings, "utf8")), mcpServers: { mine: { command: "true" } } });
  writeFile(join(other.home, ".claude", "settings.json"), { permissions: { allow: ["mcp__supervisor"] } });
  for (const lead of ["qwen-code", "claude-code"] as const) {
    const command = [binary, "run", ...config(), "--access", "read-only", lead, callAs(lead, "list_subagents")];
    const { stdout, stderr } = await run(command, { env: other.env, cwd: workspace });
    assert.match(stdout, /verse about herons/, stderr);
  }
});

test("Qwen Code reaches the tools in the way that it is told to", async () => {
  const name = "mcp__supervisor__subagent_role";
  const search = `[[tool tool_search ${JSON.stringify({ query: `select:${name}` })}]]`;
  const call = `[[tool tool_call ${JSON.stringify({ name, arguments: { provider: "demo", prompt: "hello" } })}]]`;
  const { stdout, stderr } = await run([binary, "run", ...config(), "qwen-code", search + call], { env, cwd: workspace });
  assert.match(stdout, /I am the demo agent/, stdout + stderr);
  const { userTexts, toolResults } = mock.requests.findLast(({ client }) => client === "qwen-code");
  assert.match(userTexts.join(), /look one up with tool_search/);
  assert.match(toolResults[0], /run_in_background/);
});

test("where Gemini CLI starts no server, the user hears why and what to do", async () => {
  const { code, stderr } = await run([binary, "run", ...config(), "gemini-cli", "hello"], { env, cwd: scratch() });
  assert.equal(code, 0);
  assert.match(stderr, /gemini-cli cannot hand work to subagents.*only in a folder that it trusts: run `gemini`/);
});

test("without roles an agent gets no tools", async () => {
  await run([binary, "run", "--config", configFile(routes), "claude-code", "all by myself"], { env, cwd: workspace });
  assert.doesNotMatch(mock.lastBody("claude-code"), /subagent_role/);
});

test("a process outside the agents' trees is hung up on", async () => {
  const { say, end } = chat("claude-code", ...config());
  await say("hello");
  const socket = processes()
    .find(({ command }) => command.includes(" relay "))
    .command.split(" ")
    .at(-1);
  const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "claude-code", version: "1" } };
  const outsider = launch([binary, "relay", socket], { env, input: null });
  outsider.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params })}\n`);
  assert.equal((await outsider.done).stdout, "");
  await end();
});
