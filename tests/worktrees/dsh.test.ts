// Worktrees through dsh: each way in which it starts a subagent, and brings its result back.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  applySettings,
  call,
  directorRow,
  followUp,
  invoke,
  section,
  settled,
  startChild,
  waitFor,
} from "../director/support.ts";
import { binary, createDsh, offlineAgents, PRESETS, run, startMock } from "../support/index.ts";
import { callAs, subagentIdsIn } from "../support/leads.ts";
import { change, PLACES, project } from "./project.ts";
import { set, shellAgent } from "./support.ts";

const mock = await startMock();
const agents = offlineAgents(mock);
const loggedOut = { preset: "claude-code", env: { ...agents.routes["claude-code"].env, ANTHROPIC_API_KEY: "" } };
const shell = shellAgent();
const routes = { id: "dsh-host", config: { agents: { ...agents.routes, shell: shell.route, "logged-out": loggedOut } } };
const roles = { up: { fallback: ["shell"] }, down: { provider: "logged-out", fallback: ["scripted"] } };
const rows = [routes, directorRow({ backgroundMode: "continuable" })];
const dsh = await createDsh({ mock, agents, rows, settings: section({ roles }) });
const web = await dsh.web();
const provider = "claude-code";
const RESOLVE = `perl -0pi -e 's/<{7}.*>{7}.*?\\n/one: both\\n/s' list.txt`;

async function open(options = {}) {
  const repo = project();
  return { repo, session: await web.session({ cwd: repo.path, ...options }) };
}

const atOnce = (calls: object[]) =>
  calls.map((args) => call("subagent_role", { run_in_background: false, ...args })).join(" [[and]] ");
const told = async (session) =>
  (await session.events())
    .filter(({ type, data }) => type === "user/message" && data.source.kind === "subagent-settled")
    .flatMap(({ data }) => data.content.map(({ text }) => text))
    .join("\n");

test("five CLIs change one file at once and run the tests, and the user's own edit stays", async () => {
  const { repo, session } = await open();
  repo.write("list.txt", repo.read().replace("user: old", "user: mine"));
  const tasks = PRESETS.map((preset, at) => ({
    provider: preset,
    prompt: `${change(PLACES[at]!)} [[hold five]] [[shell node test.js]]`,
  }));
  const sent = await session.send(atOnce(tasks));
  const hasEdited = (preset) =>
    mock.requestsWith("[[hold five]]").some((it) => it.client === preset && it.toolResults.length > 0);
  await web.until(() => PRESETS.every(hasEdited), "all five to have made their change");
  mock.release("five");
  const { toolResults } = await sent.turn();

  for (const [at, { text, isError }] of toolResults.entries()) {
    assert.ok(!isError, text);
    assert.ok(text.includes(`passed with ${PLACES[at]}: new,user: mine`), text);
    assert.match(text, /list\.txt/);
  }
  assert.deepEqual(repo.changed(), [...PLACES.slice(0, 5).map((place) => `${place}: new`), "user: mine"]);
  assert.deepEqual([repo.branches(), repo.git("status", "--porcelain")], [[], " M list.txt\n"]);
});

test("calls that are waited for together say what became of their work, also if the turn is stopped", async () => {
  for (const isStopped of [false, true]) {
    const { repo, session } = await open();
    // Any of them may be the one that works in place.
    const hold = `pwd | grep -q /checkouts/ || { ${shell.hold(`together-${isStopped}`)}; }`;
    const sent = await session.send(
      atOnce([0, 1, 2].map((at) => ({ provider: "shell", prompt: `RUN: ${set(at, "new")}; ${hold}` }))),
    );
    await shell.held(`together-${isStopped}`);
    await web.until(async () => {
      const shown = await Promise.all((await session.children()).map(({ id }) => web.callPlugin("changes", { session: id })));
      return shown.filter((changes) => changes?.state === "pending").length === 2;
    });
    if (isStopped) await session.cancel();
    else shell.release(`together-${isStopped}`);
    const states = (await sent.turn()).toolResults.map(({ text }) => text.match(/^(Pending|Merged|Changed|The work)/gm)?.join());
    assert.deepEqual(states.toSorted(), ["Changed", "Merged", "Merged"]);
    assert.deepEqual([repo.changed().length, await told(session)], [3, ""]);
  }
});

