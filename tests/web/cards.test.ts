// What the page shows of an agent's calls, plans and warnings is what happened.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { times } from "../dsh/support.ts";
import { createDsh, launchBrowser, offlineAgents, startMock, writeFile } from "../support/index.ts";
import { button, NOTICE_READ, openPage, openSession, send, titled, unfold } from "./page.ts";

const mock = await startMock();
const agents = offlineAgents(mock, ["claude-code", "codex", "gemini-cli", "opencode"]);
const dsh = await createDsh({ mock, agents, settings: NOTICE_READ });
const web = await dsh.web();
const page = await openPage(await launchBrowser(), web, { session: (await web.session()).id });

const approval = page.locator(".sv-approval");
const chat = page.locator("[data-conversation-scroll]");
const said = (text: string) => chat.getByText(text, { exact: true }).waitFor();
const call = (name: string, input: object) => `[[tool ${name} ${JSON.stringify(input)} ]]`;
const files = (content: Record<string, string>) =>
  Object.entries(content).forEach(([name, text]) => writeFile(join(dsh.workspace, name), text));

async function conversation(title: string, options: object) {
  const session = await titled(web, title, options);
  await session.prompt("hello [[say hi]]");
  await openSession(page, title);
  return session;
}

test("an approval names an overwrite, a move, a deletion and the sandbox, and a rejected call is no failure", async () => {
  files({ "kept.txt": "one\ntwo\nthree\n", "old.txt": "a\nb\n", "stale.txt": "gone\n", "site/index.html": "" });
  await conversation("Patches", { provider: "codex", permission: "read-only" });
  const patch = [
    "*** Begin Patch\n*** Add File: kept.txt\n+new",
    "*** Update File: old.txt\n*** Move to: renamed.txt\n@@\n-b\n+c",
    "*** Delete File: stale.txt\n*** End Patch",
  ].join("\n");
  const push = call("exec_command", {
    cmd: "git push",
    workdir: "site",
    sandbox_permissions: "require_escalated",
    justification: "To publish",
  });
  await send(page, `go ${call("exec_command", { cmd: `apply_patch <<'P'\n${patch}\nP` })} ${push} [[say given up]]`);
  await approval.getByText("Moved from old.txt").waitFor();
  const shown = await approval.locator(".sv-diff-head, .sv-diff-remarks").allTextContents();
  assert.deepEqual(shown, [
    "kept.txt+1-3Copy",
    "renamed.txt+1-1Copy",
    "Moved from old.txt",
    "stale.txt+0-1Copy",
    "The file is deleted",
  ]);
  await button(approval, "Reject").click();
  await approval.getByText("Its reason: To publish").waitFor();
  await approval.getByText(/^It runs in .*site$/).waitFor();
  await approval.getByText("it will run unconfined, outside the sandbox").waitFor();
  await button(approval, "Reject").click();
  await said("given up");
  const outcomes = await unfold(page, page.locator(".sv-card[data-state=rejected] .sv-outcome"));
  assert.deepEqual(await outcomes.allTextContents(), ["Rejected", "Rejected"]);
});

test("a todo list is drawn as one", async () => {
  const session = await conversation("Todos", { provider: "opencode" });
  const todos = Object.entries({ Dig: "completed", Plant: "in_progress", Water: "pending" }).map(([content, status]) => ({
    content,
    status,
    priority: "high",
  }));
  await session.prompt(`go ${call("todowrite", { todos })} [[say listed]]`);
  await said("listed");
  await (await unfold(page, page.getByText("1/3 · Plant"))).click();
  assert.deepEqual(await page.locator(".sv-todos li").allTextContents(), ["●Dig", "◐Plant", "○Water"]);
});

test("Codex's plan stays after its review, on the page and for the next agent", async () => {
  const session = await conversation("Plans", { provider: "codex" });
  await session.setPlanMode(true);
  // Spelt so that the prompt itself does not hold the plan's words.
  const sent = await session.send("go [[say <proposed_plan>\nPlant]][[say  an oak\n</proposed_plan>]]");
  await session.answerQuestion({ selected: ["Keep planning"] });
  await sent.turn();
  await chat.getByRole("heading", { name: "Plant an oak" }).waitFor({ state: "detached" });
  await said("Plant an oak");
  await session.setPlanMode(false);
  await session.selectModel("claude-code");
  await session.prompt("after-the-plan [[say ok]]");
  assert.equal(times(mock.requestsWith("after-the-plan").at(-1)!, "Plant an oak"), 1);
});

test("one letter of a 5 MiB file adds little to the session log, and /compact shortens Gemini CLI's next request", async () => {
  const half = "a line that is to stay as it is\n".repeat(5 << 14);
  files({ "large.txt": `${half}x\n${half}` });
  const session = await conversation("Large", { provider: "gemini-cli" });
  const replace = call("replace", { file_path: "large.txt", old_string: "x", new_string: "y", instruction: "One letter" });
  await session.prompt(`large-edit ${"padding ".repeat(2000)} ${replace} [[say changed]]`);
  assert.ok(JSON.stringify(await session.events()).length < 300_000);

  await session.prompt("[[say second]]");
  assert.match((await session.command("/compact")).text!, /^Compacted/);
  await session.prompt("after-compaction [[say going on]]");
  const next = mock.requestsWith("after-compaction").at(-1)!;
  assert.deepEqual([times(next, "padding"), times(next, "compacted-summary") > 0], [0, true]);
});

test("the page threw nothing", () => assert.deepEqual(page.errors, []));
