// A route's fallback, with the real CLIs behind accounts that run out.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, test } from "node:test";
import { Supervisor } from "../../plugin/api.ts";
import { RESET, RESET_TEXT, startAccount } from "../support/accounts.ts";
import { assertReply, endedTools, noticeKinds, readTurn, type Reply, startSupervisor } from "../support/conversation.ts";
import { connectMcp } from "../support/mcp.ts";
import { alive, binary, offlineAgents, run, scratch, startMock, until, writeFile } from "../support/index.ts";

const mock = await startMock();
const [claude, second, codex] = [
  await startAccount(mock, "claude-code"),
  await startAccount(mock, "claude-code"),
  await startAccount(mock, "codex"),
];
mock.urls.codex = codex.url;
const { env, home, workspace } = offlineAgents(mock, ["claude-code", "codex", "qwen-code"]);
const outside = scratch();
const onClaude = (fields: object) => ({ preset: "claude-code", env: claude.env, ...fields });
const agents = {
  work: onClaude({ fallback: [{ provider: "personal" }] }),
  personal: { preset: "claude-code", env: { ...second.env, CLAUDE_CONFIG_DIR: join(home, ".claude-personal") } },
  vendors: onClaude({ fallback: ["missing", "codex"] }),
  missing: { preset: "codex", command: "no-such-codex" },
  openai: { preset: "codex", fallback: "personal" },
  careful: onClaude({ fallback: "free" }),
  free: { preset: "claude-code", permissionMode: "bypassPermissions", sandbox: false, writable: [outside] },
  qwen: { preset: "qwen-code", env: { OPENAI_BASE_URL: `${claude.url}/v1`, OPENAI_API_KEY: "dummy" }, fallback: "codex" },
};
const { supervisor, conversation } = startSupervisor(agents, env, workspace);
beforeEach(() => [claude, second, codex].forEach((account) => account.refill()));

const routesOf = ({ events }: Reply) => events.flatMap((event) => (event.type === "route" ? event.route : []));
const told = ({ notices }: Reply) => notices.flatMap(({ kind, text }) => (kind === "failover" ? text : [])).join("\n");
const quotaOf = (route: string) => supervisor.quotas().find((quota) => quota.route === route)!;
const timesSent = (client: "claude-code" | "codex", text: string) => mock.lastBody(client).split(text).length - 1;

test("a second account takes over at the limit, and the first gets what it missed after the reset", async (context) => {
  const chat = conversation("work");
  context.after(chat.close);
  assertReply(await chat.ask("before-limit [[say one]]"), "one");
  assert.deepEqual(
    quotaOf("work").limits.map(({ minutes, usedPercent }) => [minutes, usedPercent]),
    [
      [300, 25],
      [10_080, 40],
    ],
  );

  claude.spend(undefined, () => Math.ceil(Date.now() / 1000) + 4);
  const moved = await chat.ask("at-limit [[say by-personal]]");
  assertReply(moved, "by-personal");
  assert.deepEqual([routesOf(moved), timesSent("claude-code", "before-limit")], [["personal"], 1]);
  assert.match(told(moved), /^work is limited until .* UTC, so personal continues the conversation\.$/);

  claude.refill();
  await until(() => quotaOf("work").limitedUntil === null, "the reset");
  const back = await chat.ask("after-reset [[say three]]");
  assertReply(back, "three");
  assert.deepEqual([routesOf(back), noticeKinds(back)], [["work"], ["failover"]]);
  assert.match(mock.lastBody("claude-code"), /since your last reply[^]*by-personal/);
  assert.deepEqual((await chat.ask("[[say four]]")).notices, []);
});

