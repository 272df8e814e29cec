// The sides that run inside Node. Each opens a conversation, as a function that plays a turn and calls `onText`.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { WIRES } from "./wires.mjs";

async function ours({ route, cwd, stateDir }) {
  const { Supervisor } = await import("../../dist/api.js");
  const supervisor = new Supervisor({ stateDir });
  assert.deepEqual(
    [...supervisor.setLimits({ maxProcesses: 64, maxMemoryMb: 16_384 }), ...supervisor.setRoutes({ agents: { agent: route } })],
    [],
  );
  return () => {
    const session = randomUUID();
    return async (text, onText) => {
      for await (const event of supervisor.ask(session, "agent", text, { cwd })) {
        if (event.type === "text") onText(event.text);
        else if (event.type === "finish" && event.reason !== "done") throw new Error(JSON.stringify(event));
      }
    };
  };
}

async function acpx({ route, cwd, stateDir }) {
  const { createAcpRuntime, createAgentRegistry, createFileSessionStore } = await import("../peers/acpx.mjs");
  const agentRegistry = createAgentRegistry({ overrides: { scripted: route.command } });
  const runtime = createAcpRuntime({
    cwd,
    agentRegistry,
    sessionStore: createFileSessionStore({ stateDir }),
    permissionMode: "deny-all",
  });
  return async () => {
    const handle = await runtime.ensureSession({ sessionKey: randomUUID(), agent: "scripted", mode: "persistent" });
    return async (text, onText) => {
      const turn = runtime.startTurn({ handle, text, mode: "prompt", requestId: randomUUID() });
      for await (const event of turn.events) if (event.type === "text_delta") onText(event.text);
      assert.equal((await turn.result).status, "completed");
    };
  };
}

/** Starts the agent and shakes hands. `lines` has all that it says from then on. */
async function connect({ route: { protocol, command }, cwd }) {
  const wire = WIRES[protocol];
  const { stdin, stdout } = spawn(command[0], command.slice(1), { cwd, stdio: ["pipe", "pipe", "ignore"] });
  const lines = createInterface({ input: stdout });
  const send = (message) => stdin.write(`${JSON.stringify(message)}\n`);
  let lastId = 0;
  const call = (method, params) =>
    new Promise((resolve, reject) => {
      send({ jsonrpc: "2.0", id: ++lastId, method, params });
      lines.on("line", function hear(line) {
        const { id, result, error } = JSON.parse(line);
        if (id !== lastId || !(result || error)) return;
        lines.off("line", hear);
        if (error) reject(new Error(line));
        else resolve(result);
      });
    });
  const session = await wire.open(call, cwd);
  return { wire, stdout, lines, prompt: (text) => send(wire.prompt(session, text, ++lastId)) };
}

const plain = (options) => async () => {
  const { wire, lines, prompt } = await connect(options);
  return (text, onText) =>
    new Promise((resolve) => {
      prompt(text);
      lines.on("line", function hear(line) {
        const message = JSON.parse(line);
        const said = wire.text(message);
        if (said) onText(said);
        else if (message.result) resolve(void lines.off("line", hear));
      });
    });
};

/** Only looks for two marks in the bytes. The turn gives a function that decodes them once the clock has stopped. */
const limit = (options) => async () => {
  const { wire, stdout, lines, prompt } = await connect(options);
  lines.close();
  stdout.resume();
  return (text, onText) =>
    new Promise((resolve) => {
      const chunks = [];
      const decode = () =>
        String(Buffer.concat(chunks))
          .split("\n")
          .map((line) => (line.includes(wire.marks.text) && wire.text(JSON.parse(line))) || "")
          .join("");
      prompt(text);
      stdout.on("data", function hear(chunk) {
        const seam = Buffer.concat([chunks.at(-1)?.subarray(-32) ?? Buffer.alloc(0), chunk.subarray(0, 32)]);
        chunks.push(chunk);
        if (chunk.includes(wire.marks.text)) onText("");
        if (!chunk.includes(wire.marks.end) && !seam.includes(wire.marks.end)) return;
        stdout.off("data", hear);
        resolve(decode);
      });
    });
};

export const CLIENTS = { ours, acpx, plain, limit };
