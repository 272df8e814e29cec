// Times whole commands, with their output going to a file so that no reader holds them up.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { closeSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "../../tests/support/cleanup.ts";
import { binary } from "../../tests/support/paths.ts";
import { bareEnv } from "./sides.mjs";

const [cwd, env] = [scratch(), bareEnv()];

/** `read` gets the reply out of what the command printed. */
export function timeCommand([program, ...args], { input, read = (output) => output, expected }) {
  const path = join(cwd, "stdout");
  const stdout = openSync(path, "w");
  const began = performance.now();
  const { status, stderr } = spawnSync(program, args, { cwd, env, input, stdio: ["pipe", stdout, "pipe"] });
  const ms = performance.now() - began;
  closeSync(stdout);
  assert.equal(status, 0, String(stderr));
  assert.ok(read(readFileSync(path, "utf8")).trim() === expected.trim(), `${program} gave another reply`);
  return ms;
}

/** Reads a reply from lines of JSON. */
export const joined = (textOf) => (output) =>
  output
    .trim()
    .split("\n")
    .map((line) => textOf(JSON.parse(line)) || "")
    .join("");

export const ourJson = joined((event) => event.type === "text" && event.text);

/** A config file with these routes. */
export function configFor(agents) {
  const config = join(scratch(), "agents.yml");
  writeFileSync(config, JSON.stringify({ agents }));
  return config;
}

/** `dsh-supervisor run` with these routes. */
export const runWith = (agents) => [binary, "run", "--config", configFor(agents)];

/** acpx's command, with this ACP agent. */
export const acpxWith = (command) => [
  process.execPath,
  join(import.meta.dirname, "../peers/node_modules/acpx/dist/cli.js"),
  "--agent",
  command.map((word) => JSON.stringify(word)).join(" "),
];
