import assert from "node:assert/strict";
import { test } from "node:test";
import { section, waitFor } from "../director/support.ts";
import { createDsh, launchBrowser, offlineAgents, startMock } from "../support/index.ts";
import { NOTICE_READ, openPage, openSettings, titled } from "./page.ts";

const roles = {
  sound: { provider: "demo" },
  filtered: { provider: "codex", toolFilter: { allow: ["read"] } },
  absent: { provider: "claude-code" },
  disabled: { provider: "off" },
  misnamed: { provider: "claude" },
  typo: { provider: "scripted-b", toolFilter: { deny: ["wirte"] } },
  rescued: { provider: "claude-code", fallback: ["demo"] },
};
const REFUSED = ["filtered", "absent", "disabled", "misnamed", "typo"];

const mock = await startMock();
const agents = offlineAgents(mock, ["codex"]);
const routes = { ...agents.routes, "claude-code": {}, demo: { preset: "demo" }, off: { preset: "demo", enabled: false } };
const settings = { ...NOTICE_READ, ...section({ roles, fallbackOnInvalid: false }) };
const dsh = await createDsh({ mock, agents, settings, rows: [{ id: "dsh-host", config: { agents: routes } }] });
const web = await dsh.web();
const session = await titled(web, "Role check");
const browser = await launchBrowser();

test("a call, /roles and the role's card agree on whether it can run, and why not", async () => {
  const listing = (await session.command("/roles")).text!.replaceAll("\n  ", "\n");
  const results = new Map();
  for (const role of Object.keys(roles)) results.set(role, await waitFor(session, { role, prompt: "hello" }));
  const panel = await openSettings(await openPage(browser, web, { session: session.id }));
  const onCard = (role: string) => panel.locator(`[data-role=${role}] .sv-error`);
  for (const [role, { isError, text }] of results) {
    assert.equal(isError, REFUSED.includes(role), text);
    assert.equal(listing.includes(`- ${role}: cannot run`), isError, listing);
    if (!isError) continue;
    const reason = text.replace(/^Error: /, "");
    assert.ok(listing.includes(reason), listing);
    assert.equal(await onCard(role).textContent(), `This role cannot run.\n${reason}`);
  }
  assert.match(listing, /- rescued: demo\/default\n/);
  assert.match(await onCard("rescued").textContent(), /demo\/default took the task/);
  assert.equal(await onCard("sound").count(), 0);
});

test("the reasons are in Chinese too, and need no session", async () => {
  const { absent, misnamed } = Object.fromEntries(await web.callPlugin("verdicts"));
  for (const { choices, notices } of [absent, misnamed]) {
    assert.deepEqual(choices, []);
    assert.match(notices[0].zh, /\p{Script=Han}/u);
  }
});
