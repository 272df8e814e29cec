// Starts sides, and checks each of their replies.
import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { defer, scratch } from "../../tests/support/cleanup.ts";
import { newMark } from "../../tests/support/processes.ts";
import { replyTo } from "./replies.mjs";

export const SCRIPTED = { protocol: "acp", command: [process.execPath, join(import.meta.dirname, "agent.mjs")] };

/** A scratch home and no agent CLI on the PATH. */
export const bareEnv = () => ({ PATH: scratch(), HOME: scratch(), ...newMark() });

/** `ask` gives a turn's times in ms: to the `first` and `last` text, to its `end`, and `busy` on the event loop. */
export async function startSide(client, { route = SCRIPTED, env = bareEnv(), cwd = scratch(), conversations = 1 } = {}) {
  const options = JSON.stringify({ client, route, cwd, conversations, stateDir: scratch() });
  const child = fork(join(import.meta.dirname, "side-process.mjs"), [options], { env, cwd, execArgv: [] });
  defer(() => child.kill("SIGKILL"));
  child.on("exit", (code) => assert.ok(!code, `the side ${client} failed`));
  await once(child, "message");
  return {
    /** With `afresh`, in a new conversation. */
    async ask(prompt, expected = replyTo(prompt), { afresh = false } = {}) {
      child.send({ prompt, afresh });
      const [{ texts, ...times }] = await once(child, "message");
      for (const text of texts)
        assert.ok(text.trim() === expected.trim(), `${client} answered ${JSON.stringify(text.slice(0, 200))}`);
      return times;
    },
    stop: () => child.disconnect(),
  };
}

export async function startSides(clients, options) {
  const sides = {};
  for (const client of clients) sides[client] = await startSide(client, options);
  return sides;
}
