// What the web pages need of dsh: its checked channel, session projections and the providers' names.

import { LAST_ROUTE, type Provider, type Selection } from "../web/calls.ts";
import type { Answer, Connection } from "./channel.ts";
import { type Context, service } from "./context.ts";
import { line } from "./line.ts";
import { effortIds } from "./models.ts";
import type { Session, SessionEvent } from "./session.ts";

/** `ctx` has the connection. */
export function serveCalls(ctx: Context, answer: Answer): void {
  line.serveCalls(ctx.get("connection") as Connection, answer);
}

/** The projections that we read. A host may lack any of them. */
export interface Projections {
  [LAST_ROUTE]?: Selection | null;
  /** What is picked for the next turn. 0.1.0 lacks it. */
  modelSelection?: { next?: Selection | null };
  title?: string | null;
  subagent?: { label?: string } | null;
  tokenUsage?: { uncachedInputTokens: number; outputTokens: number; cacheReadTokens: number; cacheWriteTokens: number };
}

interface ProjectionRegistry {
  register(definition: object): unknown;
  snapshot(session: Session): { values: Projections };
}

export function projectionsOf(ctx: Context, session: Session): Projections {
  return service<ProjectionRegistry>(ctx, "sessionProjections", "snapshot")?.snapshot(session).values ?? {};
}

/** The route of the model request that `event` records, if it records one. */
export function requestedRoute({ type, data }: SessionEvent): Selection | undefined {
  if (type !== "request/header") return undefined;
  const { provider, model, reasoningEffort } = (data as { header: { config: Selection } }).header.config;
  return { provider, model, ...(reasoningEffort && { reasoningEffort }) };
}

export function projectLastRoute(ctx: Context): void {
  const registry = service<ProjectionRegistry>(ctx, "sessionProjections", "register");
  if (!registry) throw new Error("this dsh has no session projections");
  registry.register({
    key: LAST_ROUTE,
    stateVersion: 1,
    init: () => null,
    // A forked subagent's log begins with its parent's requests; its own follow its descriptor.
    apply: (route: Selection | null, event: SessionEvent) =>
      event.type === "subagent/descriptor" ? null : (requestedRoute(event) ?? route),
    ...line.projectionAsIs,
  });
}

interface Named {
  id: string;
  name: string;
}

interface Llm {
  listProviders(): Named[];
  listModels(provider: string): Promise<Named[]>;
}

export function providerNames(ctx: Context): Named[] {
  return service<Llm>(ctx, "llm", "listProviders")?.listProviders() ?? [];
}

/** A provider that cannot list its models is offered with none. */
export async function providersOf(ctx: Context): Promise<Provider[]> {
  async function describe({ id: provider, name }: Named): Promise<Provider> {
    const listed = await service<Llm>(ctx, "llm", "listModels")
      ?.listModels(provider)
      .catch(() => []);
    const models = (listed ?? []).map(async ({ id, name }) => ({ id, name, efforts: await effortIds(ctx, provider, id) }));
    return { id: provider, name, models: await Promise.all(models) };
  }
  return Promise.all(providerNames(ctx).map(describe));
}
