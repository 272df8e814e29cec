// Everything that the supervisor holds. It is mounted only while it is open, so a closed view asks for nothing.

import { type ReactNode, useCallback, useState } from "react";

import type { Work } from "../../napi/generated/worktrees.ts";
import { ErrorText } from "../controls.tsx";
import { Dialog } from "../Dialog.tsx";
import { History } from "../history/History.tsx";
import { usePage } from "../page.ts";
import { usePoll } from "../poll.ts";
import { memory } from "./format.ts";
import { LiveRow } from "./LiveRow.tsx";
import { Quotas } from "./Quotas.tsx";
import { Review, UnmergedWork } from "./UnmergedWork.tsx";

const POLL_MS = 1000;
const VIEWS = ["now", "tree", "agent", "day"] as const;
const COLUMNS = ["session", "model", "state", "time", "memory", "tokens", "cost"] as const;

export function LiveView({ onClose }: { onClose(): void }): ReactNode {
  const { call, t } = usePage();
  const [view, setView] = useState<(typeof VIEWS)[number]>("now");
  const load = useCallback(() => call("overview", {}), [call]);
  const { value: overview, error, refresh } = usePoll(load, POLL_MS);
  const [reviewed, setReviewed] = useState<Work>();
  if (reviewed) return <Review work={reviewed} onClose={() => setReviewed(undefined)} />;

  const total = overview && t("live.total", { count: overview.processes, memory: memory(overview.memoryBytes) });
  const tabs = (
    <div className="sv-tabs sv-live-tabs">
      {VIEWS.map((name) => (
        <button key={name} type="button" className="sv-tab" aria-pressed={name === view} onClick={() => setView(name)}>
          {t(`view.${name}`)}
        </button>
      ))}
    </div>
  );
  if (view !== "now") {
    return (
      <Dialog title={t("live.title")} hint={total} className="sv-history" onClose={onClose}>
        {tabs}
        <History key={view} by={view} />
      </Dialog>
    );
  }
  return (
    <Dialog title={t("live.title")} hint={total} className="sv-live" onClose={onClose}>
      {tabs}
      <ErrorText>{error && t("unreachable", { error })}</ErrorText>
      {overview?.rows.length === 0 && <p className="sv-empty">{t("live.empty")}</p>}
      {overview && overview.rows.length > 0 && (
        <div className="sv-live-scroll">
          <table>
            <thead>
              <tr>
                {COLUMNS.map((column) => (
                  <th key={column} data-column={column}>
                    {t(`column.${column}`)}
                  </th>
                ))}
                <th data-column="actions" aria-label={t("column.actions")} />
              </tr>
            </thead>
            {overview.rows.map((row) => (
              <LiveRow
                key={row.kind === "process" ? `${row.session}/${row.route}` : row.session}
                row={row}
                onChange={refresh}
                onLeave={onClose}
              />
            ))}
          </table>
        </div>
      )}
      {overview && <Quotas quotas={overview.quotas} />}
      <UnmergedWork onReview={setReviewed} />
    </Dialog>
  );
}
