// Calls to the plugin.

import type { CallName, Reply, RequestOf, ResultOf } from "../plugin/web/calls.ts";
import type { Host } from "./host/index.ts";

export type Call = <Name extends CallName>(name: Name, request: RequestOf<Name>) => Promise<ResultOf<Name>>;

export function connect(host: Host): Call {
  return async <Name extends CallName>(name: Name, request: RequestOf<Name>) => {
    const { value, error } = (await host.send({ name, request })) as Reply;
    if (error !== undefined) throw new Error(error);
    return value as ResultOf<Name>;
  };
}
