// Calls to the plugin, through dsh's checked channel.

import { API_CHANNEL, type CallName, OWN_CHANNEL, type Reply, type RequestOf, type ResultOf } from "../plugin/web/calls.ts";
import type { Connection } from "./host/context.ts";

export type Call = <Name extends CallName>(name: Name, request: RequestOf<Name>) => Promise<ResultOf<Name>>;

export function connect({ rpc }: Connection): Call {
  let found: typeof OWN_CHANNEL | undefined;

  // An empty call is only refused, so it can be tried on both channels. A failure is not kept: the row may be reloading.
  async function locate(): Promise<typeof OWN_CHANNEL> {
    const probe = (address: typeof OWN_CHANNEL) => rpc.call(address.channel, address.endpoint, {}).then(() => address);
    return probe(OWN_CHANNEL).catch((error: unknown) => probe(API_CHANNEL).catch(() => Promise.reject(error)));
  }

  return async <Name extends CallName>(name: Name, request: RequestOf<Name>) => {
    found ??= await locate();
    const result = await rpc.call(found.channel, found.endpoint, { name, request });
    const reply = result.value as Reply | undefined;
    if (!reply || reply.error !== undefined) throw new Error(reply?.error ?? result.error?.message);
    return reply.value as ResultOf<Name>;
  };
}
