// The routes' names, and which route each session ran on last and will run on next.

import { useSyncExternalStore } from "react";

import type { RouteLabel, Routes } from "../channel.ts";
import type { Call } from "../channel.ts";
import type { Host } from "../host/index.ts";
import { usePage } from "../page.ts";

/** One change of the host comes as several events, and another tab reports its pick just after them. */
const SETTLE_MS = 300;

export class RouteStore {
  readonly #host: Host;
  readonly #call: Call;
  readonly #listeners = new Set<() => void>();
  #labels?: Map<string, RouteLabel>;
  #picks = new Map<string, string>();
  #version = 0;

  constructor(host: Host, call: Call) {
    this.#host = host;
    this.#call = call;
  }

  /** Loads the routes now and after each change, until the result is called. */
  follow(): () => void {
    let timer: number | undefined;
    const load = () => this.#take(this.#call("routes", {}));
    const stop = this.#host.onChange(() => {
      clearTimeout(timer);
      timer = window.setTimeout(load, SETTLE_MS);
    });
    load();
    return () => {
      stop();
      clearTimeout(timer);
    };
  }

  subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  version = (): number => this.#version;

  /** Until then a name may suggest another brand than the route's preset does. */
  get loaded(): boolean {
    return this.#labels !== undefined;
  }

  labelOf(route: string): RouteLabel {
    return this.#labels?.get(route) ?? { id: route, name: route, external: false };
  }

  routesOf(session: string): { last?: string; next?: string } {
    const { last, next } = this.#host.session(session) ?? {};
    return { last, next: next ?? this.#picks.get(session) ?? last };
  }

  pick(session: string, provider: string): void {
    if (this.routesOf(session).next === provider) return;
    this.#picks.set(session, provider);
    this.#changed();
    this.#take(this.#call("picked", { session, provider }));
  }

  #take(answer: Promise<Routes>): void {
    answer.then(
      ({ labels, picks }) => {
        this.#labels = new Map(labels.map((label) => [label.id, label]));
        this.#picks = new Map(Object.entries(picks));
        this.#changed();
      },
      // The icons stay as they are; the live view and the settings say why the plugin does not answer.
      () => {},
    );
  }

  #changed(): void {
    this.#version += 1;
    for (const listener of this.#listeners) listener();
  }
}

export function useRoutes(): RouteStore {
  const { routes } = usePage();
  useSyncExternalStore(routes.subscribe, routes.version);
  return routes;
}
