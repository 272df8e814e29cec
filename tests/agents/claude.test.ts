// The real Claude Code, resident, through the Node API.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterEach, test } from "node:test";
import { type AskOptions, type Message, Supervisor } from "../../plugin/api.ts";
import { assertReply, endedTools, noticeKinds, readTurn, startSupervisor } from "../support/conversation.ts";
import { alive, offlineAgents, scratch, startMock, until, USAGE, writeFile } from "../support/index.ts";

const mock = await startMock();
const machine = offlineAgents(mock, ["claude-code"]);
const route = machine.routes["claude-code"];
const routes = {
  claude: route,
  hasty: { ...route, env: { ...route.env, CLAUDE_CODE_MAX_RETRIES: "1" } },
  pinned: { ...route, models: [{ id: "quick", args: ["--model", "haiku"] }] },
  preferring: { ...route, env: { ...route.env, ANTHROPIC_MODEL: "haiku" } },
};
const { supervisor, conversation } = startSupervisor(routes, machine.env, machine.workspace);

const opened: ReturnType<typeof conversation>[] = [];
const claude = (options?: AskOptions, route = "claude") => opened[opened.push(conversation(route, options)) - 1]!;
afterEach(() => Promise.all(opened.splice(0).map((agent) => agent.close())));

const FULL: AskOptions = { wishes: { access: "danger-full-access" } };
const inWorkspace = (name: string) => join(machine.workspace, name);
const tool = (name: string, input: object) => `[[tool ${name} ${JSON.stringify(input)}]]`;
const subagent = (prompt: string) => tool("Agent", { description: "help", subagent_type: "general-purpose", prompt });
const message = (id: string, text: string): Message => ({ id, parts: [{ type: "text", text }] });
const lastRequest = (text: string) => mock.requestsWith(text).at(-1)!;
const timesSeen = (text: string) => JSON.stringify(lastRequest(text).body.messages).split(text).length - 1;
const answering = (answer) => ({ answer: () => answer });
const cancelAt = (type: string) => ({ onEvent: (event, turn) => event.type === type && turn.cancel() });
const spent = ({ usage, cost }) => ({ ...usage, cost });
const transcripts = () => {
  const projects = join(machine.home, ".claude", "projects");
  return readdirSync(projects, { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith(".jsonl"))
    .map((path) => join(projects, path));
};
const transcriptsWith = (text: string) => transcripts().filter((path) => readFileSync(path, "utf8").includes(text));

test("text, reasoning, the persona, models and exact usage, also across restarts", async () => {
  const agent = claude({ wishes: { persona: "You are a lighthouse keeper." } });
  const first = await agent.ask("apricot [[think Pondering.]] [[say First answer.]]");
  assertReply(first, "First answer.");
  assert.equal(first.reasoning, "Pondering.");
  assert.deepEqual([first.usage.input, first.usage.output, first.cost > 0], [USAGE.input, USAGE.output, true]);
  assert.match(lastRequest("apricot").system, /lighthouse keeper/);
  const { models } = supervisor.routes().find((info) => info.id === "claude")!;
  assert.ok(models.find((model) => model.id === "sonnet")!.efforts.includes("high"));

  const pid = (await agent.status())!.pid!;
  assert.deepEqual(spent(await agent.ask("[[say Second.]]")), spent(first));
  assert.equal((await agent.status())!.pid, pid);
  await agent.close();
  assert.deepEqual(spent(await agent.ask("[[say Third.]]")), spent(first));
  process.kill((await agent.status())!.pid!, "SIGKILL");
  await until(async () => !(await agent.status())?.pid);
  const fourth = await agent.ask("[[say Fourth.]]");
  assert.deepEqual([spent(fourth), noticeKinds(fourth), timesSeen("apricot")], [spent(first), [], 1]);
});

test("a conversation's cost is counted on after a release and a restart of the host", async (t) => {
  const stateDir = scratch();
  const costs: number[] = [];
  for (const run of ["first", "restarted"]) {
    const host = new Supervisor({ env: machine.env, stateDir });
    t.after(() => host.shutdown());
    host.setRoutes({ agents: routes });
    for (const turn of ["first", "released"]) {
      costs.push((await readTurn(host.ask("costly", "claude", "[[say Spent.]]", { cwd: machine.workspace }))).cost);
      await host.close("costly");
      assert.ok(costs[0]! > 0);
      assert.equal((await host.status())[0]!.usage.costUsd?.toFixed(8), (costs[0]! * costs.length).toFixed(8), `${run}, ${turn}`);
    }
    await host.shutdown();
  }
});

test("the model changes on a live process, and goes back to the default, also after a resume", async () => {
  const agent = claude();
  const modelOf = async (model?: string) => {
    assertReply(await agent.ask("banana [[say yes]]", { wishes: { model } }), "yes");
    return lastRequest("banana").model;
  };
  const usual = await modelOf();
  const pid = (await agent.status())!.pid;
  assert.match(await modelOf("haiku"), /haiku/);
  assert.equal(await modelOf(), usual);
  assert.match(await modelOf("sonnet"), /sonnet/);
  assert.equal((await agent.status())!.pid, pid);
  await agent.close();
  assert.equal(await modelOf(), usual);
});

test("a model chosen by an argument or a variable survives a resume and a turn on another model", async () => {
  for (const agent of [claude({ wishes: { model: "quick" } }, "pinned"), claude({}, "preferring")]) {
    await agent.ask("[[say one]]");
    await agent.close();
    await agent.ask(`${agent.session} [[say two]]`);
    assert.match(lastRequest(agent.session).model, /haiku/);
    await agent.ask("[[say three]]", { wishes: { model: "sonnet" } });
    assert.match(lastRequest(agent.session).model, /sonnet/);
    assertReply(await agent.ask("[[say four]]"), "four");
    assert.match(lastRequest(agent.session).model, /haiku/);
  }
});

test("the effort changes on a live process", async () => {
  const agent = claude(FULL);
  const effortOf = async (effort?: string) =>
    (await agent.ask("[[shell echo $CLAUDE_EFFORT]]", { wishes: { ...FULL.wishes, effort } })).tools[1].output;
  const usual = await effortOf();
  assert.deepEqual([await effortOf("low"), await effortOf("max"), await effortOf()], ["low", "max", usual]);
});

test("tools come with their kind, command, output, exit code and diffs", async () => {
  const path = inWorkspace("notes.txt");
  const turn = await claude(FULL).ask(
    `[[shell echo fine]] [[shell echo bad; exit 3]] [[write ${path} one]] [[write ${path} two]] ` +
      `${tool("Edit", { file_path: path, old_string: "two", new_string: "three" })} ${tool("Read", { file_path: path })}`,
  );
  const [fine, bad, created, replaced, edited, read] = endedTools(turn);
  assert.partialDeepStrictEqual(fine, {
    kind: "execute",
    title: "echo fine",
    command: "echo fine",
    output: "fine",
    exitCode: 0,
    status: "done",
  });
  assert.partialDeepStrictEqual(bad, { output: "bad", exitCode: 3, status: "failed" });
  assert.deepEqual(created.diffs, [{ path, oldText: null, newText: "one\n" }]);
  assert.deepEqual(replaced.diffs, [{ path, oldText: "one\n", newText: "two\n" }]);
  assert.deepEqual([edited.kind, edited.diffs], ["edit", [{ path, oldText: "two\n", newText: "three\n" }]]);
  assert.deepEqual([read.kind, read.paths, readFileSync(path, "utf8")], ["read", [path], "three\n"]);
});

test("a permission is allowed, denied or withdrawn", async () => {
  const agent = claude({ attended: true });
  const allowed = await agent.ask("[[shell unconfined; touch allowed]]", answering({ kind: "allow" }));
  assert.equal(allowed.requests[0].tool.command, "unconfined; touch allowed");
  const denied = await agent.ask("[[shell unconfined; touch denied]]", answering({ kind: "deny", message: "Not today." }));
  assert.match(denied.text, /Not today/);
  const cancelled = await agent.ask("[[shell unconfined; touch withdrawn]]", cancelAt("request"));
  assert.deepEqual([cancelled.end, cancelled.events.filter((event) => event.type === "withdrawn").length], ["cancelled", 1]);
  assertReply(await agent.ask("[[say still here]]"), "still here");
  assert.deepEqual(
    ["allowed", "denied", "withdrawn"].map((name) => existsSync(inWorkspace(name))),
    [true, false, false],
  );
});

test("a question gets the chosen answers", async () => {
  const options = ["Red", "Blue", "Green"].map((label) => ({ label, description: `${label} paint` }));
  const question = { question: "Which colours?", header: "Colour", multiSelect: true, options };
  const chosen = answering({ kind: "chosen", answers: [["Red", "Green"]] });
  const turn = await claude({ attended: true }).ask(tool("AskUserQuestion", { questions: [question] }), chosen);
  assert.deepEqual(turn.requests[0].questions, [question]);
  assert.match(turn.text, /Which colours\?.*Red, Green/);
});

test("an approved plan is carried out in the same turn, and the next plan turn plans again", async () => {
  const agent = claude({ attended: true, wishes: { plan: true } });
  const planFile = /\S+\/plans\/\S+\.md/.exec(
    (await agent.ask(tool("ExitPlanMode", { plan: "It belongs in a file." }))).text,
  )![0];
  const plan = `[[write ${planFile} Plant a tree.]] ${tool("ExitPlanMode", {})}`;
  const refused = await agent.ask(plan, answering({ kind: "deny", message: "Write it down." }));
  assert.match(refused.text, /Write it down/);
  const script = `${plan} [[write ${inWorkspace("tree")} oak]]`;
  const approved = await agent.ask(script, answering({ kind: "allow" }));
  assert.deepEqual(
    approved.requests.map(({ kind, plan }) => [kind, plan.trim()]),
    [["plan", "Plant a tree."]],
  );
  assert.ok(existsSync(inWorkspace("tree")));
  await agent.ask(`[[write ${inWorkspace("bush")} box]]`, answering({ kind: "deny" }));
  assert.ok(!existsSync(inWorkspace("bush")));
});

test("an image reaches the model", async () => {
  const data = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
  const { parts } = message("1", "damson [[say A dot.]]");
  const messages: Message[] = [{ parts: [...parts, { type: "image", mediaType: "image/png", data }] }];
  const agent = claude();
  assertReply(
    await readTurn(supervisor.prompt({ session: agent.session, route: "claude", cwd: machine.workspace, messages })),
    "A dot.",
  );
  await until(
    () => transcriptsWith("damson").some((path) => readFileSync(path, "utf8").includes(data)),
    "the image in the transcript",
  );
});

test("a steering message arrives once, at a tool or after the answer, within one turn", async () => {
  const agent = claude(FULL);
  const steered = async (gate: string, script: string, text: string) => {
    const turn = agent.start(`${gate} [[hold ${gate}]] ${script}`);
    await until(() => lastRequest(gate));
    assert.ok(await turn.steer([message(text, text)]));
    mock.release(gate);
    return readTurn(turn);
  };
  assertReply(await steered("gate-one", "[[shell sleep 1]] [[say Ran.]]", "elderberry"), "Ran.");
  assert.equal(JSON.stringify(mock.requests.at(-1)!.body.messages).split("elderberry").length, 2);
  assertReply(await steered("gate-two", "[[say First.]]", "feijoa [[say Second.]]"), "First.\n\nSecond.");
  assert.equal(timesSeen("feijoa"), 1);
});

test("an interrupt works at once, in mid-stream and during a tool, and keeps the process", async () => {
  const agent = claude(FULL);
  await agent.ask("[[say warm]]");
  const pid = (await agent.status())!.pid!;
  for (let round = 0; round < 5; round++) {
    const turn = agent.start(`grape-${round} [[slow]]`);
    turn.cancel();
    assert.equal((await readTurn(turn)).end, "cancelled");
  }
  const streaming = await agent.ask("[[slow]]", cancelAt("text"));
  assert.equal(streaming.end, "cancelled");
  const running = agent.start("[[shell sleep 987]]");
  const sleeper = await until(() => machine.processes().find(({ command }) => command === "sleep 987"));
  running.cancel();
  assert.equal((await readTurn(running)).end, "cancelled");
  await until(() => !alive(sleeper.pid));
  assertReply(await agent.ask("[[say next]]"), "next");
  assert.equal((await agent.status())!.pid, pid);
  assert.deepEqual(
    [0, 1, 2, 3, 4].map((round) => timesSeen(`grape-${round}`)),
    [1, 1, 1, 1, 1],
  );
});

test("compaction shortens the session, and a summary leaves none behind", async () => {
  const agent = claude();
  const messages = [message("1", "huckleberry [[say noted]]")];
  const request = { session: agent.session, route: "claude", cwd: machine.workspace, messages };
  await readTurn(supervisor.prompt(request));
  const summary = await readTurn(
    supervisor.prompt({ ...request, purpose: "summary", messages: [...messages, message("2", "imbe [[say A summary.]]")] }),
  );
  assertReply(summary, "A summary.");
  assert.deepEqual(transcriptsWith("imbe [["), []);
  assertReply(await readTurn(supervisor.prompt({ ...request, purpose: "compact" })), "");
  assertReply(
    await readTurn(supervisor.prompt({ ...request, messages: [...messages, message("3", "jackfruit [[say after]]")] })),
    "after",
  );
  assert.match(lastRequest("jackfruit").userTexts.join(), /being continued from a previous conversation/);
});

test("a background command reports in a turn of its own", async () => {
  const agent = claude(FULL);
  const background = tool("Bash", { command: "until test -e go; do sleep 0.1; done", run_in_background: true });
  assertReply(await agent.ask(`${background} [[say Started.]]`), "Started.");
  writeFile(inWorkspace("go"), "");
  assertReply(await agent.ownTurn(), "ok");
  assertReply(await agent.ask("[[say Next.]]"), "Next.");
});

test("a subagent asks between turns, and its words stay out of the reply", async () => {
  const agent = claude({ attended: true });
  assertReply(
    await agent.ask(`${subagent("[[hold child]] [[shell unconfined; touch by-child]] [[say Child words.]]")} [[say Delegated.]]`),
    "Delegated.",
  );
  mock.release("child");
  const asking = await agent.ownTurn(answering({ kind: "allow" }));
  assert.equal(asking.requests[0].tool.command, "unconfined; touch by-child");
  const report = asking.text ? asking : await agent.ownTurn();
  assert.deepEqual([report.text, existsSync(inWorkspace("by-child"))], ["ok", true]);
});

test("a subagent that asks as the turn ends still gets its answer", async () => {
  const script = `${subagent("[[shell unconfined; touch asked-late]]")} [[hold asked]] [[say Delegated.]]`;
  let request = "";
  const onEvent = (event, turn) => {
    if (event.type === "request") {
      request = event.id;
      mock.release("asked");
    }
    // The cost comes with the CLI's result.
    if (event.type === "usage" && event.costUsd) turn.answer(request, { kind: "allow" });
  };
  const agent = claude({ attended: true });
  assertReply(await agent.ask(script, { onEvent }), "Delegated.");
  await agent.ownTurn();
  assert.ok(existsSync(inWorkspace("asked-late")));
});

test("awaitBackground returns the answer that follows the subagent", async () => {
  const script = `${subagent("[[hold helper]] [[shell echo helped]]")} [[say Delegated.]]`;
  const turn = await claude({ awaitBackground: true }).ask(script, {
    onEvent: (event) => event.type === "usage" && event.costUsd && mock.release("helper"),
  });
  assertReply(turn, "Delegated.ok");
  assert.deepEqual(
    [noticeKinds(turn), endedTools(turn).map((call) => call.kind), turn.usage.output],
    [["background"], ["delegate", "execute"], 5 * USAGE.output],
  );
});

test("API failures have their cause, retries are notices, and no text comes twice", async () => {
  const refused = await claude().ask("kiwi [[fail 401]]");
  assert.deepEqual([refused.failure.cause, refused.text], ["auth", ""]);
  const replaced = await claude({ replaceable: true }).ask("mango [[fail 429]]");
  assert.deepEqual([replaced.failure.cause, mock.requestsWith("mango").length < 10], ["rateLimit", true]);
  const agent = claude({}, "hasty");
  const limited = await agent.ask("[[fail 429]]");
  assert.deepEqual([limited.failure.cause, limited.text, noticeKinds(limited)], ["rateLimit", "", ["retry"]]);
  const cut = await agent.ask("[[cut]]");
  assert.equal(cut.text.split("word0 ").length, 2, cut.text.slice(0, 300));
  assertReply(await agent.ask("[[say recovered]]"), "recovered");
});

test("a resumed session takes a new persona", async () => {
  const agent = claude();
  await agent.ask("[[say first]]", { wishes: { persona: "You are a baker." } });
  const turn = await agent.ask("quince [[say second]]", { wishes: { persona: "You are a sailor." } });
  const { system } = mock.requestsWith("quince").at(-1)!;
  assert.deepEqual([noticeKinds(turn), system.includes("a sailor."), system.includes("a baker.")], [[], true, false]);
});

test("a deleted session is rebuilt", async () => {
  const agent = claude();
  await agent.ask("lychee [[say noted]]");
  await agent.close();
  for (const path of transcriptsWith("lychee")) rmSync(path);
  const turn = await agent.ask("[[say again]]");
  assertReply(turn, "again");
  assert.deepEqual([noticeKinds(turn), timesSeen("lychee")], [["rebuilt"], 1]);
});
