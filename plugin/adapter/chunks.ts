// Writes one model reply as dsh's chunks.

import type { Finish, Usage } from "../addon.ts";
import type { Chunk, StopReason } from "../host/llm.ts";

export interface Prose {
  type: "text" | "reasoning";
  text: string;
}

export const NO_USAGE: Usage = { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0 };

export function addUsage(sum: Usage, more: Usage): Usage {
  return {
    inputTokens: sum.inputTokens + more.inputTokens,
    outputTokens: sum.outputTokens + more.outputTokens,
    cacheReadTokens: sum.cacheReadTokens + more.cacheReadTokens,
    cacheWriteTokens: sum.cacheWriteTokens + more.cacheWriteTokens,
    pendingTokens: (sum.pendingTokens ?? 0) + (more.pendingTokens ?? 0),
    costUsd: more.costUsd === undefined ? sum.costUsd : (sum.costUsd ?? 0) + more.costUsd,
  };
}

/** The codes are our own: dsh would answer one of its own with a retry or a compaction. */
export function stopReason(finish: Finish): StopReason {
  switch (finish.reason) {
    case "done":
      return { kind: "stop" };
    case "maxTokens":
      return { kind: "max-tokens" };
    case "cancelled":
      return { kind: "aborted", failure: { code: "AGENT_STOPPED", message: "The agent's turn was stopped." } };
    case "failed": {
      const cause = finish.failure.cause.replace(/[A-Z]/g, "_$&").toUpperCase();
      return {
        kind: "error",
        failure: { code: `AGENT_${cause === "AGENT" ? "ERROR" : cause}`, message: finish.failure.message },
      };
    }
  }
}

export class Reply {
  /** The text so far, without reasoning. */
  text = "";
  #index = -1;
  #open: Prose | undefined;

  *prose({ type, text }: Prose): Generator<Chunk> {
    if (this.#open?.type !== type) {
      yield* this.#close();
      this.#open = { type, text: "" };
      yield { type: "block-start", index: ++this.#index, blockType: type };
    }
    this.#open.text += text;
    if (type === "text") this.text += text;
    yield { type: `${type}-delta`, index: this.#index, text };
  }

  *toolCall(id: string, name: string, call: object): Generator<Chunk> {
    yield* this.#close();
    const index = ++this.#index;
    const json = JSON.stringify(call);
    yield { type: "block-start", index, blockType: "tool-call" };
    yield { type: "tool-call-delta", index, id, name, argumentsDelta: json };
    yield { type: "block-end", index, block: { type: "tool-call", id, name, arguments: json } };
  }

  *end(reason: StopReason, usage: Usage = NO_USAGE, resume?: unknown): Generator<Chunk> {
    yield* this.#close();
    const { costUsd: _notInDsh, pendingTokens: _sortedLater, ...tokens } = usage;
    if (Object.values(tokens).some(Boolean)) yield { type: "usage", usage: tokens };
    yield { type: "finish", reason, ...(resume ? { replayState: { response: resume } } : {}) };
  }

  *#close(): Generator<Chunk> {
    if (this.#open) yield { type: "block-end", index: this.#index, block: this.#open };
    this.#open = undefined;
  }
}
