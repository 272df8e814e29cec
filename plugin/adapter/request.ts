// Turns dsh's model request into the core's.

import type { DshHistory, TurnRequest } from "../addon.ts";
import { termsOf } from "../director/child.ts";
import { withoutOrderToReport } from "../host/children.ts";
import { type Context, messageOf } from "../host/context.ts";
import { isInstruction, type ModelRequest, readImage } from "../host/llm.ts";
import type { Agent, CallConfig } from "../host/session.ts";
import { cwdOf, isHeadless, isSubagent, parentOf, rootOf, textOf } from "../host/session.ts";
import { pickedFor } from "./picks.ts";
import { rightsOf } from "./rights.ts";

/** dsh reads a session's log as one string, of at most 512 MiB. It stores a reply twice, and JSON may take six bytes for one. */
const MAX_OUTPUT_BYTES = 32 << 20;

export function isAttended(agent: Agent): boolean {
  return !isSubagent(agent.session) && !isHeadless(agent.ctx);
}

/** A request for the agent's conversation as it stands now, without messages. */
export function requestFor(agent: Agent, config: CallConfig): TurnRequest {
  const { provider, model, reasoningEffort } = pickedFor(agent, config);
  const { session } = agent;
  const attended = isAttended(agent);
  const terms = isSubagent(session) ? termsOf(agent) : undefined;
  return {
    session: session.id,
    route: provider,
    parent: parentOf(session),
    root: rootOf(agent),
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

export function systemPromptOf({ system, messages, tools }: ModelRequest): string {
  const logged = messages.filter(isInstruction).map(({ content }) => textOf(content));
  const schemas = tools?.length ? `Tools of the host:\n${JSON.stringify(tools)}` : undefined;
  return [system, ...logged, schemas].filter(Boolean).join("\n\n");
}

/** The messages of a conversation as the core takes them, with their images read. */
export async function historyOf(ctx: Context, all: ModelRequest["messages"]): Promise<DshHistory> {
  const messages = all.filter((message) => !isInstruction(message)).map(withoutOrderToReport);
  const blocks = messages.flatMap(({ role, content }) => (role === "tool" ? [] : content));
  const images: DshHistory["images"] = [];
  for (const block of blocks) if (block.type === "image") images.push(await readImage(ctx, block.attachment).catch(messageOf));
  return { messages, images };
}
