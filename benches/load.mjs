// How the core scales: with turns, with output, with conversations, and under a flood that nobody reads.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { Supervisor } from "../dist/api.js";
import { footprint, loadRig, scriptedAgent } from "../tests/load/rig.ts";

const { folder, env, row } = loadRig(scriptedAgent("dev"));
const supervisor = new Supervisor({ env, stateDir: folder });
assert.deepEqual(supervisor.setRoutes(row), []);

const start = (session, text) => supervisor.prompt({ session, route: "load", messages: [{ parts: [{ type: "text", text }] }] });

async function read(turn, reason = "done") {
  let length = 0;
  for await (const event of turn) {
    if (event.type === "text") length += event.text.length;
    if (event.type === "finish") assert.equal(event.reason, reason, JSON.stringify(event));
  }
  return length;
}

/** Memory is the host's outside V8's heap, after a collection. */
async function measure(work, run) {
  const began = performance.now();
  await run();
  const ms = performance.now() - began;
  globalThis.gc();
  await sleep(100);
  console.log(`| ${work} | ${ms.toFixed(0)} ms | ${footprint().nativeMiB.toFixed(1)} MiB |`);
}

await read(start("one", "say x"));
console.log("| Work | Time | Memory after it |\n|---|---|---|");
for (const turns of [1000, 10_000]) {
  await measure(`${turns} turns on one process`, async () => {
    for (let n = 0; n < turns; n++) assert.equal(await read(start("one", "say x")), 3);
  });
}
for (const size of [20, 200]) {
  await measure(`${size} MiB of output in one turn`, async () =>
    assert.equal(await read(start("one", `flood:${size} x`)), 3 + size * 2 ** 20),
  );
}
for (const count of [100, 1000]) {
  await measure(`${count} conversations through 16 slots`, () =>
    Promise.all(Array.from({ length: count }, (_, n) => read(start(`c${count}-${n}`, "say x")))),
  );
}

const before = footprint().memoryMiB;
const flood = start("one", "flood:1024 x");
await sleep(3000);
const added = footprint().memoryMiB - before;
const cancelled = performance.now();
flood.cancel();
await read(flood, "cancelled");
console.log(
  `\nA 1 GiB flood at a stalled reader added ${added.toFixed(1)} MiB; its cancel took ${(performance.now() - cancelled).toFixed(1)} ms.`,
);
await supervisor.shutdown();
