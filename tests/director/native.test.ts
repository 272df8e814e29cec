// Delegation to dsh's own models.
import assert from "node:assert/strict";
import { test } from "node:test";
import { createDsh, offlineAgents, startMock } from "../support/index.ts";
import {
  applySettings,
  call,
  directorRow,
  followUp,
  idIn,
  invoke,
  requestsAsking,
  section,
  sendMessage,
  settled,
  startChild,
  waitFor,
} from "./support.ts";

const PERSONA = "You review {{x}}, {{model}} and {{ odd }} things.";
const roles = {
  reviewer: {
    displayName: "审查员",
    persona: PERSONA,
    provider: "scripted-b",
    model: "large",
    reasoningEffort: "high",
    toolFilter: { deny: ["bash"] },
  },
  twin: { displayName: "审查员" },
  plain: {},
  reader: { toolFilter: { allow: ["Read", "NotebookEdit"] } },
  loner: { toolFilter: { deny: ["Subagent"] } },
  typo: { toolFilter: { deny: ["bsh"] } },
  orphan: { provider: "gone", model: "large" },
  hasty: { timeoutMs: 1500 },
  thrifty: { maxTokens: 300 },
};
const CONTINUABLE = [directorRow({ backgroundMode: "continuable" })];

const mock = await startMock();
const dsh = await createDsh({ mock, agents: offlineAgents(mock, []), settings: section({ roles }), rows: CONTINUABLE });
const web = await dsh.web();

const asked = (text: string) => requestsAsking(mock, text);
const routeOf = ({ dsh: { provider, reasoningEffort }, model }: any) =>
  [provider, model, reasoningEffort].filter(Boolean).join(" ");
const lastRoute = (text: string) => routeOf(asked(text).at(-1));

test("a role sets the route, the effort and the persona as typed", async () => {
  const result = await waitFor(await web.session(), { role: "审查员", prompt: "review [[think hm]][[say fine]]" });
  assert.equal(result.text, 'fine\n\nNote: Several roles are named "审查员" (reviewer, twin); the first, reviewer, was used.');
  assert.equal(lastRoute("review"), "scripted-b large high");
  assert.ok(asked("review")[0]!.system.includes(PERSONA));
});

test("an omitted toolFilter keeps every tool, and deny takes only those named", async () => {
  const session = await web.session();
  for (const role of ["plain", "reviewer"]) await waitFor(session, { role, prompt: `tools of ${role}` });
  const all = mock.requests.find((request) => request.dsh?.sessionId === session.id && !request.dsh.purpose)!.tools;
  assert.ok(all.includes("bash"));
  assert.deepEqual(asked("tools of plain")[0]!.tools, all);
  assert.deepEqual(
    asked("tools of reviewer")[0]!.tools,
    all.filter((tool) => tool !== "bash"),
  );
  assert.match((await waitFor(session, { role: "reader", prompt: "tools of reader" })).text, /dsh lacks: NotebookEdit/);
  assert.deepEqual(asked("tools of reader")[0]!.tools, ["read"]);
});

test("a filter also covers dsh's subagent tool, which each agent has for itself", async () => {
  const session = await web.session();
  for (const role of ["reader", "loner"]) {
    const { text } = await waitFor(session, {
      role,
      prompt: `${role} tries ${call("subagent", { description: "out", prompt: "escaped" })}`,
    });
    assert.match(text, /does not have the tool subagent/);
    assert.ok(!asked(`${role} tries`)[0]!.tools.includes("subagent"));
  }
  assert.deepEqual(asked("escaped"), []);
});

test("a bad call is refused before anything starts, with the valid choices", async () => {
  const session = await web.session();
  const refusals: [object, RegExp][] = [
    [{ role: "nobody" }, /no role "nobody".*reviewer, twin, plain/],
    [{ provider: "nowhere" }, /no model provider "nowhere".*scripted, scripted-b/],
    [{ provider: "fork" }, /That is a transport/],
    [{ model: "huge" }, /No provider lists the model "huge"/],
    [{ reasoningEffort: "extreme" }, /no reasoning effort "extreme" \(it has: low, medium, high\)/],
    [{ role: "typo" }, /toolFilter.deny names tools that dsh lacks: bsh/],
    [{ cwd: "/elsewhere" }, /no argument cwd. This tool takes prompt, role/],
    [{ prompt: " " }, /prompt must be/],
  ];
  for (const [args, message] of refusals) {
    const result = await waitFor(session, { prompt: "refused", ...args });
    assert.match(result.text, message);
    assert.ok(result.isError);
  }
  assert.deepEqual(await session.children(), []);
});

