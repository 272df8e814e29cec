// Binds the playback of an agent CLI's turn (src/dsh/playback.rs) to the dsh turn that shows it.

import type { AgentRequest, Answer, CardResult, Chunk, Cue, PlaybackOptions, Player, Progress, Wait } from "../addon.ts";
import { emit, warn } from "../core.ts";
import { viaCourier } from "../courier.ts";
import { childOf } from "../director/child.ts";
import { outputSchemaOf } from "../host/children.ts";
import { messageOf } from "../host/context.ts";
import { line } from "../host/line.ts";
import { addedSince, type ModelRequest } from "../host/llm.ts";
import { addToNextStep, type Agent, type CallConfig, isHeadless, onLogged } from "../host/session.ts";
import { mirrorForStep } from "../host/tools.ts";
import { isNotice, MIRROR_TOOL } from "../names.ts";
import { ask } from "./dialogs.ts";
import { noticeMessage } from "./notice.ts";
import { configOf } from "./picks.ts";
import { historyOf, isAttended } from "./request.ts";

const runs = new WeakMap<Agent, Run>();

export function runOf(agent: Agent): Run | undefined {
  return runs.get(agent);
}

export function playbackOptions(agent: Agent, route: string): PlaybackOptions {
  const [lastReplyOnly, hasOutputTool] = [!isAttended(agent), outputSchemaOf(agent) !== undefined];
  const worktree = childOf(agent)?.worktree;
  return { route, worktree, showsCards: !line.refuseCards, lastReplyOnly, hasOutputTool, isHeadless: isHeadless(agent.ctx) };
}

export class Run {
  readonly #agent: Agent;
  #config: CallConfig;
  readonly #onMove: ((config: CallConfig) => void) | undefined;
  readonly #player: Player;
  readonly #undo: (() => void)[] = [];
  /** By the id of a request, what closes its dialog. */
  readonly #dialogs = new Map<string, AbortController>();
  /** The model request that prompted the turn, if one did, and dsh's latest. */
  readonly #prompt: ModelRequest | undefined;
  #request: ModelRequest | undefined;
  #signal: AbortSignal | undefined;
  #isOver = false;

  /** `onMove` hears when the turn moves to a fallback, or back from one. */
  constructor(
    agent: Agent,
    { provider, model, reasoningEffort }: CallConfig,
    player: Player,
    prompt?: ModelRequest,
    onMove?: (config: CallConfig) => void,
  ) {
    this.#onMove = onMove;
    this.#agent = agent;
    this.#config = { provider, model, reasoningEffort };
    this.#player = player;
    this.#request = this.#prompt = prompt;
  }

  /** Takes the steps of the agent's current dsh turn. */
  start(): void {
    const agent = this.#agent;
    runs.set(agent, this);
    this.#undo.push(line.pinRoute(agent, this.#config), onLogged(agent, "turn/end", this.cancel), () => runs.delete(agent));
  }

  /** Reads a turn that waits in dsh's queue, since a prompt ahead of it may wait for it to end. */
  readAhead(): void {
    void this.#until({ until: "start" });
  }

  /** Refuses the requests of a queued turn if a prompt for the same agent runs first. That would wait for them for ever. */
  makeWay(): void {
    const running = runOf(this.#agent);
    if (running && running !== this && running.#config.provider === this.#config.provider) this.#player.refuseRequests();
  }

  /** Answers one model request of dsh. */
  async *step(request: ModelRequest): AsyncGenerator<Chunk> {
    this.#follow(request.signal);
    const added = addedSince(request, this.#request).filter(({ source }) => !isNotice(source));
    this.#request = request;
    if (added.length > 0) await this.#player.steer(await historyOf(this.#agent.ctx, added));
    this.#player.beginStep();
    for (let progress; !progress?.isDone;) {
      progress = await this.#advance({ until: "step" });
      for (const chunk of progress.chunks) yield chunk;
    }
  }

  /** dsh has given the turn up. */
  readonly cancel = (): void => {
    if (this.#isOver) return;
    this.#leave();
    this.#player.cancel();
    void this.#until({ until: "end" });
  };

  #follow(signal: AbortSignal | undefined): void {
    if (!signal || signal === this.#signal) return;
    this.#signal = signal;
    signal.addEventListener("abort", this.cancel);
    this.#undo.push(() => signal.removeEventListener("abort", this.cancel));
    if (signal.aborted) this.cancel();
  }

  async #advance(wait: Wait): Promise<Progress> {
    const progress = await viaCourier<Progress>((ticket) => this.#player.advance(ticket, wait));
    for (const cue of progress.cues) this.#act(cue);
    return progress;
  }

  async #until(wait: Wait): Promise<CardResult | undefined> {
    const { isDone, result } = await this.#advance(wait);
    return isDone ? result : this.#until(wait);
  }

  #act(cue: Cue): void {
    const agent = this.#agent;
    if (cue.type === "spent") emit("usage", { session: agent.id, usage: cue.usage });
    else if (cue.type === "ended") {
      this.#leave();
      emit("turnEnd", { session: agent.id, finish: cue.finish });
    } else if (cue.type === "notice") addToNextStep(agent, noticeMessage(agent, cue.kind, cue.text));
    else if (cue.type === "warn") warn(cue.text);
    else if (cue.type === "withdraw") this.#dialogs.get(cue.id)?.abort();
    // The rest may have been on its way when dsh cancelled the turn.
    else if (this.#isOver) return;
    else if (cue.type === "route") this.#move(configOf(cue.runsOn));
    else if (cue.type === "cards") mirrorForStep(agent, MIRROR_TOOL, (callId) => this.#until({ until: "card", callId }));
    else if (cue.type === "ask") this.#ask(cue.request, cue.callId);
    else if (cue.type === "unshown") this.makeWay();
    else void this.#supplyHistory();
  }

  #move(config: CallConfig): void {
    this.#config = config;
    this.#onMove?.(config);
    this.#undo.push(line.pinRoute(this.#agent, config));
  }

  #ask(request: AgentRequest, callId: string): void {
    const dialog = new AbortController();
    this.#dialogs.set(request.id, dialog);
    const answer = (given: Answer): void => {
      if (!dialog.signal.aborted) this.#player.answer(request.id, given);
      dialog.abort();
    };
    ask(this.#agent, this.#config.provider, request, { callId, signal: dialog.signal, answer }).then(answer, (error: unknown) => {
      warn(`could not ask the user: ${messageOf(error)}`);
      answer({ kind: "unavailable" });
    });
  }

  async #supplyHistory(): Promise<void> {
    try {
      this.#player.supplyHistory(await historyOf(this.#agent.ctx, this.#prompt?.messages ?? []));
    } catch (error) {
      this.#player.fail(messageOf(error));
    }
  }

  #leave(): void {
    this.#isOver = true;
    for (const undo of this.#undo.splice(0)) undo();
    for (const dialog of this.#dialogs.values()) dialog.abort();
  }
}
