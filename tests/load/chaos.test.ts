// Real processes under random abuse. `npm run chaos` is the long run.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { Supervisor } from "../../dist/api.js";
import { binary, launch, marked, until } from "../support/index.ts";
import { children, footprint, isLongRun, loadRig, parentOf, randomness, scriptedAgent } from "./rig.ts";

const [TURNS, CONVERSATIONS, HOST_KILLS] = isLongRun ? [10_000, 200, 1000] : [600, 40, 40];
const ACTS = [...Array(10).fill("say"), "slow", "slow", "late", "late", "garbage", "garbage", "spawn", "flood:2", "crash"];
/** Acts that the agent refuses, and goes on refusing, with the cause of each. */
const REFUSALS = { logout: "auth", huge: "limit" };
/** The store and the history open when first used, and stay open: their files, logs and the host's lock. */
const DATABASE_DESCRIPTORS = 12;
const timeout = isLongRun ? 3_600_000 : 280_000;
const agent = scriptedAgent("dev");

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");

function signal(pid: number, name: string) {
  try {
    process.kill(pid, name);
  } catch {
    // It ended after it was listed.
  }
}

test(
  `${TURNS} turns over ${CONVERSATIONS} conversations, with kills, stops, floods, garbage and refusals`,
  { timeout },
  async (t) => {
    const { folder, ledger, env, row } = loadRig(agent, { timeoutMs: 3000 });
    const supervisor = new Supervisor({ env, stateDir: join(folder, "state") });
    assert.deepEqual(supervisor.setRoutes(row), []);
    const random = randomness(7);
    const sessions = Array.from({ length: CONVERSATIONS }, (_, n) => `s${n}`);
    const done: string[] = [];
    const endings: Record<string, number> = {};
    const lastEnding = new Map<string, string>();
    let asked = 0;

    async function turn(session: string) {
      const name = `t${asked++}`;
      const act = random.pick([...ACTS, ...Object.keys(REFUSALS)]);
      const running = supervisor.prompt({
        session,
        route: "load",
        cwd: folder,
        messages: [{ parts: [{ type: "text", text: `${act} ${name}` }] }],
      });
      if (random.next() < 0.1) setTimeout(() => running.cancel(), random.next() * 200);
      let text = "";
      const finishes = [];
      for await (const event of running) {
        if (event.type === "text") text += event.text.replace(/\.+/g, "");
        if (event.type === "finish") finishes.push(event);
      }
      assert.equal(finishes.length, 1);
      assert.equal(text.replaceAll(`<${name}>`, ""), "", `${name} got another turn's output`);
      const ending = finishes[0].failure?.cause ?? finishes[0].reason;
      endings[ending] = (endings[ending] ?? 0) + 1;
      if (ending === "done") {
        assert.ok(text, `${name} ended without its reply`);
        done.push(name);
      }
      // A refusal that was cut short by other abuse has not been seen yet.
      const isRepeat = Object.values(REFUSALS).includes(ending) && REFUSALS[act] !== ending;
      assert.ok(!(isRepeat && lastEnding.get(session) === ending), `${name} met the last turn's refusal again`);
      lastEnding.set(session, ending);
      if (ending === "paused") await sleep(1000);
    }

    async function abuse() {
      const victim = random.pick((await supervisor.status()).filter((status) => status.pid));
      const keeper = victim && parentOf(victim.pid);
      // Only a process that this test started is signalled.
      if (!keeper || parentOf(keeper) !== process.pid) return;
      await random.pick([
        () => signal(victim.pid, "SIGKILL"),
        () => signal(victim.pid, "SIGSTOP"),
        () => signal(keeper, "SIGKILL"),
        () => signal(keeper, "SIGSTOP"),
        () => supervisor.stop(victim.session),
        () => void supervisor.close(victim.session),
      ])();
    }

    async function round(turns: number) {
      const last = asked + turns;
      const work = Promise.all(
        sessions.map(async (session) => {
          while (asked < last) await turn(session);
        }),
      );
      while (await Promise.race([work.then(() => false), sleep(100, true)])) await abuse();
      await Promise.all(sessions.map((session) => supervisor.close(session)));
      assert.deepEqual(marked(env), [], "survivors");
      assert.deepEqual(children(), [], "keepers or zombies");
      collectGarbage();
      return footprint();
    }

    const cold = footprint();
    // The first tenth fills the allocator's pools, so that what is compared is growth.
    const warm = await round(TURNS / 10);
    const end = await round(TURNS - TURNS / 10);
    await until(() => footprint().threads <= cold.threads, "the threads to end");
    t.diagnostic(JSON.stringify({ endings, cold, warm, end: footprint() }));

    const ran = readFileSync(ledger, "utf8").trim().split("\n");
    const distinct = new Set(ran);
    assert.equal(distinct.size, ran.length, "a turn ran twice");
    assert.deepEqual(
      done.filter((name) => !distinct.has(name)),
      [],
      "turns were lost",
    );
    assert.equal(
      Object.values(endings).reduce((sum, count) => sum + count),
      TURNS,
    );
    assert.ok(!endings.internal && endings.auth && endings.limit && done.length > TURNS / 10, JSON.stringify(endings));
    await until(() => footprint().descriptors <= cold.descriptors + DATABASE_DESCRIPTORS, "the descriptors to close");
    assert.ok(end.nativeMiB - warm.nativeMiB < 64, `memory grew from ${warm.nativeMiB} to ${end.nativeMiB} MiB`);
    await supervisor.shutdown();
  },
);

test(`${HOST_KILLS} hosts killed at random moments leave nothing`, { timeout }, async (t) => {
  const { folder, ledger, env, row } = loadRig(agent);
  const config = join(folder, "agents.yml");
  writeFileSync(config, JSON.stringify(row));
  const random = randomness(11);
  let withTrees = 0;
  for (let kill = 0; kill < HOST_KILLS; kill++) {
    const isNode = kill % 2 === 0;
    const host = isNode
      ? launch([process.execPath, join(import.meta.dirname, "host.ts"), JSON.stringify(row)], { env, cwd: folder })
      : launch([binary, "chat", "--config", config, "load"], { env, cwd: folder, input: null });
    if (isNode) await once(host.child.stdout, "data");
    else host.child.stdin.write("spawn x\nspawn y\n");
    // Squared, so that many kills land in the first milliseconds of a start.
    await sleep(random.next() ** 2 * 120);
    if (marked(env).length > 1) withTrees++;
    host.child.kill("SIGKILL");
    assert.equal((await host.done).signal, "SIGKILL", host.stderr);
    await until(
      () => marked(env).length === 0,
      () => `no survivors, but there are ${JSON.stringify(marked(env))}`,
    );
  }
  t.diagnostic(`${withTrees} of the hosts had started processes`);
  assert.ok(withTrees > 0 && readFileSync(ledger, "utf8"), "no host lived long enough to start an agent");
});
