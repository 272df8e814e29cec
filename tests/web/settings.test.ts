// The settings section: roles, defaults and agents.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { createDsh, launchBrowser, offlineAgents, startMock, until, writeFile } from "../support/index.ts";
import { button, NOTICE_READ, openPage, openSettings, titled } from "./page.ts";

const mock = await startMock();
const agents = offlineAgents(mock, ["claude-code"]);
const routes = { ...agents.routes, codex: { preset: "codex" }, demo: { preset: "demo" } };
const dsh = await createDsh({ mock, agents, settings: NOTICE_READ, rows: [{ id: "dsh-host", config: { agents: routes } }] });
const web = await dsh.web();
const session = await titled(web, "Settings test");
const browser = await launchBrowser();
const page = await openPage(browser, web, { session: session.id });
const panel = await openSettings(page);

const tab = (name: string) => page.getByRole("tab", { name, exact: true }).last().click();
const field = (label: string) => panel.getByLabel(label, { exact: true });
const errorBeside = (label: string) => field(label).locator("..").getByRole("alert");
const stored = async (section = "roles") => (await web.callPlugin("settings")).sections[section].value;
const storedIs = (expected, section?: string) =>
  until(async () => isDeepStrictEqual(await stored(section), expected), `the settings ${JSON.stringify(expected)}`);

/** Writes the file as an editor would, and waits until the page shows `shown`. */
async function store(section: object, shown: string, asWritten = true) {
  dsh.setSettings({ ...NOTICE_READ, "subagent-director": section });
  if (asWritten) await storedIs(section);
  await panel.getByText(shown).first().waitFor();
}

async function save() {
  await button(panel, "Save").click();
  await panel.getByRole("form").waitFor({ state: "detached" });
}

test("a role is added with every field, and HTML in its name stays text", async () => {
  const name = '<img src=x onerror="window.injected=1">';
  await button(panel, "Add role").click();
  const texts = {
    Id: "full",
    "Display name": name,
    Description: "Reviews",
    Persona: "Be {{brief}}.\nVery.",
    "Denied tools": "bash, write,",
    "Time limit (ms)": "5000",
    "Token budget": "900",
  };
  for (const [label, text] of Object.entries(texts)) await field(label).fill(text);
  await field("Provider").selectOption("scripted");
  await field("Model").selectOption("large");
  await field("Reasoning effort").selectOption("high");
  await field("Access").selectOption({ label: "Read only" });
  await field("Where it works").selectOption({ label: "The caller's folder" });
  await field("Allow only some tools").check();
  await field("Allowed tools").pressSequentially("read, grep");
  await button(panel, "Add fallback").click();
  await field("Provider").last().selectOption("claude-code");
  await field("Model").last().selectOption({ label: "Other…" });
  await field("Model id").pressSequentially("my-model");
  await save();
  assert.deepEqual((await stored()).roles.full, {
    displayName: name,
    description: "Reviews",
    persona: "Be {{brief}}.\nVery.",
    provider: "scripted",
    model: "large",
    reasoningEffort: "high",
    access: "read-only",
    isolation: "none",
    toolFilter: { allow: ["read", "grep"], deny: ["bash", "write"] },
    timeoutMs: 5000,
    maxTokens: 900,
    fallback: [{ provider: "claude-code", model: "my-model" }],
  });
  assert.equal(await panel.getByRole("heading").textContent(), name);
  assert.equal(await panel.locator("img").count(), 0);
});

test("errors stand beside their fields, and nothing is saved", async () => {
  const section = { roles: { taken: { description: "Is there" } } };
  await store(section, "Is there");
  await button(panel, "Add role").click();
  await field("Id").fill("taken");
  await button(panel, "Save").click();
  assert.match(await errorBeside("Id").textContent(), /Another role/);
  await field("Id").fill("free");
  await field("Time limit (ms)").fill("5 minutes");
  await button(panel, "Save").click();
  assert.match(await errorBeside("Time limit (ms)").textContent(), /whole number/);
  assert.deepEqual(await stored(), section);
  await button(panel, "Cancel").click();
});

