// A follow-up's first text from each real CLI through the Node API, beside the bare CLI and one process per turn.
import { PRESETS } from "../tests/support/dialects.ts";
import { field, figure, gain, heading, interleave, median, number, row } from "./support/measure.mjs";
import { exchange, realAgents } from "./support/real-agents.mjs";
import { startSide } from "./support/sides.mjs";

const BARE = {
  "claude-code": [
    "claude",
    "claude -p --input-format stream-json --output-format stream-json --verbose --include-partial-messages",
  ],
  codex: ["codex", "codex app-server"],
  "gemini-cli": ["acp", "gemini --acp"],
  "qwen-code": ["acp", "qwen --acp"],
  opencode: ["acp", "opencode acp"],
};

const { agents, oneShot } = await realAgents();

heading("Agent", "Ours", "Limit", "Above the limit", "One process per turn (stand-in)", "Ours beside it", "Against it");
for (const preset of PRESETS) {
  const [protocol, command] = BARE[preset];
  const start = (client, route) => startSide(client, { route, env: agents.env, cwd: agents.workspace });
  const sides = [
    await start("ours", agents.routes[preset]),
    await start("limit", { protocol, command: command.split(" ") }),
    await start("ours", oneShot(preset)),
  ];
  const [resident, bare, perTurn] = sides.map((side) => (round) => side.ask(...exchange(round)));
  // The bare CLI plays along here, so that all histories are equally long.
  const { beside, standIn } = field(
    await interleave({ beside: resident, standIn: perTurn, bare }, { rounds: 5, pauseMs: 80 }),
    "first",
  );
  const { ours, limit } = field(
    await interleave({ ours: resident, limit: bare }, { rounds: 41, warmUp: 0, pauseMs: 80 }),
    "first",
  );
  row(
    preset,
    figure(ours),
    figure(limit),
    `${number(100 * (median(ours) / median(limit) - 1))}%`,
    figure(standIn),
    figure(beside),
    gain(standIn, beside),
  );
  for (const side of sides) side.stop();
}
process.exit();
