// Nothing that an agent starts outlives its host, whoever the host is and however it ends.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { startSupervisor } from "../support/conversation.ts";
import { alive, binary, createDsh, launch, offlineAgents, PRESETS, scratch, until, writeFile } from "../support/index.ts";
import { configFile, fake, isReady, pidsIn, textIn } from "./trees.ts";

const dsh = await createDsh();
const { env } = dsh.agents;
const apiHost = [process.execPath, join(import.meta.dirname, "api-host.ts")];
const descendants = join(import.meta.dirname, "descendants.sh");

const hosts = {
  "the command line": (route, prompt, cwd) =>
    launch([binary, "run", "--config", configFile({ route }), "route", prompt], { env, cwd }),
  "the Node API": (route, prompt, cwd) => launch([...apiHost, configFile({ route }), "route", prompt], { env, cwd }),
  dsh(route, prompt, cwd) {
    dsh.setRows([{ id: "dsh-host", config: { agents: { route } } }]);
    return dsh.startHeadless(prompt, { provider: "route", cwd });
  },
};

/** What a busy machine may add to the grace period. A tree that is left alone lives for 300 s. */
const SLACK_MS = 5000;
const DEFAULT_GRACE_MS = 2000;

/** Four descendants, the agent and its keeper. */
async function assertAllEnd(t, cwd) {
  const [pids, began] = [pidsIn(cwd), performance.now()];
  assert.equal(pids.length, 6);
  await until(
    () => !pids.some(alive),
    () => `the end of ${pids.filter(alive)}`,
    fake.graceMs + SLACK_MS,
  );
  t.diagnostic(`gone after ${Math.round(performance.now() - began)} ms`);
}

for (const [name, start] of Object.entries(hosts)) {
  describe(`with ${name} as the host, nothing survives`, () => {
    test("a normal exit", async (t) => {
      const cwd = scratch();
      const { code, stdout, stderr } = await start(fake, "spawn speak", cwd).done;
      assert.equal(code, 0, stderr);
      assert.match(stdout, /partial/);
      await assertAllEnd(t, cwd);
    });

    test("a crash of the agent", async (t) => {
      const cwd = scratch();
      const { stdout, stderr } = await start(fake, "spawn crash", cwd).done;
      assert.match(stdout + stderr, /exit code 7/);
      await assertAllEnd(t, cwd);
    });

    test("a timeout", async (t) => {
      // On a busy machine a short limit can pass before the descendants exist.
      for (let timeoutMs = 500; timeoutMs < 100_000; timeoutMs *= 3) {
        const cwd = scratch();
        const { stdout, stderr } = await start({ ...fake, timeoutMs }, "spawn hang", cwd).done;
        if (!isReady(cwd)) continue;
        assert.match(stdout + stderr, /timeoutMs/);
        return assertAllEnd(t, cwd);
      }
      assert.fail("the agent never started its descendants");
    });

    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"] as const) {
      test(signal, async (t) => {
        const cwd = scratch();
        const host = start(fake, "spawn hang", cwd);
        await until(() => isReady(cwd));
        assert.ok(pidsIn(cwd).every(alive));
        host.child.kill(signal);
        await assertAllEnd(t, cwd);
        await host.done;
      });
    }
  });
}

for (const preset of PRESETS) {
  test(`nothing of ${preset} or its tool survives SIGKILL of the host`, async (t) => {
    const agents = offlineAgents(dsh.mock, [preset]);
    const cwd = agents.workspace;
    writeFile(join(cwd, "work.sh"), `PIDS=pids; . '${descendants}'; touch ready; exec sleep 300`);
    const host = launch([binary, "run", "--access", "danger-full-access", preset, "Work. [[shell sh work.sh]]"], {
      env: agents.env,
      cwd,
    });
    await until(() => isReady(cwd) || host.child.exitCode !== null);
    assert.equal(pidsIn(cwd).filter(alive).length, 4, host.stderr);
    const began = performance.now();
    host.child.kill("SIGKILL");
    await until(
      () => !pidsIn(cwd).some(alive) && agents.processes().length === 0,
      () => JSON.stringify(agents.processes()),
      DEFAULT_GRACE_MS + SLACK_MS,
    );
    t.diagnostic(`gone after ${Math.round(performance.now() - began)} ms`);
    await until(() => !readdirSync(agents.env.TMPDIR, { recursive: true }).some((name) => name.includes("agent-files-")));
  });
}

test("what ignores SIGTERM gets the whole grace period, and no more", async () => {
  const [cwd, graceMs] = [scratch(), 3000];
  const host = hosts["the command line"]({ ...fake, graceMs }, "spawn hang", cwd);
  await until(() => isReady(cwd));
  const left = pidsIn(cwd).slice(0, 4);
  const began = performance.now();
  host.child.kill("SIGKILL");
  await until(() => left.filter(alive).length === 1, "SIGTERM to end the other three", graceMs);
  await until(() => !pidsIn(cwd).some(alive), "SIGKILL", graceMs + SLACK_MS);
  assert.ok(performance.now() - began >= graceMs);
});

