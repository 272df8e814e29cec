// A stand-in for Claude Code, resident or one-shot, that does what the last line of its prompt says.
// That line is a JSON list of steps, each [name, ...arguments]. Sessions are files in the working directory.
import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const resumed = process.argv.includes("--resume") && process.argv[process.argv.indexOf("--resume") + 1];
const session = resumed || randomUUID();
const transcript = `${session}.session`;
const print = (line) => process.stdout.write(`${JSON.stringify({ session_id: session, ...line })}\n`);
const awaited = new Map();
const next = (name) => new Promise((resolve) => awaited.set(name, resolve));

const steps = {
  print,
  begin: () => print({ type: "system", subtype: "init" }),
  say: (text) => print({ type: "stream_event", event: { type: "content_block_delta", delta: { type: "text_delta", text } } }),
  result: (more) => print({ type: "result", subtype: "success", is_error: false, ...more }),
  tasks: (...tasks) => print({ type: "system", subtype: "background_tasks_changed", tasks }),
  recall: () => steps.say(JSON.stringify({ session, cwd: process.cwd(), prompts: readFileSync(transcript, "utf8") })),
  sleep,
  interrupted: () => next("interrupt"),
  async file(path) {
    while (!existsSync(path)) await sleep(20);
  },
  async ask(command) {
    print({
      type: "control_request",
      request_id: "asked",
      request: { subtype: "can_use_tool", tool_name: "Bash", input: { command } },
    });
    steps.say((await next("answer")).behavior);
  },
  stubborn() {
    process.on("SIGTERM", () => {});
    setInterval(() => {}, 1000);
    steps.say(String(process.pid));
  },
};

async function play(prompt) {
  appendFileSync(transcript, `${prompt}\n`);
  steps.begin();
  for (const [name, ...values] of JSON.parse(prompt.match(/\[\[.*\]\]/g).at(-1))) await steps[name](...values);
}

if (resumed && !existsSync(transcript)) {
  steps.result({
    subtype: "error_during_execution",
    is_error: true,
    num_turns: 0,
    errors: [`No conversation found with session ID: ${session}`],
  });
  process.exitCode = 1;
} else {
  for await (const line of createInterface({ input: process.stdin })) {
    const { type, message, request, request_id, response } = JSON.parse(line);
    if (type === "user") void play(message.content.map((block) => block.text).join("\n"));
    if (type === "control_response") awaited.get("answer")?.(response.response);
    if (type === "control_request") {
      print({ type: "control_response", response: { subtype: "success", request_id } });
      awaited.get(request.subtype)?.();
    }
  }
}
