// One real CLI with a home and a workspace of its own, judged by the files that it makes.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Answer, AskOptions, Wishes } from "../../plugin/api.ts";
import { type Reader, startSupervisor } from "../support/conversation.ts";
import { hasOneShot, offlineAgents, type Preset, scratch } from "../support/index.ts";
import type { Mock } from "../support/mock.ts";

export const READ_ONLY: Wishes = { access: "read-only" };
export const WRITE: Wishes = { access: "workspace-write" };
export const FULL: Wishes = { access: "danger-full-access" };
export const allow = (): Answer => ({ kind: "allow" });
export const deny = (): Answer => ({ kind: "deny", message: null });

let count = 0;
export const newFile = (folder: string) => join(folder, `file-${count++}`);

export const formsOf = (preset: Preset) => (hasOneShot(preset) ? (["resident", "once"] as const) : (["resident"] as const));

/** The routes are `resident` and, where the CLI has a one-shot command, `once`. Both have `fields`. */
export function machine(mock: Mock, preset: Preset, fields: object = {}) {
  const agents = offlineAgents(mock, [preset]);
  const route = { ...agents.routes[preset], ...fields };
  const routes = { resident: route, ...(hasOneShot(preset) && { once: { ...route, input: "transcript" } }) };
  const { supervisor, conversation } = startSupervisor(routes, agents.env, agents.workspace);
  const outside = scratch();

  function converse(name: keyof typeof routes = "resident") {
    const chat = conversation(name);
    /** Runs a script that would make `file`, and tells whether it did. */
    async function makes(file: string, script: string, options: Reader & AskOptions) {
      const turn = await chat.ask(`${script.replaceAll("FILE", file)} [[say over]]`, options);
      assert.notDeepEqual(mock.requestsWith(file), [], turn.end);
      return { ...turn, made: existsSync(file) };
    }
    return { ...chat, makes };
  }
  return { ...agents, route, supervisor, converse, outside };
}
