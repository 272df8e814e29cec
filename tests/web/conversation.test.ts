// An external agent's conversation in the page: cards, approvals, notices, icons and warming.
import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { alive, createDsh, launchBrowser, offlineAgents, scratch, startMock, until, writeFile } from "../support/index.ts";
import {
  button,
  COMPOSER,
  isWhollyShown,
  NOTICE_READ,
  openPage,
  openPicker,
  openSession,
  PICKER,
  pickModel,
  send,
  titled,
  unfold,
} from "./page.ts";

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
  { insert: [{ id: "old-notice", name: import.meta.resolve("./old-notice.ts") }] },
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

// Only what leaves the sandbox is asked about.
const shell = (route: string, cmd: string) =>
  route === "codex"
    ? `[[tool exec_command ${JSON.stringify({ cmd, sandbox_permissions: "require_escalated", justification: "outside" })}]]`
    : `[[shell unconfined; ${cmd}]]`;

for (const route of ["claude-code", "codex", "gemini-cli"]) {
  test(`${route}: pick it, allow one command, deny another, type in mid-turn, reload`, async () => {
    const session = await conversation(`Work with ${route}`);
    const [allowed, denied] = ["allowed", "denied"].map((name) => join(outside, `${route}-${name}`));
    await pickModel(page, route);

    await send(page, `first ${shell(route, `touch ${allowed}`)} [[say made it]]`);
    await approval.locator("pre", { hasText: `touch ${allowed}` }).waitFor();
    await page.locator(".sv-card[data-kind=execute][data-state=running]").waitFor({ state: "attached" });
    assert.ok(!existsSync(allowed));
    await button(approval, "Allow once").click();
    await said("made it");
    assert.ok(existsSync(allowed));
    await idle();

    await send(page, `second ${shell(route, `touch ${denied}`)} [[say left it]]`);
    await button(approval, "Reject").click();
    await unfold(page, page.locator(".sv-card[data-state=rejected]"));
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
      ["done", "rejected"],
    );
    await page.reload();
    await said("noted");
    assert.deepEqual(await cards(), before);
  });
}

test("a command allowed for the conversation is not asked about again", async () => {
  const session = await conversation("Always", { provider: "claude-code" });
  const file = join(outside, "always");
  await send(page, `go [[shell unconfined; touch ${file}]] [[say once]]`);
  await button(approval, "Allow for this conversation").click();
  await said("once");
  await idle();
  rmSync(file);
  await session.prompt(`again [[shell unconfined; touch ${file}]] [[say twice]]`);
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
  await idle();
  await (await unfold(page, page.locator(".sv-card[data-kind=edit] .sv-card-row"))).press("Enter");
  await page.locator(".sv-card").getByText("+ <i>new</i>").waitFor();

  await send(page, `more [[write ${join(outside, "never.txt")} no]]`);
  await approval.waitFor();
  await session.cancel();
  await approval.waitFor({ state: "detached" });
  await unfold(page, page.locator(".sv-card[data-state=stopped]"));
});

test("a terminal card has the output and the exit code, and HTML in it stays text", async () => {
  const html = '<img src=x onerror="window.injected=1">';
  writeFile(join(dsh.workspace, "page.html"), html);
  const session = await conversation("Terminal", { provider: "codex", permission: "danger-full-access" });
  await session.prompt("go [[shell cat page.html; exit 3]] [[say over]]");
  await said("over");
  const card = await unfold(page, page.locator(".sv-card[data-state=failed]"));
  await card.getByText("exit code 3").click();
  await card.locator(".sv-terminal").getByText(html).waitFor();
  assert.equal(await card.locator("img").count(), 0);
});

test("a notice is named for what happened, and shows in a finished turn", async () => {
  const session = await titled(web, "Notices", { provider: "claude-code" });
  await session.prompt("hello [[say hi]]");
  await web.callPlugin("release", { session: session.id });
  rmSync(join(agents.home, ".claude", "projects"), { recursive: true });
  await session.prompt("again [[shell echo folded]] [[say back]]");
  await openSession(page, "Notices");
  await page.locator("[data-notice=rebuilt]").getByText("Session rebuilt").waitFor();
  await chat.getByText("claude-code started a new session").waitFor();
  // 0.2 draws none of its own context messages.
  if (dsh.host.startsWith("0.1")) await unfold(page, chat.getByText("Context injection"));
});

test("a notice that version 0.1.0 logged keeps its title and its Chinese", async () => {
  const session = await web.session();
  await session.prompt('old notice [[tool glob {"pattern":"*"}]] [[say over]]');
  const chinese = await openPage(browser, web, { session: session.id, locale: "zh-CN" });
  await chinese.locator("[data-notice=denied]").getByText("无人可以询问。").waitFor();
  await chinese.close();
});

