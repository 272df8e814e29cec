// What the page may ask of the plugin. The page takes the types of its calls from here.

import type { Decision, Grouping, Language, Range, Section, SettingsChange, Supervisor } from "../addon.ts";
import { allowForConversation, pendingApproval } from "../adapter/dialogs.ts";
import { requestFor } from "../adapter/request.ts";
import { warm } from "../adapter/warm.ts";
import { addStarterRoles, importRoles } from "../commands/roles.ts";
import { describeProblem, problems } from "../core.ts";
import { checkAhead } from "../director/check.ts";
import { currentDirector, type Director } from "../director/state.ts";
import { factsOf } from "../facts.ts";
import { setPageLanguage, takenNames } from "../host/commands.ts";
import { type Context, messageOf } from "../host/context.ts";
import { workspaceOf } from "../host/logs.ts";
import { providerNames, providersOf } from "../host/models.ts";
import { agentOf, type CallConfig } from "../host/session.ts";
import { whenLoaded } from "../host/work.ts";
import { isHeld, liveView, picks, release, stop } from "./live.ts";
import { edit, readSettings } from "./settings.ts";
import { terminalCalls } from "./terminal.ts";

export interface RouteLabel {
  id: string;
  name: string;
  preset?: string | null;
  /** One of our agents, not a provider of dsh's. */
  external: boolean;
  hasTerminal?: boolean;
}

/** A failure travels as a value, because dsh's page rejects error codes that it does not know. */
export interface Reply {
  value?: unknown;
  error?: string;
}

export type Calls = ReturnType<typeof callsOf>;

/** A request about one session. */
type For<More = unknown> = { session: string } & More;

function director(): Director {
  const current = currentDirector();
  if (!current) throw new Error("The subagent-director row is not running.");
  return current;
}

/** Without a supervisor the addon is missing, and the page is told why. */
function callsOf(ctx: Context, loaded: Supervisor | undefined) {
  function supervisor(): Supervisor {
    if (loaded) return loaded;
    throw new Error(problems().map(describeProblem).join("\n"));
  }

  function routes(): { labels: RouteLabel[]; picks: Record<string, string> } {
    const ours = (loaded?.routes() ?? []).map(({ id, name, preset, hasTerminal }) => ({
      id,
      name,
      preset,
      hasTerminal,
      external: true,
    }));
    const others = providerNames(ctx).filter(({ id }) => !ours.some((route) => route.id === id));
    const labels = [...ours, ...others.map(({ id, name }) => ({ id, name, external: false }))];
    return { labels, picks: Object.fromEntries(picks) };
  }

  return {
    routes,
    ...terminalCalls(ctx, supervisor),
    /** Tells which route a session will run on next. */
    picked({ session, provider }: For<{ provider: string }>) {
      if (agentOf(ctx, session)) picks.set(session, provider);
      return routes();
    },
    warm: ({ session, selection }: For<{ selection: CallConfig }>) => warm(ctx, supervisor(), session, selection),
    /** The picked agent's own slash commands and skills. */
    async commands({ session, selection }: For<{ selection: CallConfig }>) {
      const agent = await whenLoaded(ctx, session);
      return agent ? supervisor().listCommands(requestFor(agent, selection), await takenNames(ctx, agent)) : [];
    },
    /** By the notice's English text. */
    notice: ({ text }: { text: string }) => factsOf(ctx).notice(text),
    /** What an open approval is about. */
    approval: ({ session, callId }: For<{ callId: string }>) => pendingApproval(session, callId) ?? null,
    allowForConversation: ({ session, callId }: For<{ callId: string }>) => allowForConversation(session, callId),
    /** What the subagent's parent was told beside its output. */
    subagentNotes: ({ session }: For) => factsOf(ctx).subagentNotes(session),
    changes: async ({ session }: For) => (await director().runner.actors.changes(session)) ?? null,
    /** The diff of one of the files that `changes` lists. */
    changedLines: ({ session, path }: For<{ path: string }>) => director().runner.actors.changedLines(session, path),
    /** `seen` is the `range` of the changes that the user was shown. */
    decideOnChanges: ({ session, decision, seen }: For<{ decision: Decision; seen: Range | null | undefined }>) =>
      director().runner.actors.decide(session, decision, seen ?? undefined),
    unmergedWork: async () => (await currentDirector()?.runner.actors.unmergedWork()) ?? { work: [], problems: [] },
    overview: async () => (await liveView(ctx, supervisor())).overview(),
    totals: async ({ by, limit }: { by: Grouping; limit: number }) => ({
      totals: await supervisor().totals(by, limit),
      error: supervisor().historyError(),
    }),
    /** `now` is by the host's clock, as the runs' times are. */
    timeline: async ({ tree, limit }: { tree: string; limit: number }) => ({
      timeline: await supervisor().timeline(tree, limit),
      now: Date.now(),
    }),
    /** With a `route`, ends only the process that the session has on it. */
    stop: async ({ session, route }: For<{ route?: string }>) =>
      void (await (route ? supervisor().closeRoute(session, route) : stop(ctx, supervisor(), session))),
    release: ({ session }: For) => release(ctx, supervisor(), session),
    isHeld: ({ session }: For) => isHeld(session),
    /** Tells the language for the commands' replies. */
    language: ({ language }: { language: Language }) => setPageLanguage(language),
    /** Orchestrate mode, if it is on, for a turn on `provider`. */
    async orchestration({ session, provider }: For<{ provider?: string }>) {
      const agent = await whenLoaded(ctx, session);
      return (agent && director().orchestrator?.standing(agent, provider)) ?? null;
    },
    settings: () => readSettings(loaded),
    /** Whether each role would run from the session, or without one, from a new session. */
    verdicts: async ({ session }: Partial<For>) => (await checkAhead(director(), agentOf(ctx, session))).verdicts(),
    providers: () => providersOf(ctx),
    edit: ({ section, changes }: { section: Section; changes: SettingsChange[] }) => edit(loaded, section, changes),
    doctor: ({ route }: { route: string }) => supervisor().doctor(route),
    addStarterRoles: ({ language }: { language: Language }) => addStarterRoles(director(), language, language),
    /** From the home folder, and from the session's workspace. */
    importRoles: async ({ session, language = "en" }: Partial<For<{ language: Language }>>) =>
      importRoles(director(), session && (await workspaceOf(ctx, session)), language),
  };
}

export function answerCalls(ctx: Context, loaded: Supervisor | undefined): (payload: unknown) => Promise<Reply> {
  const calls = callsOf(ctx, loaded);
  return async (payload) => {
    const { name, request } = (payload ?? {}) as { name: keyof Calls; request: never };
    try {
      if (!Object.hasOwn(calls, name)) throw new Error(`There is no call named ${name}.`);
      return { value: await calls[name](request) };
    } catch (error) {
      return { error: messageOf(error) };
    }
  };
}
