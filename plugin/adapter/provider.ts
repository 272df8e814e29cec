// The routes as one dsh model provider.

import type { Chunk, ModelInfo, RouteInfo, Supervisor } from "../addon.ts";
import type { Context } from "../host/context.ts";
import { makeLastGoalRound } from "../host/goals.ts";
import type { Model, ModelRequest, Provider } from "../host/llm.ts";
import { followSteps, isStep } from "../host/loop.ts";
import { type Agent, agentOf } from "../host/session.ts";
import { detachedCall, localTitle, summary } from "./auxiliary.ts";
import { notePrompt } from "./own-turns.ts";
import { followPicks, noteRoute, pickedFor, runsOn } from "./picks.ts";
import { historyOf, requestFor, systemPromptOf } from "./request.ts";
import { playbackOptions, Run, runOf } from "./run.ts";

export function createProvider(ctx: Context, supervisor: Supervisor, routeOf: (id: string) => RouteInfo | undefined): Provider {
  followSteps(ctx);
  followPicks(ctx);

  function describe(provider: string, { id, name, contextWindow, efforts }: ModelInfo): Model {
    return {
      provider,
      id,
      name: name || id,
      inputModalities: routeOf(provider)?.takesImages ? ["text", "image"] : ["text"],
      context: contextWindow ? { contextWindow } : undefined,
      reasoning: efforts.length > 0 ? { efforts: efforts.map((effort) => ({ id: effort, name: effort })) } : undefined,
    };
  }

  async function* stream(request: ModelRequest): AsyncGenerator<Chunk> {
    const agent = agentOf(ctx, request.sessionId);
    if (request.purpose === "session-title") return yield* localTitle(request);
    if (agent && request.purpose === "compaction") return yield* summary(supervisor, agent, request);
    if (!agent || request.purpose || !isStep(agent.session, request)) return yield* detachedCall(ctx, supervisor, request);
    yield* (runOf(agent) ?? (await startRun(agent, request))).step(request);
  }

  /** Only the part of the history that the agent may not have seen is passed on. */
  async function startRun(agent: Agent, request: ModelRequest): Promise<Run> {
    const { provider, messages } = request;
    const lastSeen = supervisor.lastSeen(agent.id, provider);
    const from = lastSeen ? messages.findLastIndex(({ id }) => id === lastSeen) : 0;
    const history = await historyOf(agent.ctx, from > 0 ? messages.slice(from) : messages);
    request.signal?.throwIfAborted();
    const picked = pickedFor(agent, request);
    const routes = [picked.provider, ...(routeOf(picked.provider)?.fallback ?? [])];
    const system = routes.some((route) => routeOf(route)?.forwardSystemPrompt) ? systemPromptOf(request) : undefined;
    const turn = { ...requestFor(agent, request), partial: from > 0, system };
    // An agent cannot mark a goal as reached, so dsh would run all 256 rounds, however soon the work was done.
    const options = { ...playbackOptions(agent, provider), isLastGoalRound: makeLastGoalRound(agent, request) };
    if (picked.provider !== provider) options.picked = runsOn(picked);
    const run = new Run(agent, request, supervisor.play(turn, history, options), request, (config) => {
      noteRoute(agent, picked, config);
      notePrompt(agent, config);
    });
    run.start();
    noteRoute(agent, picked, request);
    notePrompt(agent, request);
    return run;
  }

  return {
    name: (route) => routeOf(route)?.name ?? route,
    models: (route) => routeOf(route)?.models.map((model) => describe(route, model)) ?? [],
    model(route, id) {
      const models = routeOf(route)?.models ?? [];
      // An agent takes models that it has not listed. They are taken to be like its default.
      const unlisted = { contextWindow: null, efforts: [], ...models[0], id, name: id };
      return describe(route, models.find((model) => model.id === id) ?? unlisted);
    },
    stream,
  };
}
