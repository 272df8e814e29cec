// The driver itself: every other dsh test trusts what it reports.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { alive, createDsh, scratch, until } from "../support/index.ts";

const dsh = await createDsh();
const web = await dsh.web();

test("a scripted turn reasons, runs tools in order and replies", async () => {
  const session = await web.session({ model: "large", reasoningEffort: "high", permission: "danger-full-access" });
  const turn = await session.prompt(
    "in order [[think hmm]] [[write a.txt one]] [[shell cat a.txt]] [[and]] [[shell echo two]] [[say over]]",
  );
  assert.deepEqual([turn.reasoning, turn.text, turn.end.kind], ["hmm", "over", "completed"]);
  assert.deepEqual(
    turn.toolResults.slice(1).map((result) => result.text.trim()),
    ["one", "two"],
  );
  const requests = dsh.mock.requestsWith("in order");
  assert.equal(requests.length, 3);
  assert.deepEqual(
    [requests[0].model, requests[0].dsh.reasoningEffort, requests[0].dsh.sessionId],
    ["large", "high", session.id],
  );
});

test("a turn can fail after a tool, be cancelled, or be held", async () => {
  const session = await web.session();
  assert.match((await session.prompt("[[write b.txt once]] [[fail 500]]")).end.error.message, /scripted failure 500/);
  assert.equal(readFileSync(join(dsh.workspace, "b.txt"), "utf8"), "once\n");
  const slow = await session.send("[[slow]]");
  await session.streamed("word1");
  await session.cancel();
  assert.equal((await slow.turn()).end.kind, "aborted");
  const held = await session.send("[[hold gate]] [[say released]]");
  await until(() => dsh.mock.requestsWith("hold gate").length);
  assert.equal((await session.turns()).length, 2);
  dsh.mock.release("gate");
  assert.equal((await held.turn()).text, "released");
});

test("approvals are answered, and plan mode is switched", async () => {
  const session = await web.session({ permission: "read-only" });
  for (const outcome of ["rejected", "allowed-once"] as const) {
    const input = {
      file_path: join(scratch(), "c.txt"),
      content: "c",
      sandbox_permissions: "danger-full-access",
      justification: "a test",
    };
    const sent = await session.send(`[[tool write ${JSON.stringify(input)}]]`);
    await session.answerApproval(outcome);
    await sent.turn();
    assert.equal(existsSync(input.file_path), outcome === "allowed-once");
  }
  await session.setPlanMode(true);
  await session.prompt("while planning");
  assert.match(dsh.mock.requestsWith("while planning")[0].system, /You are in plan mode/);
});

test("a subagent runs the script nested in its prompt", async () => {
  const session = await web.session();
  await session.prompt('[[tool subagent {"description":"child","prompt":"[[say from the child]]"}]]');
  const turn = await until(async () => (await session.children())[0]?.turns[0]);
  assert.equal(turn.text, "from the child");
});

test("rows apply live", async () => {
  const listed = async () => (await web.providers()).some((provider) => provider.id === "scripted");
  await web.setRows([{ id: "scripted-model", disabled: true }]);
  await until(async () => !(await listed()));
  await web.setRows([]);
  await until(listed);
});

test("a headless task prints its reply", async () => {
  const { code, stdout, stderr } = await dsh.headless("[[say hello]]", { provider: "scripted" });
  assert.deepEqual([code, stdout.trim()], [0, "hello"], stderr);
});

test("a session and its fork go on after a restart without the plugin", async () => {
  const session = await web.session();
  await session.prompt("before the restart");
  const { pid } = web.process;
  assert.ok(alive(pid) && dsh.agents.processes().some((found) => found.pid === pid));
  await web.stop();
  assert.ok(!alive(pid));
  await dsh.removePlugin();
  await web.start();
  assert.equal((await session.prompt("[[say again]]")).text, "again");
  const fork = await session.fork();
  await fork.prompt("in the fork");
  assert.equal((await fork.turns()).length, 3);
});
