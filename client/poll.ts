// Keeps something that the plugin knows up to date, while the tab is visible.

import { useCallback, useEffect, useState } from "react";

export interface Polled<Value> {
  /** The last answer. It stays while later calls fail. */
  value?: Value;
  error?: string;
  refresh(): void;
}

/** Calls `load` whenever it is new, and again after `everyMs` for as long as `goesOn` holds for its answer. */
export function usePoll<Value>(load: () => Promise<Value>, everyMs: number, goesOn?: (value: Value) => boolean): Polled<Value> {
  const [state, setState] = useState<Omit<Polled<Value>, "refresh">>({});
  const [round, setRound] = useState(0);
  const refresh = useCallback(() => setRound((count) => count + 1), []);
  useEffect(() => {
    let current = true;
    let timer: number | undefined;
    async function poll(): Promise<void> {
      const next = await load().then(
        (value) => ({ value, error: undefined }),
        (error: Error) => ({ error: error.message }),
      );
      if (!current) return;
      setState((last) => ({ ...last, ...next }));
      const isOver = "value" in next && goesOn?.(next.value) === false;
      if (!document.hidden && !isOver) timer = window.setTimeout(poll, everyMs);
    }
    void poll();
    document.addEventListener("visibilitychange", refresh);
    return () => {
      current = false;
      clearTimeout(timer);
      document.removeEventListener("visibilitychange", refresh);
    };
  }, [load, everyMs, goesOn, refresh, round]);
  return { ...state, refresh };
}
