// Brings the requests of subagents to the user, in the session at the top of their tree.

import { randomUUID } from "node:crypto";

import { ask } from "../adapter/dialogs.ts";
import { addon, type Answer } from "../addon.ts";
import { letAsk, onToolRequest } from "../host/approval.ts";
import { onAssemble } from "../host/loop.ts";
import { type Agent, agentOf, isRunning, lineageOf } from "../host/session.ts";
import { childOf } from "./child.ts";
import type { Director } from "./state.ts";

/** A tree that no role or default has touched runs as it does without the plugin. */
const isOurs = (agent: Agent): boolean => lineageOf(agent).some((it) => childOf(it)?.native.hasTerms());

export function passRequestsUp({ ctx, supervisor }: Director): void {
  const dialogs = new Map<string, AbortController>();
  const requests = new (addon().Requests)(supervisor, ([{ id, root, asker, subject }, isOpen]) => {
    dialogs.get(id)?.abort();
    if (!isOpen) return void dialogs.delete(id);
    const [agent, dialog] = [agentOf(ctx, root), new AbortController()];
    const answer = (given: Answer): void => void (dialog.signal.aborted || requests.answer(id, given));
    const unavailable = (): void => answer({ kind: "unavailable" });
    dialogs.set(id, dialog);
    if (agent) ask(agent, asker, subject, { callId: id, signal: dialog.signal, answer }).then(answer, unavailable);
    else unavailable();
  });
  ctx.effect(() => () => {
    requests.close();
    for (const dialog of dialogs.values()) dialog.abort();
  });

  onAssemble(ctx, async (agent, assembly) =>
    isRunning(agent) && isOurs(agent) ? letAsk(agent, assembly, addon().askingContext()) : assembly,
  );
  onToolRequest(ctx, ({ agent, signal }, request) => {
    if (!agent || !isOurs(agent)) return undefined;
    const id = randomUUID();
    signal?.addEventListener("abort", () => requests.withdraw(agent.id, id));
    return requests.ask(agent.id, id, request);
  });
}
