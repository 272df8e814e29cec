// What the web pages need of dsh: its checked channel, session projections and the providers' names.

import { API_CHANNEL, LAST_ROUTE, OWN_CHANNEL, type Provider, type Reply, type Selection } from "../web/calls.ts";
import { type Context, service } from "./context.ts";
import { effortIds } from "./models.ts";
import type { Session, SessionEvent } from "./session.ts";

interface Connection {
  rpc?: { handle(channel: string, handler: (endpoint: string, payload: unknown) => Promise<object>, options: object): unknown };
  fetch?: {
    register(route: {
      path: string;
      methods: string[];
      requestBody: string;
      fetch(request: Request): Promise<Response>;
    }): unknown;
  };
}

/** Either way, dsh checks the request's host and origin, and its login where it has one, before `answer` sees it. */
export function serveCalls(ctx: Context, answer: (payload: unknown) => Promise<Reply>): void {
  const { rpc, fetch } = service<Connection>(ctx, "connection") ?? {};
  const resultOf = async (payload: unknown): Promise<object> => ({ ok: true, value: await answer(payload) });
  if (fetch) {
    fetch.register({
      path: `${API_CHANNEL.channel}/${API_CHANNEL.endpoint}`,
      methods: ["POST"],
      requestBody: "buffered",
      async fetch(request) {
        const { rpcId, payload } = (await request.json()) as { rpcId: string; payload: unknown };
        return Response.json({ type: "server-response", rpcId, result: await resultOf(payload) });
      },
    });
  } else if (rpc) {
    // As for dsh's own settings: without a login, only this machine may call.
    rpc.handle(OWN_CHANNEL.channel, (_endpoint, payload) => resultOf(payload), { authority: "loopback" });
  } else {
    throw new Error("this dsh has no channel from its page to a plugin");
  }
}

/** The projections that we read. A host may lack any of them. */
export interface Projections {
  [LAST_ROUTE]?: Selection | null;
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
  const schema = { parse: (value: unknown) => value };
  const view = (route: Selection | null) => route;
  registry.register({
    key: LAST_ROUTE,
    stateVersion: 1,
    init: () => null,
    // A forked subagent's log begins with its parent's requests; its own follow its descriptor.
    apply: (route: Selection | null, event: SessionEvent) =>
      event.type === "subagent/descriptor" ? null : (requestedRoute(event) ?? route),
    // dsh 0.1.0 reads the first two, and later versions the others.
    schema,
    view,
    stateSchema: schema,
    wire: { viewSchema: schema, view },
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
