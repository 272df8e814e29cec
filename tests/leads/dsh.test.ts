// An agent CLI as the lead of dsh's subagent sessions.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { call, directorRow, section } from "../director/support.ts";
import { PRESETS } from "../support/dialects.ts";
import { alive, createDsh, offlineAgents, type Session, startMock } from "../support/index.ts";
import { callAs, trustInGemini } from "../support/leads.ts";

const mock = await startMock();
const agents = offlineAgents(mock);
trustInGemini(agents.home, agents.workspace);
const routes = {
  ...agents.routes,
  absent: { preset: "codex", command: ["no-such-agent"] },
  trusted: { ...agents.routes["claude-code"], permissionMode: "bypassPermissions" },
};
const roles = {
  native: { provider: "scripted", persona: "You are the native one.", description: "Runs on a model of dsh." },
  standby: { provider: "absent", fallback: ["scripted"] },
  thrifty: { provider: "claude-code", maxTokens: 50 },
  reader: { provider: "claude-code", toolFilter: { deny: ["write", "edit", "bash"] } },
  trusted: { provider: "trusted" },
};
const rows = [{ id: "dsh-host", config: { agents: routes } }];
const dsh = await createDsh({ mock, agents, rows, settings: section({ roles }) });
const web = await dsh.web();

const claude = (tool: string, args: object) => callAs("claude-code", tool, args);
const newLead = (options = {}) => web.session({ provider: "claude-code", ...options });
const written = (name: string) => existsSync(join(dsh.workspace, name));
const rowOf = async (id: string) => (await web.callPlugin("overview")).rows.find(({ session }) => session === id);
const idOf = async (lead: Session, label: string) => (await lead.children()).find((child) => child.label === label)!.id;

/** The latest request of the child whose message opens with `text`. */
function asked(text: string) {
  const opens = (user: string) => new RegExp(`(^|message: ?|>)${text}`, "m").test(user);
  return web.until(() => mock.requests.findLast(({ userTexts, tools }) => tools.length > 0 && userTexts.some(opens)), text);
}

/** Runs a turn, and returns the result of its last call as the lead's model got it. */
const resultOf = async (lead: Session, script: string) => (await lead.prompt(script)).text;

/** The messages about settled subagents that the lead has been given. */
const announcements = async (lead: Session) =>
  (await lead.events()).filter(({ type, data }) => type === "user/message" && data.source.kind === "subagent-settled");

for (const [at, preset] of PRESETS.entries()) {
  test(`${preset} delegates to two other vendors in parallel, continues one and closes it`, async () => {
    const vendors = preset === "codex" ? ["claude-code", "opencode"] : ["codex", PRESETS[at + 2] ?? "claude-code"];
    const lead = await web.session({ provider: preset });
    const start = (provider: string) =>
      callAs(preset, "subagent_role", {
        provider,
        description: provider,
        prompt: `${provider} for ${preset} [[hold ${preset}]] [[say answer of ${provider}]]`,
        run_in_background: true,
      });
    const wait = callAs(preset, "wait_subagents", {});
    const running = await lead.send(`team of ${preset} ${vendors.map(start).join(" ")} ${wait} ${wait}`);
    for (const vendor of vendors) assert.equal((await asked(`${vendor} for ${preset}`)).client, vendor);
    const id = await idOf(lead, vendors[0]!);
    const { pid, state } = await rowOf(id);
    assert.equal(state, "inTurn");
    mock.release(preset);
    await running.turn();
    const { toolResults } = mock.requestsWith(`team of ${preset}`).at(-1)!;
    for (const vendor of vendors) assert.equal(toolResults.filter((result) => result.includes(`answer of ${vendor}`)).length, 1);

    const message = `more for ${preset} [[say second answer]]`;
    assert.match(await resultOf(lead, callAs(preset, "send_message", { subagent_id: id, message })), /second answer/);
    assert.equal((await rowOf(id)).pid, pid);
    await lead.prompt(callAs(preset, "close_subagent", { subagent_id: id }));
    assert.ok(!alive(pid));
    assert.deepEqual(await announcements(lead), []);
    assert.equal((await lead.turns()).length, 3);
    await web.callPlugin("release", { session: lead.id });
  });
}

