// Continuity and what is shown beside the reply, with Claude Code as the agent.
import assert from "node:assert/strict";
import { existsSync, globSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createDsh, offlineAgents, startMock, until } from "../support/index.ts";
import { cards, keepers, noticeKinds, notices, times } from "./support.ts";

const mock = await startMock();
const rows = (maxProcesses: number) => [
  { id: "supervisor", config: { maxProcesses } },
  { id: "agent-default-model", config: { provider: "claude-code", model: "default" } },
  { insert: [{ id: "side-calls", name: import.meta.resolve("./side-calls.ts") }] },
];
const dsh = await createDsh({
  mock,
  agents: offlineAgents(mock, ["claude-code", "codex"]),
  rows: rows(4),
  settings: { "subagent-director": { roles: { runner: { provider: "claude-code", toolFilter: { allow: ["bash"] } } } } },
});
const web = await dsh.web();
const provider = "claude-code";
const open = (options = {}) => web.session({ provider, permission: "danger-full-access", ...options });
const lastRequest = (text: string) => mock.requestsWith(text).at(-1)!;
const file = (name: string) => join(dsh.workspace, name);
/** A command that runs until the test creates `gate`. */
const gated = (name: string) => `touch ${name}.started; until test -e ${name}.gate; do sleep 0.05; done`;
const started = (name: string) => web.until(() => existsSync(file(`${name}.started`)));
const release = (name: string) => writeFileSync(file(`${name}.gate`), "");

test("a new conversation starts the default agent before the first message, at no model request", async () => {
  const [before, requests] = [keepers(web), mock.requests.length];
  const session = await web.session({ provider });
  const warmed = await web.until(() => keepers(web).find((pid) => !before.includes(pid)));
  assert.equal(mock.requests.length, requests);
  await session.prompt("hello");
  assert.deepEqual(
    keepers(web).filter((pid) => !before.includes(pid)),
    [warmed],
  );
});

test("the title is made from the first prompt, without a model request", async () => {
  const session = await open();
  await session.prompt("Tidy the garden shed");
  const titled = async () =>
    (await session.events()).findLast(({ type, data }) => type === "session/title" && data.source.kind !== "fallback");
  assert.equal((await web.until(titled)).data.title, "Tidy the garden shed");
  assert.equal(mock.requestsWith("garden shed").length, 1);
});

test("a fork has the history, and neither side sees what the other says next", async () => {
  const parent = await open();
  await parent.prompt("shared-past");
  const fork = await parent.fork();
  await fork.prompt("fork-only");
  await parent.prompt("parent-only");
  assert.deepEqual(
    ["shared-past", "parent-only"].map((text) => times(lastRequest("fork-only"), text)),
    [1, 0],
  );
  assert.deepEqual(
    ["shared-past", "fork-only"].map((text) => times(lastRequest("parent-only"), text)),
    [1, 0],
  );
});

test("a switch hands over what was missed, and a native model gets a valid history", async () => {
  const session = await open();
  await session.prompt("leg-one [[shell echo from-claude]] [[say one]]");
  await session.selectModel("codex");
  await session.prompt("leg-two [[say two]]");
  assert.deepEqual([lastRequest("leg-two").client, times(lastRequest("leg-two"), "leg-one")], ["codex", 1]);

  await session.selectModel("scripted");
  await session.prompt("leg-three [[say three]]");
  const native = lastRequest("leg-three");
  assert.deepEqual(
    native.messages.flatMap((message) => message.toolCalls).map((call) => call.name),
    ["agent_tool"],
  );
  assert.deepEqual(native.toolResults, ["from-claude"]);
  assert.ok(native.tools.includes("bash") && !native.tools.includes("agent_tool"));

  await session.selectModel(provider);
  assert.equal((await session.prompt("leg-four [[say four]]")).text, "four");
  assert.deepEqual(
    ["leg-one", "leg-two", "leg-three"].map((text) => times(lastRequest("leg-four"), text)),
    [1, 1, 1],
  );
});

