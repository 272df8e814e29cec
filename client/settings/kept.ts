// State that outlasts its component. dsh closes its settings on Escape, on a click beside them and for another section,
// without asking the section that is open, so a draft waits here until the user comes back.

import { useState } from "react";

const kept = new Map<string, unknown>();
const unsaved = new Set<string>();

function confirmLeaving(event: BeforeUnloadEvent): void {
  event.preventDefault();
}

/** As `useState`. While a value that is `typed` differs from `initial`, the browser asks before it leaves the page. */
export function useKept<Value>(name: string, initial: Value, typed = false): [Value, (value: Value) => void] {
  const [value, setValue] = useState(() => (kept.has(name) ? (kept.get(name) as Value) : initial));
  function keep(next: Value): void {
    setValue(next);
    if (next === initial) kept.delete(name);
    else kept.set(name, next);
    if (typed && next !== initial) unsaved.add(name);
    else unsaved.delete(name);
    if (unsaved.size > 0) window.addEventListener("beforeunload", confirmLeaving);
    else window.removeEventListener("beforeunload", confirmLeaving);
  }
  return [value, keep];
}
