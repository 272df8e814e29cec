// Routes in the model picker, and changes to them while dsh runs.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { alive, createDsh, offlineAgents, startMock } from "../support/index.ts";
import { keepers, noticeKinds, times } from "./support.ts";

const mock = await startMock();
const dsh = await createDsh({ mock, agents: offlineAgents(mock, ["claude-code"]), rows: [{ id: "dsh-host", config: {} }] });
const web = await dsh.web();
const demo = { preset: "demo" };
const group = async (id: string) => (await web.providers()).find((provider) => provider.id === id);
const pidOf = async (session) => Number(/process (\d+)/.exec((await session.prompt("hello")).text)![1]);

const setAgents = (agents: object, limits = {}) =>
  web.setRows([
    { id: "supervisor", config: limits },
    { id: "dsh-host", config: { agents } },
  ]);

test("an installed CLI appears by itself, and is not started", async () => {
  assert.deepEqual((await web.providers()).map(({ id }) => id).toSorted(), ["claude-code", "scripted", "scripted-b"]);
  assert.deepEqual(keepers(web), []);
});

test("the picker gets the models and efforts that the agent reported, and a pick reaches its request", async () => {
  await setAgents(dsh.agents.routes);
  const session = await web.session({ provider: "claude-code" });
  await session.prompt("hello");
  const efforts = (model) => model.reasoning?.efforts.map(({ id }) => id) ?? [];
  const sonnet = await web.until(async () =>
    (await group("claude-code"))!.models.find((model) => model.id === "sonnet" && efforts(model).includes("low")),
  );
  await session.selectModel("claude-code", sonnet.id, "low");
  await session.prompt("picked");
  assert.match(mock.requestsWith("picked")[0].model, /sonnet/);
});

test("a reload disturbs only the route that changed", async () => {
  await setAgents({ kept: demo, changed: demo });
  const [kept, changed] = [await web.session({ provider: "kept" }), await web.session({ provider: "changed" })];
  const [keptPid, changedPid] = [await pidOf(kept), await pidOf(changed)];
  const streaming = await kept.send("slow");
  await kept.streamed("1");

  await setAgents({ kept: demo, changed: { ...demo, env: { CHANGED: "yes, it has" } } }, { idleMs: 500_000 });
  assert.notEqual(await pidOf(changed), changedPid);
  assert.equal(alive(changedPid), false);
  await kept.cancel();
  assert.equal((await streaming.turn()).end.kind, "aborted");
  assert.equal(await pidOf(kept), keptPid);
});

test("a wrong field is named on stderr and in the turn, and other routes go on", async () => {
  await setAgents({ good: demo, wrong: { command: ["cat"], output: "txet" }, scripted: demo });
  const { end } = await (await web.session({ provider: "wrong" })).prompt("hello");
  for (const shown of [end.error.message, web.process.stderr]) assert.match(shown, /agents\.wrong\.output.*codex-jsonl/);
  assert.match(web.process.stderr, /agents\.scripted: another model provider/);
  assert.ok(await pidOf(await web.session({ provider: "good" })));
});

test("a one-shot command gets the transcript, and refuses an image up front", async () => {
  await setAgents({ echo: { command: ["cat"], input: "transcript", output: "text", promptVia: "stdin" } });
  const session = await web.session({ provider: "echo" });
  await session.prompt("earlier");
  assert.match((await session.prompt("later")).text, /earlier.*later/s);
  await assert.rejects(session.send([{ type: "image", mediaType: "image/png", data: "AAAA" }]), /image/);
});

test("settings hide a route and bring it back", async () => {
  await setAgents({ toggled: demo });
  dsh.setSettings({ supervisor: { agents: { toggled: { enabled: false } } } });
  await web.until(async () => !(await group("toggled")));
  dsh.setSettings({ supervisor: {} });
  await web.until(() => group("toggled"));
});

test("a wait in the queue is a notice, shown while it lasts", async () => {
  await setAgents({ queued: demo }, { maxProcesses: 1 });
  const [busy, waiting] = [await web.session({ provider: "queued" }), await web.session({ provider: "queued" })];
  await busy.send("slow");
  await busy.streamed("1");
  const sent = await waiting.send("hello");
  await web.until(async () => (await noticeKinds(web, { events: await waiting.events() })).includes("queued"));
  await busy.cancel();
  assert.match((await sent.turn()).text, /^I am the demo agent/);
});

test("a lost native session is rebuilt from the history, with a notice", async () => {
  await setAgents(dsh.agents.routes);
  const session = await web.session({ provider: "claude-code" });
  await session.prompt("before-the-loss");
  await web.setRows([{ id: "dsh-host", disabled: true }]);
  await web.until(() => keepers(web).length === 0, "the removed row to end its agents");
  rmSync(join(dsh.agents.home, ".claude", "projects"), { recursive: true });
  await setAgents(dsh.agents.routes);
  const turn = await session.prompt("after-the-loss [[say rebuilt well]]");
  assert.deepEqual([turn.text, await noticeKinds(web, turn)], ["rebuilt well", ["rebuilt"]]);
  assert.equal(times(mock.requestsWith("after-the-loss")[0], "before-the-loss"), 1);
});
