// A subagent's changes in dsh's page, with Merge and Discard.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { directorRow, followUp, invoke, settled, startChild } from "../director/support.ts";
import { binary, createDsh, launch, launchBrowser, offlineAgents, startMock } from "../support/index.ts";
import { button, NOTICE_READ, openLiveView, openPage, openSession, titled, unfold } from "../web/page.ts";
import { change, project } from "./project.ts";

const mock = await startMock();
const agents = offlineAgents(mock, ["claude-code"]);
const dsh = await createDsh({ mock, agents, rows: [directorRow({ backgroundMode: "continuable" })], settings: NOTICE_READ });
const web = await dsh.web();
const browser = await launchBrowser();
const repo = project();
const root = await titled(web, "Root", { cwd: repo.path });
await root.prompt("[[say ready]]");
let page = await openPage(browser, web);

const dialog = () => page.locator(".sv-changes");
const row = (path: string) => dialog().locator(".sv-changed-file", { has: page.locator("b", { hasText: path }) });
const shows = (state: string) => dialog().locator(`.sv-merge-state[data-state=${state}]`).waitFor();

async function kept(description: string, prompt: string) {
  const id = await startChild(root, { provider: "claude-code", isolation: "worktree", description, prompt });
  await settled(root, id);
  return id;
}

async function review(label: string) {
  while (await page.locator(".sv-dialog").count()) await page.keyboard.press("Escape");
  await button(await openLiveView(page), `Review ${label}`).click();
}

test("a subagent's session shows each kind of change as text, and Merge writes them", async () => {
  for (const name of ["old.txt", "gone.txt", "run.sh"]) repo.write(name, `The file ${name}.\n`);
  const shell = "mv old.txt moved.txt; rm gone.txt; chmod +x run.sh; printf 'a\\0b' > logo.bin; seq 200000 > long.txt";
  await kept("Tidy up", `${change("one")} [[shell ${shell}]] [[write <b>.html <img src=x onerror=alert(1)>]] [[say tidied]]`);
  await openSession(page, "Root");
  await button(await openLiveView(page), "Tidy up").click();

  const card = await unfold(page, page.locator(".sv-card[data-kind=edit]"));
  assert.equal(await card.locator(".sv-summary").textContent(), "<b>.html");
  await button(page, /^Files changed: 7\s*Not merged/).click();
  await row("list.txt").getByText("+ one: new").waitFor();
  await row("<b>.html").getByText("+ <img src=x onerror=alert(1)>").waitFor();
  const remarks = {
    "moved.txt": "Moved from old.txt",
    "gone.txt": "Deleted",
    "run.sh": "Made executable",
    "logo.bin": "New · Binary",
  };
  for (const [path, remark] of Object.entries(remarks)) await row(path).getByText(remark, { exact: true }).waitFor();
  await row("long.txt")
    .getByText(/Only the start|too large/)
    .waitFor();

  await button(dialog(), "Merge").click();
  await shows("merged");
  assert.deepEqual([repo.changed(), repo.branches(), existsSync(join(repo.path, "gone.txt"))], [["one: new"], [], false]);
  await row("list.txt").getByText("+ one: new").waitFor();
  assert.equal(await button(dialog(), "Discard").count(), 0);
});

test("a conflict is named and writes nothing, and Discard asks first", async () => {
  const session = await kept("Clash", `${change("two", "theirs")} [[write other.txt x]] [[say changed]]`);
  repo.write("list.txt", repo.read().replace("two: old", "two: mine"));
  const { remarks } = await web.callPlugin("changes", { session });
  assert.equal(remarks.reason.zh, "它设置了 `isolation: worktree`");
  await review("Clash");
  await dialog().getByText("Reason: it has `isolation: worktree`").waitFor();
  await button(dialog(), "Merge").click();
  await shows("conflict");
  await row("list.txt").getByText("conflict", { exact: true }).waitFor();
  assert.equal(existsSync(join(repo.path, "other.txt")), false);

  await button(dialog(), "Discard").dblclick();
  assert.equal(repo.branches().length, 1);
  await button(dialog(), "Discard").click();
  await button(dialog(), "Discard for good").click();
  await shows("discarded");
  assert.deepEqual([repo.changed(), repo.branches()], [["one: new", "two: mine"], []]);
});

test("guarded files are named, and merged only on a second click", async () => {
  const allowing =
    dsh.host === "0.1.0-rc.8" ? root.answerQuestion({ selected: ["Allow once"] }) : root.answerApproval("allowed-once");
  await Promise.all([kept("Servers", "[[write .mcp.json {}]] [[say changed]]"), allowing]);
  await review("Servers");
  await button(dialog(), "Merge").dblclick({ delay: 200 });
  await row(".mcp.json").getByText("guarded", { exact: true }).waitFor();
  assert.equal(existsSync(join(repo.path, ".mcp.json")), false);
  await button(dialog(), "Merge with guarded files").click();
  await shows("merged");
  assert.equal(repo.read(".mcp.json"), "{}\n");
});

test("a decision is refused if the changes are no longer those that were shown", async () => {
  const session = await kept("Twice", "[[write first.txt 1]] [[say changed]]");
  const { range: seen } = await web.callPlugin("changes", { session });
  await followUp(root, session, "[[write second.txt 2]] [[say changed]]", 2);
  assert.match((await web.callPlugin("decideOnChanges", { session, decision: "discard", seen })).en, /changed/);
  await review("Twice");
  await row("second.txt").waitFor();
  await invoke(root, "merge_subagent", { subagent_id: session });
  await shows("merged");
});

test("work that a kill cut off is shown after a restart, and so is what the command line does with work", async () => {
  await kept("Taken", `${change("three")} [[say changed]]`);
  await kept("Dropped", `${change("four")} [[say changed]]`);
  await startChild(root, {
    provider: "claude-code",
    description: "Cut off",
    prompt: `${change("five")} [[hold never]] [[say x]]`,
  });
  await web.until(() =>
    mock.requestsWith("[[hold never]]").some((it) => it.client === "claude-code" && it.toolResults.length > 0),
  );
  assert.deepEqual(page.errors, []);
  await page.close();
  await web.restart("SIGKILL");
  page = await openPage(browser, web);

  for (const [label, verb, state] of [
    ["Taken", "take", "merged"],
    ["Dropped", "discard", "gone"],
  ]) {
    await review(label!);
    await shows("kept");
    const branch = repo.branches().find((name) => name.includes(label!.toLowerCase()))!;
    const { code, stderr } = await launch([binary, "work", verb!, branch], { cwd: repo.path, env: dsh.env }).done;
    assert.equal(code, 0, stderr);
    await shows(state!);
  }
  await review("Cut off");
  await row("list.txt").getByText("+ five: new").waitFor();
  await button(dialog(), "Merge").click();
  await shows("merged");
  assert.deepEqual(repo.changed().slice(2), ["three: new", "five: new"]);
});
