// A follow-up in a named session, in a command of its own. acpx keeps the agent in a background process, and we start it anew.
import { execFile } from "node:child_process";
import assert from "node:assert/strict";
import { promisify } from "node:util";
import { PRESETS } from "../tests/support/dialects.ts";
import { scratch } from "../tests/support/cleanup.ts";
import { acpxWith, runWith } from "./support/commands.mjs";
import { figure, gain, heading, interleave, row, timed } from "./support/measure.mjs";
import { exchange, realAgents } from "./support/real-agents.mjs";
import { replyTo } from "./support/replies.mjs";
import { bareEnv, SCRIPTED } from "./support/sides.mjs";

/** acpx reaches Claude Code and Codex only through adapters that it downloads. */
const ACP = { "gemini-cli": ["gemini", "--acp"], "qwen-code": ["qwen", "--acp"], opencode: ["opencode", "acp"] };

async function compare(name, route, acpCommand, { env, cwd, turn, rounds }) {
  function output([program, ...args]) {
    const running = promisify(execFile)(program, args, { env, cwd });
    running.child.stdin.end();
    return running.then(({ stdout }) => stdout.trim());
  }
  const side = (command) => async (round) => {
    const [prompt, reply] = turn(round);
    return timed(async () => assert.equal(await output([...command, prompt]), reply.trim()));
  };
  const acpx = acpCommand && [...acpxWith(acpCommand), "--format", "quiet"];
  if (acpx) await output([...acpx, "sessions", "new", "--name", "bench"]);
  const sides = { ours: side([...runWith({ [name]: route }), "--session", name, name]) };
  if (acpx) sides.acpx = side([...acpx, "prompt", "--session", "bench"]);
  const times = await interleave(sides, { rounds, warmUp: 2 }).finally(
    () => acpx && output([...acpx, "sessions", "close", "bench"]),
  );
  row(name, figure(times.ours), ...(acpx ? [figure(times.acpx), gain(times.acpx, times.ours)] : ["", ""]));
}

heading("Agent", "Ours", "acpx", "Against acpx");
const turn = () => ["deltas 1", replyTo("deltas 1")];
await compare("scripted", SCRIPTED, SCRIPTED.command, { env: bareEnv(), cwd: scratch(), turn, rounds: 11 });
const { env, workspace, routes } = (await realAgents()).agents;
for (const preset of PRESETS)
  await compare(preset, routes[preset], ACP[preset], { env, cwd: workspace, turn: exchange, rounds: 5 });
process.exit();