test("a turn that has had effects goes on from where it was, once the first process is gone", async (context) => {
  const chat = conversation("openai");
  context.after(chat.close);
  writeFile(join(workspace, "next.txt"), "half-way [[say finished]]\n");
  codex.spend(({ body }) => body.includes("half-way"));
  await chat.ask("[[say ready]]");
  const { pid } = await chat.status();
  // Codex goes back to its model while a slow command still runs.
  const slow = JSON.stringify({ cmd: "tail -f /dev/null", yield_time_ms: 250 });
  let outlived: boolean | undefined;
  const turn = await chat.ask(`[[tool exec_command ${slow}]] [[shell echo ran >> count.txt; cat next.txt]]`, {
    onEvent: (event) => event.type === "text" && (outlived ??= alive(pid!)),
  });
  assertReply(turn, "finished");
  assert.deepEqual([outlived, readFileSync(join(workspace, "count.txt"), "utf8")], [false, "ran\n"]);
  assert.match(told(turn), RegExp(`until ${RESET_TEXT}.*is told what was done.*Stopped unfinished: .*tail -f`));
  assert.match(mock.lastBody("claude-code"), /Exit code 0[^]*UNFINISHED[^]*were unfinished: [^]*tail -f/);
  const spent = (await supervisor.status()).filter(({ session }) => session === chat.session);
  assert.deepEqual(
    spent.map(({ route, usage }) => [route, usage.outputTokens]),
    [
      ["openai", 30],
      ["personal", 10],
    ],
  );

  const refused = codex.refused;
  const next = await chat.ask("[[say still here]]");
  assertReply(next, "still here");
  assert.deepEqual([routesOf(next), next.notices, codex.refused], [["personal"], [], refused]);
});

test("a message that was steered into the turn reaches the fallback once", async (context) => {
  const chat = conversation("work");
  context.after(chat.close);
  claude.spend(({ body }) => body.includes("steered-in"));
  const steered = { id: "steered", parts: [{ type: "text" as const, text: "steered-in [[say heard]]" }] };
  const turn = await chat.ask("[[shell until test -e steered.txt; do sleep 0.1; done]]", {
    onEvent: async (event, running) => {
      if (event.type !== "tool" || event.status !== "running") return;
      assert.ok(await running.steer([steered]));
      writeFile(join(workspace, "steered.txt"), "");
    },
  });
  assert.deepEqual([turn.text, routesOf(turn), timesSent("claude-code", "steered-in")], ["heard", ["personal"], 1]);
});

test("a fallback that cannot run is passed over, and one that lacks the model and effort says so", async (context) => {
  const chat = conversation("vendors", { wishes: { model: "opus", effort: "max" } });
  context.after(chat.close);
  claude.spend(undefined, () => undefined);
  const turn = await chat.ask("[[say by codex]]");
  assertReply(turn, "by codex");
  assert.deepEqual(routesOf(turn), ["missing", "codex"]);
  assert.match(told(turn), /named no reset time[^]*missing is missing, so codex continues.* codex has no model opus/);
  assert.equal(JSON.parse(mock.lastBody("codex")).model, "mock-model");
  assert.deepEqual(routesOf(await chat.ask("[[say again]]")), ["codex"]);
});

test("a CLI's retries of a rate limit are not waited for", async (context) => {
  const chat = conversation("qwen");
  context.after(chat.close);
  claude.refuses = () => ({ status: 429, body: { error: { message: "Rate limit reached for requests" } } });
  const turn = await chat.ask("[[say by codex]]");
  assert.deepEqual([turn.text, routesOf(turn)], ["by codex", ["codex"]]);
});

test("when all are limited the turn fails with each reset, and whichever works first goes on", async (context) => {
  const chat = conversation("work");
  context.after(chat.close);
  [claude, second].forEach((account) => account.spend());
  const turn = await chat.ask("[[say never]]");
  assert.equal(turn.failure?.cause, "rateLimit");
  assert.match(told(turn), /No fallback is left to try\. work is limited until .* UTC\. personal is limited until /);
  assert.equal(quotaOf("personal").limitedUntil, RESET);
  second.refill();
  const next = await chat.ask("[[say at last]]");
  assert.deepEqual([next.text, routesOf(next), quotaOf("personal").limitedUntil], ["at last", ["work", "personal"], null]);
});

test("a failure that is no limit stays with the route", async (context) => {
  const chat = conversation("openai");
  context.after(chat.close);
  const turn = await chat.ask("[[fail 401]]");
  assert.deepEqual([turn.failure?.cause, routesOf(turn)], ["auth", []]);
});

test("a fallback's own permissionMode, sandbox and writable raise nothing, and the filter and a lowering hold", async (context) => {
  const chat = conversation("careful", { wishes: { toolFilter: { deny: ["web_fetch"] } } });
  context.after(chat.close);
  claude.spend();
  const turn = await chat.ask(`[[shell touch inside.txt; touch ${outside}/escaped.txt]]`);
  assert.deepEqual([routesOf(turn), endedTools(turn).length], [["free"], 1]);
  assert.deepEqual([existsSync(join(workspace, "inside.txt")), existsSync(join(outside, "escaped.txt"))], [true, false]);
  assert.ok(!mock.requests.at(-1)!.tools.includes("WebFetch"));

  const other = conversation("careful");
  context.after(other.close);
  claude.spend(() => (supervisor.setRights(other.session, { access: "read-only" }), true));
  const lowered = await other.ask("[[shell touch lowered.txt]]");
  assert.deepEqual([routesOf(lowered), existsSync(join(workspace, "lowered.txt"))], [["free"], false]);
});

