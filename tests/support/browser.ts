import assert from "node:assert/strict";
import { findChromium } from "../../scripts/browser.mjs";
import { scratch } from "./cleanup.ts";
import { requireTool } from "./paths.ts";
import { newMark } from "./processes.ts";

/** A headless Chromium, as a Playwright `Browser`, that is killed when the test file ends. */
export function launchBrowser() {
  const executablePath = findChromium();
  assert.ok(executablePath, "No Chromium: install it, or set CHROMIUM to its executable.");
  const env = { PATH: process.env.PATH, HOME: scratch(), ...newMark() };
  const args = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
  ];
  return requireTool("playwright-core").chromium.launch({ executablePath, env, args });
}
