// From dsh to the CLIs' own interfaces and back, by its commands and in its page.
import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { keepers, notices } from "../dsh/support.ts";
import { startAccount } from "../support/accounts.ts";
import { createDsh, launchBrowser, offlineAgents, scratch, startMock, until } from "../support/index.ts";
import { button, NOTICE_READ, openPage, send } from "../web/page.ts";
import { assertTurns, beginOwnSession, openInterface, skipOnboarding, UNKNOWN_ID } from "./support.ts";

const SECRET = "the-routes-own-key";
const mock = await startMock();
const machine = offlineAgents(mock, ["claude-code", "codex"]);
const account = mkdirSync(join(machine.home, "work's $HOME"), { recursive: true })!;
const limited = await startAccount(mock, "claude-code");
const agents = {
  limited: { preset: "claude-code", env: limited.env, fallback: "codex" },
  "claude-code": { env: { CLAUDE_CONFIG_DIR: account } },
  codex: { env: { OPENAI_API_KEY: SECRET, DB_PASS: "hunter2" } },
};
const dsh = await createDsh({ mock, agents: machine, rows: [{ id: "dsh-host", config: { agents } }], settings: NOTICE_READ });
const web = await dsh.web();
const browser = await launchBrowser();

for (const provider of ["claude-code", "codex"]) {
  test(`${provider} has the turns taken in its own interface, also after a restart`, async () => {
    const cwd = mkdirSync(join(scratch(), "it's a $(folder)"), { recursive: true })!;
    skipOnboarding(machine, cwd, account);
    const session = await web.session({ provider, cwd });
    const [first, second, third] = ["first", "second", "third"].map((word) => `${word} of ${provider}`);
    const warm = () => web.callPlugin("warm", { session: session.id, selection: { provider, model: "default" } });
    assert.match((await session.command("/terminal")).text!, /no session in this conversation yet/);

    const running = await session.send(`${first} [[hold ${provider}]] [[say heron]]`);
    await until(() => mock.requestsWith(first).length > 0);
    assert.match((await session.command("/terminal")).text!, /it is in a turn/);
    mock.release(provider);
    assert.equal((await running.turn()).text, "heron");

    const before = keepers(web).length;
    const { text } = await session.command("/terminal");
    assert.equal(keepers(web).length, before - 1);
    assert.doesNotMatch(text!, new RegExp(`${SECRET}|hunter2|--settings`));
    await warm();
    await web.restart();
    await session.command("/agents");
    await warm();

    const tty = await openInterface(machine, text!.split("\n")[2]!, "heron", { ROUTE_OPENAI_API_KEY: SECRET });
    assert.deepEqual(keepers(web), []);
    await tty.say(mock, second);
    if (provider === "codex") assert.match((await session.prompt("too early")).end.error.message, /open in a terminal/);
    await tty.quit();

    const back = await session.prompt(`${third} [[say three]]`);
    assert.equal(back.text, "three");
    assertTurns(mock, [first, second, third]);
    assert.match(notices(back).join("\n"), /back from the terminal.*not shown here/);
    assert.deepEqual(notices(await session.prompt("fourth [[say four]]")), []);
  });
}

test("/resume lists sessions, refuses a wrong id, and brings one in", async () => {
  const cwd = scratch();
  const id = await beginOwnSession(machine, "codex", cwd, "begun alone");
  const session = await web.session({ provider: "codex", cwd });
  assert.match((await session.command("/resume")).text!, new RegExp(`${id}  begun alone`));
  assert.equal((await session.command(`/resume ${UNKNOWN_ID}`)).kind, "error");
  assert.equal((await session.command(`/resume ${id}`)).kind, "success");
  assert.match(notices(await session.prompt("continued in dsh")).join("\n"), /earlier turns are not shown here/);
  assertTurns(mock, ["begun alone", "continued in dsh"]);
});

test("on a fallback, its sessions are listed, and one that is brought in takes the next turn", async () => {
  const cwd = scratch();
  const id = await beginOwnSession(machine, "codex", cwd, "begun on the fallback");
  const session = await web.session({ provider: "limited", cwd });
  limited.spend();
  await session.prompt("at the limit");
  const asked = { session: session.id, selection: { provider: "codex", model: "default" }, language: "en" };
  assert.match(JSON.stringify(await web.callPlugin("listSessions", asked)), new RegExp(id));
  assert.match((await session.command(`/resume ${id}`)).text!, /^codex continues/);
  limited.refill();
  await (await web.session({ provider: "limited", cwd })).prompt("this shows that the limit is over");
  await session.prompt("after the reset");
  assertTurns(mock, ["begun on the fallback", "after the reset"]);
});

const PAGES = [
  { locale: "en-US", colorScheme: "light", open: "Terminal", bringIn: "Bring in", show: /^Release and/, wrong: /has no session/ },
  { locale: "zh-CN", colorScheme: "dark", open: "终端", bringIn: "引入", show: /^释放并/, wrong: /没有会话/ },
];
for (const { open, bringIn, show, wrong, ...options } of PAGES) {
  test(`the page brings in a picked session and shows its command, in ${options.locale}`, async () => {
    const [cwd, title] = [scratch(), `<b>picked</b> in ${options.locale}`];
    const id = await beginOwnSession(machine, "codex", cwd, title);
    const session = await web.session({ provider: "codex", cwd });
    const page = await openPage(browser, web, { session: session.id, ...options });
    const dialog = page.locator(".sv-terminal-dialog");
    await button(page.locator("[data-composer-card]"), open).click();
    await dialog.getByRole("textbox").fill(UNKNOWN_ID);
    await button(dialog, bringIn).click();
    await dialog.getByText(wrong).waitFor();
    await dialog.getByText(title).click();
    await button(dialog, bringIn).click();
    await dialog.getByRole("status").getByText(id).waitFor();
    await page.keyboard.press("Escape");

    await send(page, `from the page in ${options.locale} [[say egret]]`);
    await until(async () => (await session.turns()).length > 0);
    assertTurns(mock, [title, `from the page in ${options.locale}`]);
    await button(page.locator("[data-composer-card]"), open).click();
    await button(dialog, show).click();
    assert.match(await dialog.locator(".sv-command").textContent(), new RegExp(`resume ${id}$`));
    assert.deepEqual(page.errors, []);
    await page.close();
  });
}
