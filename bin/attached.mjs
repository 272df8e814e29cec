// Runs a program in this process's stead: with its streams, its signals and its exit code.
import { spawn } from "node:child_process";
import { constants } from "node:os";
import { isatty } from "node:tty";

export function runAttached([program, ...args], options) {
  const child = spawn(program, args, { stdio: "inherit", ...options });
  // A terminal's Ctrl-C reaches the child by itself, and a second signal would cut its shutdown short.
  process.on("SIGINT", () => [0, 1, 2].some(isatty) || child.kill("SIGINT"));
  for (const signal of ["SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill(signal));
  child.on("exit", (code, signal) => process.exit(code ?? 128 + constants.signals[signal]));
}
