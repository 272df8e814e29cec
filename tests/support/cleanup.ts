// What a test file leaves behind is removed here, also when it fails or is interrupted.
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const steps: (() => void)[] = [];

/** Runs `step` when the test file ends, latest first. It must be synchronous, to work in an exit handler. */
export function defer(step: () => void) {
  steps.push(step);
}

export function cleanUp() {
  for (let step = steps.pop(); step; step = steps.pop()) step();
}

process.on("exit", cleanUp);
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

// Sandboxes leave /tmp writable, so nothing there would count as outside the workspace.
const base = process.platform === "win32" ? tmpdir() : "/var/tmp";

/** A new empty folder, outside any repository. */
export function scratch(): string {
  const folder = realpathSync(mkdtempSync(join(base, "supervisor-")));
  defer(() => rmSync(folder, { recursive: true, force: true, maxRetries: 10 }));
  return folder;
}
