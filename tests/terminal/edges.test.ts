// The terminal together with failover, costs and a route's own arguments.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { startAccount } from "../support/accounts.ts";
import { type Reply, startSupervisor } from "../support/conversation.ts";
import { offlineAgents, run, scratch, startMock, writeFile } from "../support/index.ts";
import { assertTurns, openInterface, skipOnboarding, UNKNOWN_ID } from "./support.ts";

const mock = await startMock();
const machine = offlineAgents(mock, ["claude-code", "codex", "opencode"]);
const { env, home } = machine;
const told = ({ notices }: Reply) => notices.map(({ text }) => text).join("\n");

function start(route: object) {
  const cwd = scratch();
  const { supervisor, conversation } = startSupervisor({ main: route, codex: {} }, env, cwd);
  const agent = conversation("main");
  return { supervisor, conversation, agent, cwd, named: { session: agent.session, route: "main", cwd } };
}

test("a fallback that went to the terminal takes the next turn, even after the reset", async () => {
  const account = await startAccount(mock, "claude-code");
  const { supervisor, conversation, agent, cwd, named } = start({ preset: "claude-code", env: account.env, fallback: "codex" });
  skipOnboarding(machine, cwd);
  await agent.ask("before the limit");
  await supervisor.toTerminal(named);
  account.spend();
  assert.match(told(await agent.ask("at the limit [[say heron]]")), /codex is not given the turns that main took outside/);
  account.refill();
  await conversation("main").ask("this shows that the limit is over");

  const { route, command } = await supervisor.toTerminal(named);
  assert.equal(route, "codex");
  const tty = await openInterface(machine, command, "heron");
  await tty.say(mock, "on the fallback");
  await tty.quit();
  assert.match(told(await agent.ask("about that [[say yes]]")), /no longer limited, but codex takes this turn/);
  assertTurns(mock, ["at the limit", "on the fallback", "about that"]);
  assert.match(told(await agent.ask("home again")), /returns from codex to main.* main is not given the turns that codex took/);
});

test("opencode: a turn's cost leaves out what was spent outside the conversation", async () => {
  const file = join(home, ".config/opencode/opencode.json");
  const settings = JSON.parse(readFileSync(file, "utf8"));
  settings.provider.mock.models["mock-model"].cost = { input: 10, output: 100 };
  writeFile(file, settings);
  const { supervisor, conversation, agent, cwd, named } = start({ preset: "opencode" });
  assert.equal((await agent.ask("first")).cost, 0.002);
  const { id } = await supervisor.toTerminal(named);
  assert.equal((await run(["opencode", "run", "--session", id, "outside"], { env, cwd })).code, 0);
  assert.equal((await agent.ask("back")).cost, 0.002);
  await agent.close();
  const other = conversation("main");
  await supervisor.importSession({ ...named, session: other.session }, id);
  assert.equal((await other.ask("brought in")).cost, 0.002);
});

for (const [preset, extraArgs, kept] of [
  ["claude-code", ["--settings", '{"env":{"DB_PW":"hunter2"}}', "--model", "sonnet"], /--model sonnet/],
  ["codex", ["-c", 'shell_environment_policy.set.DB_PW="hunter2"', "-c", "model_verbosity=low"], /model_verbosity=low/],
] as const) {
  test(`${preset}: inline settings are not shown, whatever their names`, async () => {
    const { supervisor, agent, named } = start({ preset, extraArgs });
    await agent.ask("hello");
    const left = await supervisor.toTerminal(named);
    assert.doesNotMatch(JSON.stringify(left), /hunter2/);
    assert.match(left.command, kept);
    assert.match(left.text.en, new RegExp(`set ROUTE_ARGUMENT_\\d .* agents.main: ${extraArgs[0]} …`));
  });
}

test("claude-code: an id without its hyphens is refused as unknown", async () => {
  const { supervisor, named } = start({ preset: "claude-code" });
  await assert.rejects(supervisor.importSession(named, UNKNOWN_ID.replaceAll("-", "")), /has no session/);
});

test("a one-shot command is refused for what it is, and not for want of a message", async () => {
  const { supervisor, named } = start({ command: ["echo"] });
  await assert.rejects(supervisor.toTerminal(named), /no session that a terminal can resume/);
});
