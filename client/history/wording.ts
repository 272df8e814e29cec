// How the parts of a run read.

import type { Activity, Run, RunTotal } from "../../napi/generated/runs.ts";
import type { Usage } from "../../napi/generated/events.ts";
import { clock, cost } from "../live/format.ts";
import type { Page, Translate } from "../page.ts";

export function tokensIn({ inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, pendingTokens = 0 }: Usage): number {
  return inputTokens + outputTokens + cacheReadTokens + cacheWriteTokens + pendingTokens;
}

/** A plus says that some of its runs reported no cost. */
export function costOf({ usage, runs, runsWithCost }: RunTotal): string {
  return usage.costUsd === undefined ? "" : cost(usage.costUsd) + (runsWithCost < runs ? "+" : "");
}

export function duration(ms: number): string {
  return ms < 60_000 ? `${(ms / 1000).toFixed(1)} s` : clock(ms);
}

export function moment({ host }: Page, time: number): string {
  return new Date(time).toLocaleString(host.language(), { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });
}

export function endOf(run: Run, now: number): number {
  return run.outcome === "running" ? Math.max(now, run.updatedAt) : run.updatedAt;
}

export function titleOf(t: Translate, run: Run): string {
  return run.kind === "own-turn" || run.kind === "compaction" ? t(`run.${run.kind}`) : (run.label ?? run.prompt ?? run.session);
}

export function treeTitle({ host }: Page, { name, title, session }: RunTotal): string {
  return (session && host.session(session)?.ownTitle) || title || name;
}

export function activityOf(t: Translate, doing: Activity): string {
  return doing.kind === "tool" ? doing.title : t(`doing.${doing.kind}`);
}