test("a turn that the agent began by itself says so, once", async () => {
  const session = await conversation("Own turn", { provider: "claude-code", permission: "danger-full-access" });
  const gate = join(outside, "gate");
  const command = `until [ -e ${gate} ]; do sleep 0.1; done`;
  await session.prompt(`go [[tool Bash ${JSON.stringify({ command, run_in_background: true })}]] [[say started]]`);
  writeFile(gate, "");
  await page.locator("[data-notice=ownTurn]").getByText("The agent continued by itself").waitFor();
  await session.web.until(async () => (await session.turns()).length === 3);
  assert.equal(await page.locator("[data-notice=ownTurn], [data-turn-trigger]").count(), 1);
});

test("a question and a plan are answered in dsh's own panels", async () => {
  const session = await conversation("Asks", { provider: "claude-code" });
  const options = ["Red", "Blue"].map((label) => ({ label, description: `In ${label}` }));
  const questions = [{ question: "Which colour?", header: "Colour", multiSelect: false, options }];
  const asked = await session.send(`[[tool AskUserQuestion ${JSON.stringify({ questions })}]]`);
  await page.getByRole("radio", { name: /Blue/ }).click();
  await button(page, "Submit").click();
  assert.match((await asked.turn()).text, /Blue/);

  await session.setPlanMode(true);
  // In its own plan mode, Claude Code refuses an inline plan and names the file that it wants.
  const [planFile] = /\/[^\s"]+\/plans\/[\w-]+\.md/.exec((await session.prompt('[[tool ExitPlanMode {"plan":"x"}]]')).text)!;
  await session.send(`[[write ${planFile} # Paint it]] [[tool ExitPlanMode {}]] [[say painting]]`);
  await page.locator('[data-slot="conversation.composer"]').getByText("Paint it", { exact: true }).waitFor();
  await button(page, "Approve").click();
  await said("painting");
  await chat.getByText("The plan was approved, and plan mode is off.").waitFor();
});

test("in a small window, an approval shows the file's name, its counts on one line, and every button", async () => {
  const session = await web.session({ provider: "claude-code" });
  const file = join(outside, "a-folder-with-a-long-name/".repeat(6), "the-file.txt");
  await session.send(`[[tool Write ${JSON.stringify({ file_path: file, content: "line\n".repeat(120) })}]]`);
  const small = await openPage(browser, web, { session: session.id, viewport: { width: 500, height: 600 } });
  const panel = small.locator(".sv-approval");
  const count = panel.getByText("+120", { exact: true });
  assert.ok((await count.boundingBox()).height < 25);
  const name = await panel
    .getByText(/the-file\.txt$/)
    .first()
    .evaluate((element) => {
      const range = document.createRange();
      range.selectNodeContents(element);
      return { end: range.getBoundingClientRect().right, edge: element.getBoundingClientRect().right };
    });
  assert.ok(name.end <= name.edge + 1, "the name is cut off");
  for (const part of [count, ...(await panel.locator("footer button").all())]) assert.ok(await isWhollyShown(part), String(part));
  await button(panel, "Reject").click();
  await small.close();
});

test("notices and a card's own note follow the page's language, also in a fork", async () => {
  const session = await titled(web, "Chinese", { provider: "codex", permission: "danger-full-access" });
  await session.prompt("go [[shell true]] [[say over]]");
  await web.callPlugin("release", { session: session.id });
  rmSync(join(agents.home, ".codex", "sessions"), { recursive: true });
  await session.prompt("again [[say back]]");
  const fork = await session.fork();
  const chinese = await openPage(browser, web, { session: fork.id, locale: "zh-CN" });
  await chinese.locator("[data-notice=rebuilt]").getByText("codex 已开始新会话，并收到了本对话的历史记录。").waitFor();
  await (await unfold(chinese, chinese.locator(".sv-card[data-kind=execute] .sv-card-row"))).click();
  await chinese.getByText("已完成，无输出。").waitFor();
  assert.deepEqual(chinese.errors, []);
  await chinese.close();
});

const markOf = (element) => element.dataset.svBrand ?? element.dataset.svMonogram ?? null;

test("the picker shows the brand of the preset, else of the name, else a monogram", async () => {
  await conversation("Icons");
  const trigger = page.locator(PICKER);
  const groupOf = await openPicker(page);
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
    assert.equal(await groupOf(route).locator("> div[id]").evaluate(markOf), mark, route);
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
