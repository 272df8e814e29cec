// Subagents' requests in the root session's page. `.ci/run` repeats this on each older dsh.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { call, directorRow, followUp, invoke, section, settled, startChild } from "../director/support.ts";
import { newFile } from "../permissions/support.ts";
import { createDsh, launchBrowser, offlineAgents, startMock } from "../support/index.ts";
import { callAs } from "../support/leads.ts";
import { button, NOTICE_READ, openLiveView, openPage, openSession, titled } from "./page.ts";

const mock = await startMock();
const agents = offlineAgents(mock, ["claude-code"]);
const roles = { reader: { access: "read-only" } };
const rows = [directorRow({ backgroundMode: "continuable" })];
const dsh = await createDsh({ mock, agents, rows, settings: { ...NOTICE_READ, ...section({ roles }) } });
const web = await dsh.web();
const root = await titled(web, "Root");
await root.prompt("[[say ready]]");
const page = await openPage(await launchBrowser(), web);
await openSession(page, "Root");

/** dsh 0.1.0 shows a subagent's request in its question panel. */
const isQuestion = dsh.host === "0.1.0-rc.8";
const panel = page.locator(isQuestion ? "[data-question-key]" : ".sv-approval");

async function choose(label: string) {
  const question = page.locator("[data-question-key]");
  await question.getByText(label, { exact: true }).click();
  await button(question, "Submit").click();
}

const decide = (label: string) => (isQuestion ? choose(label) : button(panel, label).click());

async function stateOf(session: string) {
  const { rows } = await web.callPlugin("overview", {});
  return rows.find((row) => row.session === session)?.state;
}

test("a nested subagent is answered from the idle root session, and its request goes when it is closed", async () => {
  const [allowed, withdrawn] = [newFile(agents.home), newFile(agents.home)];
  const prompt = `[[write ${allowed} one]] [[write ${withdrawn} two]]`;
  const nested = callAs("claude-code", "subagent_role", { description: "Tidy the notes", prompt });
  const top = await startChild(root, { provider: "claude-code", description: "Plan the release", prompt: nested });
  await panel.getByText("Plan the release › Tidy the notes (claude-code/default)").waitFor();
  await panel.getByText("+ one").waitFor();
  await decide("Allow once");
  await panel.getByText("+ two").waitFor();
  assert.ok(existsSync(allowed));

  const live = await openLiveView(page);
  await live.locator("[data-state=waiting]", { hasText: "Tidy the notes" }).getByText("Waiting for you").waitFor();
  await button(live, /^Release.*Tidy the notes/).click();
  await panel.waitFor({ state: "detached" });
  await page.keyboard.press("Escape");
  await settled(root, top);
  assert.equal(existsSync(withdrawn), false);
});

test("two requests at once are each answered, also after the page is loaded again", async () => {
  const files = [newFile(agents.home), newFile(agents.home)];
  const children: string[] = [];
  for (const file of files) {
    const child = await startChild(root, { provider: "claude-code", description: "Pair", prompt: `[[write ${file} text]]` });
    await web.until(async () => (await stateOf(child)) === "waiting");
    children.push(child);
  }
  await page.reload();
  const shown = async () => {
    const text = await panel.innerText();
    return files.findIndex((file) => text.includes(file));
  };
  await panel.getByText("+ text").waitFor();
  const first = await shown();
  await decide("Reject");
  await settled(root, children[first]!);
  await panel
    .getByText(files[1 - first])
    .first()
    .waitFor();
  await decide("Allow for this conversation");
  await settled(root, children[1 - first]!);
  assert.deepEqual([existsSync(files[first]!), existsSync(files[1 - first]!)], [false, true]);
});

test("a subagent on one of dsh's models is held to its role, asks to go beyond it, and its result lists a refusal", async () => {
  const [unasked, allowed, refused] = [newFile(dsh.workspace), newFile(dsh.workspace), newFile(dsh.workspace)];
  const escalate = (file: string) =>
    call("bash", {
      command: `touch ${file}`,
      description: "Touch",
      sandbox_permissions: "workspace-write",
      justification: "Needed",
    });
  const prompt = `[[write ${unasked} text]] ${escalate(allowed)} ${escalate(refused)} [[say over]]`;
  const child = await startChild(root, { role: "reader", description: "Review", prompt });
  await panel.getByText(`touch ${allowed}`).waitFor();
  assert.equal(await panel.getByText("Allow for this conversation").count(), 0);
  await web.until(async () => (await stateOf(child)) === "waiting");
  await decide("Allow once");
  await panel.getByText(`touch ${refused}`).waitFor();
  await decide("Reject");
  assert.match(await settled(root, child), /1 request was denied.*\nDenied: touch .*\nThe user did not allow it/);
  assert.deepEqual([unasked, allowed, refused].map(existsSync), [false, true, false]);
  assert.doesNotMatch(
    JSON.stringify(mock.requestsWith(unasked).findLast(({ toolResults }) => toolResults.length === 3)),
    /rejected automatically/,
  );
});

test("questions come up from an agent CLI and from one of dsh's models", async () => {
  const options = ["Red", "Blue"].map((label) => ({ label, description: `In ${label}` }));
  const question = { question: "Which colour?", header: "Colour", options };
  const ofDsh = call("ask_user_question", { questions: [{ id: "colour", ...question }] });
  for (const [provider, prompt] of [
    ["claude-code", call("AskUserQuestion", { questions: [{ ...question, multiSelect: false }] })],
    ["scripted", ofDsh],
  ]) {
    const child = await startChild(root, { provider, description: "Paint", prompt });
    await page.getByText(`Subagent Paint (${provider}/default) · Colour`).waitFor();
    await choose("Blue");
    assert.match(await settled(root, child), /done: .*Blue/);
  }
});

test("raising the session's permissions, as a denial advises, unblocks the same subagent", async () => {
  await root.setPermission("read-only");
  const write = (file: string) => `[[write ${file} text]] [[say over]]`;
  const files = [newFile(dsh.workspace), newFile(dsh.workspace)];
  const children = [await startChild(root, { provider: "claude-code", prompt: write(files[0]!) })];
  await decide("Reject");
  await settled(root, children[0]!);
  children.push(await startChild(root, { prompt: write(files[1]!) }));
  await settled(root, children[1]!);
  assert.deepEqual(files.map(existsSync), [false, false]);
  await root.setPermission("workspace-write");
  for (const [at, child] of children.entries()) await followUp(root, child, write(files[at]!), 2);
  assert.deepEqual(files.map(existsSync), [true, true]);
});

test("a session that dsh never lets ask is not asked for its subagents either", async () => {
  await root.setPermission("danger-full-access");
  const file = newFile(dsh.workspace);
  const input = {
    role: "reader",
    provider: "claude-code",
    prompt: `[[write ${file} text]] [[say over]]`,
    run_in_background: false,
  };
  const { text } = await invoke(root, "subagent_role", input);
  assert.deepEqual([text.match(/Denied: /g)?.length, existsSync(file), page.errors], [1, false, []]);
  assert.match(text, /`access: read-only`/);
});
