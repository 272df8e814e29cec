import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { createDsh } from "../support/index.ts";
import { inStore } from "../support/store.ts";
import { directorRow, followUp, section, settled, startChild } from "./support.ts";

const roles = { native: { provider: "scripted-b", model: "small" }, external: { provider: "demo", maxTokens: 90_000 } };
const rows = [
  directorRow({ backgroundMode: "continuable" }),
  { id: "dsh-host", config: { agents: { demo: { preset: "demo" } } } },
];
const dsh = await createDsh({ rows, settings: section({ roles }) });
const web = await dsh.web();
const stateDir = join(dsh.home, "supervisor");

test("a child's charter stays out of its log, and a child whose charter is lost does not run", async () => {
  const session = await web.session();
  const children: string[] = [];
  for (const role of Object.keys(roles)) {
    children.push(await startChild(session, { role, prompt: "first task" }));
    await settled(session, children.at(-1)!);
  }
  assert.equal(inStore(stateDir, "SELECT key FROM entries WHERE kind = 'charter'").length, 2);
  for (const { events } of await session.children()) {
    const { source } = events.find(({ type }) => type === "user/message").data;
    assert.deepEqual(source, { kind: "user", rpcId: "dsh-supervisor:charter" });
  }
  for (const child of children) assert.doesNotMatch(await followUp(session, child, "second task", 2), /cannot be continued/);

  inStore(stateDir, "DELETE FROM entries WHERE kind = 'charter'");
  for (const child of children) {
    assert.match(await followUp(session, child, "third task", 3), /cannot be continued.*Start a new subagent/);
  }
  const replies = (await session.children()).map(({ turns }) => turns.map(({ text }) => text !== ""));
  assert.deepEqual(replies, Array(2).fill([true, true, false]));
});