test("a model picked in mid-turn waits for the next turn", async () => {
  const session = await open();
  const sent = await session.send(`[[shell ${gated("pick")}]] [[say still claude]]`);
  await started("pick");
  await session.selectModel("scripted");
  release("pick");
  assert.equal((await sent.turn()).text, "still claude");
  await session.prompt("after-the-pick");
  assert.equal(lastRequest("after-the-pick").client, "scripted");
});

test("/compact summarizes without tools, compacts the agent too, and the conversation goes on", async () => {
  const session = await open();
  await session.prompt(`before-compaction ${"padding ".repeat(2000)}`);
  await session.prompt("second-before-compaction");
  const before = mock.requests.length;
  assert.match((await session.command("/compact")).text!, /^Compacted/);
  const turn = await session.prompt("after-compaction [[say going on]]");
  assert.deepEqual([turn.text, notices(turn)], ["going on", []]);
  const [summary, own] = mock.requests.slice(before);
  const next = lastRequest("after-compaction");
  assert.deepEqual([summary.tools, times(summary, "padding") > 0, times(own, "padding") > 0], [[], true, true]);
  assert.deepEqual([times(next, "after-compaction"), times(next, "padding"), times(next, "compacted-summary")], [1, 0, 0]);
});

test("cards come in order with the text, and a failure keeps its output and exit code", async () => {
  const session = await open();
  const turn = await session.prompt(
    "[[say First.]] [[shell echo one]] [[and]] [[shell echo two]] [[say Then.]] [[shell echo bad; exit 3]] [[say Last.]]",
  );
  const blocks = turn.events.flatMap(({ type, data }) => (type === "assistant/message" ? data.message.content : []));
  // On a slow machine, one of the parallel calls can close as still running and come again.
  const finished = cards(turn).filter((card) => !card.pending);
  const shown = blocks.flatMap((block) => block.text ?? (finished.some((card) => card.callId === block.id) ? "card" : []));
  assert.deepEqual(shown, ["First.", "card", "card", "Then.", "card", "Last."]);
  const bad = finished.pop()!;
  assert.deepEqual(
    [finished.map((card) => card.output).toSorted(), bad.command, bad.isError, bad.exitCode],
    [["one", "two"], "echo bad; exit 3", true, 3],
  );
  assert.match(bad.output, /bad/);
});

test("a tool that keeps running does not hold up what the agent does meanwhile", async () => {
  const session = await open({ provider: "codex" });
  const background = JSON.stringify({ cmd: `${gated("long")}; echo late result`, yield_time_ms: 250 });
  const sent = await session.send(
    `[[tool exec_command ${background}]] [[say Meanwhile.]] [[shell echo quick]] [[hold long]] [[say Done.]]`,
  );
  await session.streamed("Meanwhile.");
  release("long");
  await web.until(async () =>
    (await session.events()).some(({ type, data }) => type === "tool/result" && JSON.stringify(data).includes("late result")),
  );
  mock.release("long");
  const shown = cards(await sent.turn());
  const long = shown.filter((card) => card.id === shown[0].id);
  assert.deepEqual(
    long.map((card) => card.pending),
    [true, undefined],
  );
});

test("cards work in code mode", async () => {
  const session = await open({ agentPreset: "ptc" });
  assert.deepEqual(
    cards(await session.prompt("[[shell echo coded]]")).map((card) => card.output),
    ["coded"],
  );
  await session.selectModel("scripted");
  await session.prompt("native-in-code-mode");
  assert.deepEqual(lastRequest("native-in-code-mode").tools, ["run_code"]);
  assert.doesNotMatch(lastRequest("native-in-code-mode").system, /agent_tool/);
});

for (const agent of [provider, "codex"]) {
  test(`${agent}: a message typed in mid-turn arrives once`, async () => {
    const session = await open({ provider: agent });
    const sent = await session.send(`[[shell ${gated(agent)}]]`);
    await started(agent);
    await session.send(`typed-to-${agent}`, "steer");
    release(agent);
    assert.equal((await sent.turn()).end.kind, "completed");
    assert.ok(mock.requests.some((request) => times(request, `typed-to-${agent}`) > 0));
    await session.prompt(`checking-${agent}`);
    assert.equal(times(lastRequest(`checking-${agent}`), `typed-to-${agent}`), 1);
  });
}

