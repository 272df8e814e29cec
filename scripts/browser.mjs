// Finds the Chromium that the page tests drive.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";
import { installPackages, mayInstall } from "./debian.mjs";
import { executable, fail } from "./run.mjs";
import { node, toolPath } from "./tools.mjs";

const playwright = toolPath("agents", "playwright-core");

/** `CHROMIUM`, else one on the PATH, else Playwright's own download; undefined if there is none. */
export function findChromium() {
  const folders = process.env.PATH.split(delimiter);
  const onPath = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    folders.map((folder) => join(folder, executable(name))),
  );
  const downloaded = () => createRequire(import.meta.url)(playwright).chromium.executablePath();
  return process.env.CHROMIUM ?? onPath.find(existsSync) ?? [downloaded()].find(existsSync);
}

export function installChromium() {
  if (!findChromium() && mayInstall()) installPackages("chromium", "fonts-liberation", "fonts-noto-cjk");
  if (!findChromium()) spawnSync(node, [join(playwright, "cli.js"), "install", "--no-shell", "chromium"], { stdio: "inherit" });
  if (!findChromium())
    fail("The page tests need Chromium, and installing it failed. Install it, or set CHROMIUM to its executable.");
}
