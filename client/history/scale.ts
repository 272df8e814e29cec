// Places times on a timeline. A conversation may rest for days between its turns, so the time in which nothing ran is left out.

export interface Span {
  from: number;
  to: number;
}

export interface Scale {
  /** How far along the timeline a time is, from 0 to 1. */
  place(time: number): number;
  /** Where time was left out. */
  breaks: number[];
  /** The time in which anything ran. */
  busyMs: number;
}

/** How much of the timeline all breaks take together, and one alone, at most. */
const ALL_BREAKS = 0.3;
const ONE_BREAK = 0.02;

export function scaleOf(spans: Span[]): Scale {
  const busy: Span[] = [];
  for (const { from, to } of spans.toSorted((a, b) => a.from - b.from)) {
    const last = busy.at(-1);
    if (last && from <= last.to) last.to = Math.max(last.to, to);
    else busy.push({ from, to: Math.max(to, from + 1) });
  }
  const busyUntil = (time: number) => busy.reduce((sum, { from, to }) => sum + Math.max(0, Math.min(time, to) - from), 0);
  const [busyMs, gap] = [busyUntil(Infinity), Math.min(ONE_BREAK, ALL_BREAKS / busy.length)];
  const later = busy.slice(1);
  const place = (time: number) =>
    (busyUntil(time) / busyMs) * (1 - gap * later.length) + gap * later.filter(({ from }) => from <= time).length;
  return { place, breaks: later.map(({ from }) => place(from) - gap / 2), busyMs };
}
