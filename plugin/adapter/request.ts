// Turns dsh's model request into the core's.

import type { Message, Part, RouteInfo, TurnRequest } from "../addon.ts";
import type { Supervisor } from "../api.ts";
import { termsOf } from "../director/child.ts";
import { isOrderToReport } from "../host/children.ts";
import { type Context, messageOf } from "../host/context.ts";
import { isInstruction, type ModelRequest, readImage } from "../host/llm.ts";
import type { Agent, Block, CallConfig } from "../host/session.ts";
import { cwdOf, isHeadless, isSubagent, parentOf, rootOf, textOf } from "../host/session.ts";
import { sourceName } from "../names.ts";
import { rightsOf } from "./rights.ts";

/** dsh reads a session's log as one string, of at most 512 MiB. It stores a reply twice, and JSON may take six bytes for one. */
const MAX_OUTPUT_BYTES = 32 << 20;

export function isAttended(agent: Agent): boolean {
  return !isSubagent(agent.session) && !isHeadless(agent.ctx);
}

/** A request for the agent's conversation as it stands now, without messages. */
export function requestFor(agent: Agent, { provider, model, reasoningEffort }: CallConfig): TurnRequest {
  const { session } = agent;
  const attended = isAttended(agent);
  const terms = isSubagent(session) ? termsOf(agent) : undefined;
  return {
    session: session.id,
    route: provider,
    parent: parentOf(session),
    root: rootOf(agent.ctx, session),
    cwd: cwdOf(agent.ctx, session),
    messages: [],
    attended,
    awaitBackground: !attended,
    replaceable: terms?.replaceable,
    maxOutputBytes: MAX_OUTPUT_BYTES,
    wishes: {
      model,
      effort: reasoningEffort,
      ...terms?.wishes,
      ...rightsOf(agent),
    },
  };
}

/** The request for a turn, with only the part of the history that the agent may not have seen. */
export async function turnRequest(
  supervisor: Supervisor,
  agent: Agent,
  request: ModelRequest,
  route: RouteInfo | undefined,
): Promise<TurnRequest> {
  const { messages } = request;
  const lastSeen = supervisor.lastSeen(agent.session.id, request.provider);
  const from = lastSeen ? messages.findLastIndex(({ id }) => id === lastSeen) : 0;
  const recent = await convert(agent.ctx, from > 0 ? messages.slice(from) : messages);
  request.signal?.throwIfAborted();
  const system = route?.forwardSystemPrompt ? systemPromptOf(request) : undefined;
  return { ...requestFor(agent, request), messages: recent, partial: from > 0, system };
}

export function systemPromptOf({ system, messages, tools }: ModelRequest): string {
  const logged = messages.filter(isInstruction).map(({ content }) => textOf(content));
  const schemas = tools?.length ? `Tools of the host:\n${JSON.stringify(tools)}` : undefined;
  return [system, ...logged, schemas].filter(Boolean).join("\n\n");
}

export async function convert(ctx: Context, messages: ModelRequest["messages"]): Promise<Message[]> {
  const converted: Message[] = [];
  for (const message of messages) {
    if (isInstruction(message)) continue;
    const { id, role, source, content } = message;
    const parts: Part[] = [];
    // Newer hosts give a tool's result a role of its own instead of a block.
    if (role === "tool") parts.push({ type: "toolResult", text: textOf(content) });
    else
      for (const block of content)
        parts.push(...(block.type === "image" ? [await imagePart(ctx, block.attachment)] : partsOf(block)));
    converted.push({
      id,
      source: source && sourceName(source),
      route: source?.kind === "model" ? source.provider : undefined,
      resume: source?.replayState?.response,
      parts,
    });
  }
  return converted;
}

function partsOf(block: Block): Part[] {
  switch (block.type) {
    case "text":
      return isOrderToReport(block) ? [] : [{ type: "text", text: block.text }];
    case "tool-call":
      return [{ type: "toolCall", name: block.name, arguments: block.arguments }];
    case "tool-result":
      return [{ type: "toolResult", text: textOf(block.content) }];
    default:
      return [];
  }
}

/** One lost attachment must not make the whole conversation unusable. */
async function imagePart(ctx: Context, attachment: unknown): Promise<Part> {
  try {
    return { type: "image", ...(await readImage(ctx, attachment)) };
  } catch (error) {
    return { type: "text", text: `[An image was attached here but could not be read: ${messageOf(error)}]` };
  }
}
