// The model requests that are no turn of a conversation: titles, compaction and other plugins' own calls.

import { randomUUID } from "node:crypto";

import type { RouteInfo, TurnRequest } from "../addon.ts";
import { type Supervisor, title, type Turn } from "../api.ts";
import { warn } from "../core.ts";
import { type Context, messageOf } from "../host/context.ts";
import type { Chunk, ModelRequest } from "../host/llm.ts";
import { addToNextStep, type Agent, agentOf, isRunning, lastRoute, onEvent, textOf } from "../host/session.ts";
import { Reply, stopReason } from "./chunks.ts";
import { Feed } from "./feed.ts";
import { noticeMessage } from "./notice.ts";
import { convert, requestFor, systemPromptOf } from "./request.ts";

export function* localTitle({ messages }: ModelRequest): Generator<Chunk> {
  const reply = new Reply();
  yield* reply.prose({ type: "text", text: title(textOf(messages.at(-1)?.content ?? [])) });
  yield* reply.end({ kind: "stop" });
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
  const turn = supervisor.prompt(request);
  const feed = new Feed(turn, request.session);
  const reply = new Reply();
  const cancel = (): void => turn.cancel();
  signal?.addEventListener("abort", cancel);
  try {
    if (signal?.aborted) cancel();
    while (!feed.finish) {
      await feed.changed();
      for (const item of feed.items.splice(0)) if (item.type === "text" || item.type === "reasoning") yield* reply.prose(item);
    }
    yield* reply.end(stopReason(feed.finish), feed.usage);
  } finally {
    signal?.removeEventListener("abort", cancel);
    if (!feed.finish) cancel();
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
    addToNextStep(
      agent,
      noticeMessage(agent, "other", {
        en: `The agent's own session was not compacted. ${why}`,
        zh: `智能体自己的会话未能压缩。${why}`,
      }),
    );
  }
}
