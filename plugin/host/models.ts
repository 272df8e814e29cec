// What dsh knows of model providers.

import { type Context, service } from "./context.ts";
import type { CallConfig } from "./session.ts";

interface Models {
  listProviders(): { id: string }[];
  listModels(provider: string): Promise<{ id: string }[]>;
  resolveModelInfo(provider: string, model: string): Promise<{ reasoning?: { efforts: { id: string }[] } }>;
}

const ids = (items: { id: string }[] = []): string[] => items.map(({ id }) => id);

export function providerIds(ctx: Context): string[] {
  return ids(service<Models>(ctx, "llm", "listProviders")?.listProviders());
}

/** How long a provider gets to describe its models. */
const LIMIT_MS = 5000;

/** Resolves to nothing if `answer` is late. */
export function withinLimit<T>(answer: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, LIMIT_MS);
    answer.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** It may fail, or never answer. */
export async function modelIds(ctx: Context, provider: string): Promise<string[]> {
  return ids(await service<Models>(ctx, "llm", "listModels")?.listModels(provider));
}

/** A model that dsh cannot describe has none; its request then fails with the real cause. */
export async function effortIds(ctx: Context, provider: string, model: string): Promise<string[]> {
  const info = service<Models>(ctx, "llm", "resolveModelInfo")?.resolveModelInfo(provider, model);
  return ids((await (info && withinLimit(info).catch(() => undefined)))?.reasoning?.efforts);
}

/** Calls `listener` whenever the providers, their models or the transports may have changed. */
export function onCatalogChange(ctx: Context, listener: () => void): void {
  const events = ["llm/adapters-updated", "settings/document-updated", "subagent/provider-added", "subagent/provider-removed"];
  for (const event of events) ctx.on(event, listener);
}

/** The route that a new session gets. */
export function defaultRoute(ctx: Context): CallConfig | undefined {
  return service<{ currentSelection(): CallConfig }>(ctx, "agentDefaultModel", "currentSelection")?.currentSelection();
}
