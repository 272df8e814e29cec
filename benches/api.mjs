// The Node API beside acpx's runtime, plain Node and the limit, on the scripted agent.
import { excess, field, figure, gain, heading, interleave, mapValues, row } from "./support/measure.mjs";
import { startSides } from "./support/sides.mjs";

const sides = await startSides(["ours", "acpx", "plain", "limit"]);
const play = (prompt, options) =>
  interleave(
    mapValues(sides, (side) => () => side.ask(prompt)),
    options,
  );

function report(work, { ours, acpx, plain, limit }) {
  row(
    work,
    ...[ours, acpx, plain, limit].map((values) => figure(values)),
    gain(acpx, ours),
    gain(plain, ours),
    excess(ours, limit),
  );
}

heading("Work", "Ours", "acpx", "Plain Node", "Limit", "Against acpx", "Against plain Node", "Above the limit");
const followUps = await play("deltas 1", { rounds: 21, warmUp: 3 });
report("follow-up to first text", field(followUps, "first"));
report("follow-up to the turn's end", field(followUps, "end"));
const bursts = await play("deltas 50000", { rounds: 9, pauseMs: 100 });
report("50,000 deltas to the last one", field(bursts, "last"));
report("the same, event-loop time", field(bursts, "busy"));
process.exit();
