// In dsh, choosing Read Only reaches the agents that are at work: the session's, and those of its subagents.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { waitFor } from "../director/support.ts";
import { createDsh, offlineAgents, scratch, startMock, until, writeFile } from "../support/index.ts";
import { newFile } from "./support.ts";

const mock = await startMock();
const dsh = await createDsh({ mock, agents: offlineAgents(mock, ["claude-code", "codex"]) });
const web = await dsh.web();
const outside = scratch();
const permission = "danger-full-access";
const held = (file: string) => `[[hold ${file}]] [[shell unconfined; touch ${file}]] [[say over]]`;
const isHeld = (file: string) => until(() => mock.requestsWith(file).some(({ client }) => client !== "scripted"));

for (const provider of ["claude-code", "codex"]) {
  test(`${provider}: in mid-turn`, async () => {
    const [session, file] = [await web.session({ provider, permission }), newFile(outside)];
    const sent = await session.send(held(file));
    await isHeld(file);
    await session.setPermission("read-only");
    mock.release(file);
    if (provider === "codex") assert.match(JSON.stringify((await sent.turn()).events), /its permissions were lowered/);
    else await session.answerApproval("rejected").then(() => sent.turn());
    assert.equal(existsSync(file), false);
    assert.equal((await session.prompt("[[say on]]")).text, "on");
  });
}

test("in a turn that the agent begins by itself", async () => {
  const session = await web.session({ provider: "claude-code", permission });
  const [gate, file] = [newFile(outside), newFile(outside)];
  const background = {
    command: `until test -e ${gate}; do sleep 0.05; done`,
    description: `[[hold ${file}]] [[write ${file} text]]`,
    run_in_background: true,
  };
  await session.prompt(`[[tool Bash ${JSON.stringify(background)}]] [[say started]]`);
  writeFile(gate, "");
  await until(() => mock.requestsWith(file).some(({ userTexts }) => userTexts.join().includes("task-notification")));
  await session.setPermission("read-only");
  mock.release(file);
  assert.ok((await session.answerApproval("rejected")).reason.includes(file));
  assert.equal(existsSync(file), false);
});

test("in a subagent", async () => {
  const [session, file] = [await web.session({ permission }), newFile(outside)];
  const result = waitFor(session, { provider: "claude-code", prompt: held(file) });
  await isHeld(file);
  await session.setPermission("read-only");
  mock.release(file);
  assert.match((await session.answerApproval("rejected")).reason, /^Subagent .*claude-code/);
  assert.match((await result).text, /Denied: /);
  assert.equal(existsSync(file), false);
});
