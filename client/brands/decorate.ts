// Icons where dsh has no slot for them, set as attributes on its own elements.

import type { Labels } from "../host/index.ts";
import type { Page } from "../page.ts";
import { type Mark, markOf } from "./marks.tsx";

type Decoration = Mark & { title?: string };
type Decorations = Map<Element, Decoration>;

/** Keeps each of `labels` decorated, until the result is called. */
function maintain({ host, routes }: Page, labels: Labels, decorationOf: (id: string) => Decoration): () => void {
  let shown: Decorations = new Map();
  function show(wanted: Decorations): void {
    for (const [element, decoration] of shown) {
      for (const name of Object.keys(decoration)) if (!(name in (wanted.get(element) ?? {}))) element.removeAttribute(name);
    }
    for (const [element, decoration] of wanted) {
      for (const [name, value] of Object.entries(decoration))
        if (element.getAttribute(name) !== value) element.setAttribute(name, value);
    }
    shown = wanted;
  }
  function refresh(): void {
    if (routes.loaded) show(new Map(Array.from(labels.getSnapshot(), ([element, id]) => [element, decorationOf(id)])));
  }
  const stops = [labels.subscribe(refresh), routes.subscribe(refresh), host.onSessionsChange(refresh)];
  refresh();
  return () => {
    stops.forEach((stop) => stop());
    show(new Map());
  };
}

/** The picker's button and the headings of its menu. `anchor` is an element of ours in the same composer. */
export function decoratePicker(page: Page, anchor: Element | null, provider: string | undefined): () => void {
  return maintain(page, page.host.pickerLabels(anchor, provider), (route) => markOf(page.routes.labelOf(route)));
}

/** The sessions' rows. `anchor` is an element of ours in the sidebar. */
export function decorateSidebar(page: Page, anchor: Element | null): () => void {
  const { host, routes, t } = page;
  return maintain(page, host.sessionLabels(anchor), (session) => {
    const { last, next } = routes.routesOf(session);
    if (!next) return {};
    const label = routes.labelOf(next);
    const mark = markOf(label);
    if (last && last !== next)
      return { ...mark, title: t("row.switched", { next: label.name, last: routes.labelOf(last).name }) };
    return Object.keys(mark).length > 0 ? { ...mark, title: label.name } : {};
  });
}
