// A host that is paused, cannot write its state, or runs into the system's limits. `npm run chaos` is the long run.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, chownSync, cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { root } from "../../scripts/run.mjs";
import { launch, marked, until } from "../support/index.ts";
import { inStore } from "../support/store.ts";
import { isLongRun, loadRig, randomness, scriptedAgent } from "./rig.ts";

const ROUNDS = isLongRun ? 20 : 1;
const SESSIONS = ["a", "b", "c", "d"];
const TIMEOUT_MS = 4000;
const NOBODY = 65_534;

test("after each bad moment of its host, every conversation goes on", { timeout: ROUNDS * 120_000 }, async () => {
  // An ordinary user may not be able to read the checkout.
  const { folder, ledger, env, row } = loadRig("./agent", { timeoutMs: TIMEOUT_MS });
  const user = process.getuid!() || NOBODY;
  cpSync(scriptedAgent("dev"), join(folder, "agent"));
  cpSync(join(root, "dist"), join(folder, "dist"), { recursive: true });
  chownSync(folder, user, -1);
  const command = [process.execPath, join(import.meta.dirname, "obedient-host.ts"), folder, JSON.stringify(row), String(user)];
  const host = launch(command, { env, cwd: folder, input: null });
  const random = randomness(3);
  let asked = 0;

  function turn(session: string, act: string, restarts = false) {
    const name = `t${asked++}`;
    host.child.stdin.write(`${JSON.stringify({ name, session, act, restarts })}\n`);
    const line = () =>
      host.stdout
        .split("\n")
        .slice(0, -1)
        .find((ended) => ended.includes(`"${name}"`));
    return { name, ended: until(line, () => `${name}: ${host.stderr}`).then((ended) => JSON.parse(ended)) };
  }
  /** Half of them need a new process. */
  const everyone = (act: string) => Promise.all(SESSIONS.map((session, n) => turn(session, act, n % 2 === 1).ended));
  const prlimit = (...args: string[]) => execFileSync("prlimit", [`--pid=${host.pid}`, ...args], { encoding: "utf8", uid: user });

  async function under(resource: string, limit: number) {
    const usual = prlimit(`--${resource}`, "--output=SOFT", "--noheadings").trim();
    prlimit(`--${resource}=${limit}:`);
    const ends = await everyone("wait");
    prlimit(`--${resource}=${usual}:`);
    return ends;
  }
  function assertShort(ends) {
    const failures = ends.flatMap((end) => end.failure ?? []);
    assert.ok(failures.length > 0, "the limit was not reached");
    for (const { cause, message } of failures) assert.ok(cause === "limit" && message.includes("ulimit"), message);
  }
  const assertWarned = (ends) => assert.match(ends.flatMap((end) => end.notices).join(), /state folder cannot be written/);

  const moments = {
    async "a pause"() {
      const { name, ended } = turn(random.pick(SESSIONS), "wait");
      await until(() => readFileSync(ledger, "utf8").includes(`${name}\n`));
      host.child.kill("SIGSTOP");
      await sleep(TIMEOUT_MS + random.next() * 1000);
      host.child.kill("SIGCONT");
      assert.equal((await ended).reason, "done");
    },
    async "a read-only state folder"() {
      chmodSync(join(folder, "state"), 0o500);
      for (const end of await everyone("wait")) assert.equal(end.reason, "done");
      chmodSync(join(folder, "state"), 0o700);
    },
    // A limit on the size of files fails each write as a full disk does, and needs no mount.
    "a full state folder": async () => assertWarned(await under("fsize", 0)),
    "few descriptors": async () => assertShort(await under("nofile", 3 + Math.floor(random.next() * 8))),
    async "no more processes or threads"() {
      // The pool's threads end after ten idle seconds, and only then does the store need a new one.
      const threads = () => readdirSync(`/proc/${host.pid}/task`).length;
      const busy = threads();
      await until(() => threads() < busy, "the idle threads to end");
      assertShort(await under("nproc", 1));
    },
  };

  await everyone("say");
  for (let round = 0; round < ROUNDS; round++) {
    for (const [moment, happen] of Object.entries(moments)) {
      await happen();
      for (const end of await everyone("wait")) {
        assert.equal(end.reason, "done", `after ${moment}: ${JSON.stringify(end)}`);
        assert.doesNotMatch(end.notices.join(), /new session/, `after ${moment}`);
      }
    }
  }
  host.child.stdin.end();
  await until(() => host.child.exitCode !== null, "the shutdown");
  assert.deepEqual([host.child.exitCode, marked(env)], [0, []]);
  const ran = readFileSync(ledger, "utf8").trim().split("\n");
  assert.equal(new Set(ran).size, ran.length, "a turn ran twice");
  assert.equal(inStore(join(folder, "state"), "SELECT key FROM entries").length, SESSIONS.length, "records were lost");
});
