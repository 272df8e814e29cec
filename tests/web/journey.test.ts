// The main job from end to end, in Chromium with the real CLIs. `.ci/run` repeats it on each older dsh.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { call, directorRow, followUp, idIn, settled } from "../director/support.ts";
import { alive, createDsh, launchBrowser, offlineAgents, scratch, startMock, until } from "../support/index.ts";
import { callAs } from "../support/leads.ts";
import {
  button,
  NOTICE_READ,
  openLiveView,
  openPage,
  openSession,
  openSettings,
  pickModel,
  send,
  titled,
  unfold,
} from "./page.ts";

const PERSONA = "You check things.\n第二行：用中文回答。";

test("chat, approve, save a role, delegate to it, continue, close, lead with a CLI, restart and go on", async (t) => {
  const mock = await startMock();
  const agents = offlineAgents(mock, ["claude-code", "codex"]);
  const dsh = await createDsh({ mock, agents, rows: [directorRow({ backgroundMode: "continuable" })], settings: NOTICE_READ });
  t.diagnostic(`dsh ${dsh.host}`);
  const web = await dsh.web();
  const browser = await launchBrowser();
  const chat = await titled(web, "Chat");
  let page = await openPage(browser, web, { session: chat.id });
  const said = (text: string) => page.locator("[data-conversation-scroll]").getByText(text, { exact: true }).first().waitFor();
  const latest = (client: string, text: string) => mock.requestsWith(text).findLast((request) => request.client === client)!;

  // Chat with Claude Code, and allow a command in our panel.
  const made = join(scratch(), "made");
  await pickModel(page, "claude-code");
  await send(page, `first words [[shell unconfined; touch ${made}]] [[say made it]]`);
  await page.locator(".sv-approval pre", { hasText: `touch ${made}` }).waitFor();
  assert.ok(!existsSync(made));
  await button(page.locator(".sv-approval"), "Allow once").click();
  await said("made it");
  assert.ok(existsSync(made));
  await unfold(page, page.locator(".sv-card[data-kind=execute][data-state=done]"));

  // Save a role.
  const panel = await openSettings(page);
  await button(panel, "Add role").click();
  await panel.getByLabel("Id", { exact: true }).fill("checker");
  await panel.getByLabel("Persona").fill(PERSONA);
  await panel.getByLabel("Provider").selectOption("codex");
  await button(panel, "Save").click();
  await button(panel, "Save").waitFor({ state: "detached" });
  await button(panel, "Edit checker").press("Escape");
  await panel.waitFor({ state: "detached" });

  // Delegate to it, continue, and close.
  const lead = await titled(web, "Lead");
  const task = (prompt: string, more = {}) =>
    call("subagent_role", { role: "checker", description: "Check it", prompt, ...more });
  const child = idIn((await lead.prompt(task("first task [[say checked]]"))).toolResults[0]!);
  assert.match(await settled(lead, child), /checked/);
  assert.ok(latest("codex", "first task").system.includes(PERSONA));
  const pidOfChild = async () => (await web.callPlugin("overview")).rows.find(({ session }) => session === child).pid;
  const pid = await pidOfChild();
  assert.match(await followUp(lead, child, "second task [[say checked again]]", 2), /checked again/);
  assert.equal(await pidOfChild(), pid);
  await button(await openLiveView(page), "Check it").click();
  await said("checked again");
  await page
    .locator(".sv-subagent")
    .getByText(/^Codex \//)
    .waitFor();
  await openSession(page, "Lead");
  await button(page, "Send message").waitFor();
  await send(page, `${call("close_subagent", { subagent_id: child })} [[say closed it]]`);
  await said("closed it");
  assert.ok(!alive(pid));
  assert.deepEqual(page.errors, []);

  // Claude Code leads: the result of one subagent comes with its call, and that of the other as a message.
  const delegate = (args: object) => callAs("claude-code", "subagent_role", args);
  const waited = delegate({ provider: "scripted", description: "Own model", prompt: "[[say waited for]]" });
  const left = delegate({ role: "checker", prompt: "[[hold left]] [[say left running]]", run_in_background: true });
  assert.match((await chat.prompt(`${left} ${waited}`)).text, /waited for/);
  mock.release("left");
  await until(async () => (await chat.turns()).length === 3);
  assert.equal(latest("claude-code", "\nleft running").userTexts.join().split("\nleft running").length, 2);
  const subagent_id = (await chat.children()).find(({ label }) => label === "Own model")!.id;

  // After a restart the agent resumes its own session, and the role is still there.
  await page.close();
  await web.restart();
  page = await openPage(browser, web, { session: chat.id });
  await unfold(page, page.locator(".sv-card[data-kind=execute][data-state=done]"));
  await send(page, "later words [[say still here]]");
  await said("still here");
  assert.ok(
    latest("claude-code", "later words").userTexts.some((text) => text.includes("first words") && !text.includes("later words")),
  );
  assert.equal(await page.locator("[data-notice=rebuilt]").count(), 0);
  const continued = await chat.prompt(callAs("claude-code", "send_message", { subagent_id, message: "[[say continued]]" }));
  assert.match(continued.text, /continued/);
  const told = (await chat.events()).filter(
    ({ type, data }) => type === "user/message" && data.source.kind === "subagent-settled",
  );
  assert.equal(told.length, 1);
  await openSession(page, "Lead");
  await send(page, `${task("third task", { run_in_background: false })} [[say all done]]`);
  await said("all done");
  assert.ok((await until(() => latest("codex", "third task"))).system.includes(PERSONA));
  assert.deepEqual(page.errors, []);
  assert.doesNotMatch(web.process.stderr, /switched off/);
});
