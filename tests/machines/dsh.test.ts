// A conversation in dsh with an agent on another machine.
import assert from "node:assert/strict";
import { existsSync, globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { TRUST } from "../config/repository.ts";
import { section } from "../director/support.ts";
import { cards, times } from "../dsh/support.ts";
import { addSkill } from "../own-commands/support.ts";
import { createDsh, launchBrowser, offlineAgents, scratch, startMock, until, writeFile } from "../support/index.ts";
import { button, COMPOSER, NOTICE_READ, openLiveView, openPage, titled } from "../web/page.ts";
import { project } from "../worktrees/project.ts";
import { farMachine } from "./support.ts";

const mock = await startMock();
const far = farMachine(mock, ["claude-code"]);
far.install();
const config = { agents: { "claude-code": { machine: "box" } }, machines: { box: { command: far.command } } };
const settings = { ...NOTICE_READ, ...section({ roles: { thrifty: { provider: "claude-code", maxTokens: 200 } } }) };
const dsh = await createDsh({ mock, agents: offlineAgents(mock, []), rows: [{ id: "dsh-host", config }], settings });
const web = await dsh.web();
const browser = await launchBrowser();
const gates = scratch();
const gated = (name: string) => `until test -e ${gates}/${name}; do sleep 0.1; done`;
const release = (name: string) => writeFile(join(gates, name), "");
const provider = "claude-code";
const exists = (name: string) => existsSync(join(dsh.workspace, name));
const clis = () => far.processes().flatMap(({ pid, command }) => (command.includes("stream-json") ? pid : []));

test("follow-ups share one process, also after a cancel, and /agents names the machine", async () => {
  const session = await web.session({ provider });
  assert.equal((await session.prompt("[[say one]]")).text, "one");
  const before = clis();
  assert.equal(before.length, 1);
  const sent = await session.send("[[slow]]");
  await session.streamed("word1");
  await session.cancel();
  await sent.turn();
  assert.deepEqual([(await session.prompt("[[say two]]")).text, clis()], ["two", before]);
  assert.match(JSON.stringify(await session.command("/agents")), /on box/);
});

test("a request reaches the person, and only what is allowed comes home", async () => {
  const session = await web.session({ provider, permission: "read-only" });
  const rejected = await session.send("[[write no.txt text]]");
  await session.answerApproval("rejected");
  assert.deepEqual([cards(await rejected.turn()).map(({ isError }) => isError), exists("no.txt")], [[true], false]);

  const allowed = await session.send("[[write yes.txt new line]]");
  assert.match((await session.answerApproval("allowed-once")).reason, /\+ new line/);
  assert.match((await session.answerApproval("allowed-once")).reason, /yes\.txt/);
  await allowed.turn();
  assert.equal(exists("yes.txt"), true);
});

test("rights that are lowered in mid-turn hold there at once", async () => {
  const session = await web.session({ provider });
  const sent = await session.send("lowered [[hold rights]] [[write late.txt text]]");
  await until(() => mock.requestsWith("lowered").length > 0);
  await session.setPermission("read-only");
  mock.release("rights");
  await session.answerApproval("rejected");
  await sent.turn();
  assert.equal(exists("late.txt"), false);
});

test("work is checkpointed in mid-turn, a steer arrives once, and a compaction reaches the agent", async () => {
  const repo = project();
  const session = await web.session({ provider, cwd: repo.path });
  const sent = await session.send(`${"padding ".repeat(2000)} [[shell echo early > early.txt]] [[shell ${gated("steer")}]]`);
  const branch = await until(() => repo.branches()[0]);
  assert.deepEqual([repo.git("show", `${branch}:early.txt`), repo.git("status", "--short")], ["early\n", ""]);
  await session.send("typed-meanwhile", "steer");
  release("steer");
  await sent.turn();
  await session.prompt("before-compaction");
  assert.equal(times(mock.requestsWith("before-compaction").at(-1)!, "typed-meanwhile"), 1);
  assert.match((await session.command("/compact")).text!, /^Compacted/);
  assert.equal((await session.prompt("after-compaction [[say going on]]")).text, "going on");
  assert.deepEqual([times(mock.requestsWith("after-compaction").at(-1)!, "padding"), repo.branches()], [0, []]);
});

test("the work of a turn that the agent begins by itself comes home", async () => {
  const repo = project();
  const session = await web.session({ provider, cwd: repo.path });
  const job = { command: `${gated("own")}; echo late > late.txt`, description: "Wait", run_in_background: true };
  await session.prompt(`[[tool Bash ${JSON.stringify(job)}]] [[say started]]`);
  release("own");
  await web.until(async () => (await session.turns())[1]);
  assert.equal(repo.read("late.txt"), "late\n");
});

test("an image and an attached file reach the machine, and a file that a message only names does not", async () => {
  const session = await web.session({ provider });
  const data = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
  const upload = { method: "POST", headers: { "content-type": "application/octet-stream" }, body: "a,b\n" };
  const { value } = await (
    await web.fetch(`/api/session/uploadFileBinary?sessionId=${session.id}&name=my%20notes.csv`, upload)
  ).json();
  const other = join(scratch(), "attachments/v1/files/aa", "a".repeat(64), "other.txt");
  writeFile(other, "private");
  await session.prompt([
    { type: "text", text: `look-at-these ${other}` },
    { type: "image", mediaType: "image/png", data },
    { type: "file", receiptId: value.receiptId },
  ]);
  const [, path] = /saved at "(.*?)"/.exec(mock.requestsWith("look-at-these")[0].userTexts.join())!;
  assert.deepEqual(globSync(join(far.home, ".local/share/dsh-supervisor/attachments/*/*")), [path]);
  assert.equal(cards(await session.prompt(`[[shell cat "${path}"]]`))[0].output, "a,b");
  // The mock drops images, so this reads Claude Code's own record.
  await until(() => globSync(join(far.home, ".claude/projects/*/*.jsonl")).some((it) => readFileSync(it, "utf8").includes(data)));
});

test("a budget stops a subagent there, and its work so far comes home", async () => {
  const repo = project();
  const prompt = `[[shell echo one > one.txt]] [[shell ${gated("never")}]]`;
  const lead = await web.session({ cwd: repo.path });
  const turn = await lead.prompt(`[[tool subagent_role ${JSON.stringify({ role: "thrifty", prompt })}]]`);
  assert.match(turn.toolResults[0].text, /reached its token budget/);
  assert.equal(repo.read("one.txt"), "one\n");
});

test("the page lists a project's skills once the conversation is open, and names the machine", async () => {
  const repo = project();
  addSkill(join(repo.path, ".claude"), "project-skill");
  TRUST[provider](dsh.agents.home, repo.path);
  const session = await titled(web, "Far away", { provider, cwd: repo.path });
  await session.prompt("[[say hi]]");
  const page = await openPage(browser, web, { session: session.id });
  await page.locator(COMPOSER).pressSequentially("/project-sk");
  await page.getByText("Does project-skill").waitFor();
  await page.locator(COMPOSER).fill("");
  const view = await openLiveView(page);
  await view.locator("tr", { hasText: "Far away" }).getByText("on box").waitFor();
  await button(view, "History").click();
  await button(page.locator(".sv-history"), "Far away").click();
  assert.match(await page.locator(".sv-run dl").textContent(), /Machinebox/);
  await page.close();
});

test("nothing is left there when dsh stops", async () => {
  await web.stop();
  await until(() => far.processes().length === 0);
});
