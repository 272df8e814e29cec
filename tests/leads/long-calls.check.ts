// A delegation that outlasts every CLI's default limit on a tool call, of which 10 minutes is the longest that can be waited for.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { configFile } from "../process/trees.ts";
import { binary, offlineAgents, PRESETS, run, startMock } from "../support/index.ts";
import { callAs, trustInGemini } from "../support/leads.ts";

const mock = await startMock();
const { env, home, workspace: cwd, routes } = offlineAgents(mock);
trustInGemini(home, cwd);
const slow = { command: ["sh", "-c", "sleep 630; echo worth the wait"], promptVia: "stdin", timeoutMs: 700_000 };
const config = configFile({ ...routes, slow }, { defaultProvider: "slow" });

describe("the answer to a long delegation reaches", { concurrency: true }, () => {
  for (const lead of PRESETS) {
    // The lead waits once more and then ends its turn, so Codex gets the answer as a message.
    test(lead, async () => {
      const script = callAs(lead, "subagent_role", { prompt: "take your time" }) + callAs(lead, "wait_subagents");
      const { code, stderr } = await run([binary, "run", "--config", config, lead, script], { env, cwd });
      assert.equal(code, 0, stderr);
      assert.doesNotMatch(stderr, /\[failed\]/);
      const { messages } = mock.requests.findLast(({ client }) => client === lead);
      assert.equal(messages.filter(({ text }) => text.includes("worth the wait")).length, 1);
    });
  }
});
