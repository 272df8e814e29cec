// The scripted agent as a route, and what the load tests measure. They read /proc, so they need Linux.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { getHeapStatistics } from "node:v8";
import { capture } from "../../scripts/run.mjs";
import { scratch } from "../support/cleanup.ts";
import { newMark } from "../support/processes.ts";

export const isLongRun = process.env.npm_lifecycle_event === "chaos";

/** Builds tests/load/agent.rs. */
export function scriptedAgent(profile: "dev" | "release"): string {
  const messages = capture([
    "cargo",
    "build",
    "--quiet",
    "--workspace",
    "--example",
    "scripted-agent",
    "--profile",
    profile,
    "--message-format=json",
  ]);
  return messages
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .findLast((message) => message.executable).executable;
}

export function loadRig(agent: string, fields = {}) {
  const folder = scratch();
  const ledger = join(folder, "ledger");
  const env = { PATH: "/usr/bin:/bin", XDG_STATE_HOME: folder, ...newMark() };
  return {
    folder,
    ledger,
    env,
    row: { agents: { load: { protocol: "acp", command: [agent, ledger], writable: [folder], graceMs: 100, ...fields } } },
  };
}

/** Seeded numbers in [0, 1). */
export function randomness(seed: number) {
  let state = seed;
  const next = () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
  return { next, pick: <T>(items: T[]) => items[Math.floor(next() * items.length)]! };
}

export function footprint() {
  const status = readFileSync("/proc/self/status", "utf8");
  const field = (name: string) => Number(status.match(new RegExp(`${name}:\\s+(\\d+)`))![1]);
  const { total_physical_size: heap, external_memory: external } = getHeapStatistics();
  return {
    descriptors: readdirSync("/proc/self/fd").length,
    threads: field("Threads"),
    memoryMiB: field("RssAnon") / 1024,
    /** Without V8's share, which grows and shrinks by its own rules. */
    nativeMiB: field("RssAnon") / 1024 - (heap + external) / 2 ** 20,
  };
}

/** This process's children, zombies included. */
export function children(): string[] {
  return readdirSync("/proc").filter((pid) => /^\d+$/.test(pid) && parentOf(Number(pid)) === process.pid);
}

export function parentOf(pid: number): number | undefined {
  try {
    return Number(readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1)!.split(" ")[1]);
  } catch {
    // It has ended.
    return undefined;
  }
}
