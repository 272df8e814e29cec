// Shared by the tests that start process trees.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { scratch, writeFile } from "../support/index.ts";

/** A route to agent.mjs. */
export const fake = { protocol: "acp", command: [process.execPath, join(import.meta.dirname, "agent.mjs")], graceMs: 200 };

export function configFile(agents: object, more = {}) {
  const file = join(scratch(), "agents.yml");
  writeFile(file, { agents, ...more });
  return file;
}

export const textIn = (folder: string, name: string) =>
  existsSync(join(folder, name)) ? readFileSync(join(folder, name), "utf8") : "";

export const pidsIn = (folder: string) => textIn(folder, "pids").match(/\d+/g)?.map(Number) ?? [];

export const isReady = (folder: string) => existsSync(join(folder, "ready"));
