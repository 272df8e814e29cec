// In the live view: the changes of subagents that wait on a branch.

import { type ReactNode, useCallback } from "react";

import type { Work } from "../../napi/generated/worktrees.ts";
import { ChangesDialog } from "../changes/ChangesDialog.tsx";
import { useChanges } from "../changes/summary.tsx";
import { ErrorText, SmallButton } from "../controls.tsx";
import { usePage } from "../page.ts";
import { usePoll } from "../poll.ts";

const POLL_MS = 3000;

export function UnmergedWork({ onReview }: { onReview(work: Work): void }): ReactNode {
  const { call, say, t } = usePage();
  const load = useCallback(() => call("unmergedWork", {}), [call]);
  const { value: { work = [], problems = [] } = {} } = usePoll(load, POLL_MS);
  if (work.length + problems.length === 0) return null;
  return (
    <section className="sv-unmerged" aria-label={t("unmerged.title")}>
      <h3>{t("unmerged.title")}</h3>
      <ErrorText>{problems.map(say).join("\n")}</ErrorText>
      <ul>
        {work.map((item) => {
          const { branch, folder, label, subagent, isSide, state } = item;
          return (
            <li key={`${folder} ${branch}`} className="sv-line">
              <div className="sv-grow">
                <div className="sv-clip">{label || subagent}</div>
                <div className="sv-hint sv-clip" title={folder}>{`${folder.split(/[\\/]/).at(-1)} · ${branch}`}</div>
              </div>
              <span className="sv-tag">{t(isSide ? "unmerged.side" : `changes.${state}`)}</span>
              {!isSide && (
                <SmallButton aria-label={t("unmerged.reviewNamed", { title: label })} onClick={() => onReview(item)}>
                  {t("unmerged.review")}
                </SmallButton>
              )}
            </li>
          );
        })}
      </ul>
    </section>
  );
}

export function Review({ work: { subagent, label }, onClose }: { work: Work; onClose(): void }): ReactNode {
  return <ChangesDialog session={subagent} label={label} changes={useChanges(subagent)} onClose={onClose} />;
}
