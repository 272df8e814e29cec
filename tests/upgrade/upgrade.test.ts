import assert from "node:assert/strict";
import { globSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { step } from "../commands/support.ts";
import { followUp, invoke, section, waitFor } from "../director/support.ts";
import { noticeKinds, notices, readLog, times } from "../dsh/support.ts";
import { createDsh, type Dsh, Session, type Web } from "../support/index.ts";
import { restore } from "./fixture.ts";
import { type Played, playSessions, ROLES, ROWS } from "./play.ts";

const [FIRST, MIDDLE, LATEST] = ["0.1.0-rc.8", "0.1.5-rc.1", "0.2.1-rc.2"];
/** What the user first said in each root session. */
const OPENINGS = {
  denied: "denied-task",
  failed: "failed-task",
  fork: "failed-task",
  orchestrated: "orchestrated-task",
  director: "director-task",
};

/** The profile stays as the older dsh made it. */
function upgrade(dsh: Dsh, host: string) {
  dsh.profile("web");
  dsh.host = host;
  dsh.setRows(ROWS);
}

const logsOf = (dsh: Dsh, session: string, suffix = "") => globSync(join(dsh.home, "sessions/*", session, `*.zstd${suffix}`));

async function goesOnWithoutPlugin(web: Web, id: string, opening: string) {
  const session = new Session(web, id);
  await session.selectModel("scripted");
  const { text, request } = await step(session, "[[say still here]]");
  assert.deepEqual([text, times(request, opening) > 0, request.tools.includes("subagent_role")], ["still here", true, false]);
}

for (const [from, to] of [
  [FIRST, LATEST],
  [FIRST, MIDDLE],
  [MIDDLE, LATEST],
]) {
  describe(`what version 0.1.0 stored on dsh ${from}, on dsh ${to}`, () => {
    let [dsh, web, ids, original]: [Dsh, Web, Played, Buffer] = [] as never;
    const open = (name: keyof Played) => new Session(web, ids[name]);

    before(async () => {
      dsh = await createDsh({ host: from });
      ids = restore(dsh, "0.1.0");
      original = readFileSync(logsOf(dsh, ids.failed)[0]);
      // The sweep at start takes only this one. The others seem to be in use, so they are repaired as they are opened.
      for (const [name, id] of Object.entries(ids)) {
        const time = Date.now() / 1000 + (name === "fork" ? -3600 : 3600);
        utimesSync(logsOf(dsh, id)[0], time, time);
      }
      upgrade(dsh, to);
      web = await dsh.web();
    });
    after(() => web.stop());

    test("a failed turn and a denial open, and the agent resumes its own session, which never sees a notice", async () => {
      for (const name of ["failed", "denied"] as const) {
        const session = open(name);
        const told = notices({ events: await session.events() });
        assert.ok(told.length > 0);
        await session.selectModel("claude-code");
        const turn = await step(session, "[[say resumed]]");
        assert.deepEqual([turn.text, notices(turn)], ["resumed", []]);
        // A history that we hand over is a single message, while the agent's own session has its replies.
        assert.ok(turn.request.messages.some(({ role }) => role === "assistant"));
        assert.equal(times(turn.request, OPENINGS[name]), 1);
      }
    });

    test("a new agent is given the history without the notices", async () => {
      const fork = await open("failed").fork();
      const [retry] = notices({ events: await fork.events() });
      await fork.selectModel("claude-code");
      const { request } = await step(fork, "[[say forked]]");
      assert.deepEqual([times(request, OPENINGS.failed), times(request, retry)], [1, 0]);
    });

    if (from === FIRST) {
      test("a repair keeps the original, and each notice's kind and Chinese", async () => {
        assert.deepEqual(readFileSync(logsOf(dsh, ids.failed, ".original-*")[0]), original);
        const log = { events: await open("denied").events() };
        assert.deepEqual(await noticeKinds(web, log), ["denied"]);
        assert.match((await web.callPlugin("notice", { text: notices(log)[0] })).text.zh, /拒绝/);
      });

      test("a subagent that holds nothing of ours is not touched, and a message to it fails with the reason", async () => {
        const { text, isError } = await invoke(open("orchestrated"), "send_message", { agent_id: ids.stock, message: "more" });
        assert.ok(isError);
        assert.match(text, /older version of dsh.*Start a new subagent/);
        assert.deepEqual(logsOf(dsh, ids.stock, ".original-*"), []);
      });
    }

    test("a subagent goes on with its persona and its filter", async () => {
      await followUp(open("orchestrated"), ids.child, "second-child-task", 2);
      const request = dsh.mock.requestsWith("second-child-task").find((it) => !it.dsh)!;
      assert.ok(request.system.includes(ROLES.reviewer.persona.trim()) && !request.tools.includes("Write"));
      assert.equal(times(request, "first-child-task"), 1);
    });

    test("the roles arrive whole, and the orchestrated session delegates again", async () => {
      const session = open("orchestrated");
      await web.until(async () => (await session.command("/roles")).text!.includes("译者"));
      const { request } = await step(session);
      assert.ok(request.tools.includes("bash") && times(request, OPENINGS.orchestrated) > 0);
      for (const { description } of Object.values(ROLES)) assert.ok(request.system.includes(description));
      assert.ok(!(await waitFor(session, { role: "代码审查", prompt: "after-the-upgrade" })).isError);
      const { system, tools } = dsh.mock.requestsWith("after-the-upgrade").find((it) => !it.dsh)!;
      assert.ok(system.includes(ROLES.reviewer.persona.trim()) && !tools.includes("Write"));
    });

    test("a session of Subagent Director is still in orchestrate mode", async () => {
      assert.ok(!(await step(open("director"))).request.tools.includes("bash"));
    });

    test("every root session opens once the plugin is removed, also one that was never opened with it", async () => {
      if (from === FIRST) await web.until(() => !readLog(logsOf(dsh, ids.fork)[0]).includes("textZh"));
      await web.stop();
      await dsh.removePlugin();
      await web.start();
      for (const [name, opening] of Object.entries(OPENINGS)) await goesOnWithoutPlugin(web, ids[name], opening);
    });
  });
}

test(`what this build writes on dsh ${FIRST} opens on ${LATEST} with no plugin to repair it`, async () => {
  const dsh = await createDsh({ host: FIRST, rows: ROWS, settings: section({ roles: ROLES }) });
  const ids = await playSessions(dsh);
  await dsh.removePlugin();
  upgrade(dsh, LATEST);
  const web = await dsh.web();
  const { director: _writtenByAnotherPlugin, ...ours } = OPENINGS;
  for (const [name, opening] of Object.entries(ours)) await goesOnWithoutPlugin(web, ids[name], opening);
});
