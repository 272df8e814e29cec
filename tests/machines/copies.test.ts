// What a copy on another machine is given, and which of its changes count as work.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, globSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { scratch, startMock, until, writeFile } from "../support/index.ts";
import { project } from "../worktrees/project.ts";
import { editedProject, set } from "../worktrees/support.ts";
import { farMachine, home, SHELL } from "./support.ts";

const mock = await startMock();
const [far, swept] = [farMachine(mock), farMachine(mock)];
for (const machine of [far, swept]) machine.install();
const gates = scratch();
const prepared = (script: string) => ({ command: far.command, setup: ["sh", "-c", script] });
const machines = {
  box: { command: far.command },
  swept: { command: swept.command },
  flaky: prepared(`mkdir -p deps; echo x > deps/half; test -e ${gates}/registry`),
  busy: prepared("echo more >> list.txt; echo far > lock.json; mkdir made deps; : > made/a; cd deps; seq 101 | xargs touch"),
};
const routes = Object.keys(machines).map((machine) => [machine, { ...SHELL, machine, writable: [gates] }]);
const here = home(mock, Object.fromEntries(routes), { machines });
writeFile(join(here.home, ".config/git/ignore"), "*.mine\n");
writeFile(join(far.home, ".config/git/ignore"), "*.md\n");
writeFile(join(far.home, ".gitconfig"), "[core]\nautocrlf = input\n");

/** One conversation in `folder`. Each turn must succeed, and gives its reply. */
function conversation(folder: string, route = "box", ...options: string[]) {
  return async (script: string) => {
    const turn = await here.run(folder, "--session", "s", ...options, route, `RUN: ${script}`);
    assert.equal(turn.code, 0, turn.all);
    return turn.text.trim();
  };
}
const status = (repo: ReturnType<typeof project>) => repo.git("status", "--short", "-uall").split("\n").filter(Boolean);

describe("a copy", { concurrency: 2 }, () => {
  test("gets no file of credentials that is not committed, whether or not a rule ignores it", async () => {
    const [repo, plain] = [project(), scratch()];
    repo.write(".env.test", "shared");
    repo.git("add", ".");
    repo.git("commit", "-qm", "Add settings for tests");
    for (const folder of [repo.path, plain])
      for (const file of [".env", "api/.env.production", ".env.example"]) writeFile(join(folder, file), "hush");
    const list = "echo $(find . -name '.env*' | sort); echo x > made.txt";
    assert.equal(await conversation(repo.path)(list), "./.env.example ./.env.test");
    assert.equal(await conversation(plain)(list), "./.env.example");
    assert.deepEqual([repo.read(".env"), repo.read("made.txt")], ["hush", "x\n"]);
    assert.ok(existsSync(join(plain, ".env")) && existsSync(join(plain, "made.txt")));
  });

  test("sends home a file of credentials that the agent makes, keeps it, and never overwrites the user's", async () => {
    const repo = project();
    const ask = conversation(repo.path, "box", "--access", "danger-full-access");
    await ask("echo agent > .env");
    assert.equal(repo.read(".env"), "agent\n");
    repo.write(".env", "hush");
    assert.equal(await ask("cat .env; echo again > .env"), "agent");
    assert.deepEqual([repo.read(".env"), repo.branches()], ["hush", []]);
  });

  test("follows the user to another branch, and its agent can commit without an identity there", async () => {
    const repo = project();
    const ask = conversation(repo.path);
    await ask("true");
    repo.git("checkout", "-qb", "main-2/feature");
    const commit = "rm test.js; mkdir test.js; echo x > test.js/a; git add -A; git commit -qm Change";
    assert.equal(await ask(`${commit} && git status -sb`), "## main-2/feature");
    assert.equal(repo.read("test.js/a"), "x\n");
  });

  test("ignores and converts files by the user's rules here, as they are now, and not by those there", async () => {
    const repo = project();
    const ask = conversation(repo.path);
    repo.write("notes.mine", "private");
    assert.equal(await ask(String.raw`ls *.mine 2>&-; printf 'a\r\n' > new.md; echo theirs > notes.mine`), "ok");
    assert.deepEqual([repo.read("new.md"), repo.read("notes.mine"), repo.branches()], ["a\r\n", "private", []]);
    repo.write(".git/info/exclude", "*.log\n");
    await ask("echo x > run.log");
    assert.equal(existsSync(join(repo.path, "run.log")), false);
  });

  test("keeps what a failed setup left from coming home", async () => {
    const repo = project();
    assert.equal((await here.run(repo.path, "--session", "s", "flaky", "RUN: true")).code, 2);
    writeFile(join(gates, "registry"), "");
    assert.equal(await conversation(repo.path, "flaky")("ls deps"), "half");
    assert.deepEqual(status(repo), []);
  });

  test("sends home none of setup's changes and all of the agent's, and takes the user's file in place of setup's", async () => {
    const repo = project();
    const ask = conversation(repo.path, "busy");
    await ask("echo x > made/b; echo x > deps/102");
    assert.deepEqual(status(repo), ["?? made/b"]);
    repo.write("lock.json", "home\n");
    assert.equal(await ask("cat lock.json; echo agent >> lock.json"), "home");
    assert.equal(repo.read("lock.json"), "home\nagent\n");
  });

  for (const script of ["rm -rf .git", "rm -rf .git; git init -q"]) {
    test(`goes on after \`${script}\``, async () => {
      const repo = editedProject();
      const ask = conversation(repo.path, "box", "--access", "danger-full-access");
      await ask(`${script}; ${set(0, "new")}`);
      assert.equal(repo.values(), "new old old old old users");
      assert.equal(await ask("echo $(git status --short)"), "M list.txt");
    });
  }

  test("with too many new files to come home is left to its agent to put right", async () => {
    const repo = project();
    const failed = await here.run(
      repo.path,
      "--session",
      "s",
      "box",
      "RUN: echo x > real.txt; mkdir out; dd of=out/big bs=1 seek=300000000 count=0 2>/dev/null",
    );
    assert.match(failed.all, /is too large.*The work is still in its copy on box/s);
    const cured = await here.run(repo.path, "--session", "s", "box", "RUN: echo out >> .gitignore");
    assert.match(cured.notices, /It has been asked to put that right/, cured.all);
    assert.deepEqual(status(repo), [" M .gitignore", "?? real.txt"]);
  });

  test("is removed after a week without use, unless it has work that home lacks", async () => {
    const [unused, unfetched, recent] = [project(), project(), project()];
    const copyOf = ({ path }) =>
      globSync(join(swept.home, ".local/share/dsh-supervisor/copies/*/*/files", path.split("/").at(-1)))[0];
    for (const { path } of [unused, unfetched]) await conversation(path, "swept")("true");
    writeFile(join(copyOf(unfetched), "late.txt"), "late");
    execFileSync("find", [swept.home, "-exec", "touch", "-h", "-t", "202001010000", "{}", "+"]);
    const running = conversation(recent.path, "swept")(`until test -e ${gates}/swept; do sleep 0.05; done`);
    await until(() => !copyOf(unused));
    writeFile(join(gates, "swept"), "");
    await running;
    assert.equal(await conversation(unfetched.path, "swept")("cat late.txt"), "late");
    assert.equal(await conversation(unused.path, "swept")("echo $(ls)"), "list.txt test.js");
    assert.deepEqual([status(unfetched), status(unused)], [["?? late.txt"], []]);
  });
});
