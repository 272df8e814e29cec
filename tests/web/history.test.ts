// The history of runs in dsh: what is recorded there, and the page that shows it.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { scaleOf } from "../../client/history/scale.ts";
import { call, section } from "../director/support.ts";
import { binary, createDsh, launchBrowser, offlineAgents, run, startMock, until } from "../support/index.ts";
import { callAs } from "../support/leads.ts";
import { button, NOTICE_READ, openLiveView, openPage, titled } from "./page.ts";

const mock = await startMock();
const agents = offlineAgents(mock, ["claude-code", "codex"]);
const rows = [{ id: "dsh-host", config: { agents: agents.routes } }];
const roles = { coder: { provider: "codex" }, native: { provider: "scripted-b", model: "small" } };
const dsh = await createDsh({ mock, agents, rows, settings: { ...NOTICE_READ, ...section({ roles }) } });
let web = await dsh.web();
const browser = await launchBrowser();

const cli = (...args: string[]) => run([binary, ...args], { env: agents.env, input: "" });
const stored = async (...args: string[]) =>
  (await cli("history", "--json", ...args)).stdout
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));

test("a team's runs are shown while they work and afterwards, each with its own commands and tokens", async () => {
  const session = await titled(web, "Team", { provider: "claude-code" });
  const start = (role: string, description: string, prompt: string) =>
    callAs("claude-code", "subagent_role", { role, description, prompt });
  const slow = "until test -e go; do sleep 0.1; done";
  const { turn } = await session.send(
    `ship <b>it</b> ${start("coder", "Build", "build [[shell exit 3]] [[say built]]")} ` +
      `${start("native", "Check", `check [[shell exit 4]] [[write notes.txt hi]] [[shell ${slow}]] [[say checked]]`)} [[say shipped]]`,
  );
  const page = await openPage(browser, web, { session: session.id });
  const view = await openLiveView(page);
  await view.locator("tbody", { hasText: "Check" }).getByText(slow).waitFor();

  await button(view, "History").click();
  await button(page.locator(".sv-history"), "Team").click();
  await page
    .locator(".sv-run")
    .getByText(/^ship <b>it<\/b>/)
    .waitFor();
  const lanes = page.locator(".sv-lanes li");
  await lanes.getByText(slow).waitFor();
  const [lead] = await stored(session.id);
  await run(["touch", join(lead.folder, "go")], { env: agents.env });
  assert.match((await turn()).text, /shipped/);
  await until(async () => (await page.locator('.sv-bar[data-outcome="done"]').count()) === 3);
  assert.match((await lanes.allTextContents()).join("\n"), /^TeamClaude Code\nBuildcoderCodex\nChecknative/);
  await button(page, /^Check · Done/).click();
  assert.match(await page.locator(".sv-run").textContent(), /exit 4 exit code 4.*notes\.txt/);

  const runs = await stored(lead.tree);
  const brief = runs.map((it) => [it.agent, it.frontEnd, it.parent, it.commands.map(({ exitCode }) => exitCode)]);
  assert.deepEqual(brief, [
    ["claude-code", "dsh", null, []],
    ["codex", "dsh", session.id, [3]],
    ["scripted-b", "dsh", session.id, [4, 0]],
  ]);
  const live = (await web.callPlugin("overview")).rows;
  for (const { session: id, usage } of runs) {
    const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens } = usage;
    assert.equal(inputTokens + outputTokens + cacheReadTokens + cacheWriteTokens, live.find((row) => row.session === id).tokens);
  }
  assert.deepEqual(page.errors, []);
  await page.close();
});

test("the page has the command line's runs too, and those that a killed dsh left", async () => {
  await cli("run", "demo", "from a terminal");
  const session = await titled(web, "Killed");
  await session.send(`go ${call("subagent_role", { role: "native", description: "Doomed", prompt: "wait [[hold never]]" })}`);
  await until(async () => (await stored()).some(({ label }) => label === "Doomed"));
  await web.stop("SIGKILL");
  web = await dsh.web();
  const page = await openPage(browser, web, { locale: "zh-CN" });
  await button(await openLiveView(page), "历史").click();
  await button(page.locator(".sv-history"), "from a terminal").waitFor();
  await button(page.locator(".sv-history"), /^(Killed|Doomed)$/).click();
  await page.locator(".sv-run").getByText("因宿主停止而中断").waitFor();
  await button(page, "按智能体").click();
  await page
    .locator(".sv-history")
    .getByRole("row", { name: /scripted-b/ })
    .waitFor();
});

test("a timeline leaves out the time in which nothing ran", () => {
  const { place, breaks, busyMs } = scaleOf([
    { from: 9e9, to: 9e9 + 100 },
    { from: 0, to: 60 },
    { from: 20, to: 100 },
  ]);
  assert.deepEqual([busyMs, breaks, [0, 100, 9e9, 9e9 + 100].map(place)], [200, [0.5], [0, 0.49, 0.51, 1]]);
});
