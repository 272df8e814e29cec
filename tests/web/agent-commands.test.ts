// The picked agent's own commands and skills in the composer's menu, and its MCP servers in the settings.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { addSkill, startServers } from "../own-commands/support.ts";
import { createDsh, launchBrowser, offlineAgents, startMock, until } from "../support/index.ts";
import { button, COMPOSER, draftIn, NOTICE_READ, openPage, openSettings, pickModel } from "./page.ts";

const mock = await startMock();
const agents = offlineAgents(mock, ["claude-code", "codex"]);
addSkill(join(agents.home, ".claude"), "tidy");
addSkill(join(agents.home, ".codex"), "sweep");
// dsh and Codex both read this folder.
addSkill(join(agents.home, ".agents"), "shared");
const config = (await startServers()).web;
const rows = [{ insert: [{ id: "mcp-web", name: "@deepseek-ai/dsh-mcp-client", config }] }];
const web = await (await createDsh({ mock, agents, rows, settings: NOTICE_READ })).web();
const browser = await launchBrowser();

test("the menu has the picked agent's commands beside dsh's, and a row runs its command", async () => {
  const session = await web.session({ provider: "claude-code" });
  const page = await openPage(browser, web, { session: session.id });
  const composer = page.locator(COMPOSER);
  const row = (name: string) => page.getByRole("option").filter({ has: page.getByText(new RegExp(`^${name}$`, "i")) });
  async function type(text: string) {
    await composer.press("ControlOrMeta+a");
    await composer.press("Backspace");
    await composer.pressSequentially(text);
  }

  await type("/tid");
  await row("tidy").getByText("Does tidy <b>things</b>").waitFor();
  await composer.press("Enter");
  await until(async () => (await draftIn(page)) === "/tidy ");
  await composer.pressSequentially("the shed [[say tidied]]");
  await composer.press("Enter");
  await page.getByText("tidied", { exact: true }).waitFor();
  assert.match(mock.lastBody("claude-code"), /Follow the tidy steps/);

  await type("/comp");
  await row("agent:compact").waitFor();
  await row("compact").waitFor();
  await type("/agent:context ");
  await composer.press("Enter");
  await page.getByText("Context Usage").waitFor();

  await type("/usr/bin is full [[say a path]]");
  await composer.press("Enter");
  await page.getByText("a path", { exact: true }).waitFor();

  /** dsh 0.1.0 closes the picker before it has taken the pick, and a menu that is opened in between is the last agent's. */
  const openMenu = ({ shown, gone }) =>
    until(async () => {
      await type("/");
      await row(shown).or(row(gone)).first().waitFor();
      return (await row(shown).isVisible()) && (await row(gone).count()) === 0;
    }, `a menu with ${shown} and without ${gone}`);
  await pickModel(page, "codex");
  await openMenu({ shown: "sweep", gone: "tidy" });
  await row("agent:shared").click();
  await composer.pressSequentially("now [[say shared]]");
  await composer.press("Enter");
  await until(() => /\$shared now.*Follow the shared steps/s.test(mock.lastBody("codex")));

  await pickModel(page, "scripted");
  await openMenu({ shown: "compact", gone: "sweep" });
  assert.deepEqual(page.errors, []);
});

test("a server that is ticked in the settings reaches the agent, and its header does not reach the page", async () => {
  const page = await openPage(browser, web);
  const card = (await openSettings(page, 2)).locator("[data-agent=claude-code]");
  for (const isOn of [true, false]) {
    await button(card, "Edit").click();
    const box = card.getByRole("group", { name: "MCP servers" }).getByLabel("web");
    assert.equal(await box.isChecked(), !isOn);
    await box.setChecked(isOn);
    await button(card, "Save").click();
    await box.waitFor({ state: "detached" });
    await (await web.session({ provider: "claude-code" })).prompt("[[say hi]]");
    assert.equal(mock.requests.findLast(({ client }) => client === "claude-code")!.tools.includes("mcp__web__peek"), isOn);
  }
  assert.doesNotMatch(JSON.stringify(await web.callPlugin("settings", {})), /hush/);
  assert.deepEqual(page.errors, []);
});