test("a child on one of dsh's models has its persona, is not told to report, and is continued after a restart", async () => {
  const lead = await newLead();
  const start = claude("subagent_role", { role: "native", description: "Own", prompt: "own model [[say first answer]]" });
  assert.match(await resultOf(lead, start), /first answer/);
  const { system, userTexts, tools } = await asked("own model");
  assert.match(system, /You are the native one/);
  assert.doesNotMatch(userTexts.join(), /Before you finish/);
  assert.ok(!tools.includes("report"));
  const subagent_id = await idOf(lead, "Own");
  assert.match(await resultOf(lead, claude("list_subagents", {})), new RegExp(`${subagent_id}[^]*standby[^]*scripted-b`));

  await web.restart();
  assert.match(await resultOf(lead, claude("wait_subagents", { subagent_ids: [subagent_id] })), /first answer/);
  assert.match(await resultOf(lead, claude("send_message", { subagent_id, message: "go on [[say later]]" })), /later/);
  const later = await asked("go on");
  assert.match(later.system, /You are the native one/);
  assert.match(later.userTexts.join(), /own model/);
  assert.deepEqual(await announcements(lead), []);

  const stranger = await newLead();
  assert.match(await resultOf(stranger, claude("send_message", { subagent_id, message: "mine" })), /another parent/);
});

test("a result names a fallback, a budget and a failure, and has the usage", async () => {
  const lead = await newLead();
  const run = (args: object) => resultOf(lead, claude("subagent_role", args));
  assert.match(await run({ role: "standby", prompt: "[[say stood in]]" }), /stood in[^]*scripted\/default took the task/);
  assert.match(await run({ role: "thrifty", prompt: "[[shell echo a]] [[hold never]]" }), /reached its token budget/);
  assert.match(await run({ role: "native", prompt: "[[fail 400]]" }), /failed/);
  assert.match(await run({ role: "native", prompt: "[[say counted]]" }), /"outputTokens":\s*[1-9]/);
  assert.match(await run({ role: "native", reasoningEffort: "immense", prompt: "x" }), /immense/);
  assert.equal((await lead.turns()).length, 5);
});

const inBackground = (name: string) =>
  claude("subagent_role", { role: "native", prompt: `${name} [[hold ${name}]] [[say ${name} result]]`, run_in_background: true });

test("a background result wakes its lead, or follows its turn, once", async () => {
  const lead = await newLead();
  const told = (name: string) => web.until(() => mock.requestsWith(`\n${name} result`).at(-1), `the result of ${name}`);
  await lead.prompt(`${inBackground("idle")} [[say started]]`);
  mock.release("idle");
  assert.equal((await told("idle")).client, "claude-code");
  await web.until(async () => (await lead.turns()).length === 2);

  const running = await lead.send(`${inBackground("busy")} [[hold lead]] [[say went on]]`);
  const child = (await asked("busy")).dsh!.sessionId;
  mock.release("busy");
  await web.until(async () => (await rowOf(child))?.state === "idle");
  mock.release("lead");
  assert.equal((await running.turn()).text, "went on");
  await told("busy");
  assert.doesNotMatch(await resultOf(lead, claude("wait_subagents", {})), /(idle|busy) result/);
  assert.equal((await announcements(lead)).length, 2);
});

const job = (name: string) =>
  call("subagent_role", { role: "native", prompt: `${name} [[hold ${name}]] [[say ${name} result]]`, run_in_background: true });

test("a subagent on one of dsh's models settles only when it has had the answer of its job", async () => {
  const lead = await newLead();
  const running = await lead.send(claude("subagent_role", { role: "native", prompt: `owner ${job("owned")} [[say too early]]` }));
  await web.until(async () => (await asked("owner")).toolResults.length === 1);
  await asked("owned");
  mock.release("owned");
  assert.doesNotMatch((await running.turn()).text, /too early/);
  assert.match((await asked("owner")).userTexts.at(-1)!, /\nowned result/);
});

test("an agent CLI gets the answer of a job that one of dsh's models started", async () => {
  const lead = await web.session();
  await lead.prompt(job("inherited"));
  await lead.selectModel("claude-code");
  mock.release("inherited");
  const told = await web.until(() => mock.requestsWith("\ninherited result").at(-1), "the answer");
  assert.equal(told.client, "claude-code");
  assert.doesNotMatch(told.userTexts.join(), /Read its output with job_output/);
});

