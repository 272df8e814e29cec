// An agent that begins turns by itself faster than dsh can show them.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { createDsh, offlineAgents, startMock } from "../support/index.ts";
import { notices } from "./support.ts";

const mock = await startMock();
const command = [process.execPath, join(import.meta.dirname, "../faults/fake-rpc-agent.ts"), "acp"];
const rows = [{ id: "dsh-host", config: { agents: { chatty: { protocol: "acp", command } } } }];
const web = await (await createDsh({ mock, agents: offlineAgents(mock, []), rows })).web();

test("a flood of own turns is cut to the latest, in order, and the loss is told", async () => {
  const session = await web.session({ provider: "chatty" });
  const notify = (method: string) => ["print", JSON.stringify({ method })];
  const own = (_: unknown, number: number) => [
    notify("_qwencode/start_turn"),
    ["say", `${number}`],
    notify("_qwencode/end_turn"),
  ];
  await session.prompt(JSON.stringify([["say", "asked"], ["end"], ...Array.from({ length: 200 }, own).flat()]));
  const texts = async () => (await session.turns()).slice(1).map(({ text }) => Number(text));
  await web.until(async () => (await texts()).at(-1) === 199);
  const shown = await texts();
  assert.ok(shown.length < 100, `${shown.length} were shown`);
  assert.deepEqual(
    shown,
    shown.toSorted((a, b) => a - b),
  );

  const next = await session.prompt(JSON.stringify([["say", "next"], ["end"]]));
  assert.equal(next.text, "next");
  assert.match(notices(next).join(), /the oldest were dropped/);
});
