import assert from "node:assert/strict";
import { test } from "node:test";
import { createDsh } from "../support/index.ts";
import { step } from "./support.ts";

const oldPlugin = [
  { id: "subagent-director", disabled: true },
  { insert: [{ id: "old-plugin", name: import.meta.resolve("./old-plugin.ts") }] },
];
const dsh = await createDsh({
  rows: oldPlugin,
  settings: { "subagent-director": { roles: { worker: { description: "Works." } } } },
});
const web = await dsh.web();

async function sessionAfter(...commands: string[]) {
  const session = await web.session();
  await step(session);
  for (const line of commands) assert.equal((await session.command(line)).kind, "success");
  return session;
}

const orchestrates = async (session) => !(await step(session)).request.tools.includes("bash");

const oldOn = await sessionAfter("/old-orchestrate on");
const oldOff = await sessionAfter("/old-orchestrate on", "/old-orchestrate off");
dsh.setRows([]);
await web.restart();

const [lasting, ended, armed, spent] = [
  await sessionAfter("/orchestrate on"),
  await sessionAfter("/orchestrate on", "/orchestrate off"),
  await sessionAfter("/orchestrate"),
  await sessionAfter("/orchestrate"),
];

test("the old plugin's sessions open in the mode that it recorded", async () => {
  assert.equal(await orchestrates(oldOn), true);
  assert.equal(await orchestrates(oldOff), false);
  await oldOn.command("/orchestrate off");
  assert.equal(await orchestrates(oldOn), false);
});

test("the mode outlasts a restart and goes into a fork", async () => {
  assert.equal(await orchestrates(spent), true);
  await web.restart();
  const modes = [];
  for (const session of [lasting, ended, armed, armed, spent, oldOn]) modes.push(await orchestrates(session));
  assert.deepEqual(modes, [true, false, true, false, false, false]);
  assert.equal(await orchestrates(await lasting.fork()), true);
});

test("a session that used /orchestrate opens after the plugin is removed", async () => {
  await lasting.command("/orchestrate a queued task");
  await web.until(async () => (await lasting.turns()).length === 3);
  await web.stop();
  await dsh.removePlugin();
  await web.start();
  const { request, text } = await step(lasting, "[[say still here]]");
  assert.equal(text, "still here");
  assert.ok(request.tools.includes("bash") && !request.tools.includes("subagent_role"));
  // What a custom event would have done to it.
  await assert.rejects(oldOff.events(), /orchestrate\/change/);
});
