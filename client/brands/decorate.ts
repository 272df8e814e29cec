// Icons where dsh has no slot. This is the only module that reads dsh's markup. It only sets attributes, and only on
// elements whose route it knows for certain; on other markup it finds nothing and does nothing.

import type { Page } from "../page.ts";
import { type Mark, markOf } from "./marks.tsx";

type Decoration = Mark & { title?: string };
type Decorations = Map<Element, Decoration>;

/** Keeps the decorations that `find` wants under `root`, until the result is called. */
function maintain({ ctx, routes }: Page, root: Element | null | undefined, find: (root: Element) => Decorations): () => void {
  if (!root) return () => {};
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
  const refresh = () => show(routes.loaded ? find(root) : new Map());
  const observer = new MutationObserver(refresh);
  observer.observe(root, { childList: true, subtree: true });
  const stops = [routes.subscribe(refresh), ctx.sessions.list.subscribe(refresh)];
  refresh();
  return () => {
    observer.disconnect();
    stops.forEach((stop) => stop());
    show(new Map());
  };
}

/** The picker's button and the headings of its menu. `anchor` is an element of ours in the same composer. */
export function decoratePicker(page: Page, anchor: Element | null, provider: string | undefined): () => void {
  const picker = anchor?.closest("[data-composer-card]")?.querySelector('[data-slot="conversation.input.model"]');
  return maintain(page, picker, (root) => {
    const found: Decorations = new Map();
    const label = root.querySelector('button[aria-haspopup="menu"] > span');
    if (label && provider) found.set(label, markOf(page.routes.labelOf(provider)));
    // The menu's id is PREFIX + "menu", and a heading's is PREFIX + the route.
    const prefix = root.querySelector('[role="menu"][id$="-menu"]')?.id.slice(0, -"menu".length);
    for (const heading of root.querySelectorAll('[role="group"] > [id]:first-child')) {
      if (prefix && heading.id.startsWith(prefix))
        found.set(heading, markOf(page.routes.labelOf(heading.id.slice(prefix.length))));
    }
    return found;
  });
}

interface Fiber {
  return: Fiber | null;
  memoizedProps?: { node?: { id?: string }; result?: { id?: string } };
}

/** The markup holds no session id and titles can repeat, so the id is read from the props of the row's component. */
function sessionOfRow(row: Element): string | undefined {
  let fiber = Object.entries(row).find(([key]) => key.startsWith("__reactFiber$"))?.[1] as Fiber | null | undefined;
  for (let level = 0; fiber && level < 6; level += 1, fiber = fiber.return) {
    const id = (fiber.memoizedProps?.node ?? fiber.memoizedProps?.result)?.id;
    if (id) return id;
  }
  return undefined;
}

/** The sessions' rows. `anchor` is an element of ours in the sidebar. */
export function decorateSidebar(page: Page, anchor: Element | null): () => void {
  const { routes, t } = page;
  return maintain(page, anchor?.closest('[data-slot="sidebar"]')?.querySelector('[data-slot="sidebar.workspaces"]'), (root) => {
    const found: Decorations = new Map();
    for (const row of root.querySelectorAll('[role="treeitem"][aria-selected]')) {
      const title = row.querySelector('[class$="_title"], [class$="_searchResultTitle"]');
      const { last, next } = routes.routesOf(sessionOfRow(row) ?? "");
      if (!title || !next) continue;
      const label = routes.labelOf(next);
      const mark = markOf(label);
      if (last && last !== next)
        found.set(title, { ...mark, title: t("row.switched", { next: label.name, last: routes.labelOf(last).name }) });
      else if (Object.keys(mark).length > 0) found.set(title, { ...mark, title: label.name });
    }
    return found;
  });
}
