// `/terminal` and `/resume`, and what the page's dialog asks for the same jobs.

import type { CliSession, Conversation, InTerminal, Supervisor, Words } from "../addon.ts";
import { requestFor } from "../adapter/request.ts";
import { type Command, localeOf } from "../host/commands.ts";
import type { Context } from "../host/context.ts";
import { defaultRoute } from "../host/models.ts";
import { projectionsOf } from "../host/projections.ts";
import { type Agent, type CallConfig, lastRoute } from "../host/session.ts";
import { whenLoaded } from "../host/work.ts";
import { pick } from "../words.ts";
import { picks } from "./live.ts";

const NO_AGENT = { en: "Pick an agent CLI as this session's model first.", zh: "请先为此会话选择一个智能体 CLI 作为模型。" };
const NOT_OPEN = { en: "This session is not open in dsh.", zh: "此会话未在 dsh 中打开。" };
const NOT_LISTED = {
  en: "This agent does not list its sessions. Take the id from its own interface, and type /resume ID.",
  zh: "此智能体不提供会话列表。请从它自己的界面获取 ID，然后输入 /resume ID。",
};
const NO_SESSIONS = { en: "This agent has no session in this folder.", zh: "此智能体在此文件夹中没有会话。" };
const LISTED = { en: "Type /resume ID to continue one of these:", zh: "输入 /resume ID 以继续其中一个会话：" };

function nextRoute(ctx: Context, { session }: Agent): CallConfig | undefined {
  const provider = picks.get(session.id);
  const picked = projectionsOf(ctx, session).modelSelection?.next ?? (provider ? { provider, model: "default" } : undefined);
  return picked ?? lastRoute(session) ?? defaultRoute(ctx);
}

/** The agent CLI that takes the session's next message. */
function conversationOf(ctx: Context, supervisor: Supervisor, agent: Agent, locale: string, picked?: CallConfig): Conversation {
  const config = picked ?? nextRoute(ctx, agent);
  if (!config || !supervisor.routes().some(({ id }) => id === config.provider)) throw new Error(pick(locale, NO_AGENT));
  const { session, route, cwd, wishes } = requestFor(agent, config);
  // After a failover the request is for the first pick, but the user sees the fallback, and means its sessions.
  const shown = route === config.provider ? undefined : { model: config.model, effort: config.reasoningEffort };
  return { session, route: config.provider, cwd, wishes: { ...wishes, ...shown } };
}

export function terminalCommands(ctx: Context, supervisor: Supervisor): Command[] {
  async function toTerminal(agent: Agent): Promise<string> {
    const locale = localeOf(ctx);
    const { text } = await supervisor.toTerminal(conversationOf(ctx, supervisor, agent, locale), locale);
    return pick(locale, text);
  }

  async function resume(agent: Agent, id: string): Promise<string> {
    const locale = localeOf(ctx);
    const conversation = conversationOf(ctx, supervisor, agent, locale);
    if (id.trim()) return pick(locale, await supervisor.importSession(conversation, id, locale));
    const sessions = await supervisor.listSessions(conversation.route, conversation.cwd, locale);
    if (!sessions?.length) return pick(locale, sessions ? NO_SESSIONS : NOT_LISTED);
    return [pick(locale, LISTED), ...sessions.map((session) => `${session.id}  ${session.title}`)].join("\n");
  }

  return [
    { name: "terminal", description: "Continue this conversation in the agent CLI's own interface", run: toTerminal },
    { name: "resume", description: "Bring in one of the agent CLI's own sessions, or list them", hint: "[ID]", run: resume },
  ];
}

/** `selection` is what the page's model picker shows. */
export interface Asked {
  session: string;
  selection: CallConfig;
  language: string;
}

export interface TerminalCalls {
  toTerminal(asked: Asked): Promise<InTerminal>;
  listSessions(asked: Asked): Promise<CliSession[] | null>;
  importSession(asked: Asked & { id: string }): Promise<Words>;
}

export function terminalCalls(ctx: Context, supervisor: () => Supervisor): TerminalCalls {
  async function conversation({ session, selection, language }: Asked): Promise<Conversation> {
    const agent = await whenLoaded(ctx, session);
    if (!agent) throw new Error(pick(language, NOT_OPEN));
    return conversationOf(ctx, supervisor(), agent, language, selection);
  }

  return {
    toTerminal: async (asked) => supervisor().toTerminal(await conversation(asked), asked.language),
    async listSessions(asked) {
      const { route, cwd } = await conversation(asked);
      return (await supervisor().listSessions(route, cwd, asked.language)) ?? null;
    },
    importSession: async (asked) => supervisor().importSession(await conversation(asked), asked.id, asked.language),
  };
}