test("a host killed at any moment of its start leaves nothing", async () => {
  const { env: marked, processes } = offlineAgents(dsh.mock, []);
  const script = 'trap "" TERM; : > started; (sleep 300 &); exec sleep 300';
  const config = configFile({ route: { command: ["sh", "-c", script], promptVia: "stdin", graceMs: 0 } });
  // The kills come later and later, until they have covered the whole start, however slow the machine is.
  for (let delay = 0, started = 0; started < 10; delay += 1 + delay / 10) {
    assert.ok(delay < 10_000, "no agent ever started");
    const cwd = scratch();
    const host = launch([binary, "run", "--config", config, "route", "go"], { env: marked, cwd });
    await sleep(delay);
    host.child.kill("SIGKILL");
    await host.done;
    if (existsSync(join(cwd, "started"))) started++;
  }
  await until(
    () => processes().length === 0,
    () => JSON.stringify(processes()),
    SLACK_MS,
  );
});

test("a tree ends with its host also where orphans do not go to pid 1", async (t) => {
  const cwd = scratch();
  // The outer keeper is a subreaper, and outlives the inner host.
  const command = [
    "sh",
    "-c",
    '"$@" & echo $! > host; exec sleep 300',
    "sh",
    ...apiHost,
    configFile({ fake }),
    "fake",
    "spawn hang",
  ];
  const outer = hosts["the command line"]({ command, promptVia: "stdin" }, "go", cwd);
  await until(() => isReady(cwd) && textIn(cwd, "host"));
  process.kill(Number(textIn(cwd, "host")), "SIGKILL");
  await assertAllEnd(t, cwd);
  assert.equal(outer.child.exitCode, null);
  outer.child.kill();
  await outer.done;
});

test(
  "a keeper that is stopped wakes when its host is killed",
  { skip: process.platform !== "linux" && "only Linux can signal the death of a parent" },
  async (t) => {
    const cwd = scratch();
    const host = hosts["the Node API"](fake, "spawn hang", cwd);
    await until(() => isReady(cwd));
    const keeper = pidsIn(cwd).at(-1)!;
    process.kill(keeper, "SIGSTOP");
    await until(() => /\) T /.test(textIn(`/proc/${keeper}`, "stat")));
    host.child.kill("SIGKILL");
    await assertAllEnd(t, cwd);
  },
);

describe("within a host that lives on", () => {
  const result = JSON.stringify({ type: "result", subtype: "success", is_error: false, result: "OK" });
  const shell = (script) => ({ command: ["sh", "-c", `PIDS=pids; ${script}`], promptVia: "stdin", graceMs: 200 });
  const routes = {
    fake,
    leaves: shell(`. '${descendants}'; echo OK`),
    stays: { ...shell(`trap '' TERM; echo $$ > pids; echo '${result}'; exec sleep 300`), output: "stream-json" },
    exits: shell("exit 5"),
  };
  function start(route) {
    const cwd = scratch();
    const { supervisor, conversation } = startSupervisor(routes, env, cwd);
    return { cwd, supervisor, chat: conversation(route) };
  }

  test("what a command leaves when it answers and exits is gone after close", async () => {
    const { cwd, supervisor, chat } = start("leaves");
    assert.equal((await chat.ask("go")).text.trim(), "OK");
    await supervisor.close(chat.session);
    assert.deepEqual(pidsIn(cwd).map(alive), [false, false, false, false]);
  });

  test("a result ends the turn though the command never exits, and close kills it", async () => {
    const { cwd, supervisor, chat } = start("stays");
    const { text, end } = await chat.ask("go");
    assert.deepEqual([text, end], ["OK", "done"]);
    await supervisor.close(chat.session);
    assert.deepEqual(pidsIn(cwd).map(alive), [false]);
  });

  test("a killed keeper fails its turn and takes its tree along, and the next turn works", async (t) => {
    const { cwd, chat } = start("fake");
    const turn = chat.ask("spawn hang");
    await until(() => isReady(cwd));
    process.kill(pidsIn(cwd).at(-1)!, "SIGKILL");
    assert.match((await turn).failure!.message, /its keeper was killed/);
    await assertAllEnd(t, cwd);
    assert.equal((await chat.ask("speak")).text, "partial");
  });

  test("Node's own children and the agents each get their own exit", async () => {
    const ours = Array.from({ length: 10 }, async () => (await start("exits").chat.ask("go")).failure!.exit);
    const nodes = Array.from({ length: 20 }, async (_, code) => (await once(spawn("sh", ["-c", `exit ${code}`]), "exit"))[0]);
    assert.deepEqual(
      await Promise.all(ours),
      Array.from({ length: 10 }, () => ({ code: 5 })),
    );
    assert.deepEqual(await Promise.all(nodes), [...nodes.keys()]);
  });
});
