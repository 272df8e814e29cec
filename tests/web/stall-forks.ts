// A dsh plugin that keeps a forked subagent from making its first request, until it is cancelled.
import { once } from "node:events";

export function apply(ctx) {
  ctx.on("agent/request", async ({ agent, signal }, next) => {
    const { origin, seedLength } = agent.session.header;
    if (origin === "subagent" && seedLength > 0) await once(signal, "abort");
    return next();
  });
}
