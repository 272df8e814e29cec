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

test("a stash that would stop half way at a guarded file is not begun", async () => {
  const { standIn, host } = branches();
  const state = () => host("git status --short; git stash list --format=tformat:stash; cat .env");
  host("echo edited | tee .env file");
  for (const script of ["git stash && git stash pop", "cd . && git stash push -m aside", "git rebase --autostash new"])
    assert.match((await standIn(script)).stderr, /not run: .*\.env.*`unconfined; COMMAND`/, script);
  host("git config rebase.autoStash true");
  await standIn("git rebase new");
  assert.equal((await standIn("git stash push -- file && git stash list && git stash pop")).code, 0);
  assert.equal(state(), " M .env\n M file\nedited\n");
  host("git stash -q");
  assert.match((await standIn("git stash pop")).stderr, /not run: .*\.env/);
  host("mkdir .vscode/empty; touch .vscode/ignored; echo ignored > .git/info/exclude");
  assert.match((await standIn("git stash -u")).stderr, /half way at \.vscode\/empty\/, which/);
  assert.match((await standIn("git stash --all")).stderr, /half way at .*\.vscode\/ignored/);
  assert.equal(state(), "stash\nold\n");
});

test("what the user does with git, between commands or during one, stays as they left it", async () => {
  const { standIn, lasting, host, state } = branches();
  const switchPartly = "git checkout -q new; git restore --source=main .env; rm .vscode/added";
  for (const script of [undefined, "true", "git merge main"]) {
    host("git checkout -qf main");
    await standIn("true");
    const end = script ? await lasting(script) : () => standIn("true");
    host(switchPartly);
    assert.doesNotMatch((await end()).stderr, /sandbox/, script);
    assert.equal(state(), " M .env\n D .vscode/added\n.git/info:\nexclude\n\n.vscode:\nold\n", script);
  }
});

test("the user's staged edit of a guarded file outlasts a command that unstages it", async () => {
  const { standIn, host } = branches();
  for (const script of ["git restore --staged .env; git checkout --detach main", "git reset --hard"]) {
    host("echo edited > .env; git add .env");
    await standIn(script);
    assert.equal(host("cat .env; git status --short"), "edited\n M .env\n", script);
  }
});

test("a change that the user has told git to overlook does not come to light", async () => {
  const { standIn, host } = branches();
  host("git update-index --assume-unchanged .env; echo secret > .env");
  await standIn("git checkout new");
  assert.equal(host("git status --short; git ls-files -v .env; cat .env"), "h .env\nsecret\n");
});

test("a command that moves nothing leaves the index alone", async () => {
  const { lasting, state } = branches();
  const end = await lasting("git checkout -qb fix && git stash && git commit --allow-empty -m 'Fix the merge'");
  assert.equal(state(), OLD);
  await end();
});

test("a file that the user skips and a sparse checkout that they begin during a command are kept", async () => {
  const { lasting, host } = branches();
  host("mkdir in out; touch in/file out/file; git add .; git commit -qm folders");
  let end = await lasting("git merge main");
  host("git update-index --skip-worktree file");
  await end();
  assert.equal(host("git ls-files -t | grep -v ^H; git update-index --no-skip-worktree file"), "S file\n");
  end = await lasting("git merge main");
  host("git sparse-checkout set in 2>&1");
  await end();
  assert.equal(host("git sparse-checkout list; git status --short; git ls-files -t .env out"), "in\nH .env\nS out/file\n");
});

test("two commands at once can both move the checkout, and a lock on the index is waited for", async () => {
  const { standIn, lasting, host, state } = branches();
  const end = await lasting("git checkout --detach main");
  assert.equal((await standIn("git merge --no-edit new")).code, 0);
  assert.equal(host("cat .env; touch .git/index.lock"), "new\n");
  const ended = end();
  host("for n in $(seq 500); do [ -e .git/info/dsh-supervisor-paths ] || sleep 0.01; done; rm .git/index.lock");
  await ended;
  assert.equal(state(), NEW);
});

test("a guarded file that a pull has left behind stays out of later commits", async () => {
  const { standIn, host } = branches();
  await standIn("true");
  host("git clone -q . $OUT/up; cd $OUT/up; echo theirs | tee .env .vscode/theirs; git add .; git commit -qm theirs");
  assert.match((await standIn("git pull $OUT/up main")).stderr, /git could not update \.env \.vscode\/theirs/);
  for (const script of ["echo a >> file; git commit -am a", "touch b; git add -A && git commit -m b"])
    assert.equal((await standIn(script)).code, 0, script);
  assert.equal(host("git diff --name-only HEAD~2 HEAD; git status --short"), "b\nfile\n M .env\n D .vscode/theirs\n");
  assert.equal((await standIn("git checkout new")).code, 0);
  assert.equal(host("cat .env; git status --short"), "new\n");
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
