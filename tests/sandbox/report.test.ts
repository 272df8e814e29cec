// The notices about guarded files, for a command of a real CLI.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { test } from "node:test";
import { machine, WRITE } from "../permissions/support.ts";
import { configFile } from "../process/trees.ts";
import { readTurn } from "../support/conversation.ts";
import { binary, launch, startMock, until, writeFile } from "../support/index.ts";

const mock = await startMock();

/** Makes a repository on the branch `old`, whose guarded file differs on `new`. Gives a way to run a script there. */
function branches(workspace: string) {
  const git = (script: string) => execFileSync("sh", ["-ec", script], { cwd: workspace, encoding: "utf8" });
  git(`git init -q; git config user.name a; git config user.email a@example.com; git checkout -qb new
    mkdir pkg; echo new > pkg/.npmrc; git add .; git commit -qm new
    git checkout -qb old; echo old > pkg/.npmrc; git commit -qam old`);
  return git;
}

test("a guarded file that a command makes or changes is named once, and so is a redirect of git's that was removed", async () => {
  const { converse, workspace } = machine(mock, "claude-code");
  execFileSync("git", ["init", "-q", workspace]);
  writeFile(`${workspace}/add.sh`, "echo line >> .npmrc; echo .. > .git/commondir");
  const chat = converse();
  for (const round of ["made", "changed"]) {
    const { notices } = await chat.ask("[[shell sh add.sh]] [[say over]]", { wishes: WRITE });
    assert.match(notices.map(({ text }) => text).join(), /made .*\.git\/commondir.*cannot guard: \.npmrc\. /, round);
  }
  assert.deepEqual((await chat.ask("[[shell touch plain]] [[say over]]", { wishes: WRITE })).notices, []);
  assert.equal(readFileSync(`${workspace}/.npmrc`, "utf8"), "line\nline\n");
});

test("Codex switches branches in a terminal and commits from a subfolder, and the user hears of the guarded file", async () => {
  const { supervisor, workspace } = machine(mock, "codex");
  const git = branches(workspace);
  const call = { cmd: "git checkout new && touch added && git add added && git commit -qam added", tty: true };
  const messages = [{ parts: [{ type: "text", text: `[[tool exec_command ${JSON.stringify(call)}]] [[say over]]` } as const] }];
  const turn = await readTurn(supervisor.prompt({ session: "pkg", route: "resident", cwd: `${workspace}/pkg`, messages }));
  assert.equal(git("git status --short; cat pkg/.npmrc; git show --format=%s --name-only"), "new\nadded\n\npkg/added\n");
  assert.match(turn.notices.map(({ text }) => text).join(), /^git moved to another commit.*: \.npmrc\.$/);
});

test("a host that is killed during a switch of branches leaves no trace in the repository", async () => {
  const { route, env, workspace, processes } = machine(mock, "claude-code");
  const git = branches(workspace);
  const script = "[[shell git checkout new && sleep 977]]";
  const host = launch([binary, "run", "--config", configFile({ route }), "route", script], { env, cwd: workspace });
  await until(() => processes().some(({ command }) => command === "sleep 977"));
  host.child.kill("SIGKILL");
  const state = () => git("git ls-files -t; ls .git/info; cat pkg/.npmrc");
  await until(() => state() === "H pkg/.npmrc\nexclude\nnew\n", state);
});

test("marks that a locked index keeps are reported, and the next command clears them", async () => {
  const { converse, workspace } = machine(mock, "claude-code");
  const [git, chat] = [branches(workspace), converse()];
  git("echo touch .git/index.lock > lock.sh");
  const { notices } = await chat.ask("[[shell git checkout new; sh lock.sh]] [[say over]]", { wishes: WRITE });
  assert.match(notices.map(({ text }) => text).join(), /still marked skip-worktree/);
  git("rm lock.sh .git/index.lock");
  await chat.ask("[[shell true]] [[say over]]", { wishes: WRITE });
  assert.equal(git("git ls-files -t; git status --short"), "H pkg/.npmrc\n");
  await chat.close();
});

test("a patch of Codex's while a command runs leaves nothing behind", async () => {
  const { converse, workspace } = machine(mock, "codex");
  const call = JSON.stringify({ cmd: "sleep 600", yield_time_ms: 250 });
  const chat = converse();
  const turn = await chat.ask(`[[tool exec_command ${call}]] [[write patched text]] [[say over]]`, { wishes: WRITE });
  assert.deepEqual([readdirSync(workspace), turn.notices], [["patched"], []]);
  await chat.close();
});

test("opencode edits unasked in a workspace that is reached through a link", async () => {
  const { supervisor, workspace, outside } = machine(mock, "opencode");
  const cwd = `${outside}/link`;
  symlinkSync(workspace, cwd);
  const text = `[[write ${cwd}/one text]] [[write ${workspace}/two text]] [[write three text]] [[say over]]`;
  const turn = await readTurn(
    supervisor.prompt({ session: "link", route: "resident", cwd, messages: [{ parts: [{ type: "text", text }] }] }),
  );
  assert.deepEqual([turn.requests, turn.notices, readdirSync(workspace)], [[], [], ["one", "three", "two"]]);
});
