// Reads an external turn into the order in which dsh is to show it.

import { randomUUID } from "node:crypto";

import type { AgentRequest, Finish, Notice, Tool, TurnEvent, Usage } from "../addon.ts";
import type { Turn } from "../api.ts";
import { emit } from "../core.ts";
import { messageOf } from "../host/context.ts";
import { addUsage, NO_USAGE, type Prose } from "./chunks.ts";

export interface Card {
  type: "card";
  /** dsh's id for the call. The agent's own may repeat across turns, or hold characters that a provider refuses. */
  callId: string;
  tool: Tool;
  /** An earlier card announced this call and was closed before its result came. */
  late: boolean;
}

export type Item = Prose | Card | ({ type: "notice" } & Notice);

/** A request, and what must be on the screen before it is put to the user. */
export interface Waiting {
  request: AgentRequest;
  after: Item | undefined;
}

export class Feed {
  readonly turn: Turn;
  /** What is not shown yet. The turn's end comes after all of it. */
  readonly items: Item[] = [];
  /** The requests that the agent still waits on, each with the signal that withdraws it. */
  readonly requests = new Map<string, Waiting & { withdrawal: AbortController }>();
  finish: Finish | undefined;
  usage = NO_USAGE;
  readonly #session: string;
  #unreported = NO_USAGE;
  #running = new Map<string, Card>();
  #detached = new Set<string>();
  #reading = false;
  #change = Promise.withResolvers<void>();

  constructor(turn: Turn, session: string) {
    this.turn = turn;
    this.#session = session;
  }

  /** Resolves at the next batch or `wake`. Reading only on demand lets a slow dsh slow the agent. */
  async changed(withinMs?: number): Promise<void> {
    if (!this.#reading && !this.finish) void this.#read();
    const timer = withinMs === undefined ? undefined : setTimeout(() => this.wake(), withinMs);
    await this.#change.promise;
    clearTimeout(timer);
  }

  wake(): void {
    this.#change.resolve();
    this.#change = Promise.withResolvers();
  }

  /** What was spent since the last call. */
  takeUsage(): Usage {
    const usage = this.#unreported;
    this.#unreported = NO_USAGE;
    return usage;
  }

  /** Gives up waiting on a card. The tool's result will get a card of its own. */
  detach({ tool }: Card): void {
    if (this.#running.delete(tool.id)) this.#detached.add(tool.id);
  }

  withdraw(id: string): void {
    this.requests.get(id)?.withdrawal.abort();
    this.requests.delete(id);
    this.wake();
  }

  withdrawAll(): void {
    for (const id of this.requests.keys()) this.withdraw(id);
  }

  async #read(): Promise<void> {
    this.#reading = true;
    try {
      const batch = await this.turn.next();
      if (batch.length === 0) throw new Error("the turn ended without a result");
      for (const event of batch) this.#take(event);
    } catch (error) {
      this.turn.cancel();
      const failure = { message: messageOf(error), exit: null, stderr: null, hint: null, hadEffects: true };
      this.#take({ type: "finish", reason: "failed", failure: { ...failure, stage: "turn", cause: "internal" } });
    }
    this.#reading = false;
    this.wake();
  }

  #take(event: TurnEvent): void {
    const last = this.items.at(-1);
    switch (event.type) {
      case "text":
      case "reasoning":
        if (last?.type === event.type) last.text += event.text;
        else if (event.text) this.items.push({ ...event });
        break;
      case "tool":
        this.#card(event);
        break;
      case "request": {
        const after = event.kind === "permission" ? this.#card({ ...event.tool, status: "running" }) : last;
        this.requests.set(event.id, { request: event, after, withdrawal: new AbortController() });
        break;
      }
      case "withdrawn":
        this.withdraw(event.id);
        break;
      case "usage":
        this.usage = addUsage(this.usage, event);
        this.#unreported = addUsage(this.#unreported, event);
        emit("usage", { session: this.#session, usage: addUsage(NO_USAGE, event) });
        break;
      case "notice":
        this.items.push(event);
        break;
      case "finish": {
        const { type: _type, ...finish } = event;
        this.finish = finish;
        this.withdrawAll();
      }
    }
  }

  #card(tool: Tool): Card {
    let card = this.#running.get(tool.id);
    if (card) card.tool = tool;
    else {
      const callId = `call_${randomUUID().replaceAll("-", "")}`;
      card = { type: "card", callId, tool, late: this.#detached.delete(tool.id) && tool.status !== "running" };
      this.items.push(card);
    }
    if (tool.status === "running") this.#running.set(tool.id, card);
    else this.#running.delete(tool.id);
    return card;
  }
}
