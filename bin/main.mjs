#!/usr/bin/env node
// The package's `bin`. It can name only one file for all systems, so this starts the binary that is built for this one.
import { binaryPath } from "../plugin/addon.ts";
import { runAttached } from "./attached.mjs";

try {
  const command = [binaryPath(), ...process.argv.slice(2)];
  // SIGKILL must reach the binary too: Node becomes it, or holds a pipe that it watches. On Windows, Node's own job ends it.
  if (process.execve && process.platform !== "win32") process.execve(command[0], command, process.env);
  else runAttached(command, { stdio: [0, 1, 2, "pipe"], env: { ...process.env, DSH_SUPERVISOR_LAUNCHED: "1" } });
} catch (error) {
  console.error(`dsh-supervisor: ${error.message}`);
  process.exitCode = 1;
}
