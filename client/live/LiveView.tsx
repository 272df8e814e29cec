// Everything that the supervisor holds. It is mounted only while it is open, so a closed view asks for nothing.

import { Modal } from "@deepseek-ai/dsh-client-ui-primitives";
import { type ReactNode, useCallback, useEffect, useRef, useState } from "react";

import type { Overview } from "../../napi/generated/overview.ts";
import { ErrorText, IconButton } from "../controls.tsx";
import { usePage } from "../page.ts";
import { memory } from "./format.ts";
import { LiveRow } from "./LiveRow.tsx";

const POLL_MS = 1000;
const COLUMNS = ["session", "model", "state", "time", "memory", "tokens", "cost"] as const;

function useOverview(): { overview?: Overview; error?: string; refresh(): void } {
  const { call } = usePage();
  const [state, setState] = useState<{ overview?: Overview; error?: string }>({});
  const [round, setRound] = useState(0);
  const refresh = useCallback(() => setRound((count) => count + 1), []);
  useEffect(() => {
    let current = true;
    let timer: number | undefined;
    async function load(): Promise<void> {
      const next = await call("overview", {}).then(
        (overview) => ({ overview, error: undefined }),
        (error: Error) => ({ error: error.message }),
      );
      if (!current) return;
      setState((last) => ({ ...last, ...next }));
      if (!document.hidden) timer = window.setTimeout(load, POLL_MS);
    }
    void load();
    document.addEventListener("visibilitychange", refresh);
    return () => {
      current = false;
      clearTimeout(timer);
      document.removeEventListener("visibilitychange", refresh);
    };
  }, [call, refresh, round]);
  return { ...state, refresh };
}

/** dsh's modal lets Tab wander into the page behind it. */
function keepFocusIn(dialog: HTMLElement | null): () => void {
  function wrap(event: KeyboardEvent): void {
    if (event.key !== "Tab" || !dialog) return;
    const buttons = [...dialog.querySelectorAll("button")];
    if (event.shiftKey) buttons.reverse();
    if (dialog.contains(document.activeElement) && document.activeElement !== buttons.at(-1)) return;
    event.preventDefault();
    buttons[0]?.focus();
  }
  dialog?.querySelector("button")?.focus();
  document.addEventListener("keydown", wrap);
  return () => document.removeEventListener("keydown", wrap);
}

export function LiveView({ onClose }: { onClose(): void }): ReactNode {
  const { t } = usePage();
  const { overview, error, refresh } = useOverview();
  const dialog = useRef<HTMLDivElement>(null);
  useEffect(() => keepFocusIn(dialog.current), []);

  return (
    <Modal open headless title={t("live.title")} className="sv-live" onClose={onClose}>
      <div ref={dialog} className="sv-live-content">
        <header className="sv-line">
          <h2>{t("live.title")}</h2>
          <span className="sv-hint sv-grow">
            {overview && t("live.total", { count: overview.processes, memory: memory(overview.memoryBytes) })}
          </span>
          <IconButton icon="CloseOutline" label={t("live.close")} onClick={onClose} />
        </header>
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
      </div>
    </Modal>
  );
}
