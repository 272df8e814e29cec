// dsh's page in Chromium, for the page tests, the page benchmarks and the screenshots.
import { chosenHost } from "../../scripts/hosts.mjs";
import type { SessionOptions } from "../support/session.ts";
import { PATIENCE_MS, until } from "../support/until.ts";
import type { Web } from "../support/web.ts";

/** Settings with dsh's one-time notice already read. */
export const NOTICE_READ = {
  "ui-onboarding": { welcomeNoticeVersion: chosenHost.startsWith("0.2") ? "2026-09-28.1" : "2026-08-13.1" },
};

export const COMPOSER = "[data-composer-card] :is(textarea, [contenteditable=true])";
export const PICKER = '[data-slot="conversation.input.model"] [aria-haspopup=menu]';

/** Opens the page in a profile of its own. `page.errors` gathers what it throws or logs as an error. */
export async function openPage(browser, web: Web, { session, ...options }: { session?: string; [option: string]: unknown } = {}) {
  const page = await browser.newPage({ locale: "en-US", viewport: { width: 1280, height: 800 }, ...options });
  page.setDefaultTimeout(PATIENCE_MS);
  page.host = web.dsh.host;
  page.errors = [];
  page.on("pageerror", (error) => page.errors.push(error.message));
  page.on("console", (message) => message.type() === "error" && page.errors.push(message.text()));
  if (session)
    await page.addInitScript((sessionId) => (localStorage["dsh.sessions.current"] ??= JSON.stringify({ sessionId })), session);
  await page.goto(web.url);
  await page.locator(".sv-entry").waitFor();
  return page;
}

export const button = (within, name: string | RegExp) => within.getByRole("button", { name, exact: true });

/** A new session with a title to find it by. */
export async function titled(web: Web, title: string, options?: SessionOptions) {
  const session = await web.session(options);
  await web.call("session.rename", { sessionId: session.id, title });
  return session;
}

/** The sidebar lists a session once it has a message. */
export async function openSession(page, title: string) {
  await page.getByRole("treeitem").getByText(title, { exact: true }).click();
  await page.locator('[data-slot="conversation.session.header"]').getByText(title, { exact: true }).waitFor();
}

/** Opens dsh's settings at their first section. */
export async function openHostSettings(page) {
  const inMenu = page.host.startsWith("0.2");
  if (inMenu) await page.locator('[data-slot="settings.launcher"] button').first().click();
  await page.getByRole(inMenu ? "menuitem" : "button", { name: /^(Settings|设置)/ }).click();
}

/** Opens our section of the settings at one of its tabs, and returns that tab's panel. */
export async function openSettings(page, tab = 0) {
  await openHostSettings(page);
  await button(page, /^(Agents and roles|智能体与角色)$/).click();
  await page.locator(".sv-settings").getByRole("tab").nth(tab).click();
  return page.locator(".sv-settings").getByRole("tabpanel");
}

export async function openLiveView(page) {
  await page.locator(".sv-entry").click();
  return page.locator(".sv-live");
}

/** Opens the picker's list of models, and returns a way to find a provider's group by its name. */
export async function openPicker(page) {
  await page.locator(PICKER).click();
  const models = page.getByRole("menuitemradio").first();
  const root = page.getByRole("menuitem").first();
  await models.or(root).waitFor();
  if (!(await models.isVisible())) await root.click();
  return (route: string) =>
    page.locator(`[role=group][aria-labelledby]:is([aria-labelledby$=":-${route}"], :has([data-provider-id="${route}"]))`);
}

export async function pickModel(page, route: string) {
  await (await openPicker(page))(route).getByRole("menuitemradio").first().click();
  await page.getByRole("menu").waitFor({ state: "detached" });
}

/** Opens the steps that dsh has folded, as it does from 0.1.2 on, until `wanted` shows. */
export async function unfold(page, wanted) {
  const folded = page.locator(
    ":is([data-chat-flow-kind=turn-process], [data-chat-group-key]) button[aria-expanded=false]:visible",
  );
  await until(async () => {
    await folded.evaluateAll((all) => all.forEach((control) => control.closest(".sv-card") ?? control.click()));
    return wanted.first().isVisible();
  }, `${wanted} to show`);
  return wanted;
}

export async function send(page, text: string, key = "Enter") {
  await page.locator(COMPOSER).fill(text);
  await page.locator(COMPOSER).press(key);
}

/** The space after a bare name closes dsh's list of commands, which would take the Enter. */
export const sendCommand = (page, line: string) => send(page, line.includes(" ") ? line : `${line} `);

export const draftIn = (page) => page.locator(COMPOSER).evaluate((field) => field.value ?? field.textContent);

/** Whether all of the element is inside the window, and no box around it cuts it off. */
export const isWhollyShown = (locator): Promise<boolean> =>
  locator.evaluate(
    (element) =>
      new Promise((resolve) => new IntersectionObserver(([seen]) => resolve(seen.intersectionRatio > 0.98)).observe(element)),
  );
