import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createDsh, type Session } from "../support/index.ts";
import { call, noticesOf, ORCHESTRATOR_TOOLS, requestsOf, setDirector, step } from "./support.ts";

const director = { roles: { worker: { description: "Does the work.", persona: "You are the worker." } } };
const rows = [{ id: "dsh-host", config: { agents: { lone: { command: ["sh", "-c", "cat >/dev/null; echo alone"] } } } }];
const dsh = await createDsh({ rows, settings: { "subagent-director": director } });
const web = await dsh.web();

const write = (name: string) => call("write", { file_path: join(dsh.workspace, name), content: "x" });
const written = (name: string) => existsSync(join(dsh.workspace, name));

function assertOrchestrated({ tools, system }) {
  assert.deepEqual(tools.toSorted(), ORCHESTRATOR_TOOLS);
  assert.match(system, /You are in orchestrate mode/);
}

function assertOrdinary({ tools, system }) {
  assert.ok(tools.includes("bash") && tools.includes("write"), tools.join());
  assert.doesNotMatch(system, /orchestrate mode/);
}

async function succeed(session: Session, line: string, expected: RegExp) {
  const { kind, text } = await session.command(line);
  assert.equal(kind, "success", text);
  assert.match(text!, expected);
}

test("bare, it holds for the coming turn only, in which other tools cannot be called", async () => {
  const session = await web.session();
  await succeed(session, "/orchestrate", /next message/);
  const turn = await step(
    session,
    `${write("forbidden.txt")} ${call("bash", { command: "touch forbidden.txt", description: "touch" })}`,
  );
  assert.deepEqual(
    turn.toolResults.map((result) => result.isError),
    [true, true],
  );
  assert.equal(written("forbidden.txt"), false);
  assert.equal(requestsOf(session).length, 3);
  requestsOf(session).forEach(assertOrchestrated);
  assertOrdinary((await step(session, write("allowed.txt"))).request);
  assert.ok(written("allowed.txt"));
});

test("with a task, it runs the task so, and the children keep their tools", async () => {
  const session = await web.session();
  await step(session);
  const forked = call("subagent_fork", {
    description: "fork",
    prompt: `use orchestrate mode ${write("by-fork.txt")}`,
  });
  await succeed(
    session,
    `/orchestrate on Monday ${call("subagent_role", { role: "worker", prompt: write("by-role.txt") })} ${forked}`,
    /task runs/,
  );
  const turn = await web.until(async () => (await session.turns())[1]);
  assert.deepEqual(
    turn.toolResults.map((result) => result.isError),
    [false, false],
  );
  // The fork runs in the background, and its end may start another turn.
  await web.until(() => written("by-role.txt") && written("by-fork.txt"));
  const steps = turn.events.filter(({ type }) => type === "assistant/message").length;
  assert.ok(steps >= 3);
  for (const request of requestsOf(session).slice(1, 1 + steps)) assertOrchestrated(request);
  assertOrdinary((await step(session)).request);
});

test("a task that is queued behind a running turn leaves that turn alone", async () => {
  const session = await web.session();
  const running = await session.send(`[[hold first]] ${write("running.txt")}`);
  await web.until(() => requestsOf(session).length === 1);
  await succeed(session, "/orchestrate the second task", /task runs/);
  dsh.mock.release("first");
  await running.turn();
  await web.until(() => requestsOf(session).length === 3);
  assert.ok(written("running.txt"));
  assertOrdinary(requestsOf(session)[1]!);
  assertOrchestrated(requestsOf(session)[2]!);
});

test("on and off last, in their own session, and apply from the next step of a running turn", async () => {
  const [session, other] = [await web.session(), await web.session()];
  await succeed(session, "/orchestrate  ON ", /is on/);
  assertOrchestrated((await step(session)).request);
  assertOrdinary((await step(other)).request);
  const running = await session.send(`[[hold off]] ${call("job_list", {})} ${write("after-off.txt")}`);
  assertOrchestrated(await web.until(() => requestsOf(session)[1]));
  await succeed(session, "/orchestrate off", /is off/);
  dsh.mock.release("off");
  await running.turn();
  assert.ok(written("after-off.txt"));
  assertOrdinary((await step(session)).request);
});

test("a message that opens with the phrase asks for it, and a mention or a negation does not", async () => {
  const session = await web.session();
  for (const asks of ["Use orchestrate mode to fix the build", "请使用orchestrate模式分析这个项目"])
    assertOrchestrated((await step(session, asks)).request);
  for (const other of ["Don't use orchestrate mode", "When should I use orchestrate mode?", "不要使用orchestrate模式"])
    assertOrdinary((await step(session, other)).request);
});

