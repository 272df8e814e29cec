// Reads a stored call of the mirror tool.

import type { CardCall, CardMeta } from "../../napi/generated/cards.ts";
import type { Refusal } from "../../napi/generated/events.ts";
import type { Words } from "../../napi/generated/words.ts";
import { wordsOf } from "../page.ts";

/** A call as dsh's page has it: running, or settled with its result. */
export type ToolBlock =
  | { kind?: undefined; argsRaw?: string }
  | {
      kind: "tool-result";
      /** Null while the call lies in a part of the history that is not loaded. */
      call: { argsRaw: string } | null;
      content: readonly { type: string; text?: string }[];
      isError: boolean;
      error?: { code: string };
      meta?: CardMeta;
    };

export interface Card extends Partial<CardCall> {
  state: "running" | "pending" | "done" | "failed" | "stopped" | Refusal;
  output: Words | string;
  exitCode?: number;
}

function parse(argsRaw: string | undefined): Partial<CardCall> {
  try {
    return JSON.parse(argsRaw ?? "{}") as CardCall;
  } catch {
    // The arguments are still streaming.
    return {};
  }
}

export function cardOf(block: ToolBlock): Card {
  if (block.kind !== "tool-result") return { ...parse(block.argsRaw), state: "running", output: "" };
  const { call, content, isError, error, meta } = block;
  const stopped = /abort|interrupt/i.test(error?.code ?? "");
  const failed = isError || meta?.failed || Boolean(meta?.exitCode);
  return {
    ...parse(call?.argsRaw),
    ...meta,
    state: meta?.refused ?? (stopped ? "stopped" : failed ? "failed" : meta?.pending ? "pending" : "done"),
    output: wordsOf(content.map((part) => part.text ?? "").join(""), meta?.outputZh),
  };
}

/** A path inside the workspace, relative to it. */
export function shorten(path: string, cwd: string | undefined): string {
  return cwd && [`${cwd}/`, `${cwd}\\`].some((folder) => path.startsWith(folder)) ? path.slice(cwd.length + 1) : path;
}
