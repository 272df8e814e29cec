// A whole follow-up turn on the scripted agent, as the conversation grows.
import { timeTurn } from "./support/dsh-turns.mjs";
import { excess, field, figure, heading, interleave, row } from "./support/measure.mjs";
import { scriptedDsh } from "./support/scripted-dsh.mjs";
import { startSide } from "./support/sides.mjs";

const LENGTHS = [10, 1000, 10_000];
const web = await scriptedDsh();

async function inApi(length) {
  const side = await startSide("ours");
  // The same number of turns for each, or the longest would run on the best-compiled code.
  for (let turn = 0; turn < LENGTHS.at(-1) / 2; turn++)
    await side.ask("deltas 1", undefined, { afresh: turn === (LENGTHS.at(-1) - length) / 2 });
  return () => side.ask("deltas 1");
}

async function inDsh(length, provider) {
  const session = await web.session({ provider: "instant" });
  await timeTurn(session, `fill ${length}`, `ran ${length}`);
  await session.selectModel(provider);
  return () => timeTurn(session, "deltas 1", "word0");
}

const sides = {};
for (const length of LENGTHS) {
  sides[`api ${length}`] = await inApi(length);
  for (const provider of ["agent", "instant"]) sides[`${provider} ${length}`] = await inDsh(length, provider);
}
const times = field(await interleave(sides, { rounds: 101, warmUp: 10 }), "end");

heading("Messages", "Node API", "In dsh", "dsh with an instant native model", "Ours above that");
for (const length of LENGTHS) {
  const [api, ours, native] = ["api", "agent", "instant"].map((side) => times[`${side} ${length}`]);
  row(length.toLocaleString("en"), figure(api), figure(ours), figure(native), excess(ours, native));
}
await web.stop();
process.exit();
