// The history of runs: what recording adds to a turn, and how long a full history takes to open.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { scratch } from "../tests/support/cleanup.ts";
import { binary } from "../tests/support/paths.ts";
import { inStore } from "../tests/support/store.ts";
import { excess, field, figure, heading, interleave, mapValues, row, timed } from "./support/measure.mjs";
import { bareEnv, startSide } from "./support/sides.mjs";

const RUNS = 100_000;
const BURST = 200;

const env = { ...bareEnv(), XDG_STATE_HOME: scratch() };
const sides = {
  on: await startSide("ours", { env }),
  off: await startSide("ours", { env: { ...bareEnv(), DSH_SUPERVISOR_HISTORY: "off" } }),
};
const play = (sample, options) =>
  interleave(
    mapValues(sides, (side) => () => sample(side)),
    options,
  );
const report = (work, { on, off }) => row(work, figure(on), figure(off), excess(on, off));

async function backToBack(side) {
  const time = await timed(async () => {
    for (let turn = 0; turn < BURST; turn++) await side.ask("deltas 1");
  });
  return time / BURST;
}

heading("Work", "Recording", "Switched off", "Added");
// The pause outlasts the delay of a write, so each turn has a write of its own.
report("a follow-up", field(await play((side) => side.ask("deltas 1"), { rounds: 101, warmUp: 5, pauseMs: 50 }), "end"));
report(
  `each of ${BURST} follow-ups in a row, with the writes that fall among them`,
  await play(backToBack, { rounds: 11, pauseMs: 50 }),
);
report("50,000 deltas", field(await play((side) => side.ask("deltas 50000"), { rounds: 9, pauseMs: 100 }), "end"));
Object.values(sides).forEach((side) => side.stop());

// Copies of a recorded run, each with ten commands: one every five minutes, in trees of eight, on five agents.
const sql = (statement) => inStore(join(env.XDG_STATE_HOME, "dsh-supervisor"), statement, "history.db");
const [{ json, started }] = sql("SELECT json, started FROM runs WHERE host IS NULL LIMIT 1");
const commands = Array(10).fill({ command: "npm test -- tests/some/area/file.test.ts", status: "done", exitCode: 0 });
const model = JSON.stringify({ ...JSON.parse(json), commands }).replaceAll("'", "''");
sql("DELETE FROM runs");
sql(`WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${RUNS}),
  copies AS (SELECT printf('%012x', n) AS id, printf('f%011x', n / 8) AS tree, 'agent-' || (n % 5) AS agent,
    ${started} - (${RUNS} - n) * 300000 AS at FROM numbers)
  INSERT INTO runs SELECT id, tree, 'session-' || id, agent, at, datetime(at / 1000, 'unixepoch'), NULL, 900, 100, 0, 0, 0, 5000000,
    json_set('${model}', '$.id', id, '$.tree', tree, '$.agent', agent) FROM copies`);

const history = (...args) => execFileSync(binary, ["history", ...args], { env, encoding: "utf8", maxBuffer: Infinity });
assert.equal(history("--by", "agent").match(new RegExp(` ${RUNS / 5} `, "g")).length, 5);
const opening = (args, expected) => () => timed(() => assert.match(history(...args), expected));
const times = await interleave(
  {
    "`history`: the latest runs and the three totals": opening([], /^RUN[^]*^TREE[^]*^AGENT[^]*^DAY/m),
    "`history ID`, for a tree": opening(["f00000000100"], /^f00000000100 +8 /m),
    "`history --by day`": opening(["--by", "day"], /^DAY/),
  },
  { rounds: 21 },
);
console.log();
heading(`With ${RUNS.toLocaleString("en")} runs`, "The whole command");
for (const [work, values] of Object.entries(times)) row(work, figure(values));
process.exit();
