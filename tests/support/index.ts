// What test files import. Code outside node:test imports the modules themselves and calls `cleanUp`.
import { after, beforeEach } from "node:test";
import { cleanUp } from "./cleanup.ts";

export * from "./agents.ts";
export * from "./browser.ts";
export { defer, scratch } from "./cleanup.ts";
export { hasOneShot, type Preset, PRESETS } from "./dialects.ts";
export * from "./dsh.ts";
export * from "./mock.ts";
export * from "./paths.ts";
export * from "./processes.ts";
export * from "./session.ts";
export * from "./until.ts";
export * from "./web.ts";

// node:test skips the exit handlers when a file throws before its first test.
process.on("uncaughtExceptionMonitor", cleanUp);
beforeEach(() => void process.off("uncaughtExceptionMonitor", cleanUp));

after(() => {
  cleanUp();
  // A failed test can leave a handle open, which must not hang the whole run.
  setTimeout(() => process.exit(), 30_000).unref();
});