test("the lead is told when the user releases its subagent, and is not woken when the user releases it", async () => {
  const lead = await newLead();
  await lead.prompt(`${inBackground("released")} ${inBackground("spared")}`);
  const session = (await asked("released")).dsh!.sessionId;
  await asked("spared");
  await web.callPlugin("release", { session });
  assert.equal(await rowOf(session), undefined);
  await web.until(async () => (await lead.turns()).length === 2);
  await web.callPlugin("release", { session: lead.id });
  await lead.prompt("[[say next]]");
  const told = await announcements(lead);
  assert.equal(told.length, 1);
  assert.match(told[0]!.data.content[0].text, new RegExp(`${session} .* was cancelled`));
});

test("a denial beneath a headless lead is in the result, once", async () => {
  const start = claude("subagent_role", { provider: "claude-code", prompt: "[[write denied.txt x]] [[say gave up]]" });
  const { stdout } = await dsh.headless(start, { provider: "claude-code", permission: "read-only" });
  const { output, denied } = JSON.parse(stdout.slice(stdout.indexOf("{")));
  assert.equal(output, "gave up");
  assert.match(denied.join(), /denied\.txt/);
});

test("a headless lead gets its background result before dsh exits", async () => {
  const task = dsh.startHeadless(`${inBackground("headless")} [[say left it running]]`, { provider: "claude-code" });
  await asked("headless");
  await web.until(() => mock.requests.some(({ toolResults }) => /running/.test(toolResults.at(-1) ?? "")));
  mock.release("headless");
  assert.equal((await task.done).code, 0);
  assert.equal(mock.requestsWith("\nheadless result").length, 1);
});

test("stopping the lead cancels the child that it waits for, which can be continued", async () => {
  const lead = await newLead();
  const running = await lead.send(claude("subagent_role", { role: "native", prompt: "endless [[slow]]" }));
  const subagent_id = (await asked("endless")).dsh!.sessionId;
  await lead.cancel();
  await running.turn();
  assert.match(await resultOf(lead, claude("wait_subagents", { subagent_ids: [subagent_id] })), /"status":"cancelled"/);
  assert.match(await resultOf(lead, claude("send_message", { subagent_id, message: "again [[say resumed]]" })), /resumed/);
  assert.equal((await lead.turns()).length, 3);
});

test("a filtered or read-only agent gains nothing by delegating", async () => {
  const writes = (role: string, file: string) => claude("subagent_role", { role, prompt: `${file} [[write ${file} x]]` });
  const lead = await newLead();
  await lead.prompt(`${writes("native", "free.txt")} ${writes("trusted", "free-too.txt")}`);
  assert.ok(written("free.txt") && written("free-too.txt"));

  await lead.prompt(
    claude("subagent_role", { role: "reader", prompt: `${writes("native", "a.txt")} ${writes("trusted", "b.txt")}` }),
  );
  assert.ok(!(await asked("a.txt")).tools.includes("write"));
  assert.ok(!(await asked("b.txt")).tools.includes("Write"));

  const subagent_id = (await lead.children())[1]!.id;
  await lead.setPermission("read-only");
  await withRefusals(lead, `${writes("native", "c.txt")} ${writes("trusted", "d.txt")}`);
  await withRefusals(lead, claude("send_message", { subagent_id, message: "e.txt [[write e.txt x]]" }));

  const planner = await newLead();
  await planner.setPlanMode(true);
  await withRefusals(planner, writes("native", "f.txt"));
  for (const file of "abcdef") await asked(`${file}.txt`);
  assert.deepEqual(
    [..."abcdef"].filter((file) => written(`${file}.txt`)),
    [],
  );

  await planner.setPlanMode(false);
  const planned = (await planner.children())[0]!.id;
  await planner.prompt(claude("send_message", { subagent_id: planned, message: "[[write after-plan.txt x]]" }));
  assert.ok(written("after-plan.txt"));
});

