// A scripted ACP agent. A prompt ends in `deltas N` or `cjk N` (at full speed), `paced N` (100 deltas a second),
// `run N` (that many commands), `dump N` (a command with N KiB of output), `objects N` (a call whose arguments are N MiB of
// small objects) or `edit N` (one letter changed in a file of N MiB).
import { order, piece, replyTo } from "./replies.mjs";

const DELTAS_PER_WRITE = 256;

const line = (message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;
const update = (fields) => line({ method: "session/update", params: { sessionId: "scripted", update: fields } });
const [before, after] = update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: "@" } }).split('"@"');
const delta = (text) => before + JSON.stringify(text) + after;
const write = (text) => new Promise((resolve) => process.stdout.write(text, resolve));

let calls = 0;

function command(text) {
  const [toolCallId, title] = [`call-${++calls}`, `echo ${calls}`];
  return write(
    update({
      sessionUpdate: "tool_call",
      toolCallId,
      kind: "execute",
      title,
      status: "in_progress",
      rawInput: { command: title },
    }) +
      update({
        sessionUpdate: "tool_call_update",
        toolCallId,
        status: "completed",
        content: [{ type: "content", content: { type: "text", text } }],
      }),
  );
}

const call = (fields) =>
  update({ sessionUpdate: "tool_call", toolCallId: `call-${++calls}`, title: "large", status: "completed", ...fields });

function edit(mebibytes) {
  const half = "a line that is to stay as it is\n".repeat(mebibytes << 14);
  return call({
    kind: "edit",
    content: [{ type: "diff", path: "/large", oldText: `${half}x\n${half}`, newText: `${half}y\n${half}` }],
  });
}

async function answer(prompt) {
  const { act, count } = order(prompt);
  if (act === "run") for (let n = 0; n < count; n++) await command(`${n}\n`);
  if (act === "dump") await command(`${"输出 output ".repeat(4)}the end\n`.repeat(16 * count));
  if (act === "objects") await write(call({ rawInput: ["@"] }).replace('"@"', `${'{"a":1},'.repeat(count << 17)}1`));
  if (act === "edit") await write(edit(count));
  if (!["deltas", "cjk", "paced"].includes(act)) return write(delta(replyTo(prompt)));
  for (let n = 0; n < count;) {
    let block = "";
    for (const end = Math.min(count, n + (act === "paced" ? 1 : DELTAS_PER_WRITE)); n < end; n++) block += delta(piece(act, n));
    await write(block);
    if (act === "paced") await new Promise((resolve) => setTimeout(resolve, 10));
  }
}

const methods = {
  initialize: () => ({ protocolVersion: 1, agentCapabilities: { loadSession: true } }),
  "session/new": () => ({ sessionId: "scripted" }),
  "session/prompt": ({ prompt }) => answer(prompt.at(-1).text).then(() => ({ stopReason: "end_turn" })),
};

let unfinished = "";
let queue = Promise.resolve();
process.stdin.setEncoding("utf8").on("data", (text) => {
  const lines = text.split("\n");
  lines[0] = unfinished + lines[0];
  unfinished = lines.pop();
  for (const { id, method, params } of lines.map((request) => JSON.parse(request))) {
    if (id !== undefined) queue = queue.then(async () => write(line({ id, result: (await methods[method]?.(params)) ?? {} })));
  }
});
