// What one agent's excess costs the host: its memory, and the slowest follow-up of a healthy conversation meanwhile.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { figure, heading, row, timed } from "./support/measure.mjs";

const ROUNDS = 3;
const IDLE_PROCESSES = 3000;
const CASES = {
  "one line of 8 MiB of small objects": "objects 8",
  "one line of 24 MiB of small objects": "objects 24",
  "one letter changed in a file of 5 MiB": "edit 5",
  [`a release after a command, among ${IDLE_PROCESSES.toLocaleString("en")} processes`]: "run 1",
};

const peakMemory = () => Number(/VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1]) / 1024;

async function measure(prompt) {
  const { Supervisor } = await import("../dist/api.js");
  const stateDir = mkdtempSync(join(tmpdir(), "supervisor-bounds-"));
  const supervisor = new Supervisor({ stateDir, env: { ...process.env, XDG_STATE_HOME: stateDir } });
  const command = [process.execPath, join(import.meta.dirname, "support/agent.mjs")];
  supervisor.setRoutes({ agents: { agent: { protocol: "acp", command } } });
  async function ask(session, text) {
    const events = await Array.fromAsync(supervisor.ask(session, "agent", text));
    assert.equal(events.at(-1).reason, "done");
    return events;
  }
  const heavy = randomUUID();
  await Promise.all([ask("healthy", "deltas 1"), ask(heavy, "deltas 1")]);

  const before = peakMemory();
  const seen = { slowest: 0 };
  const excess = ask(heavy, prompt).then(async (events) => {
    await supervisor.close(heavy);
    seen.passedOn = JSON.stringify(events).length / 1024;
  });
  while (seen.passedOn === undefined) {
    seen.slowest = Math.max(seen.slowest, await timed(() => ask("healthy", "deltas 1")));
    await sleep(5);
  }
  await excess;
  await supervisor.shutdown();
  rmSync(stateDir, { recursive: true });
  return { ...seen, memory: peakMemory() - before };
}

/** Gives the function that ends them. */
async function crowdProcessTable() {
  const script = `for n in $(seq ${IDLE_PROCESSES}); do sleep 120 & done; echo; wait`;
  const shell = spawn("sh", ["-c", script], { detached: true });
  await once(shell.stdout, "data");
  return () => process.kill(-shell.pid);
}

if (process.argv[2]) {
  console.log(JSON.stringify(await measure(process.argv[2])));
} else {
  heading("Beside a healthy conversation", "Its slowest follow-up", "Growth of the host's peak memory", "Passed on to the host");
  for (const [name, prompt] of Object.entries(CASES)) {
    const disperse = prompt.startsWith("run") ? await crowdProcessTable() : undefined;
    try {
      // A process of its own each time, since a peak is never taken back.
      const samples = Array.from({ length: ROUNDS }, () =>
        JSON.parse(execFileSync(process.execPath, [import.meta.filename, prompt])),
      );
      const of = (key, unit) =>
        figure(
          samples.map((sample) => sample[key]),
          unit,
        );
      row(name, of("slowest", "ms"), of("memory", "MiB"), of("passedOn", "KiB"));
    } finally {
      disperse?.();
    }
  }
}
