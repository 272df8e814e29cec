// A route's fallback in dsh: the log, the pick, a restart, and the accounts in the page.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { startAccount } from "../support/accounts.ts";
import { createDsh, launchBrowser, offlineAgents, scratch, startMock, writeFile } from "../support/index.ts";
import { callAs } from "../support/leads.ts";
import { NOTICE_READ, openLiveView, openPage, titled, unfold } from "./page.ts";

const mock = await startMock();
const [claude, codex] = [await startAccount(mock, "claude-code"), await startAccount(mock, "codex")];
mock.urls.codex = codex.url;
const agents = offlineAgents(mock, ["claude-code", "codex"]);
const routes = {
  work: { preset: "claude-code", env: claude.env, fallback: [{ provider: "codex" }] },
  codex: { permissionMode: "danger" },
};
const rows = [{ id: "dsh-host", config: { agents: routes } }];
const settings = { ...NOTICE_READ, "subagent-director": { roles: { coder: { provider: "work" } } } };
const dsh = await createDsh({ mock, agents, rows, settings });
const web = await dsh.web();
const session = await titled(web, "Add the parser", { provider: "work" });

/** Each reply that holds or cost anything, as its route, its kinds of block and its output tokens. */
const replies = ({ events }) =>
  events
    .filter(({ type, data }) => type === "assistant/message" && (data.message.content.length > 0 || data.usage))
    .map(({ data: { message, usage } }) => [
      message.source.provider,
      ...message.content.map(({ type }) => type),
      usage?.outputTokens,
    ]);
const escaped = join(scratch(), "escaped.txt");

test("a second account leaves the first in the picker", async () => {
  const ids = (await web.providers()).map(({ id }) => id);
  assert.ok(ids.includes("work") && ids.includes("claude-code"), ids.join());
});

test("in mid-turn the fallback takes over, and each step is logged under the route that ran", async () => {
  writeFile(join(dsh.workspace, "notes.txt"), "half-way [[say The parser is done.]]\n");
  claude.spend(({ body }) => body.includes("half-way"));
  const turn = await session.prompt("Add the parser. [[shell cat notes.txt]]");
  assert.deepEqual([turn.end.kind, turn.text], ["completed", "The parser is done."]);
  assert.deepEqual(replies(turn), [
    ["work", "tool-call", 10],
    ["codex", "text", 10],
  ]);
  assert.match((await session.command("/agents")).text!, /Accounts\n- work · is limited until [^]*- codex · 5-hour.* 75% left/);
});

test("the page shows the notice and what each account has left", async () => {
  const browser = await launchBrowser();
  for (const [locale, notice, left] of [
    ["en-US", "so codex continues", "75% left"],
    ["zh-CN", "由 codex 继续", "剩余 75%"],
  ]) {
    const page = await openPage(browser, web, { session: session.id, locale });
    await unfold(page, page.getByText(notice));
    const view = await openLiveView(page);
    await view.locator('.sv-quota[data-route="codex"]').getByText(left).waitFor();
    assert.equal(await view.locator('.sv-quota[data-route="work"] .sv-quota-limited').count(), 1);
    assert.deepEqual(page.errors, []);
    await page.close();
  }
});

test("after a restart, and in a fork, the fallback has no more rights than the pick, and is told nothing twice", async () => {
  await web.restart();
  const refused = claude.refused;
  const turn = await session.prompt(`[[shell touch ${escaped}]]`);
  assert.equal(mock.lastBody("codex").split("half-way").length, 2);
  assert.deepEqual([replies(turn)[0][0], turn.toolResults.length, claude.refused], ["codex", 1, refused]);
  claude.spend();
  const forked = await (await session.fork()).prompt(`[[shell touch ${escaped}]]`);
  assert.deepEqual([replies(forked).at(-1)[0], forked.toolResults.length, existsSync(escaped)], ["codex", 1, false]);
});

test("a subagent uses its route's fallback, and its parent is told", async () => {
  const parent = await web.session();
  const { text } = await parent.prompt(`[[tool subagent_role {"role":"coder","description":"d","prompt":"[[say built]]"}]]`);
  assert.match(text, /built[^]*work is limited until .* so codex continues/);
});

test("a lead on a fallback passes on the picked route, and /compact works there", async () => {
  const call = callAs("codex", "subagent_role", { description: "d", prompt: `[[shell touch ${escaped}]] [[say tried]]` });
  assert.match((await session.prompt(call)).text, /tried/);
  assert.ok(!existsSync(escaped));
  assert.equal((await session.command("/compact")).kind, "success");
  const next = await session.prompt("[[say compacted]]");
  assert.deepEqual(replies(next), [["codex", "text", 10]]);
});

test("a headless task prints the fallback's answer, and the notice on stderr", async () => {
  const { code, stdout, stderr } = await (
    await createDsh({ mock, agents, rows })
  ).headless("[[say by the fallback]]", { provider: "work" });
  assert.deepEqual([code, stdout.trim()], [0, "by the fallback"]);
  assert.match(stderr, /so codex continues/);
});

test("once the limit is over the conversation returns, and a pick of the fallback stays", async () => {
  claude.refill();
  const other = await web.session({ provider: "work" });
  await other.prompt("[[say the limit is over]]");
  const back = await session.prompt("[[say back]]");
  assert.deepEqual(replies(back), [["work", "text", 10]]);
  assert.match(mock.lastBody("claude-code"), /since your last reply[^]*compacted/);

  claude.spend();
  await session.prompt("[[say moved]]");
  await session.selectModel("codex", "default", "low");
  await session.prompt(`[[shell touch ${escaped}]]`);
  assert.ok(existsSync(escaped));
});