test("the lead hears of the work of a job that it killed", async () => {
  const repo = project();
  const jobs = await (await createDsh({ mock, agents, rows: [routes] })).web();
  const session = await jobs.session({ cwd: repo.path });
  const prompt = `RUN: ${set(0, "new")}; ${shell.hold("killed")}`;
  const { text } = await invoke(session, "subagent_role", { provider: "shell", prompt, run_in_background: true });
  await shell.held("killed");
  await invoke(session, "job_kill", { job_id: text.split(" ").at(-1) });
  await jobs.until(async () => (await session.prompt("[[say next]]")) && told(session));
  assert.match(await told(session), new RegExp(`Kept: .* ${repo.branches()[0]}`));
  await jobs.stop();
});

for (const lead of ["scripted", provider] as const) {
  test(`${lead} as the lead hears with the next message what the user merged or discarded`, async () => {
    const { session } = await open({ provider: lead });
    for (const [at, decision] of ["merge", "discard"].entries()) {
      const args = { provider: "shell", isolation: "worktree", prompt: `RUN: ${set(at, "new")}`, description: decision };
      await session.prompt(lead === "scripted" ? atOnce([args]) : callAs(lead, "subagent_role", args));
    }
    for (const { id, label: decision } of await session.children()) {
      const { range: seen } = await web.callPlugin("changes", { session: id });
      assert.equal(await web.callPlugin("decideOnChanges", { session: id, decision, seen }), null);
    }
    const next = `After the decisions, ${lead} [[say heard]]`;
    assert.equal((await session.prompt(next)).text, "heard");
    const heard = mock
      .requestsWith(next)
      .findLast(({ tools }) => tools.length > 0)!
      .userTexts.join("\n");
    for (const news of [/Merged into your folder/g, /Its changes were discarded/g])
      assert.equal(heard.match(news)?.length, 1, heard);
    assert.equal((await session.turns()).length, 3);
  });
}

test("two that change one line conflict, and a message has the second resolve it", async () => {
  const { repo, session } = await open();
  const first = await startChild(session, { provider, prompt: `${change("one", "first")} [[hold first]] [[say changed]]` });
  const second = await startChild(session, {
    provider: "codex",
    prompt: `${change("one", "second")} [[hold second]] [[say changed]]`,
  });
  await web.until(() => mock.requestsWith("[[hold second]]").some(({ client }) => client === "codex"));
  mock.release("first");
  assert.match(await settled(session, first), /Merged into your folder:\n- list.txt/);
  mock.release("second");
  const conflict = await settled(session, second);
  assert.match(conflict, /Conflict in list.txt/);
  assert.ok(conflict.includes(repo.branches()[0]!), conflict);
  assert.deepEqual(repo.changed(), ["one: first"]);

  assert.match(await followUp(session, second, `[[shell ${RESOLVE}]] [[say resolved]]`, 2), /Merged into/);
  assert.deepEqual([repo.changed(), repo.branches()], [["one: both"], []]);
});

test("isolation: worktree waits for merge_subagent, and is refused on one of dsh's own models", async () => {
  const { repo, session } = await open();
  const { text } = await waitFor(session, { provider, isolation: "worktree", prompt: `${change("two")} [[say changed]]` });
  assert.deepEqual([repo.changed(), repo.branches().length], [[], 1]);
  assert.match(text, /merge_subagent/);
  const subagent_id = subagentIdsIn(text)[0];

  const stranger = await invoke(await web.session({ cwd: repo.path }), "merge_subagent", { subagent_id });
  assert.deepEqual([stranger.isError, repo.changed()], [true, []]);
  const merged = await invoke(session, "merge_subagent", { subagent_id });
  assert.match(merged.text, /Merged into your folder:\n- list.txt/);
  assert.deepEqual([merged.isError, repo.changed(), repo.branches()], [false, ["two: new"], []]);

  const native = await waitFor(session, { isolation: "worktree", prompt: "x" });
  assert.ok(native.isError);
  assert.match(native.text, /cannot work in a worktree. Choose an agent CLI/);
});

