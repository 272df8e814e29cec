// The profile that `npm start` runs.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { chosenHost, offlineRows } from "../../scripts/hosts.mjs";
import { prepareDemoProfile } from "../../scripts/profile.mjs";
import { createDsh, offlineAgents, Session, startMock, writeFile } from "../support/index.ts";

test("the demo answers at first, and roles and the picked model are kept for the next start", async () => {
  const mock = await startMock();
  const dsh = await createDsh({ mock, agents: offlineAgents(mock, ["claude-code"]) });
  writeFile(dsh.patchFile, offlineRows(chosenHost));
  const patchFile = prepareDemoProfile(dsh.home, "web");
  const web = await dsh.web();
  const { workspace } = await web.call("workspace.create", { path: dsh.workspace });
  const newSession = async () =>
    new Session(web, (await web.call("session.create", { workspaceId: workspace.workspaceId })).sessionId);

  const first = await newSession();
  assert.match((await first.prompt("hello")).text, /I am the demo agent/);
  await first.command("/roles starter en");
  await first.selectModel("claude-code");
  await web.until(() => readFileSync(dsh.settingsFile, "utf8").includes("claude-code"));

  await web.stop();
  assert.equal(prepareDemoProfile(dsh.home, "web"), patchFile);
  await web.start();
  const second = await newSession();
  assert.equal((await second.prompt("[[say from Claude Code]]")).text, "from Claude Code");
  assert.match((await second.command("/roles")).text!, /^6 roles/);
});
