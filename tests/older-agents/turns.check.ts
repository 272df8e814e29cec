// Earlier releases of the CLIs. `npm run older-agents` installs them and runs this, which `npm test` leaves out.
import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import { assertReply, startSupervisor } from "../support/conversation.ts";
import { offlineAgents, PRESETS, startMock, USAGE } from "../support/index.ts";

const mock = await startMock();

for (const date of ["2026-07", "2026-10"]) {
  const { routes, env, workspace } = offlineAgents(mock, PRESETS, `older-agents/${date}`);
  const { supervisor, conversation } = startSupervisor(routes, env, workspace);

  for (const preset of PRESETS) {
    describe(`${preset} of ${date}`, () => {
      const [plain, role] = [conversation(preset), conversation(preset, { wishes: { persona: "You are Quillon." } })];
      after(() => Promise.all([plain.close(), role.close()]));

      test("passes the doctor", async (t) => {
        const { version, problem } = await supervisor.doctor(preset);
        t.diagnostic(`version ${version}`);
        assert.equal(problem, null);
      });

      test("answers a plain turn, and counts its tokens", async () => {
        const turn = await plain.ask("[[say plain]]");
        assertReply(turn, "plain");
        assert.deepEqual(turn.usage, { ...USAGE, cached: 0 });
      });

      test("takes a persona", async () => {
        assertReply(await role.ask(`${date} ${preset} [[say in role]]`), "in role");
        assert.match(JSON.stringify(mock.requestsWith(`${date} ${preset}`).at(-1)!.messages), /You are Quillon/);
      });
    });
  }
}
