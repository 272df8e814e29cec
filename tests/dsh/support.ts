// What the tests in this folder read from a running dsh.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { zstdDecompressSync } from "node:zlib";
import { isNotice } from "../../plugin/names.ts";
import { type Dsh, type ModelRequest, type SessionEvent, toolResultOf, type Web } from "../support/index.ts";

/** One pid per running agent: a keeper lives exactly as long as its CLI. */
export function keepers(web: Web) {
  const table = execFileSync("ps", ["-A", "-o", "pid=,ppid=,args="], { encoding: "utf8" });
  return Array.from(table.matchAll(new RegExp(`^ *(\\d+) +${web.process.pid} agent-keeper`, "gm")), (match) => Number(match[1]));
}

/** How often the conversation in a model request holds `text`. */
export const times = ({ messages }: ModelRequest, text: string) =>
  messages
    .map((message) => message.text)
    .join("\n")
    .split(text).length - 1;

/** The English text of each notice of ours. */
export const notices = ({ events }: { events: SessionEvent[] }): string[] =>
  events.flatMap(({ type, data }) => (type === "user/message" && isNotice(data.source) ? data.content[0].text : []));

/** The kind of each, as the page learns it. */
export const noticeKinds = (web: Web, log: { events: SessionEvent[] }) =>
  Promise.all(notices(log).map(async (text) => (await web.callPlugin("notice", { text }))?.kind));

/** Each tool card's arguments, with its result. */
export const cards = ({ events }: { events: SessionEvent[] }) =>
  events
    .filter((event) => event.type === "tool/call")
    .map(({ data: call }) => {
      const result = events.find(({ type, data }) => type === "tool/result" && data.message.source.callId === call.callId)!.data;
      const { text: output, isError } = toolResultOf(result);
      return { name: call.name, callId: call.callId, ...JSON.parse(call.arguments), ...result.meta, output, isError };
    });

/** dsh appends one compressed frame per write. */
export function readLog(path: string) {
  let text = "";
  for (let rest = readFileSync(path); rest.length > 0;) {
    const { buffer, engine } = zstdDecompressSync(rest, { info: true }) as any;
    text += buffer;
    rest = rest.subarray(engine.bytesWritten);
  }
  return text;
}

/** The stored log of the session that holds `text`. */
export function storedLog(dsh: Dsh, text: string): { events: SessionEvent[] } {
  const files = readdirSync(join(dsh.home, "sessions"), { recursive: true, encoding: "utf8" }).filter((file) =>
    file.endsWith(".zstd"),
  );
  const log = files.map((file) => readLog(join(dsh.home, "sessions", file))).find((lines) => lines.includes(text))!;
  return {
    events: log
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  };
}
