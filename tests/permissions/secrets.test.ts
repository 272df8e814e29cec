// Values of `env` stay out of errors and logs, and credentials also out of replies, cards and approvals.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { configFile } from "../process/trees.ts";
import { endedTools, startSupervisor } from "../support/conversation.ts";
import { binary, newMark, offlineAgents, PRESETS, run, scratch, startMock } from "../support/index.ts";

const mock = await startMock();
const LONG = createHash("shake256", { outputLength: 1000 }).update("a token").digest("hex");
const SHORT = "pat_4eC39HqLyjWDarjtT1zdp7dc";

/** Runs a script as an agent, and gives all that the command line printed and traced. */
async function printed(script: string, fields: object, command = "run") {
  const route = { command: [process.execPath, "-e", script], env: { LONG, SHORT, PLACE: "back-office" }, ...fields };
  const args = [command, "--config", configFile({ leaky: route }), ...(command === "run" ? ["leaky", "hello"] : [])];
  const { stdout, stderr } = await run([binary, ...args], { env: { ...newMark(), DSH_SUPERVISOR_LOG: "debug" }, cwd: scratch() });
  return stdout + stderr;
}

function assertHidden(text: string) {
  assert.match(text, /\[redacted\]/);
  for (const part of [LONG.slice(20, 40), LONG.slice(-40, -20), SHORT.slice(4, 20), "back-office"])
    assert.ok(!text.includes(part), `${part} in ${text}`);
}

describe("a scripted agent", { concurrency: true }, () => {
  for (const command of ["run", "doctor"]) {
    test(`${command}: an error that quotes a value is redacted in both languages`, async () => {
      const script = `process.stdin.once("data", (line) => console.log(JSON.stringify({
        jsonrpc: "2.0", id: JSON.parse(line).id, error: { code: -32603, message: process.env.PLACE + " refused " + process.env.SHORT },
      })))`;
      assertHidden(await printed(script, { protocol: "acp" }, command));
    });

    test(`${command}: a long token is redacted before its line is cut`, async () => {
      assertHidden(await printed(`console.log("starting with " + process.env.LONG)`, { protocol: "acp" }, command));
    });
  }

  test("a token that the end of stderr begins in the middle of is hidden", async () => {
    assertHidden(await printed(`console.error((process.env.LONG + "\\n").repeat(20)); process.exitCode = 1`, {}));
  });

  test("a one-shot command's answer loses a token, and keeps an end that only begins like one", async () => {
    const text = await printed(`console.log(process.env.SHORT + " is my pat")`, {});
    assertHidden(text);
    assert.match(text, /^\[redacted\] is my pat\n/);
  });
});

for (const preset of PRESETS) {
  test(`${preset}: a credential stays out of the reply, the cards and the approval, and the tools still get it`, async () => {
    const { env, routes, workspace } = offlineAgents(mock, [preset]);
    const route = { ...routes[preset], env: { ...routes[preset].env, SHORT, STAGE: "production" }, permissionMode: "default" };
    const { conversation } = startSupervisor({ resident: route, once: { ...route, input: "transcript" } }, env, workspace);
    const chat = conversation("resident");
    const script = `[[write key.txt ${SHORT}]] [[shell cat key.txt]] [[slow]] [[say production uses ${SHORT}]]`;
    const turn = await chat.ask(script, { answer: () => ({ kind: "allow" }) });
    assert.equal(readFileSync(join(workspace, "key.txt"), "utf8"), `${SHORT}\n`);
    assert.equal(turn.text, "production uses [redacted]");
    assert.match(endedTools(turn).at(-1)!.output!, /\[redacted\]/);
    assertHidden(JSON.stringify(turn.requests));
    assertHidden(JSON.stringify(turn.events));
    await chat.close();
    if (preset !== "gemini-cli") assert.equal((await conversation("once").ask(`[[say ${SHORT}]]`)).text, "[redacted]");
  });
}
