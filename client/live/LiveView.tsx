// Everything that the supervisor holds. It is mounted only while it is open, so a closed view asks for nothing.

import { type ReactNode, useCallback } from "react";

import { ErrorText } from "../controls.tsx";
import { Dialog } from "../Dialog.tsx";
import { usePage } from "../page.ts";
import { usePoll } from "../poll.ts";
import { memory } from "./format.ts";
import { LiveRow } from "./LiveRow.tsx";
import { Quotas } from "./Quotas.tsx";

const POLL_MS = 1000;
const COLUMNS = ["session", "model", "state", "time", "memory", "tokens", "cost"] as const;

export function LiveView({ onClose }: { onClose(): void }): ReactNode {
  const { call, t } = usePage();
  const load = useCallback(() => call("overview", {}), [call]);
  const { value: overview, error, refresh } = usePoll(load, POLL_MS);

  const total = overview && t("live.total", { count: overview.processes, memory: memory(overview.memoryBytes) });
  return (
    <Dialog title={t("live.title")} hint={total} className="sv-live" onClose={onClose}>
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
    </Dialog>
  );
}
