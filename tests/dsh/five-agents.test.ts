// The main job, with each real CLI behind a real dsh.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { directorRow, followUp, invoke, section, settled, startChild } from "../director/support.ts";
import { createDsh, PRESETS, type Session, USAGE } from "../support/index.ts";
import { trustInGemini } from "../support/leads.ts";
import { cards, keepers, notices, storedLog, times } from "./support.ts";

const roles = Object.fromEntries(PRESETS.map((provider) => [provider, { provider, persona: `You are the ${provider} expert.` }]));
const dsh = await createDsh({ settings: section({ roles }), rows: [directorRow({ backgroundMode: "continuable" })] });
trustInGemini(dsh.agents.home, dsh.workspace);
const web = await dsh.web();
// Made before any pick, because a new session starts the last picked agent.
const sessions = new Map<string, Session>();
for (const provider of PRESETS) sessions.set(provider, await web.session());

function assertEdit(log, file: string) {
  assert.equal(readFileSync(join(dsh.workspace, file), "utf8").trim(), "written");
  const [card, ...others] = cards(log);
  assert.deepEqual([card.name, card.kind, card.isError, others], ["agent_tool", "edit", false, []]);
  assert.match(card.diffs[0].path, new RegExp(`${file}$`));
  assert.match(card.diffs[0].newText, /written/);
}

for (const provider of PRESETS) {
  test(`${provider}: two turns run on one process, and the model sees the first once`, async () => {
    const session = sessions.get(provider)!;
    await session.selectModel(provider);
    const first = await session.prompt(`opening-${provider} [[say alpha]]`);
    assert.deepEqual([first.text, first.end], ["alpha", { kind: "completed" }]);
    // Without a context window, dsh never compacts by itself.
    assert.equal(first.events.find((event) => event.type === "request/context")!.data.contextWindow, undefined);
    const running = keepers(web);
    assert.ok(running.length > 0);

    const second = await session.prompt(`following-${provider} [[say beta]]`);
    assert.equal(second.text, "beta");
    assert.deepEqual(
      keepers(web).filter((pid) => !running.includes(pid)),
      [],
    );
    const [request] = dsh.mock.requestsWith(`following-${provider}`);
    assert.equal(times(request, `opening-${provider}`), 1);
    assert.equal(times(request, "Current DSH file policy"), 0);
    const { usage } = second.events.find((event) => event.type === "assistant/message")!.data;
    assert.deepEqual([usage.inputTokens, usage.outputTokens], [USAGE.input, USAGE.output]);
  });

  test(`${provider}: its own tool writes a file, and the edit is a card`, async () => {
    const turn = await sessions.get(provider)!.prompt(`[[write ${provider}.txt written]] [[say saved]]`);
    assertEdit(turn, `${provider}.txt`);
    assert.equal(turn.text, "saved");
  });

  test(`${provider}: a cancelled turn leaves nothing in the next`, async () => {
    const session = sessions.get(provider)!;
    const sent = await session.send("[[slow]]");
    await session.streamed("word1");
    await session.cancel();
    assert.equal((await sent.turn()).end.kind, "aborted");
    assert.equal((await session.prompt("[[say gamma]]")).text, "gamma");
  });
}

test("dsh restarts, and leaves no process behind", async () => {
  await web.stop();
  assert.deepEqual(dsh.agents.processes(), []);
  await web.start();
});

for (const provider of PRESETS) {
  test(`${provider}: its own session goes on after the restart`, async () => {
    const turn = await sessions.get(provider)!.prompt(`resumed-${provider} [[say delta]]`);
    assert.deepEqual([turn.text, notices(turn)], ["delta", []]);
    const [request] = dsh.mock.requestsWith(`resumed-${provider}`);
    assert.equal(times(request, `opening-${provider}`), 1);
    assert.ok(request.messages.some(({ role, text }) => role === "assistant" && text === "alpha"));
  });
}

for (const role of PRESETS) {
  test(`${role}: as a subagent by role it edits a file, is continued and is closed`, async () => {
    const [session, before] = [await web.session(), keepers(web)];
    const child = await startChild(session, { role, prompt: `[[write by-${role}.txt written]] [[say edited]]` });
    assert.match(await settled(session, child), /edited/);
    assertEdit((await session.children())[0], `by-${role}.txt`);
    assert.match(await followUp(session, child, `and now, ${role}? [[say continued]]`, 2), /continued/);
    const request = dsh.mock.requestsWith(`and now, ${role}?`).findLast(({ client }) => client === role)!;
    assert.ok(times(request, roles[role].persona) > 0);
    assert.match((await invoke(session, "close_subagent", { subagent_id: child })).text, /stopped the process tree/);
    assert.deepEqual(
      keepers(web).filter((pid) => !before.includes(pid)),
      [],
    );
  });
}

for (const provider of PRESETS) {
  test(`${provider}: headless dsh logs its edit, prints the answer and exits`, async () => {
    if (web.running) await web.stop();
    dsh.setSettings({});
    const file = `headless-${provider}.txt`;
    const { code, stdout, stderr } = await dsh.headless(`[[say Writing.]] [[write ${file} written]] [[say finished]]`, {
      provider,
    });
    assert.deepEqual({ code, stdout, stderr }, { code: 0, stdout: "finished\n", stderr: "" });
    assertEdit(storedLog(dsh, file), file);
    assert.deepEqual(dsh.agents.processes(), []);
  });
}
