// The real CLIs in worktrees: through MCP, and beneath leads of `run` and `chat`.
import assert from "node:assert/strict";
import { appendFileSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterEach, test } from "node:test";
import { addSettings, clonedRepository, TRUST } from "../config/repository.ts";
import { configFile } from "../process/trees.ts";
import { binary, defer, launch, offlineAgents, PRESETS, run, scratch, startMock, until } from "../support/index.ts";
import { callAs } from "../support/leads.ts";
import { connectMcp } from "../support/mcp.ts";
import { PLACES } from "./project.ts";
import { editedProject, set, shellAgent, worktreesIn } from "./support.ts";

const mock = await startMock();
const { env, home, routes, processes } = offlineAgents(mock);
const shell = shellAgent();
const config = ["--config", configFile({ ...routes, sh: shell.route }, { defaultProvider: "sh" })];
const PATIENT = { timeout: 600_000 };

const servers: { client }[] = [];
async function endServers() {
  await Promise.all(servers.splice(0).map(({ client }) => client.close()));
  await until(() => processes().length === 0);
}
afterEach(endServers);

async function connect(cwd: string, options = {}) {
  const server = await connectMcp([binary, "mcp", ...config], { env, cwd, ...options });
  servers.push(server);
  const start = (provider: string, prompt: string, input = {}) =>
    server.call("subagent_role", { provider, prompt, ...input }, PATIENT);
  return { ...server, start };
}

