// Calls to the plugin.

import type { Calls, Reply } from "../plugin/web/calls.ts";
import type { Host } from "./host/index.ts";

export type { Added as AddedRoles } from "../plugin/commands/roles.ts";
export type { ProviderModels as Provider } from "../plugin/host/models.ts";
export type { CallConfig as Selection } from "../plugin/host/session.ts";
export type { RouteLabel } from "../plugin/web/calls.ts";

export type CallName = keyof Calls;
type RequestOf<Name extends CallName> =
  Exclude<Parameters<Calls[Name]>[0], undefined> extends never ? object : Exclude<Parameters<Calls[Name]>[0], undefined>;
export type ResultOf<Name extends CallName> = Awaited<ReturnType<Calls[Name]>>;
export type Routes = ResultOf<"routes">;
export type Settings = ResultOf<"settings">;

export type Call = <Name extends CallName>(name: Name, request: RequestOf<Name>) => Promise<ResultOf<Name>>;

export function connect(host: Host): Call {
  return async <Name extends CallName>(name: Name, request: RequestOf<Name>): Promise<ResultOf<Name>> => {
    const { value, error } = (await host.send({ name, request })) as Reply;
    if (error !== undefined) throw new Error(error);
    return value as ResultOf<Name>;
  };
}
