// The command line beside acpx's. The limit is the scripted agent alone, with its requests already on stdin.
import { acpxWith, joined, ourJson, runWith, timeCommand } from "./support/commands.mjs";
import { excess, figure, gain, heading, interleave, row } from "./support/measure.mjs";
import { replyTo } from "./support/replies.mjs";
import { SCRIPTED } from "./support/sides.mjs";
import { WIRES } from "./support/wires.mjs";

const run = runWith({ scripted: SCRIPTED });
const acpx = acpxWith(SCRIPTED.command);
const acpJson = joined(WIRES.acp.text);

async function compare(work, prompt, { json, rounds }) {
  const expected = replyTo(prompt);
  const requests = [{ id: 1, method: "initialize" }, { id: 2, method: "session/new" }, WIRES.acp.prompt("scripted", prompt, 3)];
  const input = requests.map((request) => `${JSON.stringify(request)}\n`).join("");
  const times = await interleave(
    {
      ours: () => timeCommand([...run, ...(json ? ["--json"] : []), "scripted", prompt], { expected, read: json && ourJson }),
      acpx: () =>
        timeCommand([...acpx, "--format", json ? "json" : "quiet", "exec", prompt], { expected, read: json && acpJson }),
      limit: () => timeCommand(SCRIPTED.command, { expected, input, read: acpJson }),
    },
    { rounds },
  );
  row(
    work,
    ...Object.values(times).map((values) => figure(values)),
    gain(times.acpx, times.ours),
    excess(times.ours, times.limit),
  );
}

heading("Work", "Ours", "acpx", "Limit", "Against acpx", "Above the limit");
await compare("one turn", "deltas 1", { rounds: 21 });
await compare("100,000 deltas, as JSON", "deltas 100000", { json: true, rounds: 7 });
