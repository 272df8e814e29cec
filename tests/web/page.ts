// dsh's page in Chromium, for the page tests, the page benchmarks and the screenshots.
import type { SessionOptions } from "../support/session.ts";
import { PATIENCE_MS } from "../support/until.ts";
import type { Web } from "../support/web.ts";

/** Settings with dsh's one-time notice already read. */
export const NOTICE_READ = { "ui-onboarding": { welcomeNoticeVersion: "2026-08-13.1" } };

export const COMPOSER = "[data-composer-card] textarea";

/** Opens the page in a profile of its own. `page.errors` gathers what it throws or logs as an error. */
export async function openPage(browser, web: Web, { session, ...options }: { session?: string; [option: string]: unknown } = {}) {
  const page = await browser.newPage({ locale: "en-US", viewport: { width: 1280, height: 800 }, ...options });
  page.setDefaultTimeout(PATIENCE_MS);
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

/** Opens our section of the settings at one of its tabs, and returns that tab's panel. */
export async function openSettings(page, tab = 0) {
  await button(page, /^(Settings|设置)$/).click();
  await button(page, /^(Agents and roles|智能体与角色)$/).click();
  await page.locator(".sv-settings").getByRole("tab").nth(tab).click();
  return page.locator(".sv-settings").getByRole("tabpanel");
}

export async function openLiveView(page) {
  await page.locator(".sv-entry").click();
  return page.locator(".sv-live");
}

export async function pickModel(page, route: string) {
  await page.locator('[data-slot="conversation.input.model"] [aria-haspopup=menu]').click();
  await page.getByRole("menuitem").first().click();
  await page.locator(`[role=group][aria-labelledby$=":-${route}"]`).getByRole("menuitemradio").first().click();
  await page.getByRole("menu").waitFor({ state: "detached" });
}

export async function send(page, text: string, key = "Enter") {
  await page.locator(COMPOSER).fill(text);
  await page.locator(COMPOSER).press(key);
}

/** A call of the page, made without one. */
export const callPlugin = (web: Web, name: string, request = {}) =>
  web
    .call("call", { name, request }, { channel: "/dsh-supervisor" })
    .then(({ value, error }) => (error ? Promise.reject(new Error(error)) : value));
