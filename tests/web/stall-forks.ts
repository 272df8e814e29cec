// A dsh plugin that keeps a forked subagent from making its first request, until it is cancelled.
import { once } from "node:events";

export function apply(ctx) {
  ctx.on("agent/request", async ({ agent, signal }, next) => {
    const { header, inheritedEventCount = header.seedLength } = agent.session;
    if (header.origin === "subagent" && inheritedEventCount > 0) await once(signal, "abort");
    return next();
  });
}
