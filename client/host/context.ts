// The part of dsh's page that every line of dsh has, typed by shape.

import type { ComponentType } from "react";

import type { Selection } from "../channel.ts";

export interface Store<State> {
  getSnapshot(): State;
  subscribe(listener: () => void): () => void;
}

export interface SessionSummary {
  title?: string;
  displayTitle: string;
  cwd?: string;
  parentId?: string;
  origin?: string;
  projectionValues?: {
    supervisorLastRoute?: Selection | null;
    /** 0.1.0 lacks it. */
    modelSelection?: { next?: Selection | null };
  };
}

export interface SlotOptions {
  name: string;
  id?: string;
  key?: string;
  order?: number;
  /** The lowest goes first. dsh's own entries have 0 unless they say otherwise. */
  priority?: number;
  label?(): string;
  select?(owner: never): unknown;
}

export interface SlotEntry {
  options: SlotOptions;
  component: unknown;
  locale?: string;
}

export interface Context {
  get(service: string): unknown;
  /** Runs `use` while all of `services` exist. */
  inject(services: string[], use: (ctx: Context) => void): unknown;
  effect(start: () => () => void): unknown;
  on(event: string, listener: (...args: never[]) => void): () => void;
  connection: {
    rpc: { call(channel: string, endpoint: string, payload: unknown): Promise<{ value?: unknown; error?: { message: string } }> };
  };
  remote: { $on(event: string, listener: () => void): () => void };
  locale: {
    register(namespace: string, dictionaries: Record<"en" | "zh", Record<string, string>>): () => void;
    bind(namespace: string): (key: string, values?: Record<string, string | number>) => string;
    getSnapshot(): { active: string };
  };
  sessions: { list: Store<{ byId: Record<string, SessionSummary | undefined> }> };
  slots: {
    entries(slot: string): readonly SlotEntry[];
    subscribe(slot: string, listener: () => void): () => void;
    inject(slot: string, register: () => unknown): unknown;
    register<Props>(options: SlotOptions & { locale: string }, component: ComponentType<Props>): unknown;
  };
}

export const SERVICES = ["slots", "locale", "connection", "remote", "sessions"];
