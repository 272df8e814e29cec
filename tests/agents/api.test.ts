// The Node API on the demo agent.
import assert from "node:assert/strict";
import { test } from "node:test";
import { startSupervisor } from "../support/conversation.ts";
import { scratch } from "../support/index.ts";

const { supervisor, conversation } = startSupervisor({ demo: { preset: "demo" } }, {}, scratch());

test("half a character is replaced, and text that only looks like one is kept", async () => {
  const { text } = await conversation("demo").ask("a\ud83d b\\ud83d c\\\udc00 😀");
  assert.ok(text.includes("a\ufffd b\\ud83d c\\\ufffd 😀"), text);
});

test("what is absent is undefined, and a wrong option is named", () => {
  assert.equal(supervisor.lastSeen("nobody", "demo"), undefined);
  assert.equal(supervisor.check("demo", scratch(), {}), undefined);
  assert.equal(supervisor.adopt(7), undefined);
  assert.throws(() => supervisor.ask("one", "demo", "hello", { atended: true } as never), /unknown field `atended`/);
});
