// What a pod for each conversation costs, in the one-node cluster of scripts/cluster.mjs.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Supervisor } from "../dist/api.js";
import { IMAGE } from "../scripts/cluster/image.mjs";
import { root } from "../scripts/run.mjs";
import { scratch } from "../tests/support/cleanup.ts";
import { binary } from "../tests/support/paths.ts";
import { marked } from "../tests/support/processes.ts";
import { field, figure, heading, interleave, number, row, timed } from "./support/measure.mjs";
import { bareEnv, SCRIPTED } from "./support/sides.mjs";

const PODS = 50;
const lent = ["/usr", root];
const spec = {
  hostNetwork: true,
  volumes: lent.map((path, at) => ({ name: `lent-${at}`, hostPath: { path } })),
  containers: [
    {
      imagePullPolicy: "Never",
      env: [{ name: "PATH", value: `${join(binary, "..")}:/usr/bin` }],
      volumeMounts: lent.map((mountPath, at) => ({ name: `lent-${at}`, mountPath, readOnly: true })),
    },
  ],
};
const env = { ...bareEnv(), PATH: process.env.PATH, KUBECONFIG: process.env.KUBECONFIG };
const supervisor = new Supervisor({ stateDir: scratch(), env });
const problems = supervisor.setRoutes({
  agents: {
    scripted: { ...SCRIPTED, sandbox: false, machine: "pods", cwd: "/tmp" },
    // Its process ends with each turn, so that the node can hold them all. The pod stays.
    light: { command: ["cat"], promptVia: "stdin", sandbox: false, machine: "pods" },
  },
  machines: { pods: { kubernetes: { image: IMAGE, maxPods: PODS + 1, podTemplate: { spec } } } },
});
assert.deepEqual(problems, []);

const cwd = scratch();
async function turn(session, route) {
  for await (const event of supervisor.ask(session, route, "deltas 1", { cwd }))
    if (event.type === "finish") assert.equal(event.reason, "done", JSON.stringify(event));
}

heading("Work", "Result");
const life = async () => ({ first: await timed(() => turn("a", "light")), close: await timed(() => supervisor.close("a")) });
const lives = await interleave({ life }, { rounds: 5, warmUp: 1 });
row("a first turn, with the start of its pod", figure(field(lives, "first").life));
row("a close, until the pod is gone", figure(field(lives, "close").life));
const followUp = async () => ({ end: await timed(() => turn("b", "scripted")) });
row("a follow-up, in a `cwd`", figure(field(await interleave({ followUp }, { rounds: 101, warmUp: 5 }), "end").followUp));

const helpers = () => marked(env).filter(({ pid }) => pid !== process.pid);
const proportionalKiB = (pid) => Number(/Pss:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8"))[1]);
async function usage() {
  await sleep(1000);
  globalThis.gc();
  const kubectl = helpers().reduce((sum, { pid }) => sum + proportionalKiB(pid), 0);
  return { ours: process.memoryUsage.rss() / 1024, kubectl, files: readdirSync("/proc/self/fd").length, links: helpers().length };
}
const before = await usage();
const all = await timed(() => Promise.all(Array.from({ length: PODS }, (_, at) => turn(`many-${at}`, "light"))));
const after = await usage();
assert.ok(after.links >= before.links + PODS);
const each = (name) => (after[name] - before[name]) / PODS;
row(`${PODS} first turns at once`, `${number(all)} ms`);
row("our memory for each pod", `${number(each("ours"))} KiB`);
row("that of its kubectl and keeper", `${number(each("kubectl") / 1024)} MiB`);
row("our open files for each pod", number(each("files")));
await supervisor.shutdown();
process.exit();
