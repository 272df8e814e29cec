// Everyday git in the sandbox, where some of the files that it tracks are guarded.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { place } from "./support.ts";

/** On `main`, with a branch `new` that changes, adds and deletes guarded files. */
function branches() {
  const here = place();
  here.host(`mkdir .vscode; echo old | tee .env .vscode/gone; git add .; git commit -qm old
    git checkout -qb new; git rm -q .vscode/gone; mkdir -p .vscode; echo new | tee .env .vscode/added file; git add .; git commit -qm new
    git checkout -q main; touch other; git add .; git commit -qm other`);
  const state = () => here.host("git status --short; git ls-files -t | grep -v ^H || true; ls .git/info .vscode; cat .env");
  return { ...here, state };
}
const OLD = ".git/info:\nexclude\n\n.vscode:\ngone\nold\n";
const NEW = ".git/info:\nexclude\n\n.vscode:\nadded\nnew\n";

test("checkout, merge, rebase and reset bring the user's own versions of guarded files", async () => {
  const { standIn, state, host } = branches();
  for (const [script, expected] of [
    ["git checkout new", NEW],
    ["echo edit >> file; git stash && git switch main && git stash drop", OLD],
    ["git merge --no-edit new", NEW],
    ["git reset --hard HEAD~", OLD],
    ["git rebase new", NEW],
    ["git checkout -b back new~ && git merge --ff-only new", NEW],
    ["git checkout --detach new~ && echo edit >> file && git commit -am edit", OLD],
  ]) {
    const { code, stderr } = await standIn(`{ ${script}; } >/dev/null 2>&1`);
    assert.deepEqual([code, state()], [0, expected], `${script}: ${stderr}`);
  }
  assert.equal(host("git show --format= --name-only"), "file\n");
});

test("a merge that stops at a conflict can be given up or finished", async () => {
  const { standIn, state, host } = branches();
  host("echo mine > file; git commit -qam mine");
  await standIn("git merge new");
  await standIn("git merge --abort");
  assert.equal(state(), OLD);
  await standIn("git merge new");
  await standIn("echo both > file; git commit -am merged");
  assert.deepEqual([state(), host("git diff --name-only new")], [NEW, "file\nother\n"]);
});

test("a switch inside a script or a custom command is followed too, and a commit that has undone one is named", async () => {
  const { standIn, custom, state, host } = branches();
  host("echo 'git checkout $1 2>&-; [ -z $2 ] || git commit -qam $2' > $OUT/go");
  await standIn("sh $OUT/go new");
  assert.equal(state(), NEW);
  assert.match((await custom("sh $OUT/go main; echo ok", "workspace-write").done).stderr, /git moved to another commit/);
  assert.equal(state(), OLD);
  assert.match(
    (await standIn("sh $OUT/go new undone")).stderr,
    /git could not update \.env \.vscode\/added, .*check any that this command has made/,
  );
});

test("a version that a command has committed is not put in place, and the advice mends the checkout", async () => {
  const { standIn, host } = branches();
  await standIn(`git checkout -qb own; export GIT_INDEX_FILE=$TMPDIR/index; git read-tree HEAD
    git update-index --cacheinfo 100644,$(echo own | git hash-object -w --stdin),.env
    git branch made $(git commit-tree -p HEAD -m made $(git write-tree))`);
  assert.match((await standIn("git checkout made")).stderr, /`unconfined; git checkout -- \.env`/);
  assert.equal(host("cat .env; git checkout -- .env; git status --short"), "old\n");
});

test("a repository that a command makes around the user's guarded file brings no version of it", async () => {
  const { standIn, host } = place();
  host("mkdir app; echo mine > app/.env");
  await standIn(`cd app; git init -q -b main; git add .; git commit -qm mine
    git clone -q . $TMPDIR/copy; (cd $TMPDIR/copy; echo own > .env; git commit -qam own; git push -q origin HEAD:own)`);
  assert.match((await standIn("cd app; git checkout own")).stderr, /git could not update app\/\.env/);
  assert.equal(host("cat app/.env"), "mine\n");
});

