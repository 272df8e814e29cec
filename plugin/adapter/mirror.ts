// An external tool call as a dsh call and its result.

import { isDeepStrictEqual } from "node:util";

import type { Tool } from "../addon.ts";
import type { Outcome } from "../host/tools.ts";
import type { CardCall, CardMeta } from "./card.ts";

export function callOf({ title, name, kind, id, command, paths, diffs, todos, input }: Tool): CardCall {
  return {
    title: title || name,
    tool: name,
    kind,
    id,
    command,
    paths: paths.length > 0 ? paths : undefined,
    diffs: diffs.length > 0 ? diffs : undefined,
    todos,
    input: command === undefined && diffs.length === 0 && !todos ? input : undefined,
  };
}

/** `shown` is the call as dsh logged it; `more` says whether the turn goes on. */
export function outcomeOf(tool: Tool, shown: CardCall, more: boolean): Outcome {
  const now = callOf(tool);
  const learnt = (["title", "command", "paths", "diffs", "todos"] as const)
    .filter((field) => now[field] !== undefined && !isDeepStrictEqual(now[field], shown[field]))
    .map((field) => [field, now[field]]);
  const running = tool.status === "running";
  const meta: CardMeta = { ...Object.fromEntries(learnt), failed: tool.status === "failed" || (running && !more) };
  if (tool.exitCode !== undefined) meta.exitCode = tool.exitCode;
  if (tool.refused) meta.refused = tool.refused;
  if (running && more) meta.pending = true;
  const noted = (text: string, outputZh: string): Outcome & { meta: CardMeta } => ({ text, meta: { ...meta, outputZh } });
  if (running && more) return noted("Still running. The result follows further down.", "仍在运行，结果见下方。");
  if (running) return noted("The turn ended without a result.", "这一轮已结束，没有结果。");
  if (tool.output) return tool.outputZh ? noted(tool.output, tool.outputZh) : { text: tool.output, meta };
  // Some providers refuse a history with an empty tool result.
  return meta.failed ? noted("Failed, with no output.", "失败，无输出。") : noted("Done, with no output.", "已完成，无输出。");
}
