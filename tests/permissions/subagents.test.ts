// Subagents on the real CLIs beneath an MCP client: their requests, their denials and their roles' access.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { describe, test } from "node:test";
import { configFile } from "../process/trees.ts";
import { binary, offlineAgents, PRESETS, startMock, until } from "../support/index.ts";
import { callAs } from "../support/leads.ts";
import { connectMcp } from "../support/mcp.ts";
import { newFile } from "./support.ts";

const mock = await startMock();
const { env, home, workspace: cwd, routes } = offlineAgents(mock);
const ALLOW = { action: "accept", content: { decision: "Allow" } };
const agents = {
  ...routes,
  demo: null,
  hasty: { ...routes["claude-code"], timeoutMs: 600_000 },
  free: { ...routes["claude-code"], permissionMode: "bypassPermissions" },
};
const roles = {
  reader: { access: "read-only" },
  modest: { access: "workspace-write", provider: "free" },
  free: { provider: "free" },
};

function connect(access: string, elicit?, more = {}) {
  const config = configFile(agents, { roles, ...more });
  return connectMcp([binary, "mcp", "--config", config, "--access", access], { env, cwd, elicit, name: "opencode" });
}

const patiently = { timeout: 600_000 };

describe("a denial", { concurrency: 2 }, () => {
  for (const provider of PRESETS) {
    test(`${provider} goes on after one, the result begins with it, and its advice works`, async () => {
      const file = newFile(cwd);
      const prompt = `[[write ${file} text]] [[say the rest]]`;
      const first = await connect("read-only");
      const { subagent_id, output, denied, text } = await first.call("subagent_role", { provider, prompt }, patiently);
      assert.deepEqual([output, denied.length, existsSync(file)], ["the rest", 1, false]);
      assert.match(text, /^1 request was denied[^]*permissions to workspace-write/);
      await first.client.close();
      const second = await connect("workspace-write");
      const again = await second.call("send_message", { subagent_id, message: prompt }, patiently);
      assert.deepEqual([again.denied, existsSync(file)], [[], true]);
      await second.client.close();
    });
  }
});

test("a role's access holds over the session and the route, for all beneath, and after a restart", async () => {
  const [inside, outside, beneath] = [newFile(cwd), newFile(home), newFile(home)];
  const first = await connect("danger-full-access");
  const nested = callAs("claude-code", "subagent_role", { role: "free", prompt: `[[write ${beneath} text]]` });
  const prompt = `[[write ${inside} text]] ${nested} [[say over]]`;
  const { subagent_id, denied } = await first.call("subagent_role", { role: "modest", prompt }, patiently);
  assert.match(denied.join(), /`access: workspace-write`[^]*That was the subagent .* › .*\(free, free\/default\)/);
  await first.client.close();
  const second = await connect("danger-full-access", undefined, { roles: { modest: {} } });
  const again = await second.call("send_message", { subagent_id, message: `[[write ${outside} text]]` }, patiently);
  assert.deepEqual([again.denied.length, ...[inside, outside, beneath].map(existsSync)], [1, true, false, false]);
  await second.client.close();
});

test("a nested subagent in the background asks while no call waits, and lends its slot meanwhile", async () => {
  const [forms, answer] = [[] as string[], Promise.withResolvers<object>()];
  const elicit = ({ message }) => (forms.push(message), answer.promise);
  const server = await connect("workspace-write", elicit, { maxProcesses: 1 });
  const prompt = callAs("claude-code", "subagent_role", { provider: "demo", description: "deep", prompt: "permission" });
  await server.call("subagent_role", { provider: "hasty", description: "top", prompt, run_in_background: true });
  assert.match(await until(() => forms[0]), /^Subagent: top › deep \(demo\/default\)\n[^]*touch demo\.txt/);
  assert.equal((await server.call("subagent_role", { provider: "demo", prompt: "hello" }, patiently)).status, "done");
  answer.resolve(ALLOW);
  const [{ output, denied }] = (await server.call("wait_subagents", {}, patiently)).subagents;
  assert.match(output, /That was allowed/);
  assert.deepEqual([denied, forms.length], [[], 1]);
  await server.client.close();
});
