// Run by Node's Windows build, with the path of a package whose native files are built for Windows.
import assert from "node:assert/strict";
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

const { Supervisor } = await import(pathToFileURL(join(process.argv[2], "dist", "api.js")));

test("the addon holds a conversation of two turns on one process, and ends it", async () => {
  assert.equal(process.platform, "win32");
  const supervisor = new Supervisor({ stateDir: mkdtempSync(join(tmpdir(), "state-")) });
  assert.deepEqual(supervisor.setRoutes({ agents: { demo: { preset: "demo" } } }), []);
  const pids = [];
  for (const prompt of ["first 你好", "second"]) {
    const events = await Array.fromAsync(supervisor.ask("windows", "demo", prompt));
    assert.equal(events.at(-1).reason, "done", JSON.stringify(events.at(-1)));
    assert.ok(
      events
        .map((event) => (event.type === "text" ? event.text : ""))
        .join("")
        .includes(prompt),
    );
    pids.push((await supervisor.status())[0].pid);
  }
  assert.equal(pids[0], pids[1]);
  assert.ok(process.kill(pids[0], 0));
  await supervisor.shutdown();
  assert.throws(() => process.kill(pids[0], 0), { code: "ESRCH" });
});
