// Agents in the pods of a real Kubernetes. `npm run kubernetes-tests` runs this.
import assert from "node:assert/strict";
import { dirname } from "node:path";
import { describe, test } from "node:test";
import { IMAGE } from "../../scripts/cluster/image.mjs";
import { binary, createDsh, launchBrowser, offlineAgents, startMock, until } from "../support/index.ts";
import { callAs } from "../support/leads.ts";
import { connectMcp } from "../support/mcp.ts";
import { openLiveView, openPage } from "../web/page.ts";
import { change, project } from "../worktrees/project.ts";
import { command, namespace } from "./cluster.ts";
import { home, SHELL } from "./support.ts";

const mock = await startMock();
const agents = { "claude-code": { machine: "pods" }, codex: { machine: "pods" }, shell: { ...SHELL, machine: "pods" } };
const roles = { coder: { provider: "codex" }, script: { provider: "shell" } };

/** The command line at home, with a namespace of its own. */
async function setUp(name: string, { address, ...fields }: Record<string, any> = {}) {
  const there = await namespace(mock, name);
  const here = home(mock, agents, { machines: { pods: there.machine(fields) }, roles });
  there.logIn(here, address);
  const sleeping = () => until(() => there.processes().some((it) => it.command === "sleep 600"));
  const repo = project();
  const serve = () => connectMcp([binary, "mcp", "--config", here.config], { env: here.env, cwd: repo.path });
  return { there, here, sleeping, repo, serve };
}

/** Delegates, and waits for as long as the subagent runs. */
async function delegate(server, input: object) {
  let result = await server.call("subagent_role", input, { timeout: 280_000 });
  while (result.status === "running")
    [result] = (await server.call("wait_subagents", { subagent_ids: [result.subagent_id] }, { timeout: 280_000 })).subagents;
  return result;
}

const deletePod = (there) => there.kubectl("delete", "pods", "--all", "--wait=false");

