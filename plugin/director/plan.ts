// Turns a call of the delegation tool into a request for dsh, or refuses it before anything starts.

import type { Call, Choice, Delegation, Fitted, HostFilter } from "../generated/roles.ts";
import type { Context } from "../host/context.ts";
import { line } from "../host/line.ts";
import { effortIds } from "../host/models.ts";
import { accessOf, type Agent, cwdOf } from "../host/session.ts";
import type { StartRequest, Transport } from "../host/subagents.ts";
import { type Commission, forHost, inheritedRoute, planningCap, routeName } from "./child.ts";
import { addon, decode, encode } from "./native.ts";
import type { Director } from "./state.ts";

export interface Task extends Call {
  prompt: string;
  label: string;
  continuable: boolean;
}

export interface Plan {
  transport: string;
  request: StartRequest;
  commission: Commission;
  first: Choice;
  notices: string[];
}

export async function plan(director: Director, parent: Agent, task: Task): Promise<Plan> {
  const { ctx, row, roles } = director;
  const { prompt, label, continuable, ...call } = task;
  await director.loadCatalog();
  const transport = line.subagents(ctx).transport(roles.transport(row.subagentProvider));
  if (!transport) throw new Error(`The transport ${row.subagentProvider} has just been unloaded.`);
  const delegation = decode<Delegation>(roles.resolve(encode(call), encode(inheritedRoute(parent))));
  checkTransport(director, transport, delegation, continuable);

  const { role, persona, toolFilter, timeoutMs, maxTokens, notices } = delegation;
  const hostFilter = toolFilter && forHost(ctx, parent, toolFilter);
  const [best, ...fallbacks] = usableChoices(director, parent, delegation, hostFilter);
  const first = await withFittedEffort(ctx, best as Choice, notices);
  const choices = [first, ...fallbacks];
  if (hostFilter?.notice && !first.external) notices.push(hostFilter.notice);

  const charter = {
    role: role ?? undefined,
    persona: persona ?? undefined,
    choices,
    toolFilter: toolFilter ?? undefined,
    timeoutMs,
    maxTokens,
  };
  const commission: Commission = { charter, label, continuable, notices };
  const { agentOptions, depthLimit } = transport;
  const request: StartRequest = {
    parent,
    label,
    prompt: [{ type: "text", text: prompt }],
    ...(agentOptions && { agentOptions: { provider: first.provider, model: first.model, commission } }),
    ...(persona && { persona }),
    ...(hostFilter && { toolFilter: hostFilter.filter }),
    ...(depthLimit && row.maxDepth !== null && { maxDepth: row.maxDepth }),
  };
  return { transport: transport.name, request, commission, first, notices };
}

function checkTransport({ row }: Director, transport: Transport, delegation: Delegation, continuable: boolean): void {
  const { persona, toolFilter, depthLimit } = transport;
  const lacks = [
    delegation.persona && !persona && "apply the role's persona",
    delegation.toolFilter && !toolFilter && "enforce the role's toolFilter",
    row.maxDepthGiven && !depthLimit && "enforce maxDepth (it takes provider-managed)",
    continuable && !transport.continuable && "continue a child (it takes backgroundMode: one-shot)",
  ].filter(Boolean);
  if (lacks.length > 0) {
    throw new Error(`The row's subagentProvider ${transport.name} cannot ${lacks.join(" or ")}.`);
  }
}

/** Never empty. The first route gives way to a fallback if it cannot run at all, but not if it cannot run this role. */
function usableChoices(director: Director, parent: Agent, delegation: Delegation, hostFilter: HostFilter | null): Choice[] {
  const { ctx, supervisor } = director;
  const { choices, persona, toolFilter, notices } = delegation;
  const cwd = cwdOf(ctx, parent.session) ?? process.cwd();
  const wishes = { persona, toolFilter, access: accessOf(ctx, parent.session), ...planningCap(ctx, parent) };
  const refusalOf = ({ external, provider, model, capped }: Choice): string | null | undefined =>
    external ? supervisor.check(provider, cwd, { ...wishes, model, capped }) : hostFilter?.refusal;
  const isBroken = ({ external, provider }: Choice): boolean => external && supervisor.check(provider, cwd, {}) !== undefined;

  const refusals: string[] = [];
  const usable = choices.filter((choice, at) => {
    const refusal = refusalOf(choice);
    if (!refusal) return true;
    if (at === 0 && !isBroken(choice)) throw new Error(refusal);
    refusals.push(`${routeName(choice)} was passed over. ${refusal}`);
    return false;
  });
  const [first] = usable;
  if (!first) throw new Error(refusals.join("\n"));
  if (first !== choices[0]) notices.push(`${routeName(first)} took the task.`);
  notices.push(...refusals);
  return usable;
}

/** Throws for an effort that the call gave and the model lacks. */
export async function withFittedEffort(ctx: Context, choice: Choice, notices: string[]): Promise<Choice> {
  if (choice.effort === null) return choice;
  const supported = await effortIds(ctx, choice.provider, choice.model);
  const { effort, notice } = decode<Fitted>(addon().fitEffort(encode(choice), supported));
  if (notice && !notices.includes(notice)) notices.push(notice);
  return { ...choice, effort };
}
