// Turns a call of the delegation tool into a request for dsh, or refuses it before anything starts.

import type { Call, Choice, Fitted } from "../generated/roles.ts";
import type { Context } from "../host/context.ts";
import { effortIds } from "../host/models.ts";
import type { Agent } from "../host/session.ts";
import type { StartRequest } from "../host/subagents.ts";
import { checkCall } from "./check.ts";
import type { Commission } from "./child.ts";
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
  const { ctx, row } = director;
  const { prompt, label, continuable, ...call } = task;
  const { delegation, transport, hostFilter } = await checkCall(director, parent, call, continuable);
  const { role, persona, toolFilter, timeoutMs, maxTokens } = delegation;
  const notices = delegation.notices.map(({ en }) => en);
  const [best, ...fallbacks] = delegation.choices;
  const first = await withFittedEffort(ctx, best as Choice, notices);
  const choices = [first, ...fallbacks];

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
    ...(hostFilter && { toolFilter: hostFilter }),
    ...(depthLimit && row.maxDepth !== null && { maxDepth: row.maxDepth }),
  };
  return { transport: transport.name, request, commission, first, notices };
}

/** Throws for an effort that the call gave and the model lacks. */
export async function withFittedEffort(ctx: Context, choice: Choice, notices: string[]): Promise<Choice> {
  if (choice.effort === null) return choice;
  const supported = await effortIds(ctx, choice.provider, choice.model);
  const { effort, notice } = decode<Fitted>(addon().fitEffort(encode(choice), supported));
  if (notice && !notices.includes(notice)) notices.push(notice);
  return { ...choice, effort };
}
