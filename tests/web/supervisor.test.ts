// Subagents and the live view in the page, and what the page's channel lets through.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { API_CHANNEL, OWN_CHANNEL } from "../../plugin/names.ts";
import { alive, createDsh, launchBrowser, offlineAgents, root, startMock, until } from "../support/index.ts";
import { button, isWhollyShown, NOTICE_READ, openLiveView, openPage, openSession, openSettings, titled } from "./page.ts";

const SECRET = "value-that-stays-on-the-host";
const ARGUMENT = "argument-that-stays-on-the-host";
const SCRIPT = String.raw`cat >/dev/null; printf '<b>\033[31mkey\033[0m</b> %s\n' "$TOKEN" >&2; echo replied`;

const mock = await startMock();
const agents = offlineAgents(mock, ["claude-code"]);
const routes = {
  ...agents.routes,
  demo: { preset: "demo" },
  leaky: {
    command: ["sh", "-c", SCRIPT, ARGUMENT],
    input: "transcript",
    output: "text",
    promptVia: "stdin",
    env: { TOKEN: SECRET },
    models: [{ id: "m", args: [ARGUMENT] }],
  },
  broken: { command: ["sh", ARGUMENT], output: "nonsense", env: { TOKEN: SECRET } },
};
const rows = [
  { id: "dsh-host", config: { agents: routes } },
  { id: "subagent-director", config: { backgroundMode: "continuable" } },
  { insert: [{ id: "stall-forks", name: import.meta.resolve("./stall-forks.ts") }] },
];
const roles = { second: { provider: "claude-code", fallback: ["demo"] } };
const dsh = await createDsh({ mock, agents, rows, settings: { ...NOTICE_READ, "subagent-director": { roles } } });
const web = await dsh.web();
const browser = await launchBrowser();
const page = await openPage(browser, web, { session: (await web.session()).id });

const calls: string[] = [];
const received: Promise<string>[] = [];
page.on(
  "request",
  (request) => request.url().includes("/dsh-supervisor/call") && calls.push(request.postDataJSON().payload.name),
);
page.on("response", (response) => received.push(response.text().catch(() => "")));

const line = page.locator(".sv-subagent");
const delegate = (input: object) => `[[tool subagent_role ${JSON.stringify(input)}]]`;
const rowOf = (view, title: string) => view.locator("tbody", { has: button(page, title) });
const overviewOf = async (session: string) => (await web.callPlugin("overview")).rows.filter((row) => row.session === session);
const childAfterItsTurn = (session) => until(async () => (await session.children()).find(({ turns }) => turns.length > 0));
const pidIn = async (row) => Number(/pid (\d+)/.exec(await row.getByText(/^pid/).textContent())![1]);

test("create a role in the page, delegate to it, see its real model, release it", async () => {
  const panel = await openSettings(page);
  await button(panel, "Add role").click();
  await panel.getByLabel("Id", { exact: true }).fill("checker");
  await panel.getByLabel("Provider").selectOption("claude-code");
  await panel.getByLabel("Model").selectOption("sonnet");
  await button(panel, "Save").click();
  await button(panel, "Save").waitFor({ state: "detached" });
  await button(panel, "Edit checker").press("Escape");

  const session = await titled(web, "Lead");
  await session.prompt(
    `go ${delegate({ role: "checker", description: "Check it", prompt: "check this [[say fine]]" })} [[say sent]]`,
  );
  const row = rowOf(await openLiveView(page), "Check it");
  await row.getByText("Idle").waitFor();
  assert.match(await row.textContent(), /checker.*Claude Code \/ sonnet.*\d+ MiB.*110.*\$0\.\d+/);
  assert.match(mock.requestsWith("check this").find(({ client }) => client === "claude-code")!.model, /sonnet/);
  const pid = await pidIn(row);
  assert.match(
    (await session.command("/agents")).text!,
    new RegExp(`^- Lead · scripted/default.*\n  - Check it · role checker · claude-code/sonnet · idle .* pid ${pid}`, "m"),
  );

  await button(row, "Check it").click();
  await line.getByText("Claude Code / sonnet").waitFor();
  assert.ok(alive(pid));
  await button(line, "Release subagent").click();
  await button(line, "Released").waitFor();
  assert.ok(!alive(pid));
});

test("a subagent that its parent waits for shows its model, and can be stopped", async () => {
  const session = await titled(web, "Waits");
  const task = {
    provider: "scripted-b",
    model: "large",
    description: "Once",
    prompt: "wait [[hold never]]",
    run_in_background: false,
  };
  const { turn } = await session.send(`go ${delegate(task)} [[say over]]`);
  await button(await openLiveView(page), "Once").click();
  await line.getByText("scripted-b / large").waitFor();
  const view = await openLiveView(page);
  await button(view, "Stop Once").click();
  assert.equal((await turn()).text, "over");
  await button(view, "Close").click();
  await line.getByRole("button").waitFor({ state: "detached" });
});

