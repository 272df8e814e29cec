// dsh's session projections, which the web pages read.

import { LAST_ROUTE } from "../names.ts";
import { type Context, service } from "./context.ts";
import type { CallConfig, Session, SessionEvent } from "./session.ts";

/** The projections that we read. A host may lack any of them. */
export interface Projections {
  /** What is picked for the next turn. 0.1.0 lacks it. */
  modelSelection?: { next?: CallConfig | null };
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
export function requestedRoute({ type, data }: SessionEvent): CallConfig | undefined {
  if (type !== "request/header") return undefined;
  const { provider, model, reasoningEffort } = (data as { header: { config: CallConfig } }).header.config;
  return { provider, model, ...(reasoningEffort && { reasoningEffort }) };
}

const same = (value: unknown): unknown => value;
const anyValue = { parse: same };

export function projectLastRoute(ctx: Context): void {
  const registry = service<ProjectionRegistry>(ctx, "sessionProjections", "register");
  if (!registry) throw new Error("this dsh has no session projections");
  registry.register({
    key: LAST_ROUTE,
    stateVersion: 1,
    init: () => null,
    // A forked subagent's log begins with its parent's requests; its own follow its descriptor.
    apply: (route: CallConfig | null, event: SessionEvent) =>
      event.type === "subagent/descriptor" ? null : (requestedRoute(event) ?? route),
    // The state goes to the page unchanged. dsh 0.1.0 reads the first pair of fields, and later versions the second.
    schema: anyValue,
    view: same,
    stateSchema: anyValue,
    wire: { viewSchema: anyValue, view: same },
  });
}