test("/agents lists unmerged work, and a lead hears at its next step that the user has taken it", async () => {
  const { repo, session } = await open();
  await waitFor(session, { provider: "shell", isolation: "worktree", description: "By hand", prompt: `RUN: ${set(0, "new")}` });
  assert.match((await session.command("/agents")).text!, /\nUnmerged work\n(.*\n)*- By hand · dsh\/by-hand-\w+ · \//);
  await run([binary, "work", "take", "by-hand"], { cwd: repo.path, env: dsh.env });
  await session.prompt("[[say again]]");
  assert.match(await told(session), /Merged into your folder:\n- list.txt.*\nThe user did that/);
});

test("one of dsh's own models writes in place, and the merges that wait for it are announced", async () => {
  const { repo, session } = await open();
  const native = await startChild(session, { prompt: "in place [[write notes.txt mine]] [[hold native]] [[say written]]" });
  await web.until(() => repo.git("status", "--porcelain").includes("notes.txt"));
  const { text } = await waitFor(session, { provider, prompt: `${change("three")} [[say changed]]` });
  assert.match(text, /pending/i);
  assert.deepEqual(repo.changed(), []);

  const [dropped] = subagentIdsIn((await waitFor(session, { provider: "shell", prompt: `RUN: ${set(3, "new")}` })).text);
  const { range: seen, state } = await web.callPlugin("changes", { session: dropped });
  assert.equal(state, "pending");
  await web.callPlugin("decideOnChanges", { session: dropped, decision: "discard", seen });
  assert.match(await settled(session, dropped!), /Its changes were discarded/);

  mock.release("native");
  const notice = await settled(session, native);
  assert.match(notice, /notes\.txt/);
  assert.deepEqual(repo.changed(), ["three: new"]);
  assert.match(await told(session), /Merged into your folder:\n- list.txt/);
});

test("a CLI that takes over from one of dsh's own models gets a worktree, and the other way round gives it up", async () => {
  const { repo, session } = await open();
  const up = await startChild(session, { role: "up", prompt: `[[fail 401]] RUN: ${set(0, "new")}` });
  assert.match(await settled(session, up), /shell\/default took the task[^]*Merged into your folder:\n- list.txt/);
  const down = await startChild(session, { role: "down", prompt: "[[write notes.txt mine]] [[say written]]" });
  assert.match(await settled(session, down), /scripted\/default took the task[^]*while it worked:\n- notes.txt/);
  assert.deepEqual([repo.changed(), repo.read("notes.txt"), repo.branches()], [["one: new"], "mine\n", []]);
});

test("a child that was waited for can resolve its conflict, where dsh can continue it", async () => {
  const { repo, session } = await open();
  const prompt = `RUN: ${set(0, "theirs")}`;
  const [child] = subagentIdsIn((await waitFor(session, { provider: "shell", isolation: "worktree", prompt })).text);
  repo.write("list.txt", repo.read().replace("one: old", "one: mine"));
  const conflict = await invoke(session, "merge_subagent", { subagent_id: child });
  assert.ok(conflict.isError);
  assert.match(conflict.text, /Conflict in list.txt/);
  if (!dsh.host.startsWith("0.2")) return assert.equal(repo.branches().length, 1);
  await followUp(session, child!, `RUN: ${RESOLVE}`, 1);
  await invoke(session, "merge_subagent", { subagent_id: child });
  assert.deepEqual([repo.changed(), repo.branches()], [["one: both"], []]);
});

test("a merge asks the user about a guarded file while the parent waits, and a refusal keeps the work", async () => {
  const { repo, session } = await open();
  const child = await startChild(session, { provider, prompt: "[[write .mcp.json {}]] [[say written]]" });
  // dsh 0.1.0 shows a subagent's request as a question. The first is about the edit, and the second about the merge.
  const isQuestion = dsh.host === "0.1.0-rc.8";
  await (isQuestion ? session.answerQuestion({ selected: ["Allow once"] }) : session.answerApproval("allowed-once"));
  await (isQuestion ? session.answerQuestion({ selected: ["Reject"] }) : session.answerApproval("rejected"));
  assert.match(await settled(session, child), /Kept: .*no person approved the change to .mcp.json/);
  assert.deepEqual([repo.git("status", "--porcelain"), repo.branches().length], ["", 1]);
});

test("dsh's own tools give a CLI a worktree, and a workflow's next child finds it merged", async () => {
  const { repo, session } = await open();
  // Saving these takes longer than the next child needs to start.
  const slowToSave = "[[shell mkdir many; cd many; for name in $(seq 1000); do echo $name > $name; done]]";
  const script = `
    const on = { provider: "${provider}", model: "default" };
    await Promise.all(${JSON.stringify([change("one"), `${change("two")} ${slowToSave}`])}.map((prompt) => agent(prompt, on)));
    return agent("[[shell node test.js]]", on);`;
  const flow = await invoke(session, "workflow", { script, meta: { name: "edit", description: "Edits the list." } });
  assert.match(flow.text, /passed with one: new,two: new/);
  assert.equal((await told(session)).match(/Merged into/g)?.length, 2);

  await applySettings(session, { defaultProvider: provider });
  for (const [tool, place] of [
    ["subagent", "three"],
    ["subagent_fork", "four"],
  ]) {
    await invoke(session, tool!, { description: place, prompt: `${change(place!)} [[say changed]]` });
    await web.until(
      async () => (await told(session)).match(/Merged into/g)?.length === PLACES.indexOf(place!) + 1,
      `the news of ${tool}`,
    );
    assert.ok(repo.changed().includes(`${place}: new`));
  }
  await applySettings(session, { roles });
});

test("a CLI leads another in a worktree, whose own child on dsh's model may not write", async () => {
  const { repo, session } = await open({ provider });
  const native = callAs(provider, "subagent_role", { provider: "scripted", prompt: "[[write stray.txt x]]" });
  const start = (prompt: string) => callAs(provider, "subagent_role", { provider, prompt, isolation: "worktree" });
  const { text } = await session.prompt(start(`${change("five")} ${native}`));
  assert.match(text, /dsh cannot run one of its own models there/);
  assert.equal(repo.git("status", "--porcelain"), "");
  const [{ id }] = await session.children();
  await session.prompt(callAs(provider, "merge_subagent", { subagent_id: id }));
  assert.deepEqual([repo.changed(), repo.branches()], [["five: new"], []]);
});

for (const backgroundMode of ["one-shot", "continuable"]) {
  test(`headless dsh merges the work of ${backgroundMode} children and tells its model, before it exits`, async () => {
    const repo = project();
    const headless = await createDsh({ mock, agents, rows: [directorRow({ backgroundMode })] });
    const tasks = ["one", "two"].map((place) => ({
      provider,
      run_in_background: true,
      prompt: `${change(place)} [[say changed]]`,
    }));
    const { code, stderr } = await headless.headless(`${backgroundMode} task ${atOnce(tasks)} [[say started]]`, {
      cwd: repo.path,
    });
    assert.equal(code, 0, stderr);
    assert.deepEqual([repo.changed(), repo.branches()], [["one: new", "two: new"], []]);
    const heard = mock.requestsWith(`${backgroundMode} task`).at(-1)!.userTexts.slice(1).join("\n");
    assert.equal(heard.match(/Merged into/g)?.length, 2, heard);
  });
}

test("a headless CLI lead that ends its turn while a worktree is being made still gets the result", async () => {
  const repo = project();
  for (let file = 0; file < 3000; file++) repo.write(`untracked/${file}`, `${file}`);
  const headless = await createDsh({ mock, agents, rows: [routes], settings: section({ roles }) });
  const start = callAs(provider, "subagent_role", {
    provider: "shell",
    prompt: `RUN: ${set(0, "new")}`,
    run_in_background: true,
  });
  const { code, stderr } = await headless.headless(`hasty lead ${start} [[say started]]`, { provider, cwd: repo.path });
  assert.equal(code, 0, stderr);
  assert.deepEqual([repo.changed(), repo.branches()], [["one: new"], []]);
  assert.match(mock.requestsWith("hasty lead").at(-1)!.userTexts.join("\n"), /Merged into/);
});
