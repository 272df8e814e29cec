// One external turn, played as the steps of one dsh turn.
//
// dsh shows a tool card or a notice only between model replies. So the reply is cut there, and dsh's next model
// request goes on reading the same external turn.

import type { Finish, Notice } from "../addon.ts";
import { emit, warn } from "../core.ts";
import { disarmGoal, isGoalRound } from "../host/goals.ts";
import { line } from "../host/line.ts";
import { type Chunk, isInstruction, type ModelRequest } from "../host/llm.ts";
import { addToNextStep, type Agent, type CallConfig, isHeadless, onLogged } from "../host/session.ts";
import type { Mirror, Outcome } from "../host/tools.ts";
import { isNotice } from "../web/calls.ts";
import { type CardCall, MIRROR_TOOL } from "./card.ts";
import { Reply, stopReason } from "./chunks.ts";
import { Dialogs } from "./dialogs.ts";
import type { Card, Feed } from "./feed.ts";
import { callOf, outcomeOf } from "./mirror.ts";
import { noticeMessage } from "./notice.ts";
import { convert, isAttended } from "./request.ts";

/** How long a tool's siblings get to start, so that parallel calls share a step. */
const GATHER_MS = 20;
/** How long a running tool may hold up what the agent did after starting it. */
const PATIENCE_MS = 3000;

const runs = new WeakMap<Agent, Run>();

let mirror: Mirror | undefined;

/** Until this has succeeded, tool calls are left out of a reply. */
export function enableCards(): void {
  mirror = line.mirror();
}

export function runOf(agent: Agent): Run | undefined {
  return runs.get(agent);
}

export class Run {
  readonly route: string;
  readonly #agent: Agent;
  readonly #feed: Feed;
  readonly #dialogs: Dialogs;
  readonly #undo: (() => void)[];
  readonly #denials = new Set<string>();
  #cards = new Map<string, { card: Card; call: CardCall }>();
  /** The newest message of dsh's last request. */
  #newest: string | undefined;
  /** A message came that the running turn could not take. */
  #owed = false;
  #signal: AbortSignal | undefined;
  #answer = "";
  #over = false;

  constructor(agent: Agent, config: CallConfig, feed: Feed) {
    this.route = config.provider;
    this.#agent = agent;
    this.#feed = feed;
    this.#dialogs = new Dialogs(agent, config.provider, feed);
    this.#undo = [line.pinRoute(agent, config), onLogged(agent, "turn/end", () => this.cancel())];
    runs.set(agent, this);
  }

