// An ACP agent that does what the words of its prompt say, in order. It works in the test's folder.
import { spawnSync } from "node:child_process";
import { appendFileSync, writeFileSync, writeSync } from "node:fs";
import { createInterface } from "node:readline";

function send(message) {
  const bytes = Buffer.from(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  for (let sent = 0; sent < bytes.length;) sent += writeSync(1, bytes, sent);
}

const say = (text) =>
  send({
    method: "session/update",
    params: { sessionId: "s", update: { sessionUpdate: "agent_message_chunk", content: { type: "text", text } } },
  });

const steps = {
  spawn() {
    spawnSync("sh", [`${import.meta.dirname}/descendants.sh`], { env: { ...process.env, PIDS: "pids" }, stdio: "inherit" });
    appendFileSync("pids", `${process.pid}\n${process.ppid}\n`);
    writeFileSync("ready", "");
  },
  speak: () => say("partial"),
  escape: () => say("\u001b[2Jhidden\r"),
  crash: () => process.exit(7),
  flood() {
    for (let count = 1; count <= 640; count++) {
      say("x".repeat(50_000));
      writeFileSync("sent", String(count));
    }
  },
};

let hanging;
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  appendFileSync("methods", `${method}\n`);
  if (method === "initialize") send({ id, result: { protocolVersion: 1 } });
  if (method === "session/new") send({ id, result: { sessionId: "s" } });
  if (method === "session/cancel") send({ id: hanging, result: { stopReason: "cancelled" } });
  if (method !== "session/prompt") continue;
  const words = params.prompt.at(-1).text.trim().split("\n").at(-1).split(" ");
  for (const word of words) steps[word]?.();
  if (words.includes("hang")) hanging = id;
  else send({ id, result: { stopReason: "end_turn" } });
}
