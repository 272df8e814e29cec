// The model requests that are no turn of a conversation: titles, compaction and other plugins' own calls.

import { randomUUID } from "node:crypto";

import { addon, type Chunk, type Progress, type RouteInfo, type TurnRequest } from "../addon.ts";
import type { Supervisor, Turn } from "../api.ts";
import { emit, warn } from "../core.ts";
import { viaCourier } from "../courier.ts";
import { type Context, messageOf } from "../host/context.ts";
import type { ModelRequest } from "../host/llm.ts";
import { addToNextStep, type Agent, agentOf, isRunning, lastRoute, onEvent, textOf } from "../host/session.ts";
import { noticeMessage } from "./notice.ts";
import { convert, requestFor, systemPromptOf } from "./request.ts";

export function localTitle({ messages }: ModelRequest): Chunk[] {
  return addon().titleReply(textOf(messages.at(-1)?.content ?? []));
}

export async function* summary(supervisor: Supervisor, agent: Agent, request: ModelRequest): AsyncGenerator<Chunk> {
  const messages = await convert(agent.ctx, request.messages);
  yield* plainReply(supervisor, { ...requestFor(agent, request), messages, attended: false, purpose: "summary" }, request.signal);
}

/** A call from outside any conversation gets a read-only agent of its own, which ends with the reply. */
export async function* detachedCall(ctx: Context, supervisor: Supervisor, request: ModelRequest): AsyncGenerator<Chunk> {
  const session = `call-${randomUUID()}`;
  const messages = await convert(ctx, request.messages);
  // Here the system prompt is the caller's instruction, not dsh's own.
  const instruction = systemPromptOf({ ...request, tools: [] });
  if (instruction) messages.unshift({ parts: [{ type: "text", text: instruction }] });
  const wishes = { model: request.model, effort: request.reasoningEffort, access: "read-only" } as const;
  try {
    yield* plainReply(supervisor, { session, route: request.provider, messages, wishes, awaitBackground: true }, request.signal);
  } finally {
    await supervisor.close(session);
  }
}

async function* plainReply(supervisor: Supervisor, request: TurnRequest, signal?: AbortSignal): AsyncGenerator<Chunk> {
  const player = supervisor.native.play(request, { route: request.route });
  const cancel = (): void => player.cancel();
  signal?.addEventListener("abort", cancel);
  try {
    if (signal?.aborted) cancel();
    for (let progress; !progress?.isDone;) {
      progress = await viaCourier<Progress>((ticket) => player.advance(ticket, { until: "plainReply" }));
      for (const cue of progress.cues) if (cue.type === "spent") emit("usage", { session: request.session, usage: cue.usage });
      yield* progress.chunks;
    }
  } finally {
    signal?.removeEventListener("abort", cancel);
    cancel();
  }
}

/** After `/compact`, whichever model wrote dsh's summary, the agent compacts its own session too. */
export function compactAlongside(ctx: Context, supervisor: Supervisor, routeOf: (id: string) => RouteInfo | undefined): void {
  onEvent(ctx, (session, event) => {
    if (event.type !== "compaction/summary") return;
    const agent = agentOf(ctx, session.id);
    const config = lastRoute(session);
    // Automatic compaction runs inside a turn.
    if (!agent || isRunning(agent) || !config || !routeOf(config.provider)?.keepsSession) return;
    const turn = supervisor.prompt({ ...requestFor(agent, config), attended: false, purpose: "compact" });
    reportCompaction(agent, turn).catch((error: unknown) => warn(messageOf(error)));
  });
}

async function reportCompaction(agent: Agent, turn: Turn): Promise<void> {
  for await (const event of turn) {
    if (event.type !== "finish" || event.reason !== "failed") continue;
    const why = event.failure.message;
    const text = { en: `The agent's own session was not compacted. ${why}`, zh: `智能体自己的会话未能压缩。${why}` };
    addToNextStep(agent, noticeMessage(agent, "other", text));
  }
}
