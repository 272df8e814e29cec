// Rights only shrink on the way down.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createDsh, offlineAgents, startMock } from "../support/index.ts";
import { call, directorRow, followUp, requestsAsking, section, settled, startChild, waitFor } from "./support.ts";

const mock = await startMock();
const agents = offlineAgents(mock, ["claude-code", "codex"]);
const routes = { ...agents.routes, trusted: { ...agents.routes["claude-code"], permissionMode: "bypassPermissions" } };
const roles = {
  careful: { toolFilter: { deny: ["write", "edit"] } },
  reader: { toolFilter: { allow: ["read", "subagent_role"] } },
  writer: { toolFilter: { allow: ["read", "write"] } },
  trusted: { provider: "trusted" },
};
const rows = [
  { id: "subagent", config: { maxDepth: 3 } },
  { id: "dsh-host", config: { agents: routes } },
  directorRow({ backgroundMode: "continuable" }),
];
const dsh = await createDsh({ mock, agents, rows, settings: section({ roles }) });
const web = await dsh.web();

const delegate = (args: object) => call("subagent_role", { ...args, run_in_background: false });
const toolsOf = (prompt: string) => requestsAsking(mock, prompt).at(-1)!.tools;

test("a filter binds all beneath, whichever role or tool starts them", async () => {
  const session = await web.session();
  await waitFor(session, { role: "reader", prompt: delegate({ role: "writer", prompt: "by a wider role" }) });
  assert.deepEqual(toolsOf("by a wider role"), ["read"]);

  const stock = call("subagent_fork", { prompt: "by dsh's tool [[say ok]]", description: "stock", run_in_background: false });
  await waitFor(session, { role: "careful", prompt: delegate({ prompt: "with no role" }) + stock });
  for (const prompt of ["with no role", "by dsh's tool"]) {
    assert.ok(toolsOf(prompt).includes("read") && !toolsOf(prompt).includes("write"), prompt);
  }
  const { text } = await waitFor(session, { role: "reader", prompt: delegate({ provider: "codex", prompt: "x" }) });
  assert.match(text, /cannot be enforced on Codex[^]*binds your subagents too/);
});

test("a route's permissionMode raises no subagent beneath a filter", async () => {
  const session = await web.session({ permission: "workspace-write" });
  const touch = (name: string) =>
    delegate({ role: "trusted", prompt: `[[shell unconfined; touch ${join(agents.home, name)}]][[say tried]]` });
  await waitFor(session, { prompt: touch("unfiltered") });
  // A command that is not confined needs the user's approval.
  const filtered = waitFor(session, { role: "careful", prompt: touch("filtered") });
  await session.answerApproval("rejected");
  await filtered;
  assert.deepEqual(
    ["unfiltered", "filtered"].map((name) => existsSync(join(agents.home, name))),
    [true, false],
  );
  assert.ok(!mock.requests.findLast(({ client }) => client === "claude-code")!.tools.includes("Write"));
});

test("a subagent on one of dsh's models loses the access that its parent has lost", async () => {
  const session = await web.session({ permission: "workspace-write" });
  const child = await startChild(session, { prompt: "[[write before text]]" });
  await settled(session, child);
  await session.setPermission("read-only");
  await followUp(session, child, "[[write after text]]", 2);
  assert.deepEqual(
    ["before", "after"].map((name) => existsSync(join(dsh.workspace, name))),
    [true, false],
  );
});
