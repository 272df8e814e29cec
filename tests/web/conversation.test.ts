// An external agent's conversation in the page: cards, approvals, notices, icons and warming.
import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { alive, createDsh, launchBrowser, offlineAgents, scratch, startMock, until, writeFile } from "../support/index.ts";
import { button, COMPOSER, NOTICE_READ, openPage, openSession, pickModel, send, titled } from "./page.ts";

const mock = await startMock();
const agents = offlineAgents(mock, ["claude-code", "codex", "gemini-cli"]);
const routes = {
  ...agents.routes,
  demo: { preset: "demo" },
  "named-like-qwen": { ...agents.routes.codex },
  "my-deepseek": { preset: "demo" },
  "claude-or-gemini": { preset: "demo" },
};
const rows = [
  { id: "dsh-host", config: { agents: routes } },
  // A start ahead of a message needs a free slot, and the earlier cases keep theirs.
  { id: "supervisor", config: { maxProcesses: 64 } },
];
const dsh = await createDsh({ mock, agents, rows, settings: NOTICE_READ });
const web = await dsh.web();
const browser = await launchBrowser();
const page = await openPage(browser, web, { session: (await web.session()).id });
const outside = scratch();

const chat = page.locator("[data-conversation-scroll]");
const approval = page.locator(".sv-approval");
const idle = () => button(page, "Send message").waitFor();
const said = (text: string) => chat.getByText(text, { exact: true }).waitFor();
const cards = () =>
  page
    .locator(".sv-card[data-kind]")
    .evaluateAll((all) => all.map((card) => `${card.dataset.state} ${card.querySelector(".sv-card-row").textContent}`));
const pidOf = async (session: string) => (await web.callPlugin("overview")).rows.find((row) => row.session === session)?.pid;

/** A session that has a row in the sidebar, open in the page. */
async function conversation(title: string, options = {}) {
  const session = await titled(web, title, options);
  await session.prompt("hello [[say hi]]");
  await openSession(page, title);
  return session;
}

// Codex asks only about what leaves its sandbox.
const shell = (route: string, cmd: string) =>
  route === "codex"
    ? `[[tool exec_command ${JSON.stringify({ cmd, sandbox_permissions: "require_escalated", justification: "outside" })}]]`
    : `[[shell ${cmd}]]`;

for (const route of ["claude-code", "codex", "gemini-cli"]) {
  test(`${route}: pick it, allow one command, deny another, type in mid-turn, reload`, async () => {
    const session = await conversation(`Work with ${route}`);
    const [allowed, denied] = ["allowed", "denied"].map((name) => join(outside, `${route}-${name}`));
    await pickModel(page, route);

    await send(page, `first ${shell(route, `touch ${allowed}`)} [[say made it]]`);
    await approval.locator("pre", { hasText: `touch ${allowed}` }).waitFor();
    await page.locator(".sv-card[data-kind=execute][data-state=running]").waitFor();
    assert.ok(!existsSync(allowed));
    await button(approval, "Allow once").click();
    await said("made it");
    assert.ok(existsSync(allowed));
    await idle();

    await send(page, `second ${shell(route, `touch ${denied}`)} [[say left it]]`);
    await button(approval, "Reject").click();
    await page.locator(".sv-card[data-state=failed]").waitFor();
    await idle();
    assert.ok(!existsSync(denied));

    await send(page, `third of ${route} [[hold ${route}]] [[say at last]]`);
    await until(() => mock.requestsWith(`third of ${route}`).length > 0);
    const aside = `aside for ${route}`;
    await send(page, `${aside} [[say noted]]`, "Control+Enter");
    await until(async () => JSON.stringify(await session.events()).includes(aside));
    mock.release(route);
    await said("noted");
    await idle();
    assert.equal(mock.requestsWith(aside).at(-1)!.userTexts.join().split(aside).length - 1, 1);

    const before = await cards();
    assert.deepEqual(
      before.map((card) => card.split(" ")[0]),
      ["done", "failed"],
    );
    await page.reload();
    await said("noted");
    assert.deepEqual(await cards(), before);
  });
}

test("a command allowed for the conversation is not asked about again", async () => {
  const session = await conversation("Always", { provider: "claude-code" });
  const file = join(outside, "always");
  await send(page, `go [[shell touch ${file}]] [[say once]]`);
  await button(approval, "Allow for this conversation").click();
  await said("once");
  await idle();
  rmSync(file);
  await session.prompt(`again [[shell touch ${file}]] [[say twice]]`);
  assert.ok(existsSync(file));
  assert.equal(session.approvals().length, 1);
});

test("an edit shows its changed lines in the approval and on its card, and a cancel withdraws the request", async () => {
  const session = await conversation("Edits", { provider: "claude-code" });
  const file = join(outside, "notes.txt");
  await send(page, `go [[write ${file} <i>new</i>]] [[say written]]`);
  await approval.getByText("+ <i>new</i>").waitFor();
  await button(approval, "Allow once").click();
  await said("written");
  assert.equal(readFileSync(file, "utf8"), "<i>new</i>\n");
  await page.locator(".sv-card[data-kind=edit] .sv-card-row").press("Enter");
  await page.locator(".sv-card").getByText("+ <i>new</i>").waitFor();

  await idle();
  await send(page, `more [[write ${join(outside, "never.txt")} no]]`);
  await approval.waitFor();
  await session.cancel();
  await approval.waitFor({ state: "detached" });
  await page.locator(".sv-card[data-state=stopped]").waitFor();
});

