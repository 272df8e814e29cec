// The model requests that are no turn of a conversation: titles, compaction and other plugins' own calls.

import { randomUUID } from "node:crypto";

import { addon, type Chunk, type Progress, type RouteInfo, type Supervisor, type TurnRequest } from "../addon.ts";
import { emit, warn } from "../core.ts";
import { viaCourier } from "../courier.ts";
import { type Context, messageOf } from "../host/context.ts";
import type { ModelRequest } from "../host/llm.ts";
import { addToNextStep, type Agent, agentOf, isRunning, lastRoute, onEvent, textOf } from "../host/session.ts";
import { noticeMessage } from "./notice.ts";
import { historyOf, requestFor, systemPromptOf } from "./request.ts";

export function localTitle({ messages }: ModelRequest): Chunk[] {
  return addon().titleReply(textOf(messages.at(-1)?.content ?? []));
}

export function summary(supervisor: Supervisor, agent: Agent, request: ModelRequest): AsyncGenerator<Chunk> {
  return plainReply(agent.ctx, supervisor, { ...requestFor(agent, request), attended: false, purpose: "summary" }, request);
}

/** A call from outside any conversation gets a read-only agent of its own, which ends with the reply. */
export async function* detachedCall(ctx: Context, supervisor: Supervisor, request: ModelRequest): AsyncGenerator<Chunk> {
  const session = `call-${randomUUID()}`;
  // Here the system prompt is the caller's instruction, not dsh's own.
  const text = systemPromptOf({ ...request, tools: [] });
  const messages: TurnRequest["messages"] = text ? [{ parts: [{ type: "text", text }] }] : [];
  const wishes = { model: request.model, effort: request.reasoningEffort, access: "read-only" } as const;
  try {
    yield* plainReply(ctx, supervisor, { session, route: request.provider, messages, wishes, awaitBackground: true }, request);
  } finally {
    await supervisor.close(session);
  }
}

type Asked = Pick<ModelRequest, "messages" | "signal">;

async function* plainReply(ctx: Context, supervisor: Supervisor, request: TurnRequest, { messages, signal }: Asked) {
  const player = supervisor.play(request, await historyOf(ctx, messages), { route: request.route });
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
    const request: TurnRequest = { ...requestFor(agent, config), attended: false, purpose: "compact" };
    reportCompaction(agent, plainReply(ctx, supervisor, request, { messages: [] })).catch((error) => warn(messageOf(error)));
  });
}

async function reportCompaction(agent: Agent, reply: AsyncIterable<Chunk>): Promise<void> {
  for await (const chunk of reply) {
    if (chunk.type !== "finish" || chunk.reason.kind !== "error") continue;
    const why = chunk.reason.failure.message;
    const text = { en: `The agent's own session was not compacted. ${why}`, zh: `智能体自己的会话未能压缩。${why}` };
    addToNextStep(agent, noticeMessage(agent, "other", text));
  }
}
