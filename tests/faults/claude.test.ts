// Faults of Claude's stream-json and of one-shot commands, through the Node API with a scripted CLI.
import assert from "node:assert/strict";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { assertReply, endedTools, noticeKinds, readTurn, startSupervisor } from "../support/conversation.ts";
import { alive, newMark, scratch, until, writeFile } from "../support/index.ts";

const command = [process.execPath, join(import.meta.dirname, "fake-claude.mjs")];
const fake = { protocol: "claude", command, graceMs: 200 };
const plain = (program: string, promptVia: string) => ({
  command: [process.execPath, "-e", program, "--"],
  input: "transcript",
  output: "text",
  promptVia,
});
const ECHO = `console.log(JSON.stringify({ argv: process.argv.slice(1), stdin: require('fs').readFileSync(0, 'utf8') }))`;
const LIMIT_MS = 1000;
const routes = {
  resident: fake,
  limited: { ...fake, timeoutMs: LIMIT_MS },
  "one-shot": { command, input: "stream-json", output: "stream-json", promptVia: "stdin", graceMs: 200 },
  argv: plain(ECHO, "argv"),
  stdin: plain(ECHO, "stdin"),
  "stdin-dash": plain(ECHO, "stdin-dash"),
  marker: plain(`require('fs').writeFileSync('started', '')`, "argv"),
  failing: plain(`console.log('half'); console.error('out of cheese'); process.exitCode = 3`, "stdin"),
};
const folder = scratch();
const env = { HOME: folder, ...newMark() };
const { conversation } = startSupervisor(routes, env, folder);
const impatient = startSupervisor(routes, env, folder);

const script = (...steps: unknown[][]) => JSON.stringify(steps);
const reply = (text: string, result = {}) => script(["say", text], ["result", result]);
const RECALL = script(["recall"], ["result"]);

/** On a busy machine the time limit can pass before the fake has started, which proves nothing. */
const onceItSpeaks = (prompt: string, onEvent?) =>
  until(async () => {
    const turn = await conversation("limited", { attended: true }).ask(prompt, { onEvent });
    return turn.text !== "" && turn;
  }, "the fake to speak within the limit");

test("silence after a tool ends at the time limit, keeps the text and names the last output", async () => {
  const call = { type: "assistant", message: { content: [{ type: "tool_use", id: "t", name: "Read", input: {} }] } };
  const result = { type: "user", message: { content: [{ type: "tool_result", tool_use_id: "t", content: "read" }] } };
  const turn = await onceItSpeaks(script(["print", call], ["print", result], ["say", "partial"]));
  assert.deepEqual([turn.text, endedTools(turn)[0].output, turn.failure.cause], ["partial", "read", "timeout"]);
  assert.match(turn.failure.message, /last output came [\d.]+ s ago[^]*timeoutMs/);
});

test("waiting for a person does not count against the time limit", async () => {
  const turn = await onceItSpeaks(script(["ask", "touch x"]), async (event, turn) => {
    if (event.type !== "request") return;
    await sleep(LIMIT_MS * 1.5);
    turn.answer(event.id, { kind: "allow" });
  });
  assert.equal(turn.text, "allow");
});

test("background work outlasts the idle limit, and an eviction for room is reported", async () => {
  assert.deepEqual(impatient.supervisor.setLimits({ idleMs: 50, maxProcesses: 2 }), []);
  const start = async (gate: string) => {
    const agent = impatient.conversation("resident");
    await agent.ask(script(["tasks", { task_id: "job", task_type: "local_bash" }], ["result"], ["file", gate], ["tasks"]));
    return { ...agent, pid: (await agent.status())!.pid! };
  };
  const first = await start("first-done");
  const witness = impatient.conversation("resident");
  await witness.ask(reply("idle"));
  await until(async () => !(await witness.status())?.pid, "the idle limit to pass");
  assert.ok(alive(first.pid));
  writeFile(join(folder, "first-done"), "");
  await until(() => !alive(first.pid));

  impatient.supervisor.setLimits({ idleMs: 50, maxProcesses: 1 });
  const second = await start("never");
  assertReply(await witness.ask(reply("room")), "room");
  assert.ok(!alive(second.pid));
  assert.equal((await until(() => second.happened("notice")[0])).notice.kind, "evicted");
});

test("each promptVia delivers the prompt, and never as an option", async () => {
  const received = async (route: string) => JSON.parse((await conversation(route).ask("--help\nme $HOME")).text);
  assert.deepEqual(await received("argv"), { argv: [" --help\nme $HOME"], stdin: "" });
  assert.deepEqual(await received("stdin"), { argv: [], stdin: "--help\nme $HOME" });
  assert.deepEqual(await received("stdin-dash"), { argv: ["-"], stdin: "--help\nme $HOME" });
});

