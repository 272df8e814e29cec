// The main jobs, as whichever user runs this file. user.test.ts starts it.
import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { waitFor } from "../director/support.ts";
import { confinedCases } from "../permissions/confined.ts";
import { configFile } from "../process/trees.ts";
import { assertReply, startSupervisor } from "../support/conversation.ts";
import { binary, createDsh, launch, offlineAgents, PRESETS, scratch, startMock, until } from "../support/index.ts";

const mock = await startMock();
const isOurs = (file: string) => statSync(file).uid === process.getuid!();

test("the user is not root", () => assert.notEqual(process.getuid!(), 0));

for (const preset of PRESETS) {
  confinedCases(mock, preset);

  test(`${preset}: an edit, an approved command and a resume`, async () => {
    const { env, routes, workspace, processes } = offlineAgents(mock, [preset]);
    const chat = startSupervisor(routes, env, workspace).conversation(preset);
    const [edited, made] = [join(workspace, "edited.txt"), join(scratch(), "made")];
    const escalated = { cmd: `touch ${made}`, sandbox_permissions: "require_escalated", justification: "It is outside." };
    const command =
      preset === "codex" ? `[[tool exec_command ${JSON.stringify(escalated)}]]` : `[[shell unconfined; touch ${made}]]`;
    const turn = await chat.ask(`first of ${preset} [[write ${edited} text]] ${command} [[say over]]`, {
      answer: () => ({ kind: "allow" }),
    });
    assertReply(turn, "over");
    assert.deepEqual([readFileSync(edited, "utf8"), isOurs(edited), isOurs(made)], ["text\n", true, true]);
    assert.ok(turn.requests.some((request) => request.kind === "permission" && request.tool.command?.includes(made)));

    await chat.close();
    assert.deepEqual(processes(), []);
    const resumed = await chat.ask(`second of ${preset} [[say again]]`);
    assertReply(resumed, "again");
    assert.deepEqual(resumed.notices, []);
    assert.ok(mock.requestsWith(`second of ${preset}`).at(-1)!.userTexts.join().includes(`first of ${preset}`));
    await chat.close();
  });
}

test("nothing is left after SIGKILL of the host", async () => {
  const { env, routes, workspace, processes } = offlineAgents(mock, ["claude-code"]);
  const script = "[[shell setsid sleep 987 >/dev/null 2>&1 &]] [[hold for ever]]";
  const args = ["run", "--config", configFile(routes), "--access", "danger-full-access", "claude-code", script];
  const host = launch([binary, ...args], { env, cwd: workspace });
  await until(() => processes().some(({ command }) => command === "sleep 987"));
  host.child.kill("SIGKILL");
  await until(() => processes().length === 0);
});

test("a chat and a delegation in dsh", async () => {
  const dsh = await createDsh({ mock, agents: offlineAgents(mock, ["claude-code", "codex"]) });
  const web = await dsh.web();
  assert.equal((await (await web.session({ provider: "claude-code" })).prompt("[[say hello]]")).text, "hello");
  const result = await waitFor(await web.session(), { provider: "codex", prompt: "[[write child.txt text]] [[say written]]" });
  assert.match(result.text, /written/);
  assert.ok(isOurs(join(dsh.workspace, "child.txt")));
  await web.stop();
});
