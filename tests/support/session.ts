// One conversation in a running `dsh web`.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import type { Request } from "./api/api.ts";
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

/** From 0.2 the message is the result; before, it holds the result as a block. */
export function toolResultOf({ message }) {
  const result = message.role === "tool" ? message : message.content[0];
  return { callId: result.toolCallId, text: textOf(result.content), isError: result.isError === true };
}

function summarize(events: SessionEvent[]) {
  const data = (type: string) => events.filter((event) => event.type === type).map((event) => event.data);
  const blocks = data("assistant/message").flatMap(({ message }) => message.content);
  return {
    events,
    /** All the assistant's text, over every step. */
    text: textOf(blocks),
    reasoning: textOf(blocks, "reasoning"),
    toolCalls: data("tool/call"),
    toolResults: data("tool/result")
      .map(toolResultOf)
      .map(({ text, isError }) => ({ text, isError })),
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

export class Session {
  readonly web: Web;
  readonly id: string;

  constructor(web: Web, id: string) {
    this.web = web;
    this.id = id;
  }

  #call(method: string, request?: object) {
    return this.web.call(method, { sessionId: this.id, ...request });
  }

  /** Sends text, or dsh's content parts. `turn()` waits for the end of the turn that takes the message in. */
  async send(prompt: string | object[], mode: "queue" | "steer" = "queue") {
    const rpcId = randomUUID();
    const live = await this.web.api.follow(this.id);
    const content = typeof prompt === "string" ? [{ type: "text", text: prompt }] : prompt;
    await this.web.api.prompt(rpcId, { sessionId: this.id, mode, content });
    const isOurs = ({ type, data }: SessionEvent) => type === "user/message" && data.source.rpcId === rpcId;
    const ended = () => endedTurns(live.events).find((turn) => turn.some(isOurs));
    return { turn: async () => summarize(await this.web.until(ended, `the turn of ${JSON.stringify(prompt).slice(0, 200)}`)) };
  }

  /** Sends a message and waits for the end of its turn. */
  async prompt(prompt: string | object[]) {
    return (await this.send(prompt)).turn();
  }

  /** Waits until the latest turn has streamed `text`. */
  async streamed(text: string) {
    const live = await this.web.api.follow(this.id);
    await this.web.until(() => live.text.includes(text), `the text ${text}`);
  }

  /** The stored log. */
  events() {
    return this.web.api.history(this.id);
  }

  /** Every turn that has ended, whoever started it. */
  async turns() {
    return endedTurns(await this.events()).map(summarize);
  }

  /** The subagents of this session, each with its `id`, `label`, `mode`, `events` and `turns`. */
  async children() {
    const children = await this.web.api.children(this.id);
    return children.map((child) => ({ ...child, turns: endedTurns(child.events).map(summarize) }));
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
    const outcome = await this.web.api.command(this.id, line);
    assert.ok(outcome, `dsh has no command ${line}`);
    return outcome.result;
  }

  async setPermission(preset: Permission) {
    assert.equal((await this.command(`/permission ${preset}`)).kind, "success");
  }

  async setPlanMode(on: boolean) {
    assert.equal((await this.command(on ? "/plan" : "/plan off")).kind, "success");
  }

  #requests(kind: Request["kind"]) {
    return this.web.api.requests.filter((request) => request.kind === kind && request.session === this.id);
  }

  #nextOpen(kind: Request["kind"]) {
    return this.web.until(() => this.#requests(kind).find(({ open }) => open), `a request for ${kind}`);
  }

  /** The approval requests so far, each with whether it is still `open`. */
  approvals() {
    return this.#requests("approval").map(({ payload, open }) => ({ ...payload, open }));
  }

  /** Waits for the next open approval request, answers it and returns it. */
  async answerApproval(outcome: "allowed-once" | "rejected") {
    const request = await this.#nextOpen("approval");
    await this.web.api.answer(request, outcome);
    return request.payload;
  }

  /** Waits for the next open question, answers it with `selected` labels or `custom` text, and returns it. */
  async answerQuestion(reply: { selected?: string[]; custom?: string }) {
    const request = await this.#nextOpen("questions");
    const [question] = request.payload.questions;
    await this.web.api.answer(request, { answers: [{ id: question.id, selected: [], ...reply }] });
    return question;
  }
}
