// What a warm start that no message follows costs with each real CLI.
import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { assertReply, startSupervisor } from "../support/conversation.ts";
import { offlineAgents, type Preset, PRESETS, run, startMock, until } from "../support/index.ts";

const mock = await startMock();
const machine = offlineAgents(mock);
const { supervisor, conversation } = startSupervisor(machine.routes, machine.env, machine.workspace);

function transcripts(folder: string) {
  const path = join(machine.home, folder);
  return existsSync(path)
    ? readdirSync(path, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".jsonl")).length
    : 0;
}

async function listed([program, ...args]: string[], entry: RegExp) {
  const { code, stdout, stderr } = await run([join(machine.bin, program!), ...args], {
    env: machine.env,
    cwd: machine.workspace,
  });
  assert.equal(code, 0, stderr);
  return stdout.match(entry)?.length ?? 0;
}

const sessionsOf: Record<Preset, () => number | Promise<number>> = {
  "claude-code": () => transcripts(".claude/projects"),
  codex: () => transcripts(".codex/sessions"),
  "gemini-cli": () => listed(["gemini", "--list-sessions"], /^ *\d+\. /gm),
  "qwen-code": () => transcripts(".qwen/projects"),
  opencode: () => listed(["opencode", "session", "list"], /^ses_/gm),
};

for (const preset of PRESETS) {
  // opencode saves a session as it makes it, and its ACP has no way to delete one.
  const empty = preset === "opencode" ? 1 : 0;

  test(`${preset}: a warm start asks the model nothing, and leaves ${empty ? "one" : "no"} empty session`, async () => {
    async function warmed() {
      const agent = conversation(preset);
      supervisor.warm({ session: agent.session, route: preset, cwd: machine.workspace, messages: [] });
      await until(async () => (await agent.status())?.state === "idle", `${preset} to be ready`);
      return agent;
    }
    const [unused, used] = [await warmed(), await warmed()];
    await unused.close();
    assert.deepEqual(
      mock.requests.filter((request) => request.client === preset),
      [],
    );

    // The one that is used shows that sessions are counted at all.
    const { pid } = await used.status();
    assertReply(await used.ask("[[say Ready.]]"), "Ready.");
    assert.equal((await used.status()).pid, pid);
    await used.close();
    assert.equal(await sessionsOf[preset](), 1 + empty);
  });
}