/** Runs a turn in which the user refuses whatever is asked. */
async function withRefusals(lead: Session, script: string) {
  let isOver = false;
  const turn = lead.prompt(script).finally(() => (isOver = true));
  while (await web.until(() => isOver || lead.approvals().some(({ open }) => open)).then(() => !isOver))
    await lead.answerApproval("rejected");
  await turn;
}

test("access that the user takes away is gone two levels down, in mid-turn", async () => {
  const lead = await newLead();
  const inner = claude("subagent_role", { role: "native", prompt: "deep [[hold deep]] [[shell true]] [[write deep.txt x]]" });
  const running = await lead.send(claude("subagent_role", { provider: "claude-code", prompt: inner }));
  await asked("deep");
  await lead.setPermission("read-only");
  mock.release("deep");
  await running.turn();
  assert.equal((await asked("deep")).toolResults.length, 2);
  assert.ok(!written("deep.txt"));
});

test("/orchestrate names the tools as the CLI has them, for one turn", async () => {
  const lead = await web.session({ provider: "opencode" });
  assert.equal((await lead.command("/orchestrate")).kind, "success");
  const start = callAs("opencode", "subagent_role", { role: "native", prompt: "[[say directed]]" });
  assert.match(await resultOf(lead, `direct it ${start}`), /directed/);
  const request = mock.requestsWith("direct it").at(-1)!;
  const named = request.userTexts.join().match(/\bsupervisor_\w+/g)!;
  assert.ok(named.includes("supervisor_wait_subagents") && named.every((tool) => request.tools.includes(tool)), named.join());
  await lead.prompt("as usual [[say fine]]");
  assert.doesNotMatch(mock.requestsWith("as usual").at(-1)!.userTexts.at(-1)!, /orchestrate/);
});

test("with one process, a tree of CLIs and dsh's models goes down to maxDepth and no further", async () => {
  await web.setRows([...rows, { id: "supervisor", config: { maxProcesses: 1 } }]);
  const third = call("subagent_role", { provider: "claude-code", prompt: "third [[say from the bottom]]" });
  const second = callAs("codex", "subagent_role", { role: "native", prompt: `second ${third}` });
  const lead = await newLead();
  assert.match(
    await resultOf(lead, claude("subagent_role", { provider: "codex", prompt: `first ${second}` })),
    /from the bottom/,
  );
  assert.ok(!(await asked("third")).tools.some((tool) => tool.includes("supervisor")));

  // A subagent's task ends only when it has had the results of its own subagents.
  const beneath = claude("subagent_role", { provider: "codex", prompt: "[[say nested result]]", run_in_background: true });
  const middle = claude("subagent_role", { provider: "claude-code", prompt: `${beneath} [[say not yet]]` });
  assert.doesNotMatch(await resultOf(lead, middle), /not yet/);
  assert.equal(mock.requestsWith("\nnested result").length, 1);
  assert.deepEqual(await announcements(lead), []);
});

test(
  "a subagent whose ancestors hold all of dsh's places is refused at once",
  { skip: !dsh.settingsInRows && "dsh 0.1 has no cap" },
  async () => {
    await web.setRows([...rows, { id: "subagent", config: { maxActiveSubagents: 1 } }]);
    const lead = await newLead();
    const inner = claude("subagent_role", { role: "native", prompt: "no room" });
    assert.match(await resultOf(lead, claude("subagent_role", { provider: "claude-code", prompt: inner })), /dsh has no place/);
  },
);

test("the tools follow the settings", async () => {
  const offered = async () => {
    const [lead, text] = [await newLead(), crypto.randomUUID()];
    await lead.prompt(text);
    await web.callPlugin("release", { session: lead.id });
    return mock.requestsWith(text).at(-1)!.tools.includes("mcp__supervisor__subagent_role");
  };
  await web.setRows([...rows, directorRow({ enableRunInBackground: false })]);
  await web.until(async () => /enableRunInBackground/.test(await resultOf(await newLead(), inBackground("barred"))));
  dsh.setSettings(section({ roles: {} }));
  await web.until(async () => !(await offered()), "the tools to go");
  dsh.setSettings(section({ defaultProvider: "codex" }));
  await web.until(offered, "the tools to come");
  await web.setRows([...rows, { id: "subagent-director", disabled: true }]);
  await web.until(async () => !(await offered()), "the tools to go with the row");
});