test("a child's tool filter does not hide its cards", async () => {
  const parent = await open({ provider: "scripted" });
  const turn = await parent.prompt(
    `[[tool subagent_role ${JSON.stringify({ role: "runner", prompt: "[[shell echo filtered]] [[say from the child]]" })}]]`,
  );
  assert.match(turn.toolResults[0].text, /from the child/);
  const [child] = await parent.children();
  assert.deepEqual(
    cards(child).map((card) => card.output),
    ["filtered"],
  );
});

test("a CLI's retry is a notice, shown while the turn waits", async () => {
  const session = await open();
  const sent = await session.send("[[fail 529]]");
  await web.until(async () => (await noticeKinds(web, { events: await session.events() })).includes("retry"));
  await session.cancel();
  assert.equal((await sent.turn()).text, "");
});

test("a cancel during a tool ends the tool and the turn", async () => {
  const session = await open();
  const sent = await session.send(`[[shell ${gated("cancelled")}]]`);
  await started("cancelled");
  await session.cancel();
  assert.equal((await sent.turn()).end.kind, "aborted");
  assert.equal((await session.prompt("[[say recovered]]")).text, "recovered");
  await web.until(() => !dsh.agents.processes().some(({ command }) => command.includes("cancelled.gate")));
});

test("a turn that fails after a side effect ran once, and the next one works", async () => {
  const session = await open();
  const failed = await session.prompt("[[say Working.]] [[shell echo ran >> effects.txt]] [[fail 400]]");
  assert.deepEqual([failed.end.kind, failed.end.error.code, failed.text], ["error", "AGENT_ERROR", "Working."]);
  assert.match(failed.end.error.message, /scripted failure 400/);
  assert.equal((await session.prompt("[[say fine again]]")).text, "fine again");
  assert.equal(readFileSync(file("effects.txt"), "utf8"), "ran\n");
});

test("an agent that dies in mid-reply keeps its text and fails the turn", async () => {
  const before = keepers(web);
  const session = await web.session({ provider });
  const sent = await session.send("[[slow]]");
  await session.streamed("word2");
  process.kill(
    keepers(web).find((pid) => !before.includes(pid))!,
    "SIGKILL",
  );
  const turn = await sent.turn();
  assert.deepEqual([turn.end.error.code, turn.text.slice(0, 11)], ["AGENT_CRASHED", "word0 word1"]);
});

test("a turn that the agent starts by itself is a marked turn of its own", async () => {
  const session = await open();
  const background = JSON.stringify({ command: gated("own"), description: "Wait", run_in_background: true });
  assert.equal((await session.prompt(`[[tool Bash ${background}]] [[say started]]`)).text, "started");
  release("own");
  const own = await web.until(async () => (await session.turns())[1]);
  assert.deepEqual([(await noticeKinds(web, own))[0], own.text, own.end.kind], ["ownTurn", "ok", "completed"]);
  assert.equal((await session.prompt("after-own-turn [[say mine]]")).text, "mine");
  assert.equal(times(lastRequest("after-own-turn"), "by itself"), 0);
});

test("a message sent during an agent's own turn gets its own reply, after that turn", async () => {
  const session = await open();
  const background = JSON.stringify({
    command: gated("raced"),
    description: "[[hold raced]] [[say by myself]]",
    run_in_background: true,
  });
  await session.prompt(`[[tool Bash ${background}]] [[say started]]`);
  release("raced");
  await web.until(() =>
    mock.requests.some((request) => times(request, "<task-notification>") > 0 && times(request, "hold raced") > 1),
  );
  await until(async () => (await session.events()).filter(({ type }) => type === "turn/start").length === 2, "its dsh turn");
  const sent = await session.send("racing-prompt [[say mine]]");
  mock.release("raced");
  assert.equal((await sent.turn()).text, "mine");
  assert.deepEqual(
    (await session.turns()).map((turn) => turn.text),
    ["started", "by myself", "mine"],
  );
});

