// Runs the programs that the other scripts are made of, never through a shell.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { basename, join } from "node:path";

export const root = join(import.meta.dirname, "..");

export const executable = (name) => (process.platform === "win32" ? `${name}.exe` : name);

/** Ends the script with a message in place of a stack trace. */
export function fail(message, code = 1) {
  console.error(message);
  process.exit(code);
}

export function requireBuild() {
  if (!["native", "types"].every((part) => existsSync(join(root, "dist", part))))
    fail("Nothing is built yet: run `npm run build` first.");
}

/** Runs a command to its end and returns its piped output, if any. A failure ends the script. */
export function run([program, ...args], options = {}) {
  const result = spawnSync(program, args, { cwd: root, stdio: "inherit", encoding: "utf8", maxBuffer: 2 ** 28, ...options });
  if (result.error?.code === "ENOENT" && program === "cargo")
    fail("Building dsh-supervisor needs Rust 1.95 or later, and cargo is not on the PATH.");
  if (result.error?.code === "ENOENT" && program.startsWith("python"))
    fail(`Installing dsh needs Python with pip, and ${program} is not on the PATH.`);
  if (result.error) fail(`Cannot run ${program}: ${result.error.message}`);
  if (result.status !== 0)
    fail(`Failed (${result.signal ?? `exit code ${result.status}`}): ${basename(program)} ${args.join(" ")}`);
  return result.stdout;
}

/** Runs a command and returns what it printed. */
export const capture = (command, options) => run(command, { stdio: ["ignore", "pipe", "inherit"], ...options });
