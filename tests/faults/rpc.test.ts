// Faults of agents that speak JSON-RPC, played by a scripted stand-in.
import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, test } from "node:test";
import { startSupervisor } from "../support/conversation.ts";
import { alive, newMark, scratch, until } from "../support/index.ts";

const folder = scratch();
const fake = (protocol: string, ...args: string[]) => ({
  protocol,
  command: [process.execPath, join(import.meta.dirname, "fake-rpc-agent.ts"), protocol, ...args],
});
const locking = { ...fake("codex", join(folder, "lock")), graceMs: 60_000 };
const agents = { codex: fake("codex"), acp: fake("acp"), locking };
const { supervisor, conversation } = startSupervisor(agents, newMark(), folder);

const script = (...steps: unknown[][]) => JSON.stringify(steps);
const reply = (text: string) => script(["say", text], ["end"]);
const cancelAtText = { onEvent: (event, turn) => event.type === "text" && turn.cancel() };

describe("stand-in agents", { concurrency: true }, () => {
  for (const route of ["codex", "acp"]) {
    test(`${route}: a banner, a blank line and an unknown event go to diagnostics only`, async () => {
      const chat = conversation(route);
      const turn = await chat.ask(
        script(
          ["say", "O"],
          ["print", "Logged in as someone"],
          ["print", ""],
          ["unknownEvent"],
          ["print", '{"half'],
          ["say", "K"],
          ["end"],
        ),
      );
      assert.deepEqual([turn.end, turn.text, turn.notices], ["done", "OK", []]);
      await until(async () => (await chat.status()).stderr.includes("Logged in as someone"));
    });

    test(`${route}: the late end of a cancelled turn stays out of the next`, async () => {
      const chat = conversation(route);
      let next;
      const first = await chat.ask(script(["say", "A"], ["untilInterrupted"], ["sleep", 300], ["say", "late A"], ["end"]), {
        onEvent(event, turn) {
          if (event.type !== "text") return;
          turn.cancel();
          next ??= chat.ask(reply("B"));
        },
      });
      assert.equal(first.end, "cancelled");
      const second = await next;
      assert.deepEqual([second.end, second.text], ["done", "B"]);
    });

    test(`${route}: an ignored interrupt ends the process before the next turn`, async () => {
      const chat = conversation(route);
      await chat.ask(reply("ready"));
      const { pid } = await chat.status();
      const first = await chat.ask(script(["say", "A"], ["never"]), cancelAtText);
      assert.deepEqual([first.end, alive(pid!)], ["cancelled", false]);
      assert.equal((await chat.ask(reply("B"))).text, "B");
    });

    test(`${route}: a child session's request is denied when nobody can be asked`, async () => {
      const turn = await conversation(route).ask(script(["askAsChild", "rm -r build"], ["end"]));
      assert.equal(turn.end, "done");
      assert.deepEqual(
        JSON.parse(turn.text),
        route === "codex" ? { decision: "decline" } : { outcome: { outcome: "selected", optionId: "reject_once" } },
      );
      assert.deepEqual(
        turn.notices.map(({ kind, text }) => [kind, text.includes("rm -r build")]),
        [["denied", true]],
      );
    });
  }

  test("codex: after a reload, the new process starts only when the old one has let go of the thread", async () => {
    const chat = conversation("locking");
    await chat.ask(reply("one"));
    const { pid } = await chat.status();
    assert.deepEqual(supervisor.setRoutes({ agents: { ...agents, locking: { ...locking, env: { CHANGED: "since" } } } }), []);
    const turn = await chat.ask(reply("two"));
    assert.deepEqual([turn.end, turn.text, turn.notices, alive(pid!)], ["done", "two", [], false]);
  });

  test("codex: errors that are retried do not end the turn", async () => {
    const reconnect = ["report", "error", { willRetry: true, error: { message: "Reconnecting..." } }];
    const turn = await conversation("codex").ask(script(reconnect, ["say", "O"], reconnect, ["say", "OK"], ["end"]));
    assert.deepEqual([turn.end, turn.text, turn.notices.map((notice) => notice.kind)], ["done", "OK", ["retry", "retry"]]);
  });

  test("codex: usage is the step between totals, without the cached part", async () => {
    const chat = conversation("codex");
    const spend = (inputTokens: number, cachedInputTokens: number) =>
      chat.ask(
        script(["report", "thread/tokenUsage/updated", { tokenUsage: { total: { inputTokens, cachedInputTokens } } }], ["end"]),
      );
    assert.deepEqual((await spend(1000, 800)).usage, { input: 200, cached: 800, output: 0 });
    assert.deepEqual((await spend(2500, 2000)).usage, { input: 300, cached: 1200, output: 0 });
  });
});
