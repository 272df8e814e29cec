// What every component of ours can reach.

import { createContext, useContext, useState } from "react";

import type { Problem } from "../napi/generated/config.ts";
import type { Words } from "../napi/generated/words.ts";
import type { RouteStore } from "./brands/routes.ts";
import type { Call } from "./channel.ts";
import type { Host } from "./host/index.ts";
import type { en } from "./locale/en.ts";

export type Translate = (key: keyof typeof en, values?: Record<string, string | number>) => string;

export interface Page {
  host: Host;
  call: Call;
  routes: RouteStore;
  t: Translate;
  /** Picks among the wordings of a sentence that the plugin made. */
  say: Say;
}

export type Say = (text: Words | string) => string;

/** The Node API and dsh's logs hold a translation in a field of its own, which may be absent. */
export function wordsOf(en: string, zh: string | null | undefined): Words {
  return { en, zh: zh ?? en };
}

export function problemLine(say: Say, { path, message, messageZh }: Problem): string {
  return [path, say(wordsOf(message, messageZh))].filter(Boolean).join(": ");
}

export const PageContext = createContext<Page | undefined>(undefined);

export function usePage(): Page {
  return useContext(PageContext) as Page;
}

export interface Action {
  busy: boolean;
  error?: string;
  /** Does nothing while an earlier job runs. */
  run(job: () => Promise<unknown>): void;
}

/** The state of a button that calls the plugin. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "run">>({ busy: false });
  function run(job: () => Promise<unknown>): void {
    if (state.busy) return;
    setState({ busy: true });
    job().then(
      () => setState({ busy: false }),
      (error: Error) => setState({ busy: false, error: error.message }),
    );
  }
  return { ...state, run };
}
