// A conversation in dsh with an agent on another machine.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { cards } from "../dsh/support.ts";
import { createDsh, offlineAgents, startMock, until } from "../support/index.ts";
import { farMachine } from "./support.ts";

const mock = await startMock();
const far = farMachine(mock, ["claude-code"]);
far.install();
const config = { agents: { "claude-code": { machine: "box" } }, machines: { box: { command: far.command } } };
const dsh = await createDsh({ mock, agents: offlineAgents(mock, []), rows: [{ id: "dsh-host", config }] });
const web = await dsh.web();
const provider = "claude-code";
const exists = (name: string) => existsSync(join(dsh.workspace, name));
const clis = () => far.processes().flatMap(({ pid, command }) => (command.includes("stream-json") ? pid : []));

test("follow-ups share one process, also after a cancel, and /agents names the machine", async () => {
  const session = await web.session({ provider });
  assert.equal((await session.prompt("[[say one]]")).text, "one");
  const before = clis();
  assert.equal(before.length, 1);
  const sent = await session.send("[[slow]]");
  await session.streamed("word1");
  await session.cancel();
  await sent.turn();
  assert.deepEqual([(await session.prompt("[[say two]]")).text, clis()], ["two", before]);
  assert.match(JSON.stringify(await session.command("/agents")), /on box/);
});

test("a request reaches the person, and only what is allowed comes home", async () => {
  const session = await web.session({ provider, permission: "read-only" });
  const rejected = await session.send("[[write no.txt text]]");
  await session.answerApproval("rejected");
  assert.deepEqual([cards(await rejected.turn()).map(({ isError }) => isError), exists("no.txt")], [[true], false]);

  const allowed = await session.send("[[write yes.txt new line]]");
  assert.match((await session.answerApproval("allowed-once")).reason, /\+ new line/);
  assert.match((await session.answerApproval("allowed-once")).reason, /yes\.txt/);
  await allowed.turn();
  assert.equal(exists("yes.txt"), true);
});

test("rights that are lowered in mid-turn hold there at once", async () => {
  const session = await web.session({ provider });
  const sent = await session.send("lowered [[hold rights]] [[write late.txt text]]");
  await until(() => mock.requestsWith("lowered").length > 0);
  await session.setPermission("read-only");
  mock.release("rights");
  await session.answerApproval("rejected");
  await sent.turn();
  assert.equal(exists("late.txt"), false);
});

test("nothing is left there when dsh stops", async () => {
  await web.stop();
  await until(() => far.processes().length === 0);
});
