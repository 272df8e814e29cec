// Answers the page's calls.

import { addon } from "../addon.ts";
import { allowForConversation, pendingApproval } from "../adapter/dialogs.ts";
import { warm } from "../adapter/warm.ts";
import type { Supervisor } from "../api.ts";
import { orchestratorOf } from "../commands/index.ts";
import { addStarterRoles, importRoles } from "../commands/roles.ts";
import { describeProblem, problems } from "../core.ts";
import { verdicts } from "../director/check.ts";
import { currentDirector, type Director } from "../director/state.ts";
import { loadFact } from "../facts.ts";
import { setPageLanguage } from "../host/commands.ts";
import { type Context, messageOf } from "../host/context.ts";
import { agentOf, cwdOf } from "../host/session.ts";
import { storedHeaderOf } from "../host/subagents.ts";
import { providerNames, providersOf } from "../host/web.ts";
import { whenLoaded } from "../host/work.ts";
import type { CallName, Reply, RequestOf, ResultOf, Routes } from "./calls.ts";
import { gather, isHeld, release, stop } from "./live.ts";
import { picks } from "./picks.ts";
import { edit, readSettings } from "./settings.ts";

type Answers = { [Name in CallName]: (request: RequestOf<Name>) => ResultOf<Name> | Promise<ResultOf<Name>> };

function director(): Director {
  const current = currentDirector();
  if (!current) throw new Error("The subagent-director row is not running.");
  return current;
}

/** dsh keeps no agent for a subagent that has finished, though its session can be open in the page. */
async function workspaceOf(ctx: Context, session: string): Promise<string | undefined> {
  const agent = agentOf(ctx, session);
  return agent ? cwdOf(ctx, agent.session) : (await storedHeaderOf(ctx, session))?.cwd;
}

/** Without a supervisor the addon is missing, and the page is told why. */
export function answerCalls(ctx: Context, loaded: Supervisor | undefined): (payload: unknown) => Promise<Reply> {
  function supervisor(): Supervisor {
    if (loaded) return loaded;
    throw new Error(
      problems()
        .map((problem) => describeProblem(problem.source, problem))
        .join("\n"),
    );
  }

  function routes(): Routes {
    const ours = (loaded?.routes() ?? []).map(({ id, name, preset }) => ({ id, name, preset, external: true }));
    const others = providerNames(ctx).filter(({ id }) => !ours.some((route) => route.id === id));
    return {
      labels: [...ours, ...others.map(({ id, name }) => ({ id, name, external: false }))],
      picks: Object.fromEntries(picks),
    };
  }

  const answers: Answers = {
    routes,
    picked({ session, provider }) {
      if (agentOf(ctx, session)) picks.set(session, provider);
      return routes();
    },
    warm: ({ session, selection }) => warm(ctx, supervisor(), session, selection),
    notice: ({ text }) => loadFact(ctx, "notice", text) ?? null,
    approval: ({ session, callId }) => pendingApproval(session, callId) ?? null,
    allowForConversation: ({ session, callId }) => void allowForConversation(session, callId),
    subagentNotes: ({ session }) => loadFact(ctx, "subagentNotes", session) ?? [],
    overview: async () => addon().overview(...(await gather(ctx, supervisor()))),
    stop: async ({ session, route }) =>
      void (await (route ? supervisor().native.closeRoute(session, route) : stop(ctx, supervisor(), session))),
    release: ({ session }) => release(ctx, supervisor(), session),
    isHeld: ({ session }) => isHeld(session),
    language: ({ language }) => setPageLanguage(language),
    async orchestration({ session, provider }) {
      const agent = await whenLoaded(ctx, session);
      return (agent && orchestratorOf(director())?.standing(agent, provider)) ?? null;
    },
    settings: () => readSettings(loaded),
    verdicts: ({ session }) => verdicts(director(), session === undefined ? undefined : agentOf(ctx, session)),
    providers: () => providersOf(ctx),
    edit: ({ section, changes }) => edit(loaded, section, changes),
    doctor: ({ route }) => supervisor().doctor(route),
    addStarterRoles: ({ language }) => addStarterRoles(director(), language, language),
    async importRoles({ session, language = "en" }) {
      const workspace = session === undefined ? undefined : await workspaceOf(ctx, session);
      return importRoles(director(), workspace, language);
    },
  };

  return async (payload) => {
    const { name, request } = (payload ?? {}) as { name: CallName; request: never };
    try {
      if (!Object.hasOwn(answers, name)) throw new Error(`There is no call named ${name}.`);
      return { value: await answers[name](request) };
    } catch (error) {
      return { error: messageOf(error) };
    }
  };
}
