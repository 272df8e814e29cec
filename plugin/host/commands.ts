// dsh's slash commands, and what they need to know about the user and the log.

import { type Context, hostModule, messageOf, service } from "./context.ts";
import { line } from "./line.ts";
import { type Agent, cwdOf } from "./session.ts";

export interface Command {
  name: string;
  description: string;
  /** What may follow the name. */
  hint?: string;
  /** Returns the text for the user, or throws it. */
  run(agent: Agent, input: string): string | Promise<string>;
}

/** Offers the command until the row is unloaded. Throws if dsh cannot. */
export function registerCommand(ctx: Context, { name, description, hint, run }: Command): void {
  const commands = service<{ register(definition: object): unknown }>(ctx, "commands", "register");
  if (!commands) throw new Error("this dsh takes no commands from plugins");
  const handler = async ({ agent, rawInput }: { agent: Agent; rawInput: string }): Promise<object> => {
    try {
      return { kind: "success", text: await run(agent, rawInput) };
    } catch (error) {
      return { kind: "error", text: messageOf(error) };
    }
  };
  commands.register({ name, description, ...(hint && { input: { hint } }), handler });
}

/** dsh's page answers these by itself, and its server does not know them. */
const PAGE_COMMANDS = ["model", "file"];

/** What dsh takes for its own after a slash in the agent's composer: its commands and its skills. */
export async function takenNames(ctx: Context, agent: Agent): Promise<string[]> {
  type Named = readonly { name: string }[];
  const commands = service<{ list(agent: Agent): Named }>(ctx, "commands", "list")?.list(agent) ?? [];
  const skills = service<{ list(where: object): Promise<Named> }>(agent.ctx, "skills", "list");
  const found = (await skills?.list({ cwd: cwdOf(ctx, agent.session), scope: agent })) ?? [];
  return [...PAGE_COMMANDS, ...[...commands, ...found].map(({ name }) => name)];
}

let pageLanguage: string | undefined;

/** A page knows its browser's language, which dsh's settings do not hold. */
export function setPageLanguage(language: string): void {
  pageLanguage = language;
}

/** The language of the page that was used last, else the one picked in dsh's settings, else the system's. */
export function localeOf(ctx: Context): string {
  if (pageLanguage) return pageLanguage;
  return line.settings.locale(ctx) ?? new Intl.DateTimeFormat().resolvedOptions().locale;
}

/** dsh refuses a log with an event type that it does not know, and has no call to add one but the set itself. */
export async function acceptEventType(ctx: Context, type: string): Promise<void> {
  const { KNOWN_SESSION_EVENT_TYPES: known } = await hostModule<{ KNOWN_SESSION_EVENT_TYPES?: unknown }>(ctx, "dsh-session");
  if (!(known instanceof Set)) throw new Error(`this dsh cannot be taught the event ${type}`);
  known.add(type);
}
