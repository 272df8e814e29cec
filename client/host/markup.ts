// Finds the places for icons that dsh has no slot for. On markup that it does not know, it finds nothing.

import type { Store } from "./context.ts";
import type { Line } from "./line.ts";

/** Elements with the text of a name, each with the id of what it names. */
export type Labels = Store<Map<Element, string>>;

type Root = Element | null | undefined;

/** `roots` is asked again after each change, since a menu may open outside the element that owns it. */
function watched(roots: () => Root[], getSnapshot: Labels["getSnapshot"]): Labels {
  return {
    getSnapshot,
    subscribe(listener) {
      const observer = new MutationObserver(() => {
        observe();
        listener();
      });
      function observe(): void {
        for (const root of roots())
          if (root) observer.observe(root, { childList: true, subtree: true, attributeFilter: ["aria-controls"] });
      }
      observe();
      return () => observer.disconnect();
    },
  };
}

/** The picker's button, which shows `provider`, and the headings of its menu. `anchor` is in the same composer. */
export function pickerLabels(line: Line, anchor: Root, provider: string | undefined): Labels {
  const picker = anchor?.closest("[data-composer-card]")?.querySelector('[data-slot="conversation.input.model"]');
  const trigger = () => picker?.querySelector('button[aria-haspopup="menu"]');
  const openMenu = () => document.getElementById(trigger()?.getAttribute("aria-controls") ?? "");
  return watched(
    () => [picker, openMenu()],
    () => {
      const found = new Map<Element, string>();
      const [label, menu] = [trigger()?.querySelector("span"), openMenu()];
      if (label && provider) found.set(label, provider);
      if (!menu) return found;
      for (const group of menu.querySelectorAll('[role="group"][aria-labelledby]')) {
        const heading = document.getElementById(group.getAttribute("aria-labelledby") ?? "");
        const id = line.providerOfGroup(group, menu);
        if (heading && id) found.set(heading, id);
      }
      return found;
    },
  );
}

interface Fiber {
  return: Fiber | null;
  memoizedProps?: { node?: { id?: string }; result?: { id?: string } };
}

/** Not every row's markup holds its session's id, and titles can repeat, so it is read from the props of the row's component. */
function sessionOfRow(row: Element): string | undefined {
  let fiber = Object.entries(row).find(([key]) => key.startsWith("__reactFiber$"))?.[1] as Fiber | null | undefined;
  for (let level = 0; fiber && level < 12; level += 1, fiber = fiber.return) {
    const id = (fiber.memoizedProps?.node ?? fiber.memoizedProps?.result)?.id;
    if (id) return id;
  }
  return undefined;
}

/** The titles of the sidebar's sessions. `anchor` is in the sidebar. */
export function sessionLabels(anchor: Root): Labels {
  const list = anchor?.closest('[data-slot="sidebar"]')?.querySelector('[data-slot="sidebar.workspaces"]');
  return watched(
    () => [list],
    () => {
      const found = new Map<Element, string>();
      for (const row of list?.querySelectorAll('[role="treeitem"][aria-selected]') ?? []) {
        const [title, session] = [row.querySelector('[class$="_title"], [class$="_searchResultTitle"]'), sessionOfRow(row)];
        if (title && session) found.set(title, session);
      }
      return found;
    },
  );
}
