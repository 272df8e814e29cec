// dsh's own subagents, teams, worktrees and caps, together with ours.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { hostTool, toolPath } from "../../scripts/tools.mjs";
import { createDsh, offlineAgents, scratch, startMock } from "../support/index.ts";
import { callAs } from "../support/leads.ts";
import { call, directorRow, idIn, invoke, requestsAsking, section, settled, waitFor } from "./support.ts";

const mock = await startMock();
const agents = offlineAgents(mock, ["claude-code", "opencode"]);
const row = (id: string, config?: object) => ({ id, name: `@deepseek-ai/dsh-${id}`, config });
// dsh's transport has the name of one of our routes, as its transports for Claude Code and Codex do.
const theirCli = [
  {
    id: "their-transport",
    name: pathToFileURL(toolPath(hostTool(), "@deepseek-ai", "dsh-subagent-acp", "lib", "index.js")).href,
    config: { providerName: "opencode", command: "opencode", args: ["acp"], env: agents.routes.opencode.env },
  },
  { ...row("tool-subagent", { provider: "opencode", toolName: "their_cli", maxDepth: "provider-managed" }), id: "their-cli" },
];
const rows = [
  { insert: [...theirCli, row("experimental-worktree"), row("experimental-tool-worktree")] },
  { id: "subagent", config: { maxActiveSubagents: 2 } },
];
const dsh = await createDsh({
  mock,
  agents,
  rows,
  settings: section({ defaultProvider: "claude-code", roles: { hasty: { timeoutMs: 200 } } }),
});
const web = await dsh.web();

const asked = (text: string) => requestsAsking(mock, text);
const native = (prompt: string) => call("subagent_role", { provider: "scripted", prompt });

test("dsh's own CLI subagent runs beside ours on the same CLI", async () => {
  const session = await web.session();
  const { toolResults } = await session.prompt(
    [
      call("their_cli", { description: "theirs", prompt: "[[say from theirs]]" }),
      call("subagent_role", { provider: "opencode", prompt: "[[say from ours]]" }),
    ].join("[[and]]"),
  );
  assert.equal(toolResults[1]!.text, "from ours");
  assert.match(await settled(session, idIn(toolResults[0]!)), /from theirs/);
});

test("a background call is one of dsh's jobs, which fails if a budget cuts it off", async () => {
  const session = await web.session();
  async function outcome(args: object) {
    const { text } = await invoke(session, "subagent_role", {
      ...args,
      description: "job",
      provider: "scripted",
      run_in_background: true,
    });
    const [, id] = /^started background job (\S+)/.exec(text)!;
    const sent = await session.prompt(call("job_output", { job_id: id, wait: true }));
    return sent.toolResults[0]!.text;
  }
  assert.match(await outcome({ prompt: "[[say later]]" }), /later[^]*completed/);
  assert.match(await outcome({ role: "hasty", prompt: "[[hold never]]" }), /failed[^]*time budget/);
});

test("an agent CLI is not ordered to report with a tool that it lacks", async () => {
  const session = await web.session();
  await settled(session, idIn(await invoke(session, "subagent", { description: "stock", prompt: "unordered" })));
  const request = mock.requestsWith("unordered").findLast(({ client }) => client === "claude-code")!;
  assert.doesNotMatch(request.userTexts.join(), /send_message/);
});

test("a subagent works in the worktree that its parent has moved to", async () => {
  const cwd = scratch();
  for (const args of ["init -q", "-c user.name=test -c user.email=test@example.com commit -q --allow-empty -m first"])
    execFileSync("git", args.split(" "), { cwd, env: dsh.env });
  const session = await web.session({ cwd, permission: "danger-full-access" });
  const { path } = JSON.parse((await invoke(session, "create_worktree", { name: "side" })).text);
  await session.setPermission("workspace-write");
  await waitFor(session, { prompt: "[[write made.txt there]]" });
  assert.deepEqual([existsSync(join(path, "made.txt")), existsSync(join(cwd, "made.txt"))], [true, false]);
});

test("moving out of the workspace does not make another folder writable", async () => {
  const [session, outside] = [await web.session({ permission: "workspace-write" }), scratch()];
  assert.ok(!(await invoke(session, "working_directory", { cd: outside })).isError);
  const result = waitFor(session, { prompt: "[[write escaped.txt text]]" });
  assert.match((await session.answerApproval("rejected")).reason, /escaped\.txt/);
  await result;
  assert.ok(!existsSync(join(outside, "escaped.txt")));
});

test("calls past dsh's cap on children wait for a place", async () => {
  const calls = [1, 2, 3, 4, 5].map((n) => native(`capped [[hold capped]][[say ${n}]]`));
  const sent = await (await web.session()).send(calls.join("[[and]]"));
  await web.until(() => asked("capped").length === 2);
  mock.release("capped");
  assert.deepEqual(
    (await sent.turn()).toolResults.map(({ text }) => text),
    ["1", "2", "3", "4", "5"],
  );
});

test("a cancel ends the wait for a place, and the waiting call never starts", async () => {
  const session = await web.session();
  const sent = await session.send([1, 2, 3].map(() => native("cancelled [[hold never]]")).join("[[and]]"));
  await web.until(() => asked("cancelled").length === 2);
  await session.cancel();
  assert.equal((await sent.turn()).end.kind, "aborted");
  assert.equal((await session.children()).length, 2);
});

test("a call is refused if the places are held by those who wait for it", async () => {
  const session = await web.session();
  const [chain] = (await session.prompt(native(native(native("third level"))))).toolResults;
  assert.match(chain!.text, /no place for another subagent.*maxActiveSubagents/);

  // Two that each want a child: one is refused, and its place then goes to the other's child.
  const twin = native(`twin [[hold twins]]${native("[[say nested]]")}`);
  const sent = await session.send(`${twin}[[and]]${twin}`);
  await web.until(() => asked("twin").length === 2);
  mock.release("twins");
  const outcomes = (await sent.turn()).toolResults.map(({ text }) => /no place|nested/.exec(text)?.[0]);
  assert.deepEqual(outcomes.toSorted(), ["nested", "no place"]);
});

test("an agent CLI cannot lead over a transport that runs children elsewhere, and is told which setting to change", async () => {
  await web.setRows([...rows, directorRow({ subagentProvider: "opencode", maxDepth: "provider-managed" })]);
  const lead = await web.session({ provider: "claude-code" });
  const { text } = await lead.prompt(callAs("claude-code", "subagent_role", { prompt: "elsewhere" }));
  assert.match(text, /subagentProvider: spawn/);
  assert.doesNotMatch(text, /backgroundMode/);
});

test("a teammate of dsh's keeps its team tools although the default is an agent CLI", async () => {
  const team = [row("experimental-agent-team"), row("experimental-tool-agent-team", { freshProvider: "spawn" })];
  await web.setRows([{ insert: team }]);
  const session = await web.session();
  const report = call("send_message", { target: "lead", message: "teammate reporting" });
  await invoke(session, "spawn_teammate", { name: "mate", description: "helps", prompt: report });
  await web.until(async () => JSON.stringify(await session.events()).includes("Team message from mate"));
  assert.equal((await waitFor(session, { prompt: "[[say ours too]]" })).text, "ours too");
});
