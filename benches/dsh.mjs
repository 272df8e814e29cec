// The real CLIs in a real `dsh web`: a follow-up beside one process per turn, and a first message warm and cold.
import { setTimeout as sleep } from "node:timers/promises";
import { keepers } from "../tests/dsh/support.ts";
import { PRESETS } from "../tests/support/dialects.ts";
import { createDsh } from "../tests/support/dsh.ts";
import { INSTANT_MODEL, timeTurn } from "./support/dsh-turns.mjs";
import { field, figure, gain, heading, interleave, row } from "./support/measure.mjs";
import { exchange, realAgents } from "./support/real-agents.mjs";

/** How long the user goes on typing once the agent is ready. */
const TYPING_MS = 1000;

const { mock, agents, oneShot } = await realAgents();
const routes = { ...agents.routes, ...Object.fromEntries(PRESETS.map((preset) => [`${preset}-per-turn`, oneShot(preset)])) };
const web = await (
  await createDsh({ mock, agents, rows: [INSTANT_MODEL, { id: "dsh-host", config: { agents: routes } }] })
).web();
const native = await web.session({ provider: "instant" });

const open = (provider) => web.session({ provider });

async function release(...sessions) {
  for (const { id } of sessions) await web.callPlugin("release", { session: id });
  await web.until(() => keepers(web).length === 0);
}

async function firstMessage(provider, round, isWarm) {
  const session = await open(provider);
  if (isWarm) {
    await web.callPlugin("warm", { session: session.id, selection: { provider, model: "default" } });
    await web.until(async () =>
      (await sleep(100), await web.callPlugin("overview")).rows.some(({ pid, state }) => pid && state === "idle"),
    );
    await sleep(TYPING_MS);
  }
  const times = await timeTurn(session, ...exchange(round));
  await release(session);
  return times;
}

const alone = await interleave({ native: () => timeTurn(native, "deltas 1", "word0") }, { rounds: 31, warmUp: 100, pauseMs: 10 });
console.log(`dsh alone, with a native model that answers at once: ${figure(field(alone, "first").native)} to first text.\n`);

heading("Follow-up to first text", "Resident", "One process per turn (stand-in)", "Against it");
for (const preset of PRESETS) {
  const [resident, perTurn] = [await open(preset), await open(`${preset}-per-turn`)];
  const on = (session) => (round) => timeTurn(session, ...exchange(round));
  for (let round = 0; round < 2; round++) await on(resident)(round);
  const { ours, standIn } = field(
    await interleave({ ours: on(resident), standIn: on(perTurn) }, { rounds: 7, pauseMs: 100 }),
    "first",
  );
  row(preset, figure(ours), figure(standIn), gain(standIn, ours));
  await release(resident, perTurn);
}

console.log();
heading("First message to first text", "Started while typing", "Cold", "Against it");
for (const preset of PRESETS) {
  const sides = { warm: (round) => firstMessage(preset, round, true), cold: (round) => firstMessage(preset, round, false) };
  const { warm, cold } = field(await interleave(sides, { rounds: 5, warmUp: 0 }), "first");
  row(preset, figure(warm), figure(cold), gain(cold, warm));
}
await web.stop();
process.exit();