describe("in pods", { concurrency: true }, () => {
  test("Claude Code and Codex edit and test a project that their pods cannot see", async () => {
    const reader = `exports.list = () => require("fs").readFileSync("list.txt", "utf8")`;
    const setup = ["sh", "-c", `mkdir -p node_modules/reader; echo '${reader}' > node_modules/reader/index.js`];
    const { there, here } = await setUp("work", { setup });
    for (const agent of ["claude-code", "codex"]) {
      const repo = project();
      const looks = [
        `ls ${dirname(repo.path)}/*/list.txt || echo unseen`,
        "touch ~/outside || cat /proc/1/environ || echo confined",
        "ls /var/run/secrets || echo keyless",
      ];
      const turn = await here.run(repo.path, agent, `${change("two")} [[shell node test.js; (${looks.join("; ")}) 2>/dev/null]]`);
      assert.match(turn.text, /passed with two: new\s+unseen\s+confined\s+keyless/, turn.all);
      assert.deepEqual([turn.code, repo.changed(), repo.branches(), await there.left()], [0, ["two: new"], [], []]);
    }
    const { stdout } = await here.start(project().path, ["doctor"]).done;
    assert.match(stdout, /^codex: ok, found, on pods, version .*answers/m);
    assert.deepEqual(await there.left(), []);
  });

  test("doctor keeps within maxPods", async () => {
    const { there, here, repo } = await setUp("doctor", { maxPods: 1 });
    const doctor = here.start(repo.path, ["doctor"]);
    let most = 0;
    await until(async () => {
      most = Math.max(most, (await there.pods()).length);
      return doctor.child.exitCode !== null;
    });
    assert.deepEqual([doctor.child.exitCode, most], [0, 1], doctor.stdout);
  });

  test("after SIGKILL of the host the cluster removes the pod, whose log holds nothing", async () => {
    const { there, here, sleeping, repo } = await setUp("killed");
    const host = here.start(repo.path, ["run", "shell", "RUN: setsid sleep 600"]);
    await sleeping();
    assert.equal(await there.kubectl("logs", (await there.pods())[0]), "");
    host.child.kill("SIGKILL");
    await there.emptied();
    assert.deepEqual(here.processes(), []);
  });

  test("a pending pod is queued with the cluster's reason, and goes after a cancel and after SIGKILL", async () => {
    const { there, here, repo } = await setUp("pending", { spec: { nodeSelector: { size: "huge" } } });
    for (const signal of ["SIGINT", "SIGKILL"] as const) {
      const host = here.start(repo.path, ["run", "shell", "RUN: true"]);
      await until(() => /Waiting for a pod on pods\. Unschedulable: .*didn't match Pod's node affinity/.test(host.stderr));
      host.child.kill(signal);
      await host.done;
      if (signal === "SIGINT") assert.deepEqual(await there.left(), []);
    }
    await there.emptied();
  });

  test("work that is too large to come home is put right before its pod goes", async () => {
    const { here, repo } = await setUp("large");
    mock.script("Then give your answer again.", "[[shell echo out >> .gitignore]] [[say mended]]");
    const large = "mkdir out; dd of=out/big bs=1 seek=300000000 count=0; echo x > real.txt";
    const turn = await here.run(repo.path, "codex", `[[shell ${large}]]`);
    assert.deepEqual([turn.code, turn.events.at(-1).answer, repo.read("real.txt")], [0, "mended", "x\n"], turn.all);
  });

  test("a cancelled call gives up its pending pod, while the host lives on", async () => {
    const { there, serve } = await setUp("given-up", { spec: { nodeSelector: { size: "huge" } } });
    const [server, call] = [await serve(), new AbortController()];
    const refused = assert.rejects(server.call("subagent_role", { role: "coder", prompt: "wait" }, { signal: call.signal }));
    await until(async () => (await there.pods()).length > 0);
    call.abort();
    await refused;
    await there.emptied();
    await server.client.close();
  });

  test("leads that hold every pod do not wait for each other", async () => {
    const { there, repo, serve } = await setUp("leads", { maxPods: 2 });
    const server = await serve();
    const handOn = (name) => callAs("codex", "subagent_role", { role: "script", prompt: `RUN: touch ${name}.txt` });
    const leads = ["a", "b"].map((name) => delegate(server, { role: "coder", prompt: `rivals [[hold leads]] ${handOn(name)}` }));
    await until(() => mock.requestsWith("rivals").length >= 2);
    mock.release("leads");
    const refused = (await Promise.all(leads)).filter(({ output }) => /every pod on pods is held.*maxPods is 2/.test(output));
    assert.equal(refused.length, 1);
    assert.match(repo.git("status", "--short"), /^\?\? [ab]\.txt\n$/);
    await server.client.close();
    await there.emptied();
  });

  test("a close waits for a pod whose sidecar ignores SIGTERM, and root's plain sh runs Codex's commands", async () => {
    const initContainers = [{ name: "side", image: IMAGE, restartPolicy: "Always" }];
    const { there, here, repo } = await setUp("side", { spec: { initContainers }, own: { securityContext: { runAsUser: 0 } } });
    const turn = await here.run(repo.path, "codex", "[[shell id -u]]");
    assert.match(turn.text, /Output:\s+0\s*$/, turn.all);
    assert.deepEqual(await there.left(), []);
  });

  test("a pod that is pending for longer than its lease, and through an outage, starts and outlives the lease", async () => {
    const address = "192.0.2.3";
    await command("ip", "address", "add", address, "dev", "lo");
    const { there, here, repo } = await setUp("late", { address, spec: { nodeSelector: { late: "yes" } } });
    const running = here.run(repo.path, "shell", "RUN: sleep 65; echo lived");
    await until(async () => (await there.pods()).length > 0);
    const [pod] = await there.pods();
    const staysFor = (time) => assert.rejects(there.kubectl("wait", "--for=delete", pod, `--timeout=${time}`), /timed out/);
    await staysFor("45s");
    await command("ip", "address", "delete", `${address}/32`, "dev", "lo");
    await staysFor("17s");
    await command("ip", "address", "add", address, "dev", "lo");
    await staysFor("3s");
    await there.kubectl("label", "node/node", "late=yes");
    const turn = await running;
    assert.deepEqual([turn.code, turn.text.trim()], [0, "lived"], turn.all);
  });

  test("after a partition the pod ends by itself, the turn does not run twice, and its checkpoint is kept", async () => {
    const address = "192.0.2.2";
    await command("ip", "address", "add", address, "dev", "lo");
    const { there, here, sleeping, repo } = await setUp("cut", { address });
    const running = here.run(
      repo.path,
      "--session",
      "p",
      "codex",
      "[[shell echo ran >> runs.txt]] [[shell sleep 600]] [[hold cut]]",
    );
    await sleeping();
    await until(() => repo.branches().length > 0);
    // Without the address, the packets of open connections are dropped.
    await command("ip", "address", "delete", `${address}/32`, "dev", "lo");
    const failed = await running;
    assert.equal(failed.code, 1);
    assert.match(failed.all, /nothing came over it for 40 s.*kept on the branch dsh\//s);
    await there.emptied();
    await command("ip", "address", "add", address, "dev", "lo");
    const turn = await here.run(repo.path, "--session", "p", "codex", "[[say back]]");
    assert.deepEqual([turn.text, repo.read("runs.txt"), repo.branches()], ["back", "ran\n", []], turn.all);
  });

  test("a command that does not show its tools is not started again in a new pod", async () => {
    const { there, here, sleeping, repo } = await setUp("once");
    const running = here.run(repo.path, "shell", "RUN: sleep 600");
    await sleeping();
    await deletePod(there);
    const turn = await running;
    assert.match(turn.all, /its pod on pods was lost \(Deleted\).*The turn was not repeated/s);
    assert.deepEqual([turn.code, await there.left()], [1, []]);
  });

  test("a pod that is lost during its setup is replaced with a notice, twice", async () => {
    const { there, here, repo } = await setUp("thrice", { setup: ["sleep", "600"] });
    const host = here.start(repo.path, ["run", "shell", "RUN: true"]);
    const times = (text) => host.stderr.split(text).length - 1;
    for (const started of [1, 2, 3]) {
      await until(() => times("Running `sleep 600`") === started);
      await deletePod(there);
    }
    const { code, stderr } = await host.done;
    assert.match(stderr, /shell failed .*its pod on pods was lost \(Deleted\)/);
    assert.deepEqual([code, times("Waiting for a new pod, because"), await there.left()], [1, 2, []]);
  });

  const faults: Record<string, [fields: object, message: RegExp, prepare?: string[]]> = {
    // The cluster's network reaches no registry.
    image: [
      { image: "127.0.0.1:1/none", own: { imagePullPolicy: "Always" } },
      /cannot start: (ErrImagePull|ImagePullBackOff).*127\.0\.0\.1:1\/none/,
    ],
    quota: [{}, /cannot start: FailedCreate.*exceeded quota.*maxPods/, ["create", "quota", "none", "--hard=pods=0"]],
    right: [{}, /cannot create resource \\"jobs.*rbac\.yaml/, ["delete", "rolebinding", "user"]],
    secret: [{}, /cannot start: CreateContainerConfigError: secret \\"logins\\" not found/, ["delete", "secret", "logins"]],
    volume: [{}, /cannot start: FailedMount.*configmap \\"codex\\" not found/, ["delete", "configmap", "codex"]],
    template: [{ spec: { nodeselector: {} } }, /unknown field \\"spec\.template\.spec\.nodeselector/],
    shell: [{ own: { volumeMounts: [] } }, /cannot start: StartError.*\\"sh\\"/],
    home: [{ own: { securityContext: { readOnlyRootFilesystem: true } } }, /cannot write to \/home\/agent.*emptyDir/],
    binary: [{ own: { env: [{ name: "PATH", value: "/usr/bin" }] } }, /dsh-supervisor: not found.*needs dsh-supervisor/],
  };
  test("what keeps a pod from starting is named, and nothing is left", { concurrency: 3 }, (t) =>
    Promise.all(
      Object.entries(faults).map(([name, [fields, message, prepare]]) =>
        t.test(name, async () => {
          const { there, here, repo } = await setUp(`bad-${name}`, fields);
          if (prepare) await there.kubectl(...prepare);
          const turn = await here.run(repo.path, "shell", "RUN: true");
          assert.match(turn.all, message);
          assert.deepEqual([turn.code, await there.left()], [1, []]);
        }),
      ),
    ).then(() => {}),
  );
});

test("24 subagents through 8 pods all merge, while one pod is deleted in mid-turn", async () => {
  const { there, repo, serve } = await setUp("team", { maxPods: 8 });
  const server = await serve();
  const all = Array.from({ length: 24 }, (_, at) => at);
  const script = (at) => `[[shell echo ran >> ${at}.txt]] [[hold team]] [[say done]]`;
  const calls = all.map((at) => delegate(server, { role: "coder", prompt: script(at) }));
  await until(() => repo.branches().length >= 8);
  const pods = await there.pods();
  assert.equal(pods.length, 8);
  await there.kubectl("delete", pods[0]);
  mock.release("team");
  for (const result of await Promise.all(calls)) assert.equal(result.status, "done", JSON.stringify(result));
  await until(() => repo.branches().length === 0);
  // The mock follows its script again in the new pod, after the line that the lost pod's checkpoint has kept.
  const lines = all.map((at) => repo.read(`${at}.txt`).trim().split("\n").length);
  assert.deepEqual([lines.toSorted(), mock.requestsWith("Its pod was lost").length], [[...Array(23).fill(1), 2], 2]);
  await server.client.close();
  await there.emptied();
});

test("in dsh a conversation keeps one pod, and goes on in a new one after a loss, with a notice", async () => {
  const [there, here] = [await namespace(mock, "page"), offlineAgents(mock, [])];
  there.logIn(here);
  const config = {
    agents: { "claude-code": { machine: "pods" }, codex: { machine: "nowhere" } },
    machines: { pods: there.machine(), nowhere: there.machine({ spec: { nodeSelector: { size: "huge" } } }) },
  };
  const dsh = await createDsh({ mock, agents: here, rows: [{ id: "dsh-host", config }] });
  const repo = project(dsh.workspace);
  const web = await dsh.web();
  const session = await web.session({ provider: "claude-code" });
  assert.equal((await session.prompt("remember the walrus [[say one]]")).text, "one");
  const before = await there.pods();
  const commands = await web.callPlugin("commands", {
    session: session.id,
    selection: { provider: "claude-code", model: "default" },
  });
  assert.notEqual(commands.length, 0);
  const sent = await session.send(`${change("one")} [[hold page]] [[say two]]`);
  await until(() => repo.branches().length > 0);
  assert.deepEqual([before.length, await there.pods()], [1, before]);
  await deletePod(there);
  await until(() => mock.requestsWith("walrus").some((it) => JSON.stringify(it.messages).includes("Its pod was lost")));
  mock.release("page");
  await sent.turn();
  assert.match(JSON.stringify(await session.events()), /goes on in a new pod, because its pod on pods was lost \(Deleted\)/);
  assert.deepEqual(repo.changed(), ["one: new"]);

  // Only the summary needs a pod, since the agent's session has gone with its own.
  await deletePod(there);
  await there.emptied();
  assert.equal((await session.command("/compact")).kind, "success");
  await there.emptied();

  const pending = await web.session({ provider: "codex" });
  await pending.send("[[say never]]");
  const browser = await launchBrowser();
  const page = await openPage(browser, web, { session: pending.id });
  const queued = (await openLiveView(page)).locator("tbody[data-state=queued]");
  await queued.getByText(/Unschedulable: .*node affinity/).waitFor();
  await browser.close();
  await web.stop();
  await there.emptied();
});