test("a prompt too long for argv fails before the spawn and names the limit; stdin takes it whole", async () => {
  const prompt = "x".repeat(300_000);
  const { failure } = await conversation("marker").ask(prompt);
  assert.equal(failure.cause, "limit");
  assert.match(failure.message, /131071 bytes[^]*promptVia/);
  assert.ok(!existsSync(join(folder, "started")));
  assert.equal(JSON.parse((await conversation("stdin").ask(prompt)).text).stdin, prompt);
});

test("a command that fails keeps its text, and gives its exit code and stderr", async () => {
  const { text, failure } = await conversation("failing").ask("go");
  assert.equal(text, "half");
  assert.match(failure.message, /exit code 3[^]*out of cheese/);
});

test("an unprompted turn is surfaced apart from the next reply", async () => {
  const agent = conversation("resident");
  const unprompted = [["begin"], ["say", "ALPHA"], ["result", { origin: { kind: "task-notification" } }]];
  await agent.ask(script(["result"], ["file", "idle-now"], ...unprompted));
  writeFile(join(folder, "idle-now"), "");
  await until(() => agent.happened("ownTurn")[0]);
  assertReply(await agent.ask(reply("BETA")), "BETA");
  assertReply(await agent.ownTurn(), "ALPHA");
});

for (const [behaviour, ending] of Object.entries({
  "ends late": [["interrupted"], ["sleep", 300], ["say", "late A"], ["result"]],
  "never ends": [],
})) {
  test(`a cancelled turn that ${behaviour} leaves nothing in the next`, async () => {
    const agent = conversation("resident");
    const cancelled = agent.start(script(["say", "A"], ...ending));
    await cancelled.next();
    const pid = (await agent.status())!.pid!;
    cancelled.cancel();
    assertReply(await agent.ask(reply("B")), "B");
    assert.equal((await readTurn(cancelled)).end, "cancelled");
    if (ending.length === 0) assert.ok(!alive(pid));
  });
}

for (const route of ["resident", "one-shot"]) {
  test(`${route}: a result ends the turn though the process never exits`, async () => {
    const agent = conversation(route);
    const { end, text: pid } = await agent.ask(script(["stubborn"], ["result"]));
    assert.deepEqual([end, Number(pid) > 0], ["done", true]);
    await agent.close();
    assert.ok(!alive(Number(pid)));
  });

  test(`${route}: an API failure that calls itself a success fails the turn`, async () => {
    const words = "API Error: Request rejected (429)";
    const complaint = { type: "assistant", error: "rate_limit", message: { content: [{ type: "text", text: words }] } };
    const { text, failure } = await conversation(route).ask(
      script(["print", complaint], ["result", { is_error: true, api_error_status: 429, result: words }]),
    );
    assert.deepEqual([text, failure.cause, failure.message.includes(words)], ["", "rateLimit", true]);
  });

  test(`${route}: a deleted transcript costs one fresh start from the history`, async () => {
    const agent = conversation(route);
    const first = JSON.parse((await agent.ask(`remember plums\n${RECALL}`)).text);
    await agent.close();
    rmSync(join(folder, `${first.session}.session`));
    const rebuilt = await agent.ask(RECALL);
    const second = JSON.parse(rebuilt.text);
    assert.deepEqual(noticeKinds(rebuilt), ["rebuilt"]);
    assert.notEqual(second.session, first.session);
    assert.match(second.prompts, /remember plums/);
    await agent.close();
    const resumed = await agent.ask(RECALL);
    assert.deepEqual([noticeKinds(resumed), JSON.parse(resumed.text).session], [[], second.session]);
  });

  test(`${route}: a turn in another folder runs there and keeps the history`, async () => {
    const [agent, elsewhere] = [conversation(route), scratch()];
    await agent.ask(`remember pears\n${reply("noted")}`);
    const { cwd, prompts } = JSON.parse((await agent.ask(RECALL, { cwd: elsewhere })).text);
    assert.equal(cwd, elsewhere);
    assert.match(prompts, /remember pears[^]*noted/);
  });

  test(`${route}: repeated usage counts once, and a running cost becomes each turn's`, async () => {
    const agent = conversation(route);
    const usage = { input_tokens: 100, output_tokens: 10 };
    const block = ["print", { type: "assistant", message: { id: "same", usage, content: [{ type: "text", text: "." }] } }];
    const spend = (total: number) => agent.ask(script(block, block, block, ["result", { usage, total_cost_usd: total }]));
    assert.partialDeepStrictEqual(await spend(0.1), { usage: { input: 100, output: 10 }, cost: 0.1 });
    assert.equal((await spend(0.25)).cost, 0.15);
    await agent.close();
    assert.equal((await spend(0.05)).cost, 0.05);
    await agent.close();
    assert.equal((await spend(0.25)).cost, 0.2);
  });
}