test("a fork that has made no request says so, and does not show its parent's model", async () => {
  const session = await titled(web, "Forks");
  await session.prompt("first [[say one]]");
  await openSession(page, "Forks");
  await session.send('go [[tool subagent_fork {"description": "Copy", "prompt": "wait"}]] [[say over]]');
  await button(page, /^1 subagent/)
    .and(page.locator("[aria-haspopup]"))
    .click();
  await page.getByRole("treeitem", { name: /Copy/ }).last().click();
  await line.getByText("Not run yet").waitFor();
  await session.cancel();
});

test("Stop ends the turn and the process, from the keyboard", async () => {
  const session = await titled(web, "Counting", { provider: "demo" });
  const { turn } = await session.send("slow");
  await page.locator(".sv-entry").press("Enter");
  const row = rowOf(page.locator(".sv-live"), "Counting");
  await row.getByText("Working").waitFor();
  const pid = await pidIn(row);
  await button(row, "Stop Counting").press("Enter");
  assert.equal((await turn()).end.kind, "aborted");
  await row.getByText("Parked").waitFor();
  assert.ok(!alive(pid));

  await button(page.locator(".sv-live"), "Close").press("Shift+Tab");
  await page.keyboard.press("Tab");
  assert.equal(await page.locator(".sv-live :focus").getAttribute("aria-label"), "Close");
  await page.keyboard.press("Escape");
  await page.locator(".sv-entry:focus").waitFor();
});

test("Stop on a parent does what it says: it ends the subagent that it waits for, and spares the other", async () => {
  const session = await titled(web, "Parent");
  const task = { provider: "demo", prompt: "slow" };
  const calls = [{ description: "Spared" }, { description: "Awaited", run_in_background: false }];
  await session.send(calls.map((more) => delegate({ ...task, ...more })).join(" "));
  const view = await openLiveView(page);
  const [spared, awaited] = calls.map(({ description }) => rowOf(view, description));
  await awaited.getByText("Working").waitFor();
  const pids = [await pidIn(spared), await pidIn(awaited)];
  const stop = button(view, "Stop Parent");
  await stop.click();
  await awaited.waitFor({ state: "detached" });
  assert.deepEqual(pids.map(alive), [true, false]);
  assert.match(await stop.getAttribute("title"), /subagents that it waits for.*background go on/);
  await button(view, "Release Parent").click();
  await spared.waitFor({ state: "detached" });
  assert.ok(!alive(pids[0]));
  await button(view, "Close").click();
});

test("Release does not wake a parent, which hears of its subagents with the next message", async () => {
  const session = await web.session();
  await session.prompt(
    `${delegate({ provider: "demo", prompt: "slow" })} ${delegate({ prompt: "[[hold never]]" })} [[say sent]]`,
  );
  await web.callPlugin("release", { session: session.id });
  const { events } = await session.prompt("what now [[say nothing]]");
  assert.equal((await session.turns()).length, 2);
  assert.equal(events.filter(({ data }) => data.source?.kind === "subagent-settled").length, 2);
});

for (const verb of ["Stop", "Release"]) {
  test(`${verb} ends the background command of a session on dsh's own model, and does not wake it`, async () => {
    const session = await titled(web, `Serves ${verb}`, { permission: "danger-full-access" });
    const pidFile = join(dsh.workspace, verb);
    const server = { command: `echo $$ > ${pidFile}; exec sleep 1000`, description: "Serve", run_in_background: true };
    await session.prompt(`[[tool bash ${JSON.stringify(server)}]] [[say serving]]`);
    const pid = await until(() => existsSync(pidFile) && Number(readFileSync(pidFile, "utf8")));
    const view = await openLiveView(page);
    const row = rowOf(view, `Serves ${verb}`);
    await row.getByText("Background commands: 1").waitFor();
    await button(row, `${verb} Serves ${verb}`).click();
    await row.waitFor({ state: "detached" });
    assert.ok(!alive(pid));
    await button(view, "Close").click();
    await session.prompt("next [[say ok]]");
    assert.equal((await session.turns()).length, 2);
  });
}

test("a session that streams on dsh's own model is listed, and can be stopped", async () => {
  const session = await titled(web, "Streams");
  const { turn } = await session.send("[[slow]]");
  await session.streamed("word0");
  assert.match((await session.command("/agents")).text!, /^- Streams · scripted\/default · in a turn/m);
  await web.callPlugin("stop", { session: session.id });
  assert.equal((await turn()).end.kind, "aborted");
});

