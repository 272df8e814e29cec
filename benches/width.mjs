// Small and large inputs through the Node API, the command line and dsh, each to the turn's end.
import assert from "node:assert/strict";
import { Supervisor } from "../dist/api.js";
import { ourJson, runWith, timeCommand } from "./support/commands.mjs";
import { timeTurn } from "./support/dsh-turns.mjs";
import { figure, heading, interleave, mapValues, row, timed } from "./support/measure.mjs";
import { order, replyTo } from "./support/replies.mjs";
import { scriptedDsh } from "./support/scripted-dsh.mjs";
import { bareEnv, SCRIPTED, startSide } from "./support/sides.mjs";

const INPUTS = {
  "one word": "deltas 1",
  "5,000 CJK deltas": "cjk 5000",
  "50,000 CJK deltas": "cjk 50000",
  "a CJK prompt of 0.1 MB": `${"这是一段很长的提示。".repeat(3300)}\ndeltas 1`,
  "a CJK prompt of 1 MB": `${"这是一段很长的提示。".repeat(33_000)}\ndeltas 1`,
  "a tool result of 1 MiB": "dump 1024",
  "a tool result of 10 MiB": "dump 10240",
  "50 tool calls": "run 50",
  "500 tool calls": "run 500",
};

const many = (count, name, make) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`${name}-${n}`, make(n)]));
const routes = (count) => many(count, "route", (n) => ({ ...SCRIPTED, models: [`small-${n}`, `large-${n}`] }));
const roles = (count) =>
  many(count, "role", (n) => ({ description: `负责第 ${n} 项工作。`, persona: "Be exact. ".repeat(50), provider: "agent" }));
const cells = (samples) => Object.values(samples).map((values) => figure(values));

async function turns() {
  const [api, web, run] = [await startSide("ours"), await scriptedDsh(), runWith({ scripted: SCRIPTED })];
  heading("Turn", "Node API", "Command line, with start-up", "dsh");
  for (const [name, prompt] of Object.entries(INPUTS)) {
    const [expected, { act, count }] = [replyTo(prompt), order(prompt)];
    const session = await web.session({ provider: "agent" });
    async function inDsh() {
      const { end, results } = await timeTurn(session, prompt, expected);
      assert.equal(results, { run: count, dump: 1 }[act] ?? 0);
      return end;
    }
    const command = () => timeCommand([...run, "--json", "scripted"], { input: prompt, expected, read: ourJson });
    row(name, ...cells(await interleave({ api: async () => (await api.ask(prompt)).end, command, inDsh }, { rounds: 3 })));
  }
  await web.stop();
}

async function sized(count) {
  const agents = routes(count);
  const web = await scriptedDsh({ routes: agents, settings: { "subagent-director": { roles: roles(count) } } });
  const [supervisor, run] = [new Supervisor({ env: bareEnv() }), runWith(agents)];
  const [external, native] = [await web.session({ provider: "agent" }), await web.session({ provider: "instant" })];
  const last = `role-${count - 1}`;
  const works = {
    "Node API: setRoutes and routes": () =>
      timed(() => assert.equal(supervisor.setRoutes({ agents }).length + supervisor.routes().length, count)),
    "command line: one turn": () => timeCommand([...run, "route-0", "deltas 1"], { expected: "word0" }),
    "dsh: an agent's turn": async () => (await timeTurn(external, "deltas 1", "word0")).end,
    "dsh: a native model's turn": async () => (await timeTurn(native, "deltas 1", "word0")).end,
    "dsh: the model picker's list": () => timed(async () => assert.ok((await web.providers()).length > count)),
    "dsh: the settings page's data": () =>
      timed(async () => assert.ok(JSON.stringify(await web.callPlugin("settings")).includes(last))),
    "dsh: /roles": () => timed(async () => assert.ok((await native.command("/roles")).text.includes(last))),
  };
  return { web, works };
}

await turns();
const sizes = { few: await sized(6), hundreds: await sized(600) };
console.log();
heading("Work", "6 routes and 6 roles", "600 of each");
for (const name of Object.keys(sizes.few.works))
  row(
    name,
    ...cells(
      await interleave(
        mapValues(sizes, ({ works }) => works[name]),
        { rounds: 7, warmUp: 2 },
      ),
    ),
  );
for (const { web } of Object.values(sizes)) await web.stop();
process.exit();
