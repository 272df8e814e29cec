// Starts processes and finds their descendants, wherever those were reparented to.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { defer } from "./cleanup.ts";

export type Env = Record<string, string>;

const MARK = "TEST_PROCESS_MARK";

/** Empty once the process is gone, and for another user's process. */
function procFile(pid: number | string, name: string) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch {
    return "";
  }
}

/** A zombie counts as dead: it runs nothing, and a container's init may never reap it. */
export function alive(pid: number): boolean {
  const state =
    process.platform === "linux"
      ? procFile(pid, "stat").split(") ").at(-1)!
      : spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).stdout.trim();
  return /^[^ZX]/.test(state);
}

/** The live processes that inherited the mark in `env`. */
export function marked(env: Env): { pid: number; command: string }[] {
  const entry = `${MARK}=${env[MARK]}`;
  if (process.platform !== "linux") {
    return execFileSync("ps", ["-xEww", "-o", "pid=,command="], { encoding: "utf8", maxBuffer: 2 ** 28 })
      .split("\n")
      .filter((line) => line.includes(entry))
      .map((line) => ({ pid: Number.parseInt(line), command: line.replace(/^\s*\d+ /, "") }));
  }
  return readdirSync("/proc")
    .filter((pid) => /^\d+$/.test(pid) && procFile(pid, "environ").includes(entry))
    .map((pid) => ({ pid: Number(pid), command: procFile(pid, "cmdline").replaceAll("\0", " ").trim() }));
}

/** A variable to add to an environment, for `marked`. What still carries it when the test file ends is killed. */
export function newMark(): Env {
  const mark = { [MARK]: randomUUID() };
  defer(() => {
    for (const { pid } of marked(mark)) {
      try {
        process.kill(pid, "SIGKILL");
      } catch {
        // It ended after it was listed.
      }
    }
  });
  return mark;
}

export interface Launch {
  env: Env;
  cwd?: string;
  /** Written to stdin, which is then closed. `null` leaves stdin open. */
  input?: string | null;
}

/** Starts a command with exactly `env`. `stdout` and `stderr` grow as it runs; `done` settles once it has exited and closed both. */
export function launch([program, ...args]: string[], { env, cwd, input = "" }: Launch) {
  const child = spawn(program!, args, { env, cwd });
  defer(() => child.kill("SIGKILL"));
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
  // A program may exit without reading its input.
  child.stdin.on("error", () => {});
  if (input !== null) child.stdin.end(input);
  const done = new Promise<{ code: number | null; signal: string | null; stdout: string; stderr: string }>((resolve, reject) => {
    child.on("error", reject).on("close", (code, signal) => resolve({ code, signal, ...output }));
  });
  return Object.assign(output, { child, pid: child.pid!, done });
}

/** Runs a command to its end. */
export const run = (command: string[], options: Launch) => launch(command, options).done;
