// The history's totals, by tree, agent or day.

import { type ReactNode, useCallback, useState } from "react";

import type { Grouping, RunTotal } from "../../napi/generated/runs.ts";
import { RouteName } from "../brands/marks.tsx";
import { ErrorText, SmallButton } from "../controls.tsx";
import { tokens } from "../live/format.ts";
import { usePage } from "../page.ts";
import { usePoll } from "../poll.ts";
import { costOf, moment, tokensIn, treeTitle } from "./wording.ts";

const POLL_MS = 2000;
const ROWS_AT_ONCE = 50;
const COLUMNS = ["latest", "runs", "tokens", "cost"] as const;

export function Totals({ by, onOpen }: { by: Grouping; onOpen(tree: string): void }): ReactNode {
  const page = usePage();
  const { call, t } = page;
  const [shown, setShown] = useState(ROWS_AT_ONCE);
  const load = useCallback(() => call("totals", { by, limit: shown + 1 }), [call, by, shown]);
  const { value, error } = usePoll(load, POLL_MS);

  function nameOf(total: RunTotal): ReactNode {
    const [name, title] = [total.name, treeTitle(page, total)];
    if (by === "agent") return <RouteName route={name} />;
    if (by === "day") return name;
    return (
      <button type="button" className="sv-link sv-clip" title={title} onClick={() => onOpen(name)}>
        {title}
      </button>
    );
  }

  return (
    <>
      <ErrorText>{error && t("history.unreadable", { error })}</ErrorText>
      <ErrorText>{value?.error && t("history.unwritten", { error: value.error })}</ErrorText>
      {value?.totals.length === 0 && <p className="sv-empty">{t("history.empty")}</p>}
      {value && value.totals.length > 0 && (
        <div className="sv-live-scroll">
          <table>
            <thead>
              <tr>
                <th>{t(`column.${by}`)}</th>
                {COLUMNS.map((column) => (
                  <th key={column} data-column={column}>
                    {t(`column.${column}`)}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {value.totals.slice(0, shown).map((total) => (
                <tr key={total.name}>
                  <th scope="row">
                    <div className="sv-line">{nameOf(total)}</div>
                  </th>
                  <td data-column="latest">{moment(page, total.latestAt)}</td>
                  <td data-column="runs">{total.runs}</td>
                  <td data-column="tokens">{tokensIn(total.usage) > 0 && tokens(tokensIn(total.usage))}</td>
                  <td data-column="cost" title={costOf(total).endsWith("+") ? t("history.partCost") : undefined}>
                    {costOf(total)}
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
          {value.totals.length > shown && (
            <SmallButton onClick={() => setShown(shown + ROWS_AT_ONCE)}>{t("history.earlier")}</SmallButton>
          )}
        </div>
      )}
    </>
  );
}
