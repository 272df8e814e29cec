// How the pages hold up, in Chromium against a real dsh: a turn with 500 tool calls, 200 sessions, 600 roles.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { root } from "../scripts/run.mjs";
import { offlineAgents } from "../tests/support/agents.ts";
import { launchBrowser } from "../tests/support/browser.ts";
import { cleanUp } from "../tests/support/cleanup.ts";
import { createDsh } from "../tests/support/dsh.ts";
import { startMock } from "../tests/support/mock.ts";
import {
  button,
  NOTICE_READ,
  openHostSettings,
  openLiveView,
  openPage,
  openSettings,
  send,
  titled,
  unfold,
} from "../tests/web/page.ts";
import { SCRIPTED } from "./support/sides.mjs";

const [CALLS, SESSIONS, ROLES] = [500, 200, 600];

const role = (n) => [
  `role-${n}`,
  {
    displayName: `Role ${n}`,
    description: `Does job ${n}. 负责第 ${n} 项工作。`,
    persona: "Be exact. ".repeat(50),
    provider: "demo",
  },
];

function watchStalls() {
  window.stalls = [];
  new PerformanceObserver((list) => window.stalls.push(...list.getEntries().map((task) => task.duration))).observe({
    type: "longtask",
  });
}

/** Prints the time of `work` up to the next frame, and the longest task that blocked the page meanwhile. */
async function measure(page, name, work) {
  await page.evaluate(() => (window.stalls = []));
  const began = performance.now();
  await work();
  await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
  const ms = performance.now() - began;
  const stall = await page.evaluate(() => Math.max(0, ...window.stalls));
  console.log(`| ${name} | ${ms.toFixed(0)} ms | ${stall ? `${stall.toFixed(0)} ms` : "under 50 ms"} |`);
}

/** Waits by CSS alone: Playwright's search by role or text is itself slow on a large page. */
const count = (page, selector, wanted) =>
  page.waitForFunction(([css, n]) => document.querySelectorAll(css).length === n, [selector, wanted], { polling: 20 });

async function toolCalls(page, session) {
  await session.web.api.follow(session.id);
  await measure(page, `a turn with ${CALLS} tool calls, to the last card`, async () => {
    await send(page, `run ${CALLS}`);
    await count(page, ".sv-card[data-kind=execute][data-state=done]", CALLS);
  });
  await session.streamed(`ran ${CALLS}`);
  await unfold(page, page.locator(".sv-card-row"));
  await measure(page, "opening one of those cards", async () => {
    await page.locator(".sv-card-row").last().dispatchEvent("click");
    await count(page, ".sv-terminal", 1);
  });
}

async function liveView(page, web) {
  await measure(page, `opening the live view with ${SESSIONS} sessions`, async () => {
    await openLiveView(page);
    await count(page, ".sv-live tbody", SESSIONS);
  });
  await measure(page, "five refreshes of it, a second apart", async () => {
    for (let n = 0; n < 5; n++) await page.waitForResponse("**/dsh-supervisor/call");
  });
  await measure(page, "dsh's answer to one refresh", async () =>
    assert.equal((await web.callPlugin("overview")).rows.length, SESSIONS),
  );
  await page.keyboard.press("Escape");
}

async function roles(page) {
  await openSettings(page);
  await page.keyboard.press("Escape");
  await openHostSettings(page);
  const entry = await button(page, "Agents and roles").elementHandle();
  await measure(page, `opening ${ROLES} roles`, async () => {
    await entry.dispatchEvent("click");
    await count(page, "[data-role]", ROLES);
  });
  await measure(page, "opening one's editor", async () => {
    await page.locator('[data-focus="edit:role-0"]').dispatchEvent("click");
    await count(page, "[data-editing]", 1);
  });
  await page.keyboard.press("Tab");
  await measure(page, "typing 20 characters in it", () => page.keyboard.type("Twenty more letters."));
  await measure(page, "saving it", async () => {
    await page.keyboard.press("Enter");
    await count(page, "[data-editing]", 0);
  });
  await measure(page, "filtering them", async () => {
    await page.locator(".sv-filter").fill("role-599");
    await count(page, "[data-role]", 1);
  });
}

try {
  const mock = await startMock();
  const routes = { demo: { preset: "demo" }, burst: SCRIPTED };
  const dsh = await createDsh({
    mock,
    agents: offlineAgents(mock, []),
    rows: [
      { id: "dsh-host", config: { agents: routes } },
      { id: "supervisor", config: { maxProcesses: SESSIONS } },
    ],
    settings: {
      ...NOTICE_READ,
      "subagent-director": { roles: Object.fromEntries(Array.from({ length: ROLES }, (_, n) => role(n))) },
    },
  });
  const web = await dsh.web();
  const session = await titled(web, "Burst", { provider: "burst" });
  const browser = await launchBrowser();
  async function onPage(options, run) {
    const page = await openPage(browser, web, options);
    await page.evaluate(watchStalls);
    await run(page);
    assert.deepEqual(page.errors, []);
    await page.close();
  }

  console.log("| Work | Time | Longest stall of the page |\n|---|---|---|");
  await onPage({ session: session.id }, (page) => toolCalls(page, session));
  let last;
  for (let n = 1; n < SESSIONS; n++) {
    last = await titled(web, `Session ${n}`, { provider: "demo" });
    await last.send("hello");
  }
  await last.prompt("hello");
  await onPage({ session: last.id }, async (page) => {
    await liveView(page, web);
    await roles(page);
  });
  console.log(
    `\nThe client bundle is ${(gzipSync(readFileSync(join(root, "dist", "client.js"))).length / 1000).toFixed(1)} KB gzipped.`,
  );
  await browser.close();
  await web.stop();
} finally {
  await cleanUp();
}
