// One conversation in a running `dsh web`.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import type { Web } from "./web.ts";

export type Permission = "read-only" | "workspace-write" | "danger-full-access";

export interface SessionOptions {
  provider?: string;
  model?: string;
  reasoningEffort?: string;
  cwd?: string;
  permission?: Permission;
  agentPreset?: string;
}

export interface SessionEvent {
  type: string;
  seq: number;
  data: any;
}

const textOf = (blocks, type = "text"): string => blocks.flatMap((block) => (block.type === type ? block.text : [])).join("");

function summarize(events: SessionEvent[]) {
  const data = (type: string) => events.filter((event) => event.type === type).map((event) => event.data);
  const blocks = data("assistant/message").flatMap(({ message }) => message.content);
  return {
    events,
    /** All the assistant's text, over every step. */
    text: textOf(blocks),
    reasoning: textOf(blocks, "reasoning"),
    toolCalls: data("tool/call"),
    toolResults: data("tool/result").map(
      ({
        message: {
          content: [result],
        },
      }) => ({ text: textOf(result.content), isError: result.isError === true }),
    ),
    /** dsh's reason for the end, such as `{ kind: 'completed' }`. */
    end: data("turn/end")[0].reason,
  };
}

function endedTurns(events: SessionEvent[]) {
  const turns: SessionEvent[][] = [];
  for (const event of events) {
    if (event.type === "turn/start") turns.push([]);
    if (turns.at(-1)?.at(-1)?.type !== "turn/end") turns.at(-1)?.push(event);
  }
  return turns.filter((turn) => turn.at(-1)!.type === "turn/end");
}

async function history(web: Web, method: string, address: object): Promise<SessionEvent[]> {
  const { events } = await web.call(method, { ...address, maxMessages: 10_000 });
  return events.map((entry) => entry.event);
}

export class Session {
  readonly web: Web;
  readonly id: string;
  readonly #answered = new Set<string>();

  constructor(web: Web, id: string) {
    this.web = web;
    this.id = id;
  }

  #call(method: string, payload?: object, options?: object) {
    return this.web.call(method, { sessionId: this.id, ...payload }, options);
  }

  #frames(type: string) {
    return this.web.frames.filter(({ payload }) => payload.type === type && payload.sessionId === this.id);
  }

  #liveEvents(): SessionEvent[] {
    return this.#frames("session/event").map((frame) => frame.payload.event);
  }

  /** Sends text, or dsh's content parts. `turn()` waits for the end of the turn that takes the message in. */
  async send(prompt: string | object[], mode: "queue" | "steer" = "queue") {
    const rpcId = randomUUID();
    await this.#call(
      "session.prompt",
      { mode, content: typeof prompt === "string" ? [{ type: "text", text: prompt }] : prompt },
      { rpcId },
    );
    const isOurs = ({ type, data }: SessionEvent) => type === "user/message" && data.source.rpcId === rpcId;
    const ended = () => endedTurns(this.#liveEvents()).find((turn) => turn.some(isOurs));
    return { turn: async () => summarize(await this.web.until(ended, `the turn of ${JSON.stringify(prompt).slice(0, 200)}`)) };
  }

  /** Sends a message and waits for the end of its turn. */
  async prompt(prompt: string | object[]) {
    return (await this.send(prompt)).turn();
  }

  /** Waits until the latest turn has streamed `text`. */
  streamed(text: string) {
    return this.web.until(() => {
      const events = this.#liveEvents();
      const chunks = events
        .slice(events.findLastIndex((event) => event.type === "turn/start"))
        .flatMap((event) => event.data.chunk ?? []);
      return textOf(chunks, "text-delta").includes(text);
    }, `the text ${text}`);
  }

  /** The stored log. */
  events() {
    return history(this.web, "session.history", { sessionId: this.id });
  }

  /** Every turn that has ended, whoever started it. */
  async turns() {
    return endedTurns(await this.events()).map(summarize);
  }

  /** The subagents of this session, each with its `id`, `mode`, `activity`, `events` and `turns`. */
  async children() {
    const { entries } = await this.web.call("subagent.list", { parentSessionId: this.id });
    const withLog = async (child) => {
      const events = await history(this.web, "subagent.history", {
        parentSessionId: this.id,
        childSessionId: child.id,
        mode: child.mode,
      });
      return { ...child, events, turns: endedTurns(events).map(summarize) };
    };
    return Promise.all(entries.filter((entry) => entry.kind === "child").map(withLog));
  }

  selectModel(provider: string, model = "default", reasoningEffort?: string) {
    return this.#call("session.selectModel", { provider, model, reasoningEffort });
  }

  cancel() {
    return this.#call("session.cancel");
  }

  async fork(atSeq?: number) {
    return new Session(this.web, (await this.#call("session.fork", { atSeq })).sessionId);
  }

  /** Runs a slash command such as `/compact`. */
  async command(line: string): Promise<{ kind: "success" | "error"; text?: string }> {
    const outcome = await this.web.call("commands/execute", { args: { agentId: this.id, line, images: [] } });
    assert.ok(outcome, `dsh has no command ${line}`);
    return outcome.result;
  }

  async setPermission(preset: Permission) {
    assert.equal((await this.command(`/permission ${preset}`)).kind, "success");
  }

  async setPlanMode(on: boolean) {
    assert.equal((await this.command(on ? "/plan" : "/plan off")).kind, "success");
  }

  /** The approval requests so far, answered or not. */
  approvals() {
    return this.#frames("approval/requested").map((frame) => frame.payload);
  }

  /** Waits for the next open approval request, answers it and returns it. */
  async answerApproval(outcome: "allowed-once" | "rejected") {
    const isOpen = (id: string) =>
      !this.#answered.has(id) && !this.#frames("approval/resolved").some((frame) => frame.payload.approvalId === id);
    const { rpcId, payload } = await this.web.until(
      () => this.#frames("approval/requested").find((frame) => isOpen(frame.payload.approvalId)),
      "an approval request",
    );
    this.#answered.add(payload.approvalId);
    const value = { sessionId: this.id, approvalId: payload.approvalId, outcome };
    assert.deepEqual(await this.web.post("/api/respond", { type: "client-response", rpcId, result: { ok: true, value } }), {
      accepted: true,
    });
    return payload;
  }
}
