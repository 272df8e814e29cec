// The steps of docs/migrating.md, on stand-ins that have the old packages' names and row ids.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { section, settled, startChild } from "../director/support.ts";
import { createDsh, offlineAgents, root, scratch, startMock, writeFile } from "../support/index.ts";

const OLD_ROWS = { "dsh-host": "dsh-host", "dsh-plugin-subagent-director": "subagent-director" };

function oldPackage([name, id]: [string, string]) {
  const folder = scratch();
  writeFile(join(folder, "package.json"), {
    name,
    version: "0.1.0",
    type: "module",
    main: "index.js",
    dsh: { bundle: { patch: "./cordis.patch.yml" } },
  });
  writeFile(join(folder, "cordis.patch.yml"), [{ insert: [{ id, name }] }]);
  writeFile(join(folder, "index.js"), "export function apply() {}");
  return `link:${folder}`;
}

const [, diff] = /```diff\n(.*?)```/s.exec(readFileSync(join(root, "docs", "migrating.md"), "utf8"))!;
const rowsBefore = diff.replace(/^./gm, "");
const rowsAfter = diff.replace(/^-.*\n|^./gm, "");

const mock = await startMock();
const roles = {
  builder: { displayName: "工程师", description: "Builds.", provider: "coder", toolFilter: { allow: [], deny: [] } },
};
const dsh = await createDsh({ mock, agents: offlineAgents(mock, ["codex"]) });
const patchFile = join(dsh.profile("web"), "cordis.patch.yml");
writeFile(patchFile, rowsBefore);
writeFile(join(dsh.home, "settings.yaml"), section({ fallbackOnInvalid: true, roles }));
// The routes of the home's patch file would hide those of the profile.
writeFile(dsh.patchFile, readFileSync(dsh.patchFile, "utf8").replace(/^.*"id":"dsh-host".*\n/m, ""));
const plugin = (...args: string[]) => dsh.launch(["plugin", "--profile", "web", ...args]).done;
const doctor = async () => (await plugin("exec", "dsh-supervisor", "doctor")).stdout;

test("an old package clashes and an old name hides its row; doctor names both", async () => {
  assert.equal((await plugin("add", ...Object.entries(OLD_ROWS).map(oldPackage))).code, 0);
  if (dsh.settingsInRows) {
    const clashing = await dsh.web();
    assert.ok((await clashing.providers()).every(({ id }) => id !== "codex"));
    await clashing.stop();
  } else {
    await assert.rejects(dsh.web(), /duplicate loader entry id/);
  }
  const found = await doctor();
  for (const name of Object.keys(OLD_ROWS)) {
    assert.ok(
      found.includes(`dsh plugin --profile web remove ${name}\``) && found.includes(`Delete the line \`name: ${name}\``),
      found,
    );
    assert.equal((await plugin("remove", name)).code, 0);
  }
  const web = await dsh.web();
  assert.ok(!(await web.providers()).some(({ id }) => id === "coder"));
  await web.stop();
});

test("without those, the rows and settings work as they are", async () => {
  writeFile(patchFile, rowsAfter);
  assert.doesNotMatch(await doctor(), /old plugin/);
  const web = await dsh.web();
  const session = await web.session();
  const child = await startChild(session, { role: "工程师", prompt: "[[say built]]" });
  assert.match(await settled(session, child), /built/);
  assert.ok(dsh.agents.processes().some(({ command }) => command.includes("app-server")));
  assert.doesNotMatch(web.process.stderr, /dsh-supervisor:/);
});