test("a terminal card has the output and the exit code, and HTML in it stays text", async () => {
  const html = '<img src=x onerror="window.injected=1">';
  writeFile(join(dsh.workspace, "page.html"), html);
  const session = await conversation("Terminal", { provider: "codex", permission: "danger-full-access" });
  await session.prompt("go [[shell cat page.html; exit 3]] [[say over]]");
  const card = page.locator(".sv-card[data-state=failed]");
  await card.getByText("exit code 3").click();
  await card.locator(".sv-terminal").getByText(html).waitFor();
  assert.equal(await card.locator("img").count(), 0);
});

test("a notice is named for what happened, and dsh's own context rows stay", async () => {
  const session = await titled(web, "Notices", { provider: "claude-code" });
  await session.prompt("hello [[say hi]]");
  await web.callPlugin("release", { session: session.id });
  rmSync(join(agents.home, ".claude", "projects"), { recursive: true });
  await session.prompt("again [[say back]]");
  await openSession(page, "Notices");
  await page.locator("[data-notice=rebuilt]").getByText("Session rebuilt").waitFor();
  await chat.getByText("Context injection").first().waitFor();
  await chat.getByText("claude-code started a new session").waitFor();
});

test("notices and a card's own note follow the page's language", async () => {
  const session = await titled(web, "Chinese", { provider: "codex", permission: "danger-full-access" });
  await session.prompt("go [[shell true]] [[say over]]");
  await web.callPlugin("release", { session: session.id });
  rmSync(join(agents.home, ".codex", "sessions"), { recursive: true });
  await session.prompt("again [[say back]]");
  const chinese = await openPage(browser, web, { session: session.id, locale: "zh-CN" });
  await chinese.locator("[data-notice=rebuilt]").getByText("codex 已开始新会话，并收到了本对话的历史记录。").waitFor();
  await chinese.locator(".sv-card[data-kind=execute] .sv-card-row").click();
  await chinese.getByText("已完成，无输出。").waitFor();
  assert.deepEqual(chinese.errors, []);
  await chinese.close();
});

const markOf = (element) => element.dataset.svBrand ?? element.dataset.svMonogram ?? null;

test("the picker shows the brand of the preset, else of the name, else a monogram", async () => {
  await conversation("Icons");
  const trigger = page.locator('[data-slot="conversation.input.model"] [aria-haspopup=menu]');
  await trigger.click();
  await page.getByRole("menuitem").first().click();
  const expected = {
    scripted: null,
    "claude-code": "claude",
    "gemini-cli": "gemini",
    "named-like-qwen": "codex",
    "my-deepseek": "deepseek",
    "claude-or-gemini": "C",
    demo: "D",
  };
  for (const [route, mark] of Object.entries(expected))
    assert.equal(await page.locator(`[role=group] > [id$=":-${route}"]`).evaluate(markOf), mark, route);
  await trigger.click();
  await pickModel(page, "my-deepseek");
  await trigger.locator("[data-sv-brand=deepseek]").waitFor();
  await pickModel(page, "scripted");
  await trigger.locator("[data-sv-brand]").waitFor({ state: "detached" });
});

test("a row shows the agent that runs next, also after a reload and beside a row of the same title", async () => {
  const twin = await conversation("Twin", { provider: "demo" });
  await pickModel(page, "my-deepseek");
  await conversation("Other", { provider: "claude-or-gemini" }).then((other) =>
    web.call("session.rename", { sessionId: other.id, title: "Twin" }),
  );
  const titles = page.getByRole("treeitem").getByText("Twin", { exact: true });
  const shown = () =>
    titles.evaluateAll((all) =>
      all
        .map((title) => `${title.dataset.svBrand ?? title.dataset.svMonogram}: ${title.title}`)
        .sort()
        .join(" | "),
    );
  const switched = async () => /^C: [^|]* \| deepseek: Next: my-deepseek\. Last turn: Demo/i.test(await shown());
  await until(switched);
  await page.reload();
  await until(switched);
  await twin.prompt("now");
  await until(async () => (await shown()).endsWith("deepseek: my-deepseek"));
});

test("an agent starts when it is picked, when its parked conversation is opened, and when the user types", async () => {
  const session = await conversation("Warm");
  await pickModel(page, "demo");
  const first = await until(() => pidOf(session.id));
  assert.match((await session.prompt("hello")).text, new RegExp(`process ${first}\\b`));

  await conversation("Elsewhere");
  await web.callPlugin("release", { session: session.id });
  assert.ok(!alive(first));
  await openSession(page, "Warm");
  await until(() => pidOf(session.id));

  await web.callPlugin("release", { session: session.id });
  await page.locator(COMPOSER).fill("a");
  await until(() => pidOf(session.id));
});

test("the page threw nothing", () => assert.deepEqual(page.errors, []));
