// A stand-in for Codex's app-server and for an ACP agent. The last line of a prompt is a JSON list of steps.
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const [protocol, lock] = process.argv.slice(2);
const codex = protocol === "codex";
const ID = "main";

const send = (message: object) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const responses = new Map<number, (result: unknown) => void>();
let interrupted = Promise.withResolvers<void>();
let turns = 0;

function request(method: string, params: object) {
  const id = responses.size;
  send({ id, method, params });
  return new Promise((resolve) => responses.set(id, resolve));
}

/** Like Codex's writer lock on a thread: held until the process has gone, which takes a while. */
function holdLock(path: string) {
  if (existsSync(path)) throw new Error("the thread is open in another process");
  writeFileSync(path, "");
  const leave = () => setTimeout(() => process.exit(), 500);
  process.on("exit", () => rmSync(path)).on("SIGTERM", leave);
  process.stdin.on("end", leave);
}

function stepsOf(requestId: number, turnId: string) {
  const report = (method: string, params: object) => send({ method, params: { threadId: ID, turnId, ...params } });
  const update = (sessionUpdate: string, rest: object) =>
    send({ method: "session/update", params: { sessionId: ID, update: { sessionUpdate, ...rest } } });
  const say = (text: string) =>
    codex
      ? report("item/agentMessage/delta", { itemId: "message", delta: text })
      : update("agent_message_chunk", { content: { type: "text", text } });
  return {
    say,
    report,
    print: (line: string) => console.log(line),
    unknownEvent: () => (codex ? report("item/hologram", {}) : update("hologram", {})),
    untilInterrupted: () => interrupted.promise,
    sleep: (ms: number) => sleep(ms),
    never: () => new Promise(() => {}),
    async askAsChild(command: string) {
      const options = ["allow_always", "allow_once", "reject_once"].map((kind) => ({ kind, optionId: kind, name: kind }));
      const toolCall = { toolCallId: "call", kind: "execute", title: command, rawInput: { command } };
      const answer = codex
        ? request("item/commandExecution/requestApproval", { threadId: "child", turnId: "its turn", itemId: "call", command })
        : request("session/request_permission", { sessionId: "child", toolCall, options });
      say(JSON.stringify(await answer));
    },
    end: () =>
      codex
        ? report("turn/completed", { turn: { id: turnId, status: "completed" } })
        : send({ id: requestId, result: { stopReason: "end_turn" } }),
  };
}

async function runTurn(id: number, text: string) {
  const turn = { id: `turn ${++turns}` };
  const steps = stepsOf(id, turn.id);
  interrupted = Promise.withResolvers();
  if (codex) {
    send({ id, result: { turn } });
    steps.report("turn/started", { turn });
  }
  for (const [name, ...values] of JSON.parse(text.slice(text.lastIndexOf("\n") + 1))) await steps[name](...values);
}

if (lock) holdLock(lock);
createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params, result } = JSON.parse(line);
  if (!method) return responses.get(id)?.(result);
  if (method === "turn/start" || method === "session/prompt") return void runTurn(id, (params.input ?? params.prompt)[0].text);
  if (method === "turn/interrupt" || method === "session/cancel") interrupted.resolve();
  if (id !== undefined)
    send({
      id,
      result: { protocolVersion: 1, agentCapabilities: { loadSession: true }, sessionId: ID, thread: { id: ID }, model: "fake" },
    });
});
