// What a session allows, and what the user is asked.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createDsh, offlineAgents, type Session, startMock } from "../support/index.ts";
import { cards, keepers } from "./support.ts";

const AGENTS = ["claude-code", "codex", "gemini-cli"] as const;
const mock = await startMock();
const dsh = await createDsh({ mock, agents: offlineAgents(mock, AGENTS) });
const web = await dsh.web();
const provider = "claude-code";
const exists = (name: string) => existsSync(join(dsh.workspace, name));
const asked = (session: Session) => web.until(() => session.approvals().some(({ open }) => open));
const withdrawn = (session: Session) => web.until(() => session.approvals().every(({ open }) => !open));

for (const agent of AGENTS) {
  test(`${agent}: an allowed edit lands, and a rejected one does not`, async () => {
    const session = await web.session({ provider: agent, permission: "read-only" });
    const allowed = await session.send(`[[write ${agent}-yes.txt new line]]`);
    const approval = await session.answerApproval("allowed-once");
    const [card, ...others] = cards(await allowed.turn());
    assert.deepEqual([approval.callId, card.isError, others, exists(`${agent}-yes.txt`)], [card.callId, false, [], true]);
    assert.match(approval.reason, /\+ new line/);

    const rejected = await session.send(`[[write ${agent}-no.txt text]]`);
    await session.answerApproval("rejected");
    assert.deepEqual([cards(await rejected.turn()).map(({ isError }) => isError), exists(`${agent}-no.txt`)], [[true], false]);
  });
}

test("a change of the session's permissions reaches the running conversation", async () => {
  const session = await web.session({ provider, permission: "danger-full-access" });
  await session.prompt(`[[shell node -e "fs.writeFileSync('free.txt', '')"]]`);
  assert.deepEqual([exists("free.txt"), session.approvals()], [true, []]);
  await session.setPermission("read-only");
  const sent = await session.send("[[shell unconfined; touch guarded.txt]]");
  assert.match((await session.answerApproval("rejected")).reason, /touch guarded\.txt/);
  await sent.turn();
  assert.equal(exists("guarded.txt"), false);
});

test("a cancel withdraws the open approval", async () => {
  const session = await web.session({ provider, permission: "read-only" });
  const sent = await session.send("[[shell unconfined; touch withdrawn.txt]]");
  await asked(session);
  await session.cancel();
  await withdrawn(session);
  await sent.turn();
  assert.deepEqual([(await session.prompt("[[say next]]")).text, exists("withdrawn.txt")], ["next", false]);
});

test("a dying agent withdraws the open approval", async () => {
  const before = keepers(web);
  const session = await web.session({ provider, permission: "read-only" });
  const sent = await session.send("[[shell unconfined; touch orphan.txt]]");
  await asked(session);
  process.kill(
    keepers(web).find((pid) => !before.includes(pid))!,
    "SIGKILL",
  );
  await withdrawn(session);
  assert.equal((await sent.turn()).end.error.code, "AGENT_CRASHED");
});

test("the agent's question uses the question panel", async () => {
  const session = await web.session({ provider });
  const options = ["Red", "Blue"].map((label) => ({ label, description: `In ${label}` }));
  const sent = await session.send(
    `[[tool AskUserQuestion ${JSON.stringify({ questions: [{ question: "Which colour?", header: "Colour", multiSelect: false, options }] })}]]`,
  );
  const question = await session.answerQuestion({ selected: ["Blue"] });
  assert.deepEqual([question.question, question.options], ["Which colour?", options]);
  assert.match((await sent.turn()).text, /Blue/);
});

test("a plan is reviewed, and approving it ends plan mode", async () => {
  const session = await web.session({ provider });
  await session.setPlanMode(true);
  // In its own plan mode, Claude Code refuses an inline plan and names the file that it wants.
  const refusal = await session.prompt('[[tool ExitPlanMode {"plan":"# Inline"}]]');
  const [planFile] = /\/[^\s"]+\/plans\/[\w-]+\.md/.exec(refusal.text)!;
  const present = "[[tool ExitPlanMode {}]]";
  const modes = async () => (await session.events()).flatMap(({ type, data }) => (type === "plan/mode" ? data.active : []));

  const first = await session.send(`[[write ${planFile} # Write the file]] ${present}`);
  const review = await session.answerQuestion({ custom: "Make it shorter" });
  assert.deepEqual([review.detail.trim(), review.intent.kind], ["# Write the file", "plan-review"]);
  assert.match((await first.turn()).text, /Make it shorter/);
  assert.deepEqual(await modes(), [true]);

  const second = await session.send(`${present} [[write planned.txt text]]`);
  await session.answerQuestion({ selected: ["Approve"] });
  await second.turn();
  assert.deepEqual([await modes(), exists("planned.txt"), session.approvals()], [[true, false], true, []]);
});

const closes = {
  "a release": ({ id }: Session) => web.callPlugin("release", { session: id }),
  "unloading the agents' row": () => web.setRows([{ id: "dsh-host", disabled: true }]),
};
for (const [cause, close] of Object.entries(closes)) {
  test(`${cause} withdraws the open approval`, async () => {
    const session = await web.session({ provider, permission: "read-only" });
    const sent = await session.send("[[shell unconfined; touch closed.txt]]");
    await asked(session);
    await close(session);
    await withdrawn(session);
    assert.notEqual((await sent.turn()).end.kind, "completed");
    assert.equal(exists("closed.txt"), false);
  });
}