test("five CLIs change one file at once, each runs the tests, and a conflict is resolved", async () => {
  const repo = editedProject();
  const server = await connect(repo.path);
  const script = (at: number) => `five [[hold five]] [[shell ${set(at, `new${at}`)}]] [[shell node test.js]]`;
  const calls = PRESETS.map((provider, at) => server.start(provider, script(at)));
  await until(() => new Set(mock.requestsWith("five [[").map(({ client }) => client)).size === 5, "all five", 600_000);
  mock.release("five");
  const results = await Promise.all(calls);
  for (const [at, { output, text }] of results.entries()) {
    assert.match(output, new RegExp(`passed with ${PLACES[at]}: new${at},user: users`), text);
  }
  assert.equal(results.filter(({ changes }) => changes.state === "in_place").length, 1);
  assert.equal(repo.values(), "new0 new1 new2 new3 new4 users");
  assert.deepEqual([repo.branches(), repo.git("status", "--short")], [[], " M list.txt\n"]);

  const [one, other] = results.filter(({ changes }) => changes.state !== "in_place").map(({ subagent_id }) => subagent_id);
  const send = (subagent_id: string, message: string) => server.call("send_message", { subagent_id, message }, PATIENT);
  const late = send(other, "late [[hold late]] [[shell perl -pi -e s/users/late/ list.txt]]");
  await until(() => mock.requestsWith("late [[").length > 0);
  assert.equal((await send(one, "[[shell perl -pi -e s/users/early/ list.txt]]")).changes.state, "merged");
  mock.release("late");
  const { changes } = await late;
  assert.deepEqual([changes.state, changes.conflicts, [changes.branch]], ["conflict", ["list.txt"], repo.branches()]);
  assert.equal(repo.values(), "new0 new1 new2 new3 new4 early");

  const resolve = `perl -ni -e 's/late/both/; print unless /^(<<<|===|>>>)|early/' list.txt`;
  assert.equal((await send(other, `resolve [[shell ${resolve}]] [[shell node test.js]]`)).changes.state, "merged");
  assert.match(mock.requestsWith("resolve [[")[0].userTexts.join(), /conflict with your caller's in list\.txt/);
  assert.deepEqual([repo.values(), repo.branches()], ["new0 new1 new2 new3 new4 both", []]);
  await endServers();
  assert.deepEqual(worktreesIn(home), []);
});

for (const preset of PRESETS) {
  test(`${preset} commits in its worktree, and is kept out of a checkout in /tmp`, async () => {
    const outer = realpathSync(mkdtempSync("/tmp/supervisor-"));
    defer(() => rmSync(outer, { recursive: true, force: true }));
    const [repo, link, forms] = [editedProject(join(outer, "app")), join(scratch(), "link"), [] as string[]];
    // A path that is not spelled as the checkout's reaches the agent as it is.
    symlinkSync(repo.path, link);
    const server = await connect(repo.path, { elicit: ({ message }) => (forms.push(message), { action: "decline" }) });
    const commit = "git add -A && git -c user.name=a -c user.email=a@example.com commit -qm mine && git log --format=%s-x";
    const steps = [
      `write ${repo.path}/given.txt x`,
      `shell ${commit}`,
      `shell touch ${link}/by-command`,
      `write ${link}/by-edit x`,
    ];
    const mark = `walls of ${preset}`;
    const result = await server.start(preset, `${mark} ${steps.map((it) => `[[${it}]]`).join(" ")}`, { isolation: "worktree" });
    const { userTexts, toolResults } = mock.requestsWith(mark).at(-1)!;
    const seen = JSON.stringify([toolResults, userTexts]);
    assert.match(seen, /You work in the git worktree/);
    assert.match(seen, /mine-x/);
    // Gemini CLI refuses the edit by itself.
    const refusal =
      preset === "gemini-cli" ? "outside the allowed workspace" : "in your caller's checkout, so that call was not made";
    assert.match(seen, new RegExp(`${refusal}.*worktrees/checkouts/`));
    assert.deepEqual([result.status, result.changes.files.map(({ path }) => path), forms], ["done", ["given.txt"], []]);
    assert.equal(repo.git("status", "--short"), " M list.txt\n");
  });
}

for (const preset of PRESETS.filter((it) => it !== "opencode")) {
  test(`${preset} trusts a worktree as it does the caller's folder`, async () => {
    const repo = clonedRepository();
    const ask = async () => {
      const server = await connect(repo.path);
      const { status, text } = await server.start(preset, "[[say hello]]", { isolation: "worktree" });
      assert.equal(status, "done", text);
    };
    // The worktrees lie in the home folder.
    TRUST[preset](home, home);
    await ask();
    await endServers();
    assert.deepEqual(repo.ran(), []);
    TRUST[preset](home, repo.path);
    if (preset === "qwen-code")
      addSettings(join(home, ".qwen/settings.json"), {
        security: { auth: { selectedType: "openai" }, folderTrust: { enabled: true } },
      });
    await ask();
    await until(() => repo.ran().length > 0);
  });
}

test("the user's rules for the caller's folder hold in a worktree", async () => {
  const repo = editedProject();
  TRUST["claude-code"](home, repo.path);
  appendFileSync(join(repo.path, ".gitignore"), ".claude\n");
  repo.write(".claude/settings.local.json", { permissions: { deny: ["Edit(./local/**)"] } });
  addSettings(join(home, ".claude/settings.json"), { permissions: { deny: [`Edit(/${repo.path}/vault/**)`] } });
  addSettings(join(home, ".qwen/settings.json"), { permissions: { deny: [`Edit(/${repo.path}/vault/**)`] } });
  const server = await connect(repo.path);
  for (const [provider, folders] of [
    ["claude-code", "local vault free"],
    ["qwen-code", "vault free"],
  ]) {
    const prompt = folders.split(" ").map((folder) => `[[write ${folder}/a.txt x]]`);
    const { changes } = await server.start(provider, prompt.join(" "), { isolation: "worktree" });
    assert.deepEqual(
      changes.files.map(({ path }) => path),
      ["free/a.txt"],
      provider,
    );
  }
});

const task = (script: string) => callAs("claude-code", "subagent_role", { prompt: `RUN: ${script}`, run_in_background: true });

test("under run, the subagents of a lead in a worktree merge into that, and all comes back", async () => {
  const repo = editedProject();
  const prompt = `${task(set(0, "deep"))} ${task(set(1, "deeper"))} [[shell ${set(2, "lead")}]] [[say started]]`;
  const top = callAs("claude-code", "subagent_role", { provider: "claude-code", prompt, run_in_background: true });
  const { code, stderr } = await run([binary, "run", ...config, "claude-code", `${top} [[say waiting]]`], {
    env,
    cwd: repo.path,
  });
  assert.equal(code, 0, stderr);
  assert.deepEqual([repo.values(), repo.branches(), worktreesIn(home)], ["deep deeper lead old old users", [], []]);
  assert.match(mock.requests.at(-1)!.userTexts.at(-1)!, /Merged into your folder:\n- list\.txt \(\+3 -3\)/);
});

test("run names the work that it leaves unmerged", async () => {
  const repo = editedProject();
  const call = callAs("claude-code", "subagent_role", { prompt: `RUN: ${set(0, "apart")}`, isolation: "worktree" });
  const { stderr } = await run([binary, "run", ...config, "claude-code", `${call} [[say done]]`], { env, cwd: repo.path });
  assert.ok(stderr.includes(`Work of subagents is not in your folder: ${repo.branches()[0]}.`), stderr);
});

test("a lead in chat is told of a merge that another host held up", async () => {
  const repo = editedProject();
  const rival = await connect(repo.path);
  const inPlace = rival.start("sh", `RUN: ${shell.hold("rival")}; ${set(0, "rival")}`);
  await shell.held("rival");
  const chat = launch([binary, "chat", ...config, "claude-code"], { env, cwd: repo.path, input: null });
  const call = callAs("claude-code", "subagent_role", { prompt: `RUN: ${set(1, "chat")}` });
  chat.child.stdin.write(`${call}\n`);
  await until(() => /pending/i.test(chat.stdout));
  shell.release("rival");
  await inPlace;
  await until(() => mock.requestsWith("The work of subagent").length > 0);
  chat.child.stdin.end();
  await chat.done;
  assert.equal(repo.values(), "rival chat old old old users");
});