test("an edit keeps what it did not touch, and asks before it replaces a change made elsewhere", async () => {
  const role = { description: "Mine", persona: "old", toolFilter: { allow: [], deny: ["bash"] }, colour: "red" };
  await store({ roles: { a: role } }, "Mine");
  await button(panel, "Edit a").click();
  await field("Description").fill("From the page");
  await field("Display name").fill("Alpha");
  const theirs = { a: { ...role, description: "From the file", persona: "new" }, b: { description: "Also new" } };
  await store({ roles: theirs }, "Also new");
  assert.equal(await field("Persona").inputValue(), "new");

  await button(panel, "Save").click();
  assert.match(await errorBeside("Description").textContent(), /From the file/);
  assert.deepEqual(await stored(), { roles: theirs });
  await save();
  assert.deepEqual(await stored(), {
    roles: { ...theirs, a: { ...theirs.a, description: "From the page", displayName: "Alpha" } },
  });
});

test("a file as someone typed it keeps its comments and spelling", async () => {
  const lines = [
    "\uFEFF# my settings",
    "ui-onboarding:",
    `  welcomeNoticeVersion: "${NOTICE_READ["ui-onboarding"].welcomeNoticeVersion}"`,
    "",
    "subagent-director:",
    "  roles:",
    "    审查:",
    "      # keep me",
    "      Display_Name: 审查员",
    "",
  ];
  dsh.setSettings(lines.join("\r\n"));
  await button(panel, "Edit 审查员").click();
  await field("Display name").fill("评审");
  await save();
  assert.deepEqual(await stored(), { roles: { 审查: { displayName: "评审" } } });
  assert.match(readFileSync(dsh.settingsFile, "utf8"), /^\uFEFF# my settings\r\n[^]*# keep me\r\n +Display_Name: 评审\r\n/);
});

test("a broken section is reported, and can be mended in the page", async () => {
  await store({ roles: { a: { description: "Broken", timeoutMs: "soon" }, b: { maxTokens: -1 } } }, "Broken");
  const report = page.locator(".sv-settings > [role=alert]");
  await report.getByText("roles.a.timeoutMs").waitFor();
  await panel.locator("[data-role=b]").getByText("This role has a problem").waitFor();
  await button(panel, "Edit a").click();
  await field("Time limit (ms)").fill("");
  await save();
  await report.getByText("roles.a.timeoutMs").waitFor({ state: "detached" });
  assert.match(await report.textContent(), /roles\.b\.maxTokens/);
  assert.equal(await panel.locator("[data-role=a]").getByText("This role has a problem").count(), 0);
  assert.match((await session.command("/roles")).text!, /Broken/);

  dsh.setSettings("subagent-director:\n  roles: [\n");
  await report.getByText(/\.ya?ml.*last good settings stay/).waitFor();
  assert.ok(await button(panel, "Edit a").isDisabled());
});

test("rename, duplicate, delete and undo work from the keyboard, and carry the default role along", async () => {
  const role = { description: "Keyed", colour: "red" };
  await store({ defaultRole: "a", roles: { a: role } }, "Keyed");
  const focusIs = (name: string) => button(panel, name).and(page.locator(":focus")).waitFor();
  const press = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await button(panel, "Edit a").press("Enter");
  await field("Id").and(page.locator(":focus")).waitFor();
  await press("End", "2", "Escape", "Enter");
  await focusIs("Edit a2");
  assert.deepEqual(await stored(), { defaultRole: "a2", roles: { a2: role } });

  await press("Tab", "Tab", "Enter");
  await focusIs("Undo");
  assert.deepEqual(await stored(), { roles: {} });
  await press("Enter");
  await focusIs("Edit a2");
  assert.deepEqual(await stored(), { defaultRole: "a2", roles: { a2: role } });

  await press("Tab", "Enter", "Enter");
  await focusIs("Edit a2 (copy)");
  assert.deepEqual((await stored()).roles["a2-copy"], { ...role, displayName: "a2 (copy)" });
});

test("undo brings a default role back after another default was picked", async () => {
  await store({ defaultRole: "Alpha", roles: { a: { displayName: "Alpha" }, b: { description: "Next" } } }, "Next", false);
  await button(panel, "Delete Alpha").click();
  await storedIs({ roles: { b: { description: "Next" } } });
  await store({ defaultRole: "b", roles: { b: { description: "Picked" } } }, "Picked");
  await button(panel, "Undo").click();
  await storedIs({ defaultRole: "b", roles: { a: { displayName: "Alpha" }, b: { description: "Picked" } } });
});

test("a draft outlasts Escape, a click beside the settings and another section", async () => {
  await button(panel, "Add role").click();
  await field("Id").fill("draft");
  await field("Persona").fill("Half a thought");
  const section = page.locator(".sv-settings");
  const leaves = [() => section.getByRole("tab").first().press("Escape"), () => page.mouse.click(2, 2)];
  for (const leave of leaves) {
    await leave();
    await section.waitFor({ state: "detached" });
    await openSettings(page);
  }
  await button(page, /^General/).click();
  await button(page, "Agents and roles").click();
  assert.deepEqual([await field("Id").inputValue(), await field("Persona").inputValue()], ["draft", "Half a thought"]);
  await button(panel, "Cancel").click();
  await button(panel, "Add role").click();
  assert.deepEqual([await field("Id").inputValue(), await field("Persona").inputValue()], ["", ""]);
  await button(panel, "Cancel").click();
});

test("in a window of 500 px, cards keep their names and buttons, and an error comes into view", async (t) => {
  await page.setViewportSize({ width: 500, height: 500 });
  t.after(() => page.setViewportSize({ width: 1280, height: 800 }));
  await store({ defaultRole: "code-reviewer", roles: { "code-reviewer": { displayName: "Reviewer" } } }, "Reviewer");
  const isWhole = (part) =>
    part.evaluate((element) => {
      const { left, right, top, bottom } = element.getBoundingClientRect();
      const shows = (x: number) => element.contains(document.elementFromPoint(x, (top + bottom) / 2));
      return element.scrollWidth <= element.clientWidth && shows(left + 2) && shows(right - 2);
    });
  await panel.getByRole("heading").evaluate((element) => element.scrollIntoView({ block: "center" }));
  for (const part of [panel.getByRole("heading"), button(panel, "Edit Reviewer"), button(panel, "Delete Reviewer")])
    assert.ok(await isWhole(part), String(part));
  await button(panel, "Add role").click();
  await button(panel, "Save").click();
  await until(() => isWhole(errorBeside("Id")), "the error to be in view");
  await button(panel, "Cancel").click();
});

test("starter roles and agent files are added, and what exists is left alone", async () => {
  await store({ roles: { architect: { description: "My own" } } }, "My own");
  await button(panel, "Add starter roles").click();
  await panel.getByText("left unchanged: architect").waitFor();
  writeFile(join(dsh.workspace, ".claude", "agents", "helper.md"), "---\nname: helper\ndescription: Helps out\n---\nHelp.\n");
  writeFile(join(dsh.workspace, ".claude", "agents", "vague.md"), "---\nname: vague\n---\nHelp.\n");
  await button(panel, "Import").click();
  await panel.locator("[data-role=helper]").waitFor();
  assert.match(await panel.getByRole("alert").textContent(), /^\.claude.agents.vague\.md.*description/);
  const { roles } = await stored();
  assert.equal(Object.keys(roles).length, 7);
  assert.deepEqual(roles.architect, { description: "My own" });
});

test("the defaults are picked from lists that follow the providers", async () => {
  await store({ roles: { a: { description: "Only" } } }, "Only");
  await tab("Defaults");
  await field("Provider").selectOption("scripted");
  await field("Model").selectOption("large");
  await field("Reasoning effort").selectOption("low");
  await button(panel, "Save").click();
  const roles = { a: { description: "Only" } };
  await storedIs({ roles, defaultProvider: "scripted", defaultModel: "large", defaultReasoningEffort: "low" });
  await button(panel, "Discard").and(page.locator("[aria-disabled=true]")).waitFor();

  await web.setRows([{ id: "dsh-host", config: { agents: { ...routes, fresh: { preset: "demo" } } } }]);
  await field("Provider").selectOption("fresh");
  await button(panel, "Save").click();
  await storedIs({ roles, defaultProvider: "fresh" });
});

test("an agent's card runs the doctor, and sets its model, its mode and whether it is offered", async () => {
  await tab("Agents");
  const [claude, codex, demo] = ["claude-code", "codex", "demo"].map((id) => panel.locator(`[data-agent=${id}]`));
  await button(claude, "Check").click();
  assert.match(await claude.getByRole("status").textContent(), /^Found · .*\d+\.\d+.* · answers/);
  writeFile(join(agents.home, ".claude/settings.json"), { sandbox: { enabled: true } });
  await button(claude, "Check").click();
  await claude.getByText(/Its commands are asked about.*sandbox\.enabled is set/).waitFor();
  writeFile(join(agents.home, ".claude/settings.json"), {});
  await button(codex, "Check").click();
  assert.match(await codex.getByRole("status").textContent(), /^Not found.*Fix: .*install/is);

  await button(claude, "Edit").click();
  await field("Default model").selectOption({ label: "Other…" });
  await field("Default model id").fill("claude-picked");
  await field("Permission mode").selectOption("acceptEdits");
  await save();
  await claude.getByText("Model: claude-picked · Permissions: acceptEdits").waitFor();
  await (await web.session({ provider: "claude-code" })).prompt("which model [[say this]]");
  assert.equal(mock.requestsWith("which model")[0]!.model, "claude-picked");

  await button(demo, "Edit").click();
  await field("Enabled").uncheck();
  await save();
  await demo.getByText("disabled").waitFor();
  assert.ok((await web.providers()).every(({ id }) => id !== "demo"));
});

test("the section follows dsh's language", async () => {
  dsh.setSettings({ ...NOTICE_READ, locale: { preference: "zh" } });
  await button(page, "智能体与角色").waitFor();
  await tab("角色");
  await button(panel, "添加入门角色").click();
  await panel.locator("[data-role=translator]").waitFor();
  assert.match((await stored()).roles.translator.description, /\p{Script=Han}/u);
  assert.match((await session.command("/agents")).text!, /\p{Script=Han}/u);
  assert.match((await session.command("/roles")).text!, /^6 个角色：/);
  assert.match((await session.command("/roles what")).text!, /不接受“what”/);
  assert.match((await session.command("/orchestrate off")).text!, /编排模式已关闭/);

  await button(panel, "导入").click();
  await panel.getByRole("alert").getByText("缺少 description").waitFor();

  await button(panel, "添加角色").click();
  await field("ID").fill("slow");
  await field("时间上限（毫秒）").fill("5 minutes");
  await button(panel, "保存").click();
  assert.match(await errorBeside("时间上限（毫秒）").textContent(), /^“5 minutes”不是 1 到 \d+ 之间的整数$/);
  await button(panel, "取消").click();

  dsh.setSettings({ ...NOTICE_READ, locale: { preference: "zh" }, "subagent-director": { roles: { a: { persona: [] } } } });
  await page.locator(".sv-settings > [role=alert]").getByText("roles.a.persona: 必须是文本，而不是列表").waitFor();

  await tab("智能体");
  const codex = panel.locator("[data-agent=codex]");
  await button(codex, "检查").click();
  await codex.getByText("找不到命令 `codex`").waitFor();
  await codex.getByText("解决办法：请用 `npm install -g @openai/codex` 安装").waitFor();
  assert.deepEqual(page.errors, []);
});
