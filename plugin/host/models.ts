// What dsh knows of model providers.

import { type Context, service, within } from "./context.ts";
import { type CallConfig, onEvent, type Session } from "./session.ts";

interface Named {
  id: string;
  name: string;
}

export interface ProviderModels extends Named {
  models: (Named & { efforts: string[] })[];
}

interface Models {
  listProviders(): Named[];
  listModels(provider: string): Promise<Named[]>;
  resolveModelInfo(provider: string, model: string): Promise<{ reasoning?: { efforts: Named[] } }>;
}

/** How long a provider gets to describe a model. */
const LIMIT_MS = 5000;

export function providerNames(ctx: Context): Named[] {
  return service<Models>(ctx, "llm", "listProviders")?.listProviders() ?? [];
}

/** It may fail, or never answer. */
export async function modelsOf(ctx: Context, provider: string): Promise<Named[]> {
  return service<Models>(ctx, "llm", "listModels")?.listModels(provider) ?? [];
}

/** A model that dsh cannot describe has none; its request then fails with the real cause. */
export async function effortIds(ctx: Context, provider: string, model: string): Promise<string[]> {
  const info = service<Models>(ctx, "llm", "resolveModelInfo")?.resolveModelInfo(provider, model);
  const described = await (info && within(LIMIT_MS, info).catch(() => undefined));
  return described?.reasoning?.efforts.map(({ id }) => id) ?? [];
}

/** A provider that cannot list its models is offered with none. */
export function providersOf(ctx: Context): Promise<ProviderModels[]> {
  async function describe({ id: provider, name }: Named): Promise<ProviderModels> {
    const listed = await modelsOf(ctx, provider).catch(() => []);
    const models = listed.map(async ({ id, name }) => ({ id, name, efforts: await effortIds(ctx, provider, id) }));
    return { id: provider, name, models: await Promise.all(models) };
  }
  return Promise.all(providerNames(ctx).map(describe));
}

/** Calls `listener` whenever the providers, their models or the transports may have changed. */
export function onCatalogChange(ctx: Context, listener: () => void): void {
  const events = ["llm/adapters-updated", "settings/document-updated", "subagent/provider-added", "subagent/provider-removed"];
  for (const event of events) ctx.on(event, listener);
}

/** dsh 0.1.0 keeps a pick to itself, and never calls `listener`. */
export function onModelPicked(ctx: Context, listener: (session: Session) => void): void {
  onEvent(ctx, (session, { type }) => {
    if (type === "model/selection") listener(session);
  });
}

/** The route that a new session gets. */
export function defaultRoute(ctx: Context): CallConfig | undefined {
  return service<{ currentSelection(): CallConfig }>(ctx, "agentDefaultModel", "currentSelection")?.currentSelection();
}
