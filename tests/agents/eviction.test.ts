// Idle eviction with the real CLIs, whose own helper processes must not pass for a dev server.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { assertReply, noticeKinds, startSupervisor } from "../support/conversation.ts";
import { alive, offlineAgents, PRESETS, startMock, until } from "../support/index.ts";

const mock = await startMock();
const machine = offlineAgents(mock);
const { supervisor, conversation } = startSupervisor(machine.routes, machine.env, machine.workspace);
supervisor.setLimits({ idleMs: 300 });

for (const preset of PRESETS) {
  test(`${preset}: stays while its server runs, is parked once that ends, and resumes`, async () => {
    const agent = conversation(preset, { wishes: { access: "danger-full-access" } });
    const file = join(machine.workspace, `${preset}.pid`);
    const serve = `setsid -f sh -c 'echo $$ > ${file}; exec tail -f /dev/null' </dev/null >/dev/null 2>&1; until test -s ${file}; do true; done`;
    assertReply(await agent.ask(`first-of-${preset} [[shell ${serve}]] [[say Serving.]]`), "Serving.");
    const server = Number(readFileSync(file, "utf8"));
    await until(async () => {
      const { state, stateMs } = await agent.status();
      assert.equal(state, "idle");
      return stateMs > 1500;
    });
    assert.ok(alive(server));

    process.kill(server, "SIGKILL");
    await until(() => !supervisor.holds(agent.session), "the agent to be parked");
    const resumed = await agent.ask(`second-of-${preset} [[say Back.]]`);
    assertReply(resumed, "Back.");
    assert.deepEqual([noticeKinds(resumed), agent.happened("notice")], [[], []]);
    assert.equal(mock.requestsWith(`second-of-${preset}`).at(-1)!.userTexts.join().split(`first-of-${preset}`).length, 2);
  });
}

test("gemini-cli: a cancelled prompt, which it drops, is still known after a close", async () => {
  const agent = conversation("gemini-cli");
  await agent.ask("[[say Hello.]]");
  const cancelled = await agent.ask("cut-short [[slow]]", { onEvent: (event, turn) => event.type === "text" && turn.cancel() });
  assert.equal(cancelled.end, "cancelled");
  await agent.close();
  assertReply(await agent.ask("after-the-cut [[say Back.]]"), "Back.");
  assert.equal(mock.requestsWith("after-the-cut").at(-1)!.userTexts.join().split("cut-short").length, 2);
});
