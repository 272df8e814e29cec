// Tasks that nobody attends.
import assert from "node:assert/strict";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createDsh, offlineAgents, startMock, until } from "../support/index.ts";

const mock = await startMock();
const dsh = await createDsh({ mock, agents: offlineAgents(mock, ["claude-code"]) });
const provider = "claude-code";

test("the task waits for the agent's background subagent, and prints the last answer", async () => {
  const child = {
    description: "Look",
    prompt: "[[hold child]] [[say child-finding]]",
    subagent_type: "general-purpose",
    run_in_background: true,
  };
  const task = dsh.startHeadless(`delegating [[tool Agent ${JSON.stringify(child)}]] [[say launched]]`, { provider });
  await until(() => mock.requestsWith("delegating").length === 2);
  mock.release("child");
  const { code, stdout } = await task.done;
  assert.deepEqual({ code, stdout }, { code: 0, stdout: "ok\n" });
  assert.match(JSON.stringify(mock.requestsWith("delegating").at(-1)!.messages.at(-1)), /child-finding/);
});

test("the result says what was denied and what allows it", async () => {
  const { code, stdout } = await dsh.headless("[[shell unconfined; touch denied.txt]] [[say I could not.]]", {
    provider,
    permission: "read-only",
  });
  assert.match(stdout, /^I could not\.\n\n.*touch denied\.txt.*(workspace-write|danger-full-access|permissionMode)/s);
  assert.deepEqual([code, existsSync(join(dsh.workspace, "denied.txt"))], [0, false]);
});

test("a failure exits with its cause, after one attempt", async () => {
  const { code, stderr } = await dsh.headless("refused [[fail 401]]", { provider });
  assert.match(stderr, /AGENT_AUTH: claude-code failed/);
  assert.deepEqual([code, dsh.agents.processes()], [1, []]);
});

test("unused, the plugin changes nothing that a model sees; without its addon, dsh says so once and works", async () => {
  const seen = async (task: string) => {
    const { code, stdout, stderr } = await dsh.headless(task);
    assert.deepEqual({ code, stdout }, { code: 0, stdout: "ok\n" });
    const [{ system, tools, userTexts }] = mock.requestsWith(task);
    // The director's tools are the one addition.
    return {
      stderr,
      request: {
        system,
        context: userTexts.slice(1),
        tools: tools.filter((tool) => !["subagent_role", "close_subagent", "merge_subagent"].includes(tool)),
      },
    };
  };
  const unused = await seen("with-plugin");
  rmSync(join(dsh.profile("headless"), "node_modules/dsh-supervisor/dist/native"), { recursive: true });
  const broken = await seen("without-addon");
  await dsh.removePlugin("headless");
  const removed = await seen("without-plugin");
  assert.deepEqual([unused.stderr, unused.request, broken.request], ["", removed.request, removed.request]);
  assert.match(broken.stderr, /^dsh-supervisor: [^\n]+\n$/);
});
