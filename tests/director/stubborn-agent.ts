// An ACP agent that, asked to "work", starts a tool and then ignores the cancel, the end of its input and SIGTERM.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const send = (message: object) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const update = (sessionUpdate: string, rest: object) =>
  send({ method: "session/update", params: { sessionId: "main", update: { sessionUpdate, ...rest } } });
const say = (text: string) => update("agent_message_chunk", { content: { type: "text", text } });

function work() {
  process.on("SIGTERM", () => {});
  spawn("sh", ["-c", 'trap "" TERM; sleep 611 & wait'], { detached: true, stdio: "ignore" });
  say("half done");
  update("tool_call", { toolCallId: "call", kind: "execute", title: "sleep", status: "in_progress" });
}

createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const prompt = method === "session/prompt" ? params.prompt.map((part) => part.text).join("\n") : undefined;
  if (prompt?.endsWith("work")) return work();
  if (prompt) say(`I was sent: ${prompt}`);
  if (id !== undefined) send({ id, result: { protocolVersion: 1, sessionId: "main", stopReason: "end_turn" } });
});