test("another plugin's calls to the session's model stay out of the conversation", async () => {
  const session = await open();
  assert.equal((await session.prompt("with-side-calls [[say mine]]")).text, "mine");
  for (const side of ["side-guard", "side-question"]) await web.until(() => web.process.stdout.includes(`${side}: side answer.`));
  await session.prompt("after-the-calls [[say again]]");
  assert.deepEqual(
    ["with-side-calls", "side-guard", "side-question", "side answer"].map((text) => times(lastRequest("after-the-calls"), text)),
    [1, 0, 0, 0],
  );
});

test("a goal runs one round at a time, since the agent cannot mark it complete", async () => {
  const session = await open();
  for (const [index, command] of ["/goal reach-it", "/goal resume"].entries()) {
    assert.equal((await session.command(command)).kind, "success");
    const turn = await web.until(async () => (await session.turns())[index]);
    assert.equal(turn.text, "ok");
    assert.match(notices(turn).join(), /it gets one round/);
    assert.match((await session.command("/goal")).text!, new RegExp(`Rounds: ${index + 1}/.*Activation: disarmed`, "s"));
  }
  assert.equal(mock.requestsWith("reach-it").length, 2);
});

test("an image reaches the agent", async () => {
  const data = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
  const session = await open();
  await session.prompt([
    { type: "text", text: "look-at-this" },
    { type: "image", mediaType: "image/png", data },
  ]);
  // The mock drops images, so this reads Claude Code's own record.
  const transcripts = () =>
    globSync(join(dsh.agents.home, ".claude/projects/*/*.jsonl")).map((path) => readFileSync(path, "utf8"));
  await web.until(() => transcripts().some((text) => text.includes("look-at-this") && text.includes(data)));
});

test("dsh's own bash tool and an agent run side by side, and each sees its child exit", async () => {
  const [external, native] = [await open(), await open({ provider: "scripted" })];
  const turns = [
    await external.send(`[[shell ${gated("ours")}; exit 4]]`),
    await native.send(`[[shell ${gated("theirs")}; exit 5]]`),
  ];
  await Promise.all(["ours", "theirs"].map(started));
  ["ours", "theirs"].forEach(release);
  const [ours, theirs] = await Promise.all(turns.map((sent) => sent.turn()));
  assert.equal(cards(ours)[0].exitCode, 4);
  assert.match(theirs.toolResults[0].text, /exit code: 5/);
});

test("an eviction that ends a background command is told once", async () => {
  const session = await open();
  const background = JSON.stringify({ command: gated("evicted"), description: "Wait", run_in_background: true });
  await session.prompt(`[[tool Bash ${background}]] [[say started]]`);
  await started("evicted");
  await web.setRows(rows(1));
  await (await open()).prompt("takes the only slot");
  await web.until(() => !dsh.agents.processes().some(({ command }) => command.includes("evicted.gate")));
  await session.prompt("[[say back]]");
  await session.prompt("[[say again]]");
  const log = { events: await session.events() };
  const kinds = await noticeKinds(web, log);
  const told = notices(log).filter((_, at) => kinds[at] === "evicted");
  assert.equal(told.length, 1);
  assert.match(told[0]!, /claude-code was stopped/);
  await web.setRows(rows(4));
});

test("without the plugin, every session opens, and one with cards goes on", async () => {
  const session = await open({ permission: "read-only" });
  const sent = await session.send("[[write removed.txt text]]");
  await session.answerApproval("rejected");
  await sent.turn();
  await web.stop();
  await dsh.removePlugin();
  await web.start();
  assert.deepEqual(
    (await web.providers()).map(({ id }) => id),
    ["scripted", "scripted-b"],
  );
  for (const { sessionId, origin } of (await web.call("session.list")).items) {
    if (origin === "subagent") continue;
    const logs = [await web.api.history(sessionId), ...(await web.api.children(sessionId)).map(({ events }) => events)];
    assert.ok(logs.every((log) => log.length > 0));
  }
  await session.selectModel("scripted");
  assert.equal((await session.prompt("[[say still here]]")).text, "still here");
});