test("a subagent whose turn is over is idle, although its own subagent still works", async () => {
  const session = await web.session();
  await session.prompt(delegate({ prompt: `${delegate({ provider: "demo", prompt: "slow" })} [[say handed on]]` }));
  const child = await childAfterItsTurn(session);
  assert.equal((await overviewOf(child.id))[0].state, "idle");
  await web.callPlugin("release", { session: session.id });
});

test("a fallback ends the first agent's process, and its note is on the subagent's own page", async () => {
  const session = await web.session();
  const input = { role: "second", description: "Fell back", prompt: "[[fail 401]]" };
  await session.prompt(delegate(input));
  const child = await childAfterItsTurn(session);
  await until(async () => (await overviewOf(child.id)).map(({ route }) => route).join() === "demo");
  const other = await openPage(browser, web, { session: session.id });
  await button(await openLiveView(other), input.description).click();
  await other.getByText("Notes (1)").click();
  await other
    .locator(".sv-notes")
    .getByText(/is logged out, so demo\/default took the task/)
    .waitFor();
  await other.close();
});

test("the process of an agent that the session has left can be ended alone, also in a small window", async () => {
  const session = await titled(web, "A session whose title is longer than its column in a small window", {
    provider: "claude-code",
  });
  await session.prompt("hello [[say hi]]");
  await session.selectModel("demo");
  await session.prompt("hello");
  const [present, left] = await overviewOf(session.id);
  const small = await openPage(browser, web, { session: session.id });
  const rows = (await openLiveView(small)).locator(`tbody[data-session="${session.id}"]`);
  for (const width of [900, 700, 500]) {
    await small.setViewportSize({ width, height: 700 });
    await rows.first().evaluate((row) => row.scrollIntoView({ block: "center", inline: "start" }));
    for (const part of ["th", ".sv-state", ".sv-button >> nth=-1"])
      assert.ok(await isWhollyShown(rows.first().locator(part)), `${part} at ${width} px`);
  }
  await button(rows.last(), "Stop Claude Code").click();
  await until(async () => (await rows.count()) === 1);
  assert.deepEqual([present.pid, left.pid].map(alive), [true, false]);
  await small.close();
});

test("no env value, command or argument reaches the browser, and stderr is plain text", async () => {
  const session = await titled(web, "Leaky", { provider: "leaky" });
  assert.match((await session.prompt("hi")).text, /replied/);
  await openSession(page, "Leaky");
  const view = await openLiveView(page);
  await rowOf(view, "Leaky").getByText("<b>key</b>").waitFor();
  await button(view, "Close").click();
  const panel = await openSettings(page, 2);
  await panel.locator("[data-agent=broken]").getByRole("alert").waitFor();
  for (const card of ["leaky", "broken"].map((id) => panel.locator(`[data-agent=${id}]`))) {
    await button(card, "Check").click();
    await card.getByRole("status").waitFor();
  }
  await page.keyboard.press("Escape");
  const all = (await Promise.all(received)).join() + JSON.stringify(web.api.frames);
  assert.ok(all.includes("<b>key</b>"));
  for (const text of [SECRET, ARGUMENT, "cat >/dev/null"]) assert.ok(!all.includes(text), text);
});

test("the view asks each second while it is open, and never once it is closed", async () => {
  await page.clock.install();
  const view = await openLiveView(page);
  calls.length = 0;
  await until(() => calls.filter((name) => name === "overview").length > 1);
  await button(view, "Close").click();
  // The page's requests are reported in order, so each marker comes after all that went before it.
  const flush = () => Promise.all([page.waitForRequest("**/?marker"), page.evaluate(() => fetch("/?marker").then(() => {}))]);
  await flush();
  calls.length = 0;
  await page.clock.runFor(60_000);
  await flush();
  assert.ok(!calls.includes("overview"));
  assert.deepEqual(page.errors, []);
});

test("a call from a foreign origin is refused, and a bad call is named", async () => {
  const { channel, endpoint } = dsh.host === "0.1.0-rc.8" ? OWN_CHANNEL : API_CHANNEL;
  const body = JSON.stringify({ type: "client-request", rpcId: "1", method: endpoint, payload: { name: "overview" } });
  const post = (headers) =>
    web.fetch(`${channel}/${endpoint}`, { method: "POST", body, headers: { "content-type": "application/json", ...headers } });
  assert.equal((await post({ origin: web.origin })).status, 200);
  assert.equal((await post({ origin: "https://foreign.example" })).status, 403);
  assert.equal((await post({ "sec-fetch-site": "cross-site" })).status, 403);
  await assert.rejects(web.callPlugin("constructor"), /no call named constructor/);
  await assert.rejects(web.callPlugin("edit", { section: "locale", changes: [] }), /no settings/);
});

test("the client bundle is under 60 KB gzipped", () => {
  assert.ok(gzipSync(readFileSync(join(root, "dist", "client.js"))).length < 60_000);
});
