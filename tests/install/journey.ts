// What a user does with the plugin, from adding it to removing it, whatever it is installed from.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { dshCommand } from "../../scripts/tools.mjs";
import { directorRow, invoke, section, settled, startChild } from "../director/support.ts";
import { createDsh, type Dsh, type Env, offlineAgents, run, startMock, until } from "../support/index.ts";

/** A dsh home with no profile yet, and an empty folder to work in. */
export async function freshDsh() {
  const mock = await startMock();
  return createDsh({
    mock,
    agents: offlineAgents(mock, ["claude-code", "codex"]),
    rows: [directorRow({ backgroundMode: "continuable" })],
  });
}

export const add = (dsh: Dsh, args: string[], env: Env = dsh.env) =>
  run([...dshCommand(dsh.host), "plugin", "--profile", "web", "add", ...args], { env, cwd: dsh.workspace });

export async function journey(dsh: Dsh, args: string[], env?: Env) {
  const added = await add(dsh, args, env);
  assert.equal(added.code, 0, added.stdout + added.stderr);
  const modules = join(dsh.profile("web"), "node_modules");
  const demo = await run([join(modules, ".bin", "dsh-supervisor"), "run", "demo", "from the profile"], {
    env: dsh.env,
    cwd: dsh.workspace,
  });
  assert.match(demo.stdout, /from the profile/, demo.stderr);

  dsh.setSettings(section({ roles: { reviewer: { provider: "codex", persona: "You review code." } } }));
  const web = await dsh.web();
  assert.match(await (await web.fetch("/")).text(), /dsh-supervisor/, "the page loads the client");
  const session = await web.session({ provider: "claude-code" });
  assert.equal((await session.prompt("[[say from Claude Code]]")).text, "from Claude Code");

  // An agent CLI has its own tools, so one of dsh's models does the delegating.
  await session.selectModel("scripted");
  const codexRuns = () => dsh.agents.processes().some(({ command }) => command.includes("app-server"));
  const child = await startChild(session, { role: "reviewer", prompt: "[[say reviewed]]" });
  assert.match(await settled(session, child), /reviewed/);
  assert.ok(dsh.mock.requests.some(({ messages }) => messages.some(({ text }) => text.includes("You review code."))));
  assert.ok(codexRuns());
  await invoke(session, "close_subagent", { subagent_id: child });
  assert.ok(!codexRuns());

  await web.stop();
  assert.doesNotMatch(web.process.stderr, /dsh-supervisor:/);
  await until(() => dsh.agents.processes().length === 0);
  await dsh.removePlugin();
  assert.ok(!existsSync(join(modules, "dsh-supervisor")));
  await web.start();
  assert.deepEqual(
    (await web.providers()).map(({ id }) => id),
    ["scripted", "scripted-b"],
  );
  assert.equal((await session.turns())[0].text, "from Claude Code");
  assert.equal((await session.prompt("[[say without the plugin]]")).text, "without the plugin");
  await web.stop();
}
