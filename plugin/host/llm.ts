// dsh's model providers.

import type { Chunk, Image } from "../addon.ts";
import { type Context, service } from "./context.ts";
import type { CallConfig, HostMessage } from "./session.ts";

/** On newer hosts, a message that is in no log has no id and no source. */
export type RequestMessage = Pick<HostMessage, "role" | "content"> & Partial<HostMessage>;

export interface ModelRequest extends CallConfig {
  messages: readonly RequestMessage[];
  system?: string;
  tools?: readonly unknown[];
  sessionId?: string;
  purpose?: string;
  signal?: AbortSignal;
}

export interface Model {
  provider: string;
  id: string;
  name: string;
  inputModalities: string[];
  context?: { contextWindow: number };
  reasoning?: { efforts: { id: string; name: string }[] };
}

export interface Provider {
  name(route: string): string;
  models(route: string): Model[];
  model(route: string, id: string): Model;
  stream(request: ModelRequest): AsyncIterable<Chunk>;
}

interface Llm {
  registerAdapter(routes: string[], adapter: object): { replace(routes: string[]): void };
  listProviders(): { id: string }[];
}

// dsh's default runs a failed step again, and with it whatever the agent had already done.
const ONE_ATTEMPT = { mode: "normal", maxRetries: 0, retryableCodes: [], initialDelayMs: 500, maxDelayMs: 500, jitterRatio: 0 };

/** Returns a function that sets the provider's routes, and gives back those that another provider holds. */
export function registerProvider(ctx: Context, provider: Provider): (routes: string[]) => string[] {
  const llm = service<Llm>(ctx, "llm", "registerAdapter", "listProviders");
  if (!llm) throw new Error("this dsh has no way to add a model provider");
  const { stream } = provider;
  const adapter = {
    providerInfo: (route: string) => ({ id: route, name: provider.name(route) }),
    providerRetryPolicy: () => ONE_ATTEMPT,
    imageRequestPricing: () => undefined,
    imageRequestTarget: (_route: string, _id: string, { width, height, bytes }: Record<string, number>) => ({
      width,
      height,
      maxBytes: bytes,
    }),
    // A dsh after 0.2.1 asks for the key of a route under one of these names, and an agent CLI keeps its own.
    providerCredential: () => undefined,
    routeCredential: () => undefined,
    listModels: async (route: string) => provider.models(route),
    resolveModel: async (route: string, id: string) => provider.model(route, id),
    prepareCall: async (route: string, id: string) => ({ model: provider.model(route, id), stream }),
    stream,
  };
  let registration: ReturnType<Llm["registerAdapter"]> | undefined;
  let held = new Set<string>();
  return (routes) => {
    const foreign = new Set(llm.listProviders().flatMap(({ id }) => (held.has(id) ? [] : id)));
    const free = routes.filter((route) => !foreign.has(route));
    if (registration) registration.replace(free);
    else if (free.length > 0) registration = llm.registerAdapter(free, adapter);
    held = new Set(free);
    return routes.filter((route) => foreign.has(route));
  };
}

/** Newer hosts put the system prompt and tool changes among the messages. */
export function isInstruction(message: RequestMessage): boolean {
  return message.role === "system" || message.role === "developer";
}

/** What was said to the model since its last reply, and since the `earlier` request. Results of tools are left out. */
export function addedSince({ messages }: ModelRequest, earlier?: ModelRequest): RequestMessage[] {
  const known = earlier?.messages.at(-1)?.id;
  const from = messages.findLastIndex(({ id, role }) => role === "assistant" || (earlier && id === known)) + 1;
  return messages.slice(from).filter((message) => !isInstruction(message) && message.source?.kind !== "tool");
}

export async function readImage(ctx: Context, attachment: unknown): Promise<Image> {
  type Store = { readImage(attachment: unknown): Promise<{ ref: { mediaType: string }; data: Uint8Array }> };
  const store = service<Store>(ctx, "attachments", "readImage");
  if (!store) throw new Error("this dsh has no attachment store");
  const { ref, data } = await store.readImage(attachment);
  return { mediaType: ref.mediaType, data: Buffer.from(data).toString("base64") };
}