  /** The turn began with these messages, so they are not steered into it. */
  promptedWith(request: ModelRequest): void {
    this.#newest = request.messages.at(-1)?.id;
    // Or dsh would run all 256 rounds, however soon the work was done.
    if (isGoalRound(request) && disarmGoal(this.#agent)) {
      const text = `${this.route} cannot tell dsh that a goal is reached, so it gets one round. /goal resume runs another.`;
      const textZh = `${this.route} 无法告知 dsh 目标已达成，因此只运行一轮。可用 /goal resume 再运行一轮。`;
      this.#feed.items.unshift({ type: "notice", kind: "other", text, textZh });
    }
  }

  /** Answers one model request of dsh. */
  async *step({ messages, signal }: ModelRequest): AsyncGenerator<Chunk> {
    const feed = this.#feed;
    this.#follow(signal);
    await this.#steer(messages);
    for (const { card } of this.#cards.values()) feed.detach(card);
    this.#cards = new Map();

    const reply = new Reply();
    while (!this.#over) {
      this.#dialogs.openDue();
      const item = feed.items[0];
      if (item?.type === "notice") return yield* this.#showNotices(reply);
      if (item?.type === "card") {
        if (mirror) return yield* this.#showCards(reply, mirror);
        feed.items.shift();
        if (reply.text) yield* reply.prose({ type: "text", text: "\n\n" });
      } else if (item) {
        feed.items.shift();
        yield* reply.prose(item);
        if (reply.text) this.#answer = reply.text;
      } else if (feed.finish) return yield* this.#conclude(reply, feed.finish);
      else await feed.changed();
    }
    yield* reply.end(stopReason({ reason: "cancelled" }));
  }

  /** dsh has given the turn up. */
  cancel(): void {
    if (this.#over) return;
    this.#leave();
    this.#feed.turn.cancel();
    void this.#drain();
  }

  #follow(signal: AbortSignal | undefined): void {
    if (!signal || signal === this.#signal) return;
    this.#signal = signal;
    const cancel = (): void => this.cancel();
    signal.addEventListener("abort", cancel);
    this.#undo.push(() => signal.removeEventListener("abort", cancel));
    if (signal.aborted) cancel();
  }

  /** Hands the agent what dsh has added to the conversation since its last request. */
  async #steer(messages: ModelRequest["messages"]): Promise<void> {
    const known = this.#newest;
    this.#newest = messages.at(-1)?.id;
    const from = messages.findLastIndex(({ id, role }) => id === known || role === "assistant") + 1;
    const spoken = messages.slice(from).filter((message) => !isInstruction(message));
    const added = spoken.filter(({ source }) => source?.kind !== "tool" && !isNotice(source));
    if (added.length === 0 || this.#owed) return;
    this.#owed = !(await this.#feed.turn.steer(await convert(this.#agent.ctx, added)));
  }

  async *#showCards(reply: Reply, mirrorForStep: Mirror): AsyncGenerator<Chunk> {
    const { items, finish } = this.#feed;
    const [only] = items;
    if (items.length === 1 && only?.type === "card" && only.tool.status === "running" && !finish)
      await this.#feed.changed(GATHER_MS);
    mirrorForStep(this.#agent, MIRROR_TOOL, (callId) => this.#outcome(callId));
    for (let card = items[0]; card?.type === "card"; card = items[0]) {
      items.shift();
      const call = callOf(card.tool);
      this.#cards.set(card.callId, { card, call });
      yield* reply.toolCall(card.callId, MIRROR_TOOL, call);
    }
    yield* reply.end({ kind: "tool-calls" }, this.#feed.takeUsage());
  }

  async #outcome(callId: string): Promise<Outcome> {
    const shown = this.#cards.get(callId);
    if (!shown) throw new Error(`${MIRROR_TOOL} only shows what an external agent did`);
    const feed = this.#feed;
    let deadline: number | undefined;
    while (shown.card.tool.status === "running" && !this.#over && !feed.finish) {
      this.#dialogs.openDue();
      const holdsUp = !this.#dialogs.waiting && feed.items.some((item) => item.type !== "card" || !item.late);
      deadline = holdsUp ? (deadline ?? performance.now() + PATIENCE_MS) : undefined;
      const left = deadline && deadline - performance.now();
      if (left !== undefined && left <= 0) break;
      await feed.changed(left);
    }
    if (shown.card.tool.status === "running") feed.detach(shown.card);
    return outcomeOf(shown.card.tool, shown.call, !this.#over && !feed.finish);
  }

  *#showNotices(reply: Reply): Generator<Chunk> {
    const { items } = this.#feed;
    for (let notice = items[0]; notice?.type === "notice"; notice = items[0]) {
      items.shift();
      this.#tell(notice);
      if (notice.kind === "denied") this.#denials.add(notice.text);
      else if (isHeadless(this.#agent.ctx) && notice.kind !== "background") warn(notice.text);
    }
    yield* reply.end({ kind: "stop" }, this.#feed.takeUsage());
  }

  /** A waiting message also makes dsh take another step. */
  #tell({ kind, text: en, textZh: zh }: Notice): void {
    addToNextStep(this.#agent, noticeMessage(this.#agent, kind, { en, zh }));
  }

  *#conclude(reply: Reply, finish: Finish): Generator<Chunk> {
    const feed = this.#feed;
    const complete = finish.reason === "done" || finish.reason === "maxTokens";
    // Whoever delegated, and headless dsh, gets only the last reply.
    if (!isAttended(this.#agent) && (complete || this.#denials.size > 0)) {
      const text = [reply.text ? "" : this.#answer, ...this.#denials].join("\n\n");
      this.#denials.clear();
      if (text) yield* reply.prose({ type: "text", text: reply.text ? text : text.trimStart() });
    }
    if (!complete && reply.text) {
      // dsh drops the text of a step that fails, so the failure gets a step of its own.
      this.#tell({ kind: "other", text: `${this.route} did not finish this reply.`, textZh: `${this.route} 没有完成这条回复。` });
      return yield* reply.end({ kind: "stop" }, feed.takeUsage());
    }
    this.#leave();
    this.#announce(finish);
    if (complete && this.#owed) {
      const text = `${this.route} now gets the message that came during its turn.`;
      this.#tell({ kind: "other", text, textZh: `现在把这一轮期间收到的消息交给 ${this.route}。` });
    }
    yield* reply.end(stopReason(finish), feed.takeUsage(), complete ? feed.turn.resumeState() : undefined);
  }

  #leave(): void {
    this.#over = true;
    runs.delete(this.#agent);
    for (const undo of this.#undo) undo();
    this.#feed.withdrawAll();
    this.#feed.wake();
  }

  async #drain(): Promise<void> {
    while (!this.#feed.finish) await this.#feed.changed();
    this.#announce(this.#feed.finish);
  }

  #announce(finish: Finish): void {
    emit("turnEnd", { session: this.#agent.session.id, route: this.route, finish, usage: this.#feed.usage });
  }
}