test("a child inherits the route that its parent has now, also when its role is bound to a missing one", async () => {
  const session = await web.session();
  await session.prompt("hello");
  await session.selectModel("scripted-b", "default", "low");
  assert.match(
    (await waitFor(session, { role: "orphan", prompt: "inherit" })).text,
    /role's route is missing, so scripted-b\/default was used/,
  );
  assert.equal(lastRoute("inherit"), "scripted-b default low");
  assert.match((await waitFor(session, { model: "small", prompt: "effortless" })).text, /parent's effort was dropped/);
  assert.equal(lastRoute("effortless"), "scripted-b small");
});

test("calls in one message run in parallel", async () => {
  const calls = [1, 2, 3].map((n) =>
    call("subagent_role", { prompt: `parallel [[hold all]][[say ${n}]]`, run_in_background: false }),
  );
  const sent = await (await web.session()).send(calls.join("[[and]]"));
  await web.until(() => asked("parallel").length === 3);
  mock.release("all");
  assert.deepEqual(
    (await sent.turn()).toolResults.map((result) => result.text),
    ["1", "2", "3"],
  );
});

test("a failed child's result carries the cause", async () => {
  const session = await web.session();
  assert.match((await waitFor(session, { prompt: "[[fail 400]]" })).text, /scripted\/default failed: scripted failure 400/);
  assert.match(await settled(session, await startChild(session, { prompt: "[[fail 400]]" })), /The cause: scripted failure 400/);
});

test("messages sent during a turn arrive in order", async () => {
  const session = await web.session();
  const child = await startChild(session, { prompt: "[[hold order]][[say 0]]" });
  for (const n of [1, 2]) await sendMessage(session, child, `in order ${n} [[say got ${n}]]`);
  mock.release("order");
  assert.match(await settled(session, child), /got 2/);
  const last = mock.requests.findLast((request) => request.dsh?.sessionId === child)!;
  assert.deepEqual(last.userTexts.join().match(/in order \d/g), ["in order 1", "in order 2"]);
});

test("close_subagent keeps the partial output, counts dropped messages and can be repeated", async () => {
  const session = await web.session();
  const child = await startChild(session, {
    prompt: `closing [[say first half]]${call("subagent_role", { prompt: "beneath [[hold never]]" })}[[hold never]]`,
  });
  await web.until(() => asked("closing").length === 2 && asked("beneath").length === 1);
  for (const message of ["dropped one", "dropped two"]) await sendMessage(session, child, message);
  const close = (caller = session, id = child) => invoke(caller, "close_subagent", { subagent_id: id });
  assert.match((await close(await web.session())).text, /belongs to another parent/);
  assert.match((await close(session, "nobody")).text, /no subagent with the id "nobody"/);

  const grandchild = asked("beneath")[0]!.dsh!.sessionId;
  const released = [grandchild, child]
    .map((id) => `Released subagent ${id}: cancelled its running turn; it held no process.\n`)
    .join("");
  assert.deepEqual(await close(), {
    text: `${released}Dropped 2 queued messages.\nIts output so far:\nfirst half`,
    isError: false,
  });
  assert.match((await close()).text, /^The subagent is already closed/);
  assert.match(await followUp(session, child, "again [[say back]]", 2), /back/);
  assert.ok(asked("again")[0]!.userTexts[0]!.startsWith("closing"));
  assert.deepEqual(asked("dropped"), []);
});

test("a call that waits gets the work of the child's own background subagents too", async () => {
  const session = await web.session();
  const beneath = call("subagent_role", { prompt: "outlasting [[hold outlasting]][[say late]]" });
  const result = waitFor(session, { prompt: `leaving early ${beneath}[[say left early]]` });
  await web.until(async () => (await session.children())[0]?.turns.length === 1);
  mock.release("outlasting");
  assert.ok(!(await result).isError);
  assert.match(asked("leaving early").at(-1)!.userTexts.at(-1)!, /finished[^]*late/);
});

test("timeoutMs stops a delegation and returns what it had", async () => {
  const session = await web.session();
  const result = await waitFor(session, { role: "hasty", prompt: "[[hold never]]" });
  assert.deepEqual(result, {
    text: "Note: The delegation reached its time budget: the role's timeoutMs is 1500.",
    isError: false,
  });
  assert.match(
    await settled(session, await startChild(session, { role: "hasty", prompt: "[[hold never]]" })),
    /[^\n]\n\n+The delegation reached its time budget/,
  );
});

test("maxTokens stops a delegation before its next request, and a new message gets a new budget", async () => {
  const session = await web.session();
  const steps = [1, 2, 3, 4, 5].map((n) => `[[say step ${n}]]${call("glob", { pattern: `${n}` })}`).join("");
  const child = await startChild(session, { role: "thrifty", prompt: `spend ${steps}` });
  assert.match(await settled(session, child), /330 used.*maxTokens is 300.\nIts output so far:\nstep 1\n\nstep 2\n\nstep 3$/);
  assert.equal(asked("spend").length, 3);
  assert.match(await followUp(session, child, steps, 2), /330 used/);
});

test("dsh's own tools take the default route, and keep it over a resume", async () => {
  const session = await web.session();
  const start = async (prompt: string) => idIn(await invoke(session, "subagent", { prompt, description: "stock" }));
  await settled(session, await start("no default"));
  assert.equal(lastRoute("no default"), "scripted default");

  await applySettings(session, { roles, defaultProvider: "scripted-b", defaultModel: "large", defaultReasoningEffort: "medium" });
  const child = await start("with default");
  await settled(session, child);
  await settled(session, idIn(await invoke(session, "subagent_fork", { prompt: "forked", description: "stock" })));
  assert.deepEqual([lastRoute("with default"), lastRoute("forked")], ["scripted-b large medium", "scripted-b large medium"]);

  await web.setRows([directorRow({ backgroundMode: "continuable", applyDefaultRoute: false, toolName: "renamed" })]);
  await web.until(async () => !(await invoke(session, "renamed", { prompt: "x", run_in_background: false })).isError);
  await settled(session, await start("switched off"));
  assert.equal(lastRoute("switched off"), "scripted default");
  await followUp(session, child, "resumed default", 2);
  assert.equal(lastRoute("resumed default"), "scripted-b large medium");
  assert.match((await invoke(session, "close_subagent", { subagent_id: child })).text, /it was idle/);
});

test("an invalid edit keeps the last good settings and is reported", async () => {
  const session = await web.session();
  dsh.setSettings(section({ roles: { ...roles, broken: { timeoutMs: "soon" } } }));
  await web.until(() => web.process.stderr.includes('roles.broken.timeoutMs: "soon" is not a whole number'));
  dsh.setSettings("subagent-director:\n\troles: {}\n");
  await web.until(() => /tab characters.*last good settings stay/.test(web.process.stderr));
  const { text } = await invoke(session, "renamed", { role: "reviewer", prompt: "last good", run_in_background: false });
  assert.match(text, /last good.* stay in force/);
  assert.equal(lastRoute("last good"), "scripted-b large high");
  dsh.setSettings(section({ roles: { reviewer: roles.reviewer } }));
  await web.until(async () => !(await invoke(session, "renamed", { role: "?", prompt: "x" })).text.includes("twin"));
});

test("a child's route, effort, persona and filter survive a restart of dsh and the loss of its role", async () => {
  const session = await web.session();
  const child = idIn(await invoke(session, "renamed", { role: "reviewer", prompt: "before the restart" }));
  await settled(session, child);
  await session.prompt("flush");
  dsh.setSettings("subagent-director:\n");
  dsh.setRows([]);
  await web.restart();
  assert.match((await invoke(session, "close_subagent", { subagent_id: child })).text, /already closed/);
  await followUp(session, child, "after the restart", 2);
  const [request] = asked("after the restart");
  assert.equal(routeOf(request), "scripted-b large high");
  assert.ok(request!.system.includes(PERSONA) && !request!.tools.includes("bash"));
});

test("a parent is told, once, of a child that a restart cut off", async () => {
  await web.setRows(CONTINUABLE);
  for (const signal of ["SIGKILL", "SIGTERM"] as const) {
    const session = await web.session();
    await settled(session, await startChild(session, { prompt: "[[say in time]]" }));
    const child = await startChild(session, { prompt: `cut off by ${signal} [[hold never]]`, description: "the long one" });
    await web.until(() => asked(`cut off by ${signal}`).length > 0);
    await session.prompt("flush");
    await web.restart(signal);
    for (const prompt of ["first", "second"]) await session.prompt(`${prompt} after ${signal}`);
    const told = asked(`second after ${signal}`)[0]!.userTexts.filter((text) => /stopped before/.test(text));
    assert.equal(told.length, 1, told.join("\n"));
    assert.ok(told[0]!.includes(child));
  }
});

test("a section that was empty when dsh started can be filled in", async () => {
  const session = await web.session();
  await applySettings(session, { roles });
  assert.equal((await waitFor(session, { role: "plain", prompt: "[[say filled]]" })).text, "filled");
});

test("a model provider in place of a transport is explained", async () => {
  const explanation = /no transport "scripted-b". That is a model provider.*spawn/;
  await web.setRows([directorRow({ subagentProvider: "scripted-b" })]);
  await web.until(() => explanation.test(web.process.stderr));
  assert.match((await waitFor(await web.session(), { prompt: "x" })).text, explanation);
});
