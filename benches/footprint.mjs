// What the plugin costs to load, and what a conversation costs while nothing happens.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Supervisor } from "../dist/api.js";
import { capture } from "../scripts/run.mjs";
import { children, footprint } from "../tests/load/rig.ts";
import { offlineAgents } from "../tests/support/agents.ts";
import { scratch } from "../tests/support/cleanup.ts";
import { startMock } from "../tests/support/mock.ts";
import { until } from "../tests/support/until.ts";
import { field, figure, gain, heading, interleave, number, row } from "./support/measure.mjs";
import { bareEnv, SCRIPTED } from "./support/sides.mjs";

const { env } = offlineAgents(await startMock());
const load = (side) => () =>
  JSON.parse(capture([process.execPath, join(import.meta.dirname, "support/import-cost.mjs"), side], { env }));
const loads = await interleave({ ours: load("ours"), acpx: load("acpx") }, { rounds: 15 });
heading("Loading", "Ours", "acpx", "Against acpx");
for (const [name, key, unit] of [
  ["time", "ms", "ms"],
  ["resident memory", "mebibytes", "MiB"],
]) {
  const { ours, acpx } = field(loads, key);
  row(name, figure(ours, unit), figure(acpx, unit), gain(acpx, ours, unit));
}

const IDLE_MS = 6000;
const sum = (values) => values.reduce((total, value) => total + value, 0);
const counts = (path, pattern) =>
  sum(Array.from(readFileSync(`/proc/${path}`, "utf8").matchAll(pattern), (match) => Number(match[1])));
const pss = (pid) => counts(`${pid}/smaps_rollup`, /^Pss:\s+(\d+)/gm) / 1024;
const coreThreads = () =>
  readdirSync("/proc/self/task").filter((id) => readFileSync(`/proc/${id}/comm`, "utf8") === "supervisor\n");
const switches = (id) => counts(`${id}/status`, /ctxt_switches:\s+(\d+)/g);

/** The host's private memory outside V8's heap, and what is live in that heap. */
function hostMemory() {
  globalThis.gc();
  return footprint().nativeMiB + process.memoryUsage().heapUsed / 2 ** 20;
}

/** The trees are measured once more, 5 s after the last turn, on a thread that ends 10 s later. */
async function settle() {
  await sleep(6000);
  await until(() => coreThreads().length === 1);
  hostMemory();
  await sleep(500);
}

const supervisor = new Supervisor({ env: bareEnv(), stateDir: scratch() });
supervisor.setRoutes({ agents: { scripted: SCRIPTED } });
async function converse(session) {
  for await (const event of supervisor.ask(session, "scripted", "deltas 2000"))
    assert.ok(event.type !== "finish" || event.reason === "done");
}
await converse("first");
await supervisor.close("first");
await settle();

console.log();
heading("Idle conversations", "Keeper (PSS)", "In the host", "Together, each", `Wake-ups in ${IDLE_MS / 1000} s`);
const empty = hostMemory();
for (const count of [1, 16]) {
  for (let n = 0; n < count; n++) await converse(`idle-${n}`);
  await settle();
  const tasks = [...children(), ...coreThreads()];
  assert.equal(children().length, count);
  const before = sum(tasks.map(switches));
  await sleep(IDLE_MS);
  const wakeUps = sum(tasks.map(switches)) - before;
  const [keeper, host] = [sum(children().map(pss)) / count, (hostMemory() - empty) / count];
  row(count, ...[keeper, host, keeper + host].map((size) => `${number(size)} MiB`), wakeUps);
}
process.exit();
