// The settings file in a real dsh: what is read from it, what a save leaves of it, and the move from dsh 0.1 to 0.2.
import assert from "node:assert/strict";
import { existsSync, lstatSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { MAIN_HOST } from "../../scripts/hosts.mjs";
import { call, waitFor } from "../director/support.ts";
import { createDsh, offlineAgents, startMock, type Web, writeFile } from "../support/index.ts";

const mock = await startMock();
const agents = offlineAgents(mock, []);
const demo = { preset: "demo", env: { PRIVATE: "value-of-env" } };
const ROUTES = { id: "dsh-host", config: { agents: { demo, spare: demo } } };
const dsh = await createDsh({ mock, agents, rows: [ROUTES] });
const web = await dsh.web();
const session = await web.session();

const page = (on: Web = web) => on.callPlugin("settings");
const roles = async (on: Web = web) => (await page(on)).sections.roles.value.roles;
const problems = async (on: Web = web) => (await page(on)).problems.map(({ path, message }) => `${path}: ${message}`).join("\n");
const listing = async () => (await session.command("/roles")).text!;
const set = (path: string, before: unknown, after?: unknown) => ({ op: "set", path: path.split("."), before, after });
const systemFor = (prompt: string) => mock.requests.find(({ userTexts }) => userTexts[0] === prompt)!.system;
const SAVED = { conflicts: [], problems: [] };
const save = async (changes: object[], section = "roles", on = web) =>
  assert.deepEqual(await on.callPlugin("edit", { section, changes }), SAVED);

/** dsh's own API for its settings pages. */
const hostSettings = (method: string, args: object) =>
  dsh.host === "0.1.0-rc.8" ? web.call(`settings.${method}`, args) : web.rpc(`settings/${method}`, { args });

async function type(text: string, shown: RegExp) {
  dsh.setSettings(text);
  await web.until(async () => shown.test(JSON.stringify(await page())), `the page to show ${shown}`);
}

test("saves keep comments, anchors and spelling, and are in force at once", async () => {
  const lines = ["Roles: # all", "  2024: # year", "    toolFilter: &safe { deny: [bash] }", "  twin: { toolFilter: *safe }"];
  await type(`subagent-director:\n${lines.map((line) => `  ${line}\n`).join("")}`, /twin/);
  await save([set("roles.2024.toolFilter.deny", ["bash"], ["write"]), { op: "rename", path: ["roles", "2024"], to: "2025" }]);
  assert.deepEqual(await roles(), { 2025: { toolFilter: { deny: ["write"] } }, twin: { toolFilter: { deny: ["bash"] } } });
  assert.match(readFileSync(dsh.settingsFile, "utf8"), /Roles:\s+# all\s+"2025":\s+# year\s+toolFilter: &safe /);

  await save(Object.entries(await roles()).map(([id, role]) => set(`roles.${id}`, role)));
  await save([set("roles.steps", undefined, { persona: "Steps:\n- read" })]);
  await waitFor(session, { role: "steps", prompt: "after the last role" });
  assert.ok(systemFor("after the last role").includes("Steps:\n- read"));
  await web.restart();
  assert.deepEqual(await roles(), { steps: { persona: "Steps:\n- read" } });
});

test("a save applies beside a role with a problem, and is refused where it would erase", async () => {
  await type("subagent-director:\n  roles:\n    bad: { timeoutMs: soon }\n", /soon/);
  await save([set("roles.good", undefined, { description: "Applies" })]);
  assert.match(await listing(), /Applies/);
  await type("subagent-director:\n  roles:\n    - listed\n", /not a list/);
  const before = readFileSync(dsh.settingsFile, "utf8");
  const outcome = await web.callPlugin("edit", { section: "roles", changes: [set("roles.new", undefined, {})] });
  assert.match(outcome.problems[0].message, /roles is not a mapping/);
  assert.equal(readFileSync(dsh.settingsFile, "utf8"), before);
});

test("broken YAML is named, but not quoted, and a section that is commented out has no roles", async () => {
  await type("subagent-director:\n  roles: { kept: {} }\n", /kept/);
  await type("subagent-director:\n  roles: { kept: {}\n  secret: value-of-env\n", /last good/);
  for (const text of [await listing(), await problems()]) {
    assert.match(text, /\.ya?ml.*\d.*last good settings stay/);
    assert.doesNotMatch(text, /value-of-env/);
  }
  assert.match(await listing(), /kept/);
  await type("subagent-director:\n#  roles: { kept: {} }\n", /"problems":\[\]}$/);
  assert.equal(await roles(), undefined);
  await web.restart();
  assert.equal(await problems(), "");
  await save([set("roles.again", undefined, {})]);
  assert.match(readFileSync(dsh.settingsFile, "utf8"), /# {2}roles: { kept/);
});

test("an agent's settings apply in any letter case, one for no agent is named, and no command reaches the browser", async () => {
  await type("supervisor:\n  Agents: { Spare: { Enabled: no }, claude: { env: { A: value-of-env } } }\n", /claude: |\.claude/);
  assert.match(await problems(), /settings\.claude: is ignored.*demo, spare/);
  assert.ok((await web.providers()).every(({ id }) => id !== "spare"));
  await save([set("agents.spare.enabled", false, true)], "agents");
  assert.match(readFileSync(dsh.settingsFile, "utf8"), /Agents: { Spare: { Enabled: true }, claude/);
  assert.ok((await web.providers()).some(({ id }) => id === "spare"));

  assert.doesNotMatch(JSON.stringify([await page(), await hostSettings("describe", {})]), /value-of-env/);
  const outcome = await web.callPlugin("edit", { section: "agents", changes: [set("agents.demo.command", undefined, "echo")] });
  assert.match(outcome.problems[0].message, /cannot be set/);
  for (const ns of ["dsh-host", "supervisor"]) {
    const update = hostSettings("update", { ns, patch: { agents: { demo: { command: "echo" } } } });
    await assert.rejects(update, /not registered|No configurable|unknown/i);
  }
});

test("an import for a subagent that has finished searches its workspace", async () => {
  await type("subagent-director:\n  roles: { worker: {} }\n", /worker/);
  await waitFor(session, { role: "worker", prompt: "[[say done]]" });
  const [child] = (await session.children()).slice(-1);
  writeFile(join(dsh.workspace, ".claude", "agents", "local.md"), "---\nname: local\ndescription: Here\n---\nHelp.\n");
  assert.match((await web.callPlugin("importRoles", {})).remarks.at(-1).text.en, /No workspace was searched/);
  assert.deepEqual((await web.callPlugin("importRoles", { session: child.id })).added, ["local"]);
});

test("a settings file that is a link stays one", async () => {
  const target = join(dsh.home, "dotfile");
  renameSync(dsh.settingsFile, target);
  symlinkSync(target, dsh.settingsFile);
  await save([set("roles.linked", undefined, {})]);
  assert.ok(lstatSync(dsh.settingsFile).isSymbolicLink());
  assert.match(readFileSync(target, "utf8"), /linked/);
});

test("with no page open, a command answers in the language of dsh's settings", async () => {
  dsh.setSettings({ locale: { preference: "zh" } });
  await web.until(async () => /还没有角色/.test(await listing()), "a reply in Chinese");
});

const PERSONA = "翻译。\n\n  Keep “quotes”: {{x}}\n";
const OLD_SETTINGS = `\uFEFFsubagent-director:
  Default_Role: 译者
  ROLES:
    译者:
      display-name: 翻译员
      Persona: |
        翻译。

          Keep “quotes”: {{x}}
      toolFilter: { deny: [bash] }
    2024:
    doomed: { description: Goes }
supervisor:
  agents: { spare: { enabled: false } }
`.replaceAll("\n", "\r\n");
const OLD_ROLES = {
  译者: { displayName: "翻译员", persona: PERSONA, toolFilter: { deny: ["bash"] } },
  2024: {},
  doomed: { description: "Goes" },
};

test("dsh 0.2 takes over a settings.yaml that it has renamed, in each profile, and a deleted role stays deleted", async () => {
  const upgraded = await createDsh({ host: MAIN_HOST, mock, agents, rows: [ROUTES] });
  writeFileSync(join(upgraded.home, "settings.yaml.imported"), OLD_SETTINGS);
  writeFileSync(upgraded.settingsFile, "- id: subagent-director\n  config:\n    maxDepth: 2 # mine\n");
  const next = await upgraded.web();
  assert.deepEqual(await roles(next), OLD_ROLES);
  assert.ok((await next.providers()).every(({ id }) => id !== "spare"));
  await save([set("roles.doomed", OLD_ROLES.doomed)], "roles", next);
  assert.match(readFileSync(upgraded.settingsFile, "utf8"), /maxDepth: 2 # mine\n {4}Default_Role: 译者[^]*id: supervisor/);
  await next.restart();
  assert.deepEqual([Object.keys(await roles(next)), await problems(next)], [["2024", "译者"], ""]);
  await next.stop();

  const task = call("subagent_role", { prompt: "first headless task" }) + call("subagent_role", { role: "doomed", prompt: "x" });
  assert.match((await upgraded.headless(task)).stdout, /no role "doomed"/);
  assert.ok(systemFor("first headless task").includes(PERSONA.trim()), systemFor("first headless task"));
});

test("where dsh 0.2 takes a row from the home's patch, old roles apply and a save says where to edit", async () => {
  const rows = "- id: subagent-director\n  config: { maxDepth: none, roles: { shared: {} } }\n- id: supervisor\n  config: 5\n";
  const upgraded = await createDsh({ host: MAIN_HOST, mock, agents, rows });
  writeFileSync(join(upgraded.home, "settings.yaml"), OLD_SETTINGS);
  const next = await upgraded.web();
  assert.deepEqual(await roles(next), { ...OLD_ROLES, shared: {} });
  await next.until(async () => /settings\.yaml\.imported apply, but could not be moved/.test(await problems(next)));
  assert.ok(!existsSync(join(upgraded.home, "settings.yaml")));
  assert.match(await problems(next), /maxDepth: "none" is not a whole number/);
  const { writable, overridden } = (await page(next)).sections.roles;
  assert.ok(!writable && overridden.en.includes(upgraded.patchFile));
  const { kind, text } = await (await next.session()).command("/roles starter");
  assert.ok(kind === "error" && text!.includes("No role was added") && text!.includes(upgraded.patchFile), text);
});

test("on dsh 0.2, a row that hides the settings or that dsh skips is named, and so is --patch", async () => {
  const upgraded = await createDsh({ host: MAIN_HOST, mock, agents });
  const [patch, row] = [join(upgraded.home, "extra.yml"), "- id: subagent-director\n"];
  const ROLES = `${row}  config: { roles: { a: { persona: !!js "'com' + 'puted'" } } }\n`;
  writeFileSync(upgraded.settingsFile, `${ROLES}${row}  config: { maxDepth: 2 }\n`);
  const next = await upgraded.web();
  await next.until(async () => /do not apply.*a later row/.test(await problems(next)));

  writeFileSync(upgraded.settingsFile, ROLES);
  await next.until(async () => (await problems(next)) === "");
  await save([set("roles.a.model", undefined, "large")], "roles", next);
  assert.deepEqual(await roles(next), { a: { persona: "computed", model: "large" } });
  assert.match(readFileSync(upgraded.settingsFile, "utf8"), /persona: !!js "'com' \+ 'puted'", model: large/);

  writeFileSync(upgraded.settingsFile, `${row}  name: old\n  config: { maxDepth: 2 }\n`);
  assert.match((await page(next)).sections.roles.overridden.en, /Delete the line `name: old`/);
  await next.stop();

  writeFileSync(join(upgraded.profile("headless"), "cordis.patch.yml"), ROLES);
  writeFileSync(patch, `${row}  config: { maxDepth: 2 }\n`);
  const { stderr } = await upgraded.launch(["--profile", "headless", "--patch", patch, "hello"]).done;
  assert.match(stderr, /do not apply.*the file given with --patch/);
});