test("a stash that holds a change to a guarded file does not lose it", async () => {
  const { standIn, host } = branches();
  host("echo edited > .env");
  await standIn("git stash");
  assert.equal(host("cat .env; git stash clear; git stash -q"), "edited\n");
  await standIn("git stash pop");
  assert.match(host("cat .env; git stash show -p || true"), /edited/);
});

test("what is meant to change only the index leaves the files, and the user's own edit can be committed", async () => {
  const { standIn, host } = branches();
  host("git checkout -q new");
  await standIn("git reset HEAD~");
  assert.equal(host("cat .env; git reset -q --hard; git clean -qfd"), "new\n");
  host("echo edited > .env");
  await standIn("git checkout -b edit && git commit -am edit");
  assert.equal(host("git show HEAD:.env"), "edited\n");
  await standIn("git rm --cached .env && git commit -m untrack && git checkout -b next");
  assert.equal(host("cat .env; git status --short"), "edited\n?? .env\n");
});

test("what commands have made is theirs to change and remove, until the user changes it", async () => {
  const { standIn, host, workspace } = branches();
  for (const script of [
    "git clone -q . copy; mkdir app; echo a | tee app/.env kept.tmp; mkdir kept; mv kept.tmp kept/.env",
    "cd copy; git config a.b c; git remote add up ../; git branch -m renamed; echo b >> ../app/.env",
    "git worktree add -q one; git worktree add -q $TMPDIR/two",
    "git worktree add -q three; git -C one commit -q --allow-empty -m empty; git worktree remove one",
    "rm -r copy app",
  ]) {
    const { code, stderr } = await standIn(`set -e; ${script}`);
    assert.equal(code, 0, `${script}: ${stderr}`);
  }
  host("sleep 0.02; echo secret > kept/.env; mkdir mine; echo secret > mine/.env; git worktree add -q $OUT/users");
  await standIn("echo x | tee kept/.env mine/.env .git/worktrees/users/commondir");
  assert.equal(host("cat kept/.env mine/.env .git/worktrees/users/commondir"), "secret\nsecret\n../..\n");
  assert.ok(!existsSync(join(workspace, "copy")));
});

test("a prepare script that sets git's hooks is told how to ask", async () => {
  const { standIn, host } = place();
  host(`echo '{"scripts":{"prepare":"git config core.hooksPath .husky"}}' > package.json`);
  assert.match(
    (await standIn("npm install --offline --cache $TMPDIR")).stderr,
    /\[sandbox\].*git's hooks and config.*`unconfined; COMMAND`/,
  );
});

test("a subfolder of a checkout commits with the same guards, and hears of what a switch has left outside it", async () => {
  const { standIn, host, workspace } = branches();
  host("mkdir pkg");
  const [cwd, before] = [join(workspace, "pkg"), host("cat .git/config file; ls .git/hooks")];
  await standIn("touch added; git add .; git commit -m added; echo x | tee -a ../file ../.git/{config,hooks/pre-commit}", cwd);
  assert.deepEqual([host("git log -1 --format=%s"), host("cat .git/config file; ls .git/hooks")], ["added\n", before]);
  assert.doesNotMatch((await standIn("git checkout -b side", cwd)).stderr, /sandbox/);
  host("git checkout -q new; mkdir -p pkg; touch pkg/kept");
  assert.match((await standIn("git checkout main 2>&-", cwd)).stderr, /git could not update \.\.\/\.env .*\.\.\/file/);
});

test("a repository of the whole home is not opened to a folder in it", async () => {
  const { standIn, host, home } = place();
  host("cd; git init -q; mkdir project");
  assert.notEqual((await standIn("git commit --allow-empty -m no", join(home, "project"))).code, 0);
});