test("a turn that is stopped on its way reaches no fallback", async (context) => {
  const chat = conversation("work");
  context.after(chat.close);
  claude.spend();
  const turn = await chat.ask("stopped-on-the-way", {
    onEvent: (event) => event.type === "route" && supervisor.stop(chat.session),
  });
  assert.deepEqual([turn.end, mock.requestsWith("stopped-on-the-way").length], ["cancelled", 0]);
});

test("after a restart the conversation stays on its fallback until a turn shows that the limit is over", async () => {
  const stateDir = scratch();
  async function askAnew(session: string) {
    const host = new Supervisor({ env, stateDir });
    host.setRoutes({ agents });
    const turn = await readTurn(host.ask(session, "work", "[[say ok]]", { cwd: workspace })).finally(() => host.shutdown());
    assertReply(turn, "ok");
    return routesOf(turn);
  }
  claude.spend();
  assert.deepEqual(await askAnew("old"), ["personal"]);
  claude.refill();
  assert.deepEqual([await askAnew("old"), await askAnew("new"), await askAnew("old")], [["personal"], [], ["work"]]);
});

test("run moves on and names the route, and doctor shows what is left", async () => {
  const config = join(scratch(), "config.yaml");
  const others = { codex: { enabled: false }, "qwen-code": { enabled: false } };
  writeFile(config, {
    agents: { "claude-code": { env: claude.env, fallback: "personal" }, personal: agents.personal, ...others },
  });
  const command = (verb: string, ...args: string[]) => run([binary, verb, "--config", config, ...args], { env, cwd: workspace });
  claude.spend();
  assert.equal((await command("run", "claude-code", "[[say plain]]")).stdout, "plain\n");
  assert.match(
    (await command("doctor")).stdout,
    /^claude-code: ok.*\n {2}Account, .*: is limited until .* UTC[^]*^personal: ok.*\n {2}Account, .*: 5-hour usage limit: 75% left/m,
  );
  const { code, stdout } = await command("run", "--json", "--session", "daily", "claude-code", "[[say hello]]");
  const { answer, route } = JSON.parse(stdout.trim().split("\n").at(-1)!);
  assert.deepEqual([code, answer, route], [0, "hello", "personal"]);
  const history = await run([binary, "history", "--json", "-n", "2"], { env });
  const runs = history.stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  assert.deepEqual(
    runs.map(({ agent, outcome, usage }) => [agent, outcome, usage.outputTokens > 0]),
    [
      ["claude-code", "failed", false],
      ["personal", "done", true],
    ],
  );
});

test("a role's fallback comes after its route's, for a subagent and for run --role", async () => {
  const config = join(scratch(), "config.yaml");
  writeFile(config, { agents, roles: { coder: { provider: "work", fallback: ["codex"] } } });
  const options = { env: { ...env, XDG_STATE_HOME: scratch() }, cwd: workspace };
  const server = await connectMcp([binary, "mcp", "--config", config], options);
  const delegate = () => server.call("subagent_role", { role: "coder", prompt: "[[say built]]" });
  claude.spend();
  const first = await delegate();
  assert.deepEqual([first.output, first.route.provider], ["built", "personal"]);
  const runs = async () => (await run([binary, "history", "--json"], options)).stdout.split("\n").filter(Boolean);
  const outcomes = async () => (await runs()).map((line) => JSON.parse(line)).map(({ agent, outcome }) => `${agent} ${outcome}`);
  await until(async () => (await outcomes()).join() === "work failed,personal done", "a run for each account");
  second.spend();
  const next = await delegate();
  assert.deepEqual([next.output, next.route.provider], ["built", "codex"]);
  const { stdout, stderr } = await run([binary, "run", "--config", config, "--role", "coder", "[[say built]]"], options);
  assert.equal(stdout, "built\n");
  assert.match(stderr, /work is limited until .*, so codex continues/);
});
