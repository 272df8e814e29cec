// Each preset's one-shot command, with the real CLI.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { assertReply, noticeKinds, startSupervisor } from "../support/conversation.ts";
import { offlineAgents, PRESETS, startMock, USAGE, writeFile } from "../support/index.ts";

const mock = await startMock();
const machine = offlineAgents(mock);
const routes = Object.fromEntries(
  PRESETS.flatMap((preset) => [
    [preset, { ...machine.routes[preset], promptVia: "stdin" }],
    [`${preset}-argv`, { ...machine.routes[preset], input: "transcript", promptVia: "argv" }],
  ]),
);
routes["qwen-json"] = { ...machine.routes["qwen-code"], output: "stream-json", args: ["-o", "stream-json"] };
// In a folder that the user has not trusted, one-shot Gemini CLI does not run and Qwen Code does not edit.
for (const cli of [".gemini", ".qwen"])
  writeFile(join(machine.home, cli, "trustedFolders.json"), { [machine.workspace]: "TRUST_FOLDER" });
const { conversation } = startSupervisor(routes, machine.env, machine.workspace);

for (const preset of PRESETS) {
  test(`${preset}: writes a file, then continues the conversation in a new process`, async () => {
    const agent = conversation(preset);
    const path = join(machine.workspace, `${preset}.txt`);
    assertReply(await agent.ask(`first-of-${preset} [[write ${path} hello]] [[say Written.]]`), "Written.");
    assert.equal(readFileSync(path, "utf8"), "hello\n");
    const second = await agent.ask(`second-of-${preset} [[say Again.]]`);
    assertReply(second, "Again.");
    const reportsUsage = preset === "claude-code" || preset === "codex";
    assert.equal(second.usage.output, reportsUsage ? USAGE.output : Math.ceil("Again.".length / 4));
    assert.equal(mock.requestsWith(`second-of-${preset}`).at(-1)!.userTexts.join().split(`first-of-${preset}`).length, 2);
  });

  test(`${preset}: a prompt in argv that looks like an option is a prompt`, async () => {
    assertReply(await conversation(`${preset}-argv`).ask("--version [[say Heard.]]"), "Heard.");
  });
}

test("claude-code: the answer waits for a background subagent", async () => {
  const call = JSON.stringify({
    description: "help",
    subagent_type: "general-purpose",
    prompt: "[[hold helper]] [[say Helped.]]",
  });
  const onEvent = (event) => event.type === "text" && mock.release("helper");
  const turn = await conversation("claude-code", { awaitBackground: true }).ask(`[[tool Agent ${call}]] [[say Delegated.]]`, {
    onEvent,
  });
  assertReply(turn, "Delegated.ok");
  assert.deepEqual(noticeKinds(turn), ["background"]);
});

for (const route of ["claude-code", "qwen-json"]) {
  test(`${route}: each call that it denies gets a notice, with the setting that allows it`, async () => {
    const agent = conversation(route, { wishes: { access: "read-only" } });
    const path = join(machine.workspace, "denied.txt");
    const turn = await agent.ask(`[[write ${path} hello]] [[shell unconfined; touch denied]] [[say Tried.]]`);
    assertReply(turn, "Tried.");
    assert.deepEqual(noticeKinds(turn), ["denied", "denied"]);
    assert.match(turn.notices[0]!.text, /^Denied: (Write|write_file) .*denied\.txt\n.* to workspace-write/);
    assert.match(turn.notices[1]!.text, /^Denied: unconfined; touch denied\n.* to danger-full-access/);
    assert.deepEqual((await agent.ask("[[say Nothing more.]]")).notices, []);
  });
}

test("a refused login is named as such", async () => {
  assert.equal((await conversation("claude-code").ask("[[fail 401]]")).failure.cause, "auth");
});
