// The notices about guarded files, for a command of a real CLI.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { allow, machine, WRITE } from "../permissions/support.ts";
import { endedTools } from "../support/conversation.ts";
import { startMock, writeFile } from "../support/index.ts";

const mock = await startMock();

test("a guarded file that a CLI's command makes is named once", async () => {
  const { converse, workspace } = machine(mock, "claude-code");
  writeFile(`${workspace}/make.sh`, "mkdir -p app && touch app/.npmrc");
  const chat = converse();
  const ask = async () =>
    (await chat.ask("[[shell sh make.sh]] [[say over]]", { wishes: WRITE })).notices.map(({ text }) => text);
  assert.match((await ask()).join(), /cannot guard: app\/\.npmrc\. /);
  assert.deepEqual(await ask(), []);
});

test("the agent and the user hear of a guarded file that git could not update, and the advice mends it", async () => {
  const { converse, workspace } = machine(mock, "claude-code");
  const git = (script: string) => execFileSync("sh", ["-ec", script], { cwd: workspace, encoding: "utf8" });
  git(`git init -q; git config user.name a; git config user.email a@example.com; git checkout -qb new
    mkdir .vscode; echo new | tee .npmrc > .vscode/settings.json; git add .; git commit -qm new
    git checkout -qb old; echo old | tee .npmrc > .vscode/settings.json; git commit -qam old`);
  const chat = converse();
  const turn = await chat.ask("[[shell git checkout new]] [[say over]]", { wishes: WRITE });
  assert.match(turn.notices.map(({ text }) => text).join(), /git could not update .*: \.npmrc, \.vscode\/settings\.json\. /);
  const advice = "unconfined; git checkout -- .npmrc .vscode/settings.json";
  assert.match(endedTools(turn)[0]!.output!, RegExp(`\\[sandbox\\].*${advice}`));
  const mended = await chat.ask(`[[shell ${advice}]] [[say over]]`, { wishes: WRITE, answer: allow });
  assert.equal(git("git status --short; cat .vscode/settings.json"), "new\n");
  assert.doesNotMatch(JSON.stringify(mended.notices), /could not update/);
});
