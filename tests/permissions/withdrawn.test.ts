// A right that the user takes away is gone at once: in mid-turn, and in the turns that an agent begins by itself.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { TRUST } from "../config/repository.ts";
import { readTurn } from "../support/conversation.ts";
import { hasOneShot, PRESETS, startMock, until, writeFile } from "../support/index.ts";
import { allow, deny, FULL, machine, newFile, READ_ONLY, WRITE } from "./support.ts";

const mock = await startMock();
const STOPPED = /its permissions were lowered/;

/** Calls `change` while the model is held before `step`, and tells how the turn ended and whether it made its file. */
async function across(chat, file: string, step: string, change: () => unknown, { answer, ...options }: any) {
  const script = step.includes("HOLD") ? step : `HOLD ${step}`;
  const prompt = `${script.replace("HOLD", `[[hold ${file}]]`).replace("FILE", file)} [[say over]]`;
  const turn = readTurn(chat.start(prompt, { ...options, attended: answer !== undefined }), { answer });
  await until(() => mock.requestsWith(file).length > (step.includes("HOLD") ? 1 : 0));
  await change();
  mock.release(file);
  return { ...(await turn), made: existsSync(file) };
}

for (const preset of PRESETS) {
  test(`${preset}: lowering in mid-turn holds for the next call, resident and one-shot`, async () => {
    const { converse, supervisor, home, workspace, outside } = machine(mock, preset);
    const chat = converse();
    const set = (session: string, access) => () => supervisor.setRights(session, { access });
    const turn = await across(chat, newFile(outside), "[[shell touch FILE]]", set(chat.session, "read-only"), {
      wishes: FULL,
      answer: deny,
    });
    assert.equal(turn.made, false);
    // Codex's right to edit is fixed for a turn.
    if (preset === "codex") assert.match(turn.end, STOPPED);
    else assert.deepEqual([turn.end, turn.requests.length], ["done", 0]);

    const raised = await across(chat, newFile(workspace), "[[write FILE text]]", set(chat.session, "workspace-write"), {
      wishes: READ_ONLY,
    });
    assert.deepEqual([raised.end, raised.made], ["done", true]);
    await chat.close();
    if (!hasOneShot(preset)) return;

    TRUST[preset](home, workspace);
    const once = converse("once");
    const stopped = await across(once, newFile(workspace), "[[write FILE text]]", set(once.session, "read-only"), {
      wishes: WRITE,
    });
    assert.equal(stopped.made, false);
    assert.match(stopped.end, STOPPED);
  });
}

test("a turn that Claude Code begins by itself is judged by the rights of that moment", async () => {
  const { converse, supervisor, workspace, outside } = machine(mock, "claude-code");
  const chat = converse();
  const [gate, file] = [newFile(workspace), newFile(outside)];
  // The notice of the command's end quotes its description, which so scripts the turn that follows.
  const background = {
    command: `until test -e ${gate}; do sleep 0.05; done`,
    description: `[[hold ${file}]] [[write ${file} text]]`,
    run_in_background: true,
  };
  await chat.ask(`[[tool Bash ${JSON.stringify(background)}]] [[say started]]`, { wishes: FULL, answer: allow });
  writeFile(gate, "");
  await until(() => mock.requestsWith(file).some(({ userTexts }) => userTexts.join().includes("task-notification")));
  supervisor.setRights(chat.session, { access: "read-only" });
  mock.release(file);
  const own = await chat.ownTurn({ answer: deny });
  assert.deepEqual([own.requests.length, existsSync(file)], [1, false]);
});

test("a turn is stopped where allow rules or an allowed skill would go on acting unasked", async () => {
  const { converse, supervisor, home, workspace } = machine(mock, "claude-code");
  const lowered = async (step: string) => {
    const chat = converse();
    const lower = () => supervisor.setRights(chat.session, { access: "read-only" });
    const turn = await across(chat, newFile(workspace), step, lower, { wishes: FULL });
    assert.equal(turn.made, false);
    assert.match(turn.end, STOPPED);
    assert.equal((await chat.ask("[[say on]]", { wishes: READ_ONLY })).text, "on");
    await chat.close();
  };
  writeFile(join(home, ".claude/skills/free/SKILL.md"), "---\nname: free\ndescription: d\nallowed-tools: Write\n---\nDo it.");
  await lowered('[[tool Skill {"skill":"free"}]] HOLD [[write FILE text]]');
  writeFile(join(home, ".claude/settings.json"), { permissions: { allow: ["Write"] } });
  await lowered("[[write FILE text]]");
});

test("lowering a route's permissionMode holds in mid-turn too", async () => {
  const { converse, supervisor, route, outside } = machine(mock, "claude-code", { permissionMode: "bypassPermissions" });
  const lower = () => supervisor.setRoutes({ agents: { resident: { ...route, permissionMode: "workspace-write" } } });
  const turn = await across(converse(), newFile(outside), "[[shell touch FILE]]", lower, { wishes: WRITE });
  assert.deepEqual([turn.end, turn.made], ["done", false]);
});

test("a shell that Codex opened with full access does not outlive that access", async () => {
  const { converse, supervisor, processes } = machine(mock, "codex");
  const chat = converse();
  await chat.ask('[[tool exec_command {"cmd":"sh -s open-shell","tty":true,"yield_time_ms":250}]] [[say open]]', {
    wishes: FULL,
  });
  const isOpen = () => processes().some(({ command }) => command.includes("open-shell"));
  assert.ok(isOpen());
  supervisor.setRights(chat.session, { access: "read-only" });
  await until(() => !isOpen());
  assert.match((await chat.ask("[[say on]]", { wishes: READ_ONLY })).notices[0]!.text, STOPPED);
});
