// Our slash commands in the page: their replies, their language, and the sign that orchestrate mode is on.
import assert from "node:assert/strict";
import { test } from "node:test";
import { createDsh, launchBrowser, offlineAgents, startMock, until } from "../support/index.ts";
import { COMPOSER, draftIn, NOTICE_READ, openPage, pickModel, send, sendCommand } from "./page.ts";

const mock = await startMock();
const rows = [{ id: "dsh-host", config: { agents: { demo: { preset: "demo" } } } }];
const settings = { ...NOTICE_READ, "subagent-director": { roles: { checker: { description: "Checks things." } } } };
const web = await (await createDsh({ mock, agents: offlineAgents(mock, []), rows, settings })).web();
const browser = await launchBrowser();

async function inNewSession(options: object, run: (page, session) => Promise<void>) {
  const session = await web.session(options);
  const page = await openPage(browser, web, { session: session.id, ...options });
  await run(page, session);
  assert.deepEqual(page.errors, []);
  await page.close();
}

test("a new session shows each reply, and the chat keeps them whole", () =>
  inNewSession({}, async (page) => {
    await sendCommand(page, "/agents");
    await page.getByText("No agent or subagent is running.").waitFor();
    await sendCommand(page, "/roles");
    await page.getByText("Checks things.").waitFor();
    await send(page, "hello [[say hi]]");
    await page.getByText("hi", { exact: true }).waitFor();
    await page.locator('[data-slot="conversation.chat.node"]').getByText("Checks things.").waitFor();
    assert.equal(await page.getByText("Checks things.").count(), 1);
  }));

test("a refused task says why, and is back in the composer", () =>
  inNewSession({ provider: "demo" }, async (page) => {
    await sendCommand(page, "/orchestrate write the docs");
    await page.getByText("The task was not started.").waitFor();
    await until(async () => (await draftIn(page)) === "/orchestrate write the docs");
    await pickModel(page, "scripted");
    await page.locator(COMPOSER).press("Enter");
    await until(() => mock.requestsWith("write the docs").some(({ system }) => system.includes("orchestrate mode")));
    await until(async () => (await draftIn(page)) === "");
  }));

test("the composer shows orchestrate mode for as long as it is on, and says when it cannot apply", () =>
  inNewSession({}, async (page, session) => {
    const sign = page.locator(".sv-mode");
    await sendCommand(page, "/orchestrate");
    await sign.getByText("Orchestrate: next message").waitFor();
    await send(page, "go [[hold once]] [[say went]]");
    await sign.getByText("Orchestrate: this turn").waitFor();
    mock.release("once");
    await sign.waitFor({ state: "detached" });

    await sendCommand(page, "/orchestrate on");
    await sign.getByText("Orchestrate: on").waitFor();
    await pickModel(page, "demo");
    await sign.getByText("Orchestrate: not in force").waitFor();
    await pickModel(page, "scripted");
    await sign.getByText("Orchestrate: on").waitFor();

    await page.close();
    await web.restart();
    const reopened = await openPage(browser, web, { session: session.id });
    await reopened.getByText("Orchestrate: on").waitFor();
    await sendCommand(reopened, "/orchestrate off");
    await reopened.locator(".sv-mode").waitFor({ state: "detached" });
    await reopened.close();
  }));

test("a reply is in the language of the page that asked", async () => {
  for (const [locale, reply] of Object.entries({ "zh-CN": "编排模式已关闭。", "en-US": "Orchestrate mode is off." }))
    await inNewSession({ locale }, async (page) => {
      await sendCommand(page, "/orchestrate off");
      await page.getByText(reply).waitFor();
    });
});
