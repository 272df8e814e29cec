// A package whose native files are of no use here.
import assert from "node:assert/strict";
import { chmodSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test, type TestContext } from "node:test";
import { createDsh, run } from "../support/index.ts";
import { add } from "./journey.ts";
import { unpacked } from "./package.ts";

const BINARY = "dsh-supervisor";
const ADDON = "supervisor.node";

/** Changes the processor that an ELF or Mach-O header names. */
function forAnotherProcessor(path: string) {
  writeFileSync(path, readFileSync(path).fill(2, 4, 5).fill(2, 18, 19));
}

const faults: Record<string, [damage: (native: string) => void, message: RegExp]> = {
  "a build for another system": [
    (native) => renameSync(native, join(native, "..", "sunos-x64")),
    /it was built for sunos-x64\. Install the package built for this system/,
  ],
  "no addon": [(native) => rmSync(join(native, ADDON)), /supervisor\.node is missing/],
  "an addon for another processor": [(native) => forAnotherProcessor(join(native, ADDON)), /its addon does not load/],
  "no binary": [(native) => rmSync(join(native, BINARY)), /dsh-supervisor is missing/],
  "a binary for another processor": [(native) => forAnotherProcessor(join(native, BINARY)), /dsh-supervisor does not start/],
  "a binary without its execute bit": [
    (native) => chmodSync(join(native, BINARY), 0o644),
    /may not be executed\. Run `chmod \+x`/,
  ],
};

function damaged(t: TestContext, fault: string) {
  const folder = unpacked();
  t.after(() => rmSync(folder, { recursive: true }));
  faults[fault][0](join(folder, "dist", "native", `${process.platform}-${process.arch}`));
  return folder;
}

for (const [fault, [, message]] of Object.entries(faults)) {
  test(`with ${fault}, dsh says so once and works`, async (t) => {
    const dsh = await createDsh();
    assert.equal((await add(dsh, [`link:${damaged(t, fault)}`])).code, 0);
    const web = await dsh.web();
    assert.equal((await (await web.session()).prompt("[[say booted]]")).text, "booted");
    await web.stop();
    const lines = web.process.stderr.trim().split("\n");
    assert.equal(lines.length, 1, web.process.stderr);
    assert.match(lines[0], message);
  });
}

test("the bin says so too, in one line", async (t) => {
  const fault = "a build for another system";
  const { code, stderr } = await run([process.execPath, join(damaged(t, fault), "dist", "bin.js"), "doctor"], { env: {} });
  assert.match(stderr, faults[fault][1]);
  assert.deepEqual([code, stderr.trim().split("\n").length], [1, 1]);
});
