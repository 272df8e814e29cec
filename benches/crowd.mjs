// How late a 1 ms timer runs while 64 agents stream at once. The figure includes that millisecond.
import { field, figure, heading, interleave, mapValues, row } from "./support/measure.mjs";
import { startSides } from "./support/sides.mjs";

const sides = await startSides(["ours", "acpx", "plain"], { conversations: 64 });
for (const side of Object.values(sides)) await side.ask("deltas 200");

heading("64 agents", "Ours", "acpx", "Plain Node");
for (const [work, prompt] of [
  ["100 deltas a second each", "paced 150"],
  ["1,000 deltas each at full speed", "deltas 1000"],
]) {
  const samples = await interleave(
    mapValues(sides, (side) => () => side.ask(prompt)),
    { rounds: 5, warmUp: 0, pauseMs: 500 },
  );
  const names = {
    delay: `${work}: event-loop delay, p99`,
    ran: "the event loop ran",
    waited: "it waited for a core",
    end: "to the last end",
  };
  for (const [key, name] of Object.entries(names))
    row(name, ...Object.values(field(samples, key)).map((values) => figure(values)));
}
process.exit();
