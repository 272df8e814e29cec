// The MCP server beside two that start a CLI for each call, all under the official client.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { connectMcp } from "../tests/support/mcp.ts";
import { binary } from "../tests/support/paths.ts";
import { configFor } from "./support/commands.mjs";
import { excess, field, figure, gain, heading, interleave, mapValues, row, timed } from "./support/measure.mjs";
import { exchange, realAgents } from "./support/real-agents.mjs";
import { replyTo } from "./support/replies.mjs";
import { SCRIPTED, startSide } from "./support/sides.mjs";

const PEERS = {
  "gemini-mcp-tool": { entry: "index.js", tool: "ask-gemini", provider: "gemini-cli", env: { GEMINI_MCP_BACKEND: "gemini" } },
  // It switches Claude Code's permissions off, which Claude Code refuses to root outside a sandbox.
  "@steipete/claude-code-mcp": { entry: "server.js", tool: "claude_code", provider: "claude-code", env: { IS_SANDBOX: "1" } },
};

const { agents } = await realAgents();
const connect = (command, env) => connectMcp(command, { env: { ...agents.env, ...env }, cwd: agents.workspace });
const startOurs = (...args) => connect([binary, "mcp", ...args]);
const startPeer = (name) =>
  connect([process.execPath, join(import.meta.dirname, "peers/node_modules", name, "dist", PEERS[name].entry)], PEERS[name].env);

const checked = (call, expected) =>
  timed(async () => {
    const { text, isError } = await call();
    assert.ok(!isError && text.includes(expected.trim()), text);
  });

/** Gives the function that times a follow-up to a new subagent. */
async function subagentOn(server, provider, prompt) {
  const { subagent_id } = await server.call("subagent_role", { provider, prompt });
  return (message, expected) => checked(() => server.call("send_message", { subagent_id, message }), expected);
}

async function becomeReady(start) {
  let server;
  const ms = await timed(async () => (server = await start()).client.listTools());
  const mebibytes = Number(/^VmRSS:\s+(\d+)/m.exec(readFileSync(`/proc/${server.pid}/status`, "utf8"))[1]) / 1024;
  await server.client.close();
  return { ms, mebibytes };
}

const starts = await interleave(
  { ours: () => becomeReady(startOurs), ...mapValues(PEERS, (_, name) => () => becomeReady(() => startPeer(name))) },
  { rounds: 11 },
);
heading("Work", "Peer", "Ours", "Theirs", "Against it");
for (const name of Object.keys(PEERS)) {
  const compare = (work, { ours, [name]: theirs }, unit) =>
    row(work, name, figure(ours, unit), figure(theirs, unit), gain(theirs, ours, unit));
  compare("from the start to the list of tools", field(starts, "ms"), "ms");
  compare("resident memory", field(starts, "mebibytes"), "MiB");

  const [server, peer] = [await startOurs(), await startPeer(name)];
  const followUp = await subagentOn(server, PEERS[name].provider, exchange("first")[0]);
  const askPeer = (prompt, expected) => checked(() => peer.call(PEERS[name].tool, { prompt }), expected);
  const sides = { ours: (round) => followUp(...exchange(round)), [name]: (round) => askPeer(...exchange(round)) };
  compare("a follow-up", await interleave(sides, { rounds: 9, warmUp: 2, pauseMs: 100 }), "ms");
  await Promise.all([server.client.close(), peer.client.close()]);
}

const server = await startOurs("--config", configFor({ scripted: SCRIPTED }));
const [followUp, bare] = [await subagentOn(server, "scripted", "deltas 1"), await startSide("limit")];
const { ours, limit, ping } = await interleave(
  {
    ours: () => followUp("deltas 1", replyTo("deltas 1")),
    limit: async () => (await bare.ask("deltas 1")).end,
    ping: () => timed(() => server.client.ping()),
  },
  { rounds: 41, warmUp: 20 },
);
console.log();
heading("Work", "Ours", "Limit", "Above the limit", "A ping, for the client's part of that");
row("a follow-up to the scripted agent", figure(ours), figure(limit), excess(ours, limit), figure(ping));
process.exit();