test("a cancelled turn gives the tools back", async () => {
  const session = await web.session();
  const running = await session.send("use orchestrate mode [[slow]]");
  await session.streamed("word1");
  await session.cancel();
  await running.turn();
  assertOrdinary((await step(session, "[[say fine]]")).request);
});

test("in code mode, no program can be run", async () => {
  const session = await web.session({ agentPreset: "ptc" });
  const turn = await step(session, `use orchestrate mode ${call("run_code", { code: "return 1", description: "one" })}`);
  assertOrchestrated(turn.request);
  assert.equal(turn.toolResults[0].isError, true);
  assert.deepEqual((await step(session)).request.tools, ["run_code"]);
});

test("with an agent that cannot be given the tools the command says so, and the agent works as usual", async () => {
  const session = await web.session();
  await succeed(session, "/orchestrate on", /is on/);
  await step(session);
  await session.selectModel("lone");
  await web.session();
  const turn = await session.prompt("go");
  assert.match(turn.text, /alone/);
  assert.match(noticesOf(turn).join(), /lone cannot be given the delegation tools/);

  const picked = await web.session();
  await step(picked);
  await picked.selectModel("lone");
  await web.session();
  for (const line of ["/orchestrate", "/orchestrate on", "/orchestrate a task"]) {
    const { kind, text } = await picked.command(line);
    assert.equal(kind, "error");
    assert.match(text!, /lone cannot be given/);
  }
  await picked.selectModel("scripted");
  assertOrdinary((await step(picked)).request);
  assert.equal((await picked.turns()).length, 2);
});

test("a reload of the row in mid-turn keeps the mode", async () => {
  const session = await web.session();
  const running = await session.send(`use orchestrate mode [[hold reload]] ${write("reloaded.txt")}`);
  await web.until(() => requestsOf(session).length === 1);
  await web.setRows([...rows, { id: "subagent-director", config: { backgroundMode: "continuable" } }]);
  const other = await web.session();
  await web.until(async () => (await step(other)).request.system.includes("returns a subagent id at once"));
  dsh.mock.release("reload");
  await running.turn();
  assert.equal(written("reloaded.txt"), false);
  requestsOf(session).forEach(assertOrchestrated);
});

test("with no roles the agent works as usual, and the user is told to add some", async () => {
  await setDirector(web, {}, /no roles/);
  const session = await web.session();
  const turn = await step(session, `use orchestrate mode ${write("no-roles.txt")}`);
  assertOrdinary(turn.request);
  assert.ok(written("no-roles.txt"));
  assert.equal(noticesOf(turn).length, 1);
  assert.match(noticesOf(turn)[0], /no roles.*\n.*\/roles starter/);

  await succeed(session, "/orchestrate a task without roles", /no roles.*\n.*\/roles starter/);
  await web.until(async () => (await session.turns())[1]);
  assertOrdinary(dsh.mock.requestsWith("a task without roles")[0]!);
  await succeed(session, "/orchestrate on", /is on.*no roles/);
  await setDirector(web, director, /worker/);
  assertOrchestrated((await step(session)).request);
});

test("the phrase works headless and without the commands service", async () => {
  const rows = ["commands", "command-feedback", "command-goal", "command-compact"].map((id) => ({ id, disabled: true }));
  const bare = await createDsh({ mock: dsh.mock, settings: { "subagent-director": director }, rows });
  const { code, stderr } = await bare.headless("use orchestrate mode without commands");
  assert.equal(code, 0, stderr);
  const { tools, system } = dsh.mock.requestsWith("without commands")[0]!;
  assert.deepEqual(
    tools.filter((name) => !ORCHESTRATOR_TOOLS.includes(name)),
    [],
  );
  assert.match(system, /"role": "worker"/);
});

test("a service that is missing is named, and the task runs as usual", async () => {
  const ids = [
    "subagent",
    "subagent-spawn-in-process",
    "subagent-fork-in-process",
    "workflow-worker-thread",
    "tool-workflow",
    "tool-ralph",
  ];
  const rows = [...ids, ...["", "-fork", "-control", "-list-agents", "-report"].map((end) => `tool-subagent${end}`)].map(
    (id) => ({ id, disabled: true }),
  );
  const bare = await createDsh({ mock: dsh.mock, settings: { "subagent-director": director }, rows });
  const { code, stderr } = await bare.headless("use orchestrate mode without subagents");
  assert.equal(code, 0, stderr);
  assert.match(stderr, /Orchestrate mode is not available: this dsh lacks the service subagents/);
  assertOrdinary(dsh.mock.requestsWith("without subagents")[0]!);
});
