// What a link to another machine adds. The far end is a local process, so the link itself costs only its pipes.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Supervisor } from "../dist/api.js";
import { scratch } from "../tests/support/cleanup.ts";
import { binary } from "../tests/support/paths.ts";
import { field, figure, heading, interleave, median, number, row, timed } from "./support/measure.mjs";
import { repository } from "./support/repository.mjs";
import { bareEnv, SCRIPTED } from "./support/sides.mjs";

/** `node --expose-gc benches/machines.mjs 0.1` tries it at a tenth of the size. */
const scale = Number(process.argv[2] ?? 1);
const [FILES, CONVERSATIONS] = [28_000 * scale, 200 * scale];

const [bin, sentLog] = [scratch(), join(scratch(), "sent")];
symlinkSync(binary, join(bin, "dsh-supervisor"));
const far = ["env", `HOME=${scratch()}`, `PATH=${bin}:${process.env.PATH}`];
const scripted = { ...SCRIPTED, sandbox: false };
const supervisor = new Supervisor({ stateDir: scratch(), env: { ...bareEnv(), PATH: process.env.PATH } });
const problems = supervisor.setRoutes({
  agents: {
    here: scripted,
    there: { ...scripted, machine: "box", cwd: scratch() },
    copied: { ...scripted, machine: "counted" },
    // Its process ends with each turn, so that the far end can hold them all. The conversation stays open.
    light: { command: ["cat"], promptVia: "stdin", sandbox: false, machine: "box" },
  },
  machines: { box: { command: far }, counted: { command: ["sh", "-c", `tee ${sentLog} | "$@"`, "sh", ...far] } },
});
assert.deepEqual(problems, []);

/** The times to a turn's first text and to its end. */
async function turn(session, route, cwd) {
  const [began, times] = [performance.now(), {}];
  for await (const event of supervisor.ask(session, route, "deltas 1", { cwd })) {
    if (event.type === "text") times.first ??= performance.now() - began;
    if (event.type === "finish") assert.equal(event.reason, "done", JSON.stringify(event));
  }
  return { ...times, end: performance.now() - began };
}

heading("Work", "Result");
const [folder, echo] = [scratch(), spawn("cat")];
const roundTrip = async () => ({ end: await timed(() => (echo.stdin.write("x"), once(echo.stdout, "data"))) });
const sides = { here: () => turn("a", "here", folder), there: () => turn("b", "there", folder), roundTrip };
const ends = field(await interleave(sides, { rounds: 101, warmUp: 5 }), "end");
echo.kill();
row("a follow-up here", figure(ends.here));
row("the link's round trip", figure(ends.roundTrip));
row("a follow-up there, in a `cwd`", figure(ends.there));
row("the same, above those two", `${number(median(ends.there) - median(ends.here) - median(ends.roundTrip))} ms`);

const large = repository(FILES);
const files = FILES.toLocaleString("en");
row(`the first turn in a copy of ${files} files`, `${number((await turn("c", "copied", large.cwd)).first)} ms to its first text`);
async function change() {
  appendFileSync(join(large.cwd, "package-0/folder-0/file-0.js"), "// one more line\n");
  const before = statSync(sentLog).size;
  return { ...(await turn("c", "copied", large.cwd)), kilobytes: (statSync(sentLog).size - before) / 1000 };
}
// git reads a file again while it is from the same second as the index.
const changes = await interleave({ change }, { rounds: 9, warmUp: 2, pauseMs: 1100 });
row("a follow-up after a one-line change, to its first text", figure(field(changes, "first").change));
row("the same, to its end", figure(field(changes, "end").change));
row("the same, bytes sent", figure(field(changes, "kilobytes").change, "KB"));

async function memory() {
  await sleep(1000);
  globalThis.gc();
  return process.memoryUsage.rss();
}
const small = scratch();
writeFileSync(join(small, "file.txt"), "text\n");
await turn("first", "light", small);
const before = await memory();
for (let count = 0; count < CONVERSATIONS; count++) await turn(`many-${count}`, "light", small);
const open = (await supervisor.status()).filter(({ session, state }) => session.startsWith("many-") && state === "idle");
assert.equal(open.length, CONVERSATIONS);
row(
  `our memory for each of ${CONVERSATIONS} open conversations`,
  `${number(((await memory()) - before) / 1024 / CONVERSATIONS)} KiB`,
);
await supervisor.shutdown();
process.exit();
