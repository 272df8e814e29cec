// A subagent's changes in a few words, and keeping them up to date.

import { StateDot } from "@deepseek-ai/dsh-client-ui-primitives";
import { type ReactNode, useCallback } from "react";

import type { ShownChanges } from "../../napi/generated/changes.ts";
import { usePage } from "../page.ts";
import { type Polled, usePoll } from "../poll.ts";

const POLL_MS = 2000;

/** The lead or the command line may take unmerged work at any time. */
const mayChange = (shown: ShownChanges | null): boolean => shown !== null && (shown.isUnmerged || shown.isGone || shown.isAtWork);

/** They are read again whenever `moment` is another. */
export function useChanges(session: string, moment?: unknown): Polled<ShownChanges | null> {
  const { call } = usePage();
  // oxlint-disable-next-line react-hooks/exhaustive-deps
  const load = useCallback(() => call("changes", { session }), [call, session, moment]);
  return usePoll(load, POLL_MS, mayChange);
}

export function Outcome({ shown: { state, isUnmerged, isGone } }: { shown: ShownChanges }): ReactNode {
  const { t } = usePage();
  const isInFolder = state === "merged" || state === "in_place";
  return (
    <span className="sv-line sv-state sv-merge-state" data-state={isGone ? "gone" : state}>
      {(isUnmerged || isInFolder) && <StateDot state={isInFolder ? "done" : state === "conflict" ? "error" : "warning"} />}
      {t(`changes.${isGone ? "gone" : state}`)}
    </span>
  );
}

export const fileCount = ({ files, more_files: more = 0 }: ShownChanges): number => files.length + more;
