// `terminal`, `sessions` and `--resume`, and the same jobs in the Node API.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { configFile } from "../process/trees.ts";
import { startSupervisor } from "../support/conversation.ts";
import { binary, launch, offlineAgents, PRESETS, run, scratch, startMock, until } from "../support/index.ts";
import { connectMcp } from "../support/mcp.ts";
import { jsonLines, quoted } from "../support/terminal.ts";
import { assertTurns, beginOwnSession, openInterface, skipOnboarding, UNKNOWN_ID } from "./support.ts";

const mock = await startMock();
const machine = offlineAgents(mock);
const { env, routes } = machine;
const config = configFile(routes);
const command = (verb: string, ...args: string[]) => [binary, verb, "--config", config, ...args];
const cli = (cwd: string, verb: string, ...args: string[]) => run(command(verb, ...args), { env, cwd });

for (const preset of ["claude-code", "codex"] as const) {
  test(`${preset}: a named session goes to its own interface and back`, async () => {
    const cwd = scratch();
    skipOnboarding(machine, cwd);
    const [first, second, third] = ["first", "second", "third"].map((word) => `${word} of ${preset}`);
    await cli(cwd, "run", "--session", "work", preset, `${first} [[say heron]]`);
    const tty = await openInterface(machine, quoted(command("terminal", "--session", "work", "--cwd", cwd)), "heron");
    await tty.say(mock, second);
    const next = launch(command("run", "--session", "work", preset, `${third} [[say three]]`), { env, cwd });
    await until(() => next.stderr.includes("This one waits"));
    await tty.quit();
    assert.match((await next.done).stderr, /back from the terminal/);
    assertTurns(mock, [first, second, third]);
  });
}

for (const preset of PRESETS) {
  test(`${preset}: a session is brought in by its id, but no wrong one and none of another folder`, async () => {
    const cwd = scratch();
    const { supervisor, conversation } = startSupervisor(routes, env, cwd);
    const [earlier, later] = [`earlier on ${preset}`, `later on ${preset}`];
    const agent = conversation(preset);
    await agent.ask(`${earlier} [[say one]]`);
    const { id } = await supervisor.toTerminal({ session: agent.session, route: preset, cwd });
    assert.equal(supervisor.holds(agent.session), false);
    const listed = await supervisor.listSessions(preset, cwd);
    if (["claude-code", "gemini-cli"].includes(preset)) assert.equal(listed, null);
    else
      assert.deepEqual(
        listed?.map((session) => session.id),
        [id],
      );

    await assert.rejects(supervisor.importSession({ session: "new", route: preset, cwd }, UNKNOWN_ID), /has no session/);
    const elsewhere = await cli(scratch(), "run", "--resume", id, preset, "never sent");
    assert.equal(elsewhere.code, 2, elsewhere.stderr);
    assert.match(elsewhere.stderr, /has no session|began in/);
    assert.deepEqual(mock.requestsWith("never sent"), []);

    const resumed = await cli(cwd, "run", "--resume", id, preset, `${later} [[say two]]`);
    assert.equal(resumed.stdout, "two\n", resumed.stderr);
    assertTurns(mock, [earlier, later]);
  });
}

test("codex: `sessions` lists those of the folder, and /terminal in a chat prints the command", async () => {
  const cwd = scratch();
  const id = await beginOwnSession(machine, "codex", cwd, "a listed one");
  assert.match((await cli(cwd, "sessions", "codex")).stdout, new RegExp(`^ID .*\n${id} .* a listed one\n$`));
  assert.equal(jsonLines((await cli(cwd, "sessions", "--json", "codex")).stdout)[0].id, id);
  const input = "in the chat\n/terminal\nafter the command\n";
  const chat = await run(command("chat", "--resume", id.toUpperCase(), "codex"), { env, cwd, input });
  assert.match(chat.stderr, new RegExp(`cd .* codex .* resume ${id}\n`));
  assertTurns(mock, ["a listed one", "in the chat", "after the command"]);
});

test("codex: listing its commands neither holds up leaving nor opens the session", async () => {
  const cwd = scratch();
  skipOnboarding(machine, cwd);
  const { supervisor, conversation } = startSupervisor(routes, env, cwd);
  const agent = conversation("codex");
  const named = { session: agent.session, route: "codex", cwd };
  await agent.ask("before the list [[say heron]]");
  await agent.close();
  const cutShort = supervisor.commands(agent.session, "codex", { cwd }).catch(() => []);
  await until(() => supervisor.holds(agent.session));
  const { command: line } = await supervisor.toTerminal(named);
  await cutShort;
  await supervisor.commands(agent.session, "codex", { cwd });
  const tty = await openInterface(machine, line, "heron", { ROUTE_OPENAI_API_KEY: "dummy" });
  await tty.say(mock, "beside the list");
  await tty.quit();
  await agent.ask("after the list [[say done]]");
  assertTurns(mock, ["before the list", "beside the list", "after the list"]);
});

test("claude-code: a session that is lost in the terminal fails one turn, and is then rebuilt", async () => {
  const cwd = scratch();
  const ask = (text: string) => cli(cwd, "run", "--session", "lost", "claude-code", text);
  await ask("before the loss");
  assert.match((await cli(cwd, "terminal", "--session", "lost")).stdout, /^cd .* claude --resume [\w-]{36}\n$/);
  rmSync(join(machine.home, ".claude/projects"), { recursive: true });
  assert.match((await ask("not without them")).stderr, /cannot resume the session/);
  assert.deepEqual(mock.requestsWith("not without them"), []);
  assert.match((await ask("go on [[say yes]]")).stderr, /no longer has the turns/);
  assert.match((await cli(cwd, "terminal", "--session", "other")).stderr, /there is no session other/);
});

test("claude-code: a subagent of the MCP server goes to the terminal once it is closed", async () => {
  const cwd = scratch();
  skipOnboarding(machine, cwd);
  const mcp = await connectMcp(command("mcp"), { env, cwd });
  const prompt = "the task [[say heron]]";
  const { subagent_id } = await mcp.call("subagent_role", { provider: "claude-code", prompt });
  assert.match((await cli(cwd, "terminal", "--subagent", subagent_id)).stderr, /a running server has the subagent/);
  await mcp.call("close_subagent", { subagent_id });
  const tty = await openInterface(machine, quoted(command("terminal", "--subagent", subagent_id)), "heron");
  await tty.say(mock, "an aside");
  await tty.quit();
  await mcp.call("send_message", { subagent_id, message: "the follow-up [[say done]]" });
  assertTurns(mock, ["the task", "an aside", "the follow-up"]);
});
