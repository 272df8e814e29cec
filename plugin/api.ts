/** The Node API: the core with typed values, and nothing of dsh. */
import { randomUUID } from "node:crypto";
import {
  addon,
  binaryPath,
  type AgentStatus,
  type Diagnosis,
  type Happening,
  type Message,
  type Problem,
  type Released,
  type Rights,
  type RouteInfo,
  type Supervisor as NativeSupervisor,
  type TurnEvent,
  type TurnRequest,
  type Wishes,
} from "./addon.ts";
import { deliver } from "./courier.ts";
import { Turn, type History } from "./turn.ts";

export type * from "../napi/generated/config.ts";
export type * from "../napi/generated/events.ts";
export type * from "../napi/generated/status.ts";
export type * from "../napi/generated/turn.ts";
export type { History, Turn };

export interface SupervisorOptions {
  /** Where resume state is kept. Without it, that lasts as long as the supervisor. */
  stateDir?: string | undefined;
  /** The environment that agents start from, before it is scrubbed. Default: this process's. */
  env?: Record<string, string | undefined> | undefined;
  onHappening?: ((happening: Happening) => void) | undefined;
}

export type AskOptions = Omit<TurnRequest, "session" | "route" | "messages" | "partial">;

export class Supervisor {
  readonly native: NativeSupervisor;
  readonly #histories = new Map<string, Message[]>();
  readonly #idPrefix = randomUUID();
  #messages = 0;

  constructor({ stateDir, env = process.env, onHappening }: SupervisorOptions = {}) {
    const listener = (happening: Happening): void => {
      try {
        onHappening?.(happening);
      } catch (error) {
        // Thrown into the addon, it would end the host.
        process.emitWarning(error as Error);
      }
    };
    this.native = new (addon().Supervisor)(binaryPath(), env, stateDir, listener, deliver);
  }

  /** `row` is `{ agents }`, as in the `dsh-host` row. Routes without problems work whatever is returned. */
  setRoutes(row: unknown, settings?: unknown): Problem[] {
    return this.native.setRoutes(row, settings);
  }

  /** `row` is as in the `supervisor` row. */
  setLimits(row: unknown): Problem[] {
    return this.native.setLimits(row);
  }

  routes(): RouteInfo[] {
    return this.native.routes();
  }

  /** Why a turn with these wishes would be refused, if it would. */
  check(route: string, cwd: string, wishes: Wishes): string | undefined {
    return this.native.check(route, cwd, wishes) ?? undefined;
  }

  /** For a caller that keeps the history. `history` gives all of it, if a `partial` request turns out to need that. */
  prompt(request: TurnRequest, history?: History): Turn {
    return new Turn(this.native.prompt(request), { history });
  }

  /** For a caller that does not: the session's texts are kept here until `forget` or `shutdown`. */
  ask(session: string, route: string, text: string, options?: AskOptions): Turn {
    const history = this.#histories.get(session) ?? [];
    this.#histories.set(session, history);
    const asked: Message = { id: this.#newId(), parts: [{ type: "text", text }] };
    const reply = { type: "text" as const, text: "" };
    const end = history.push(asked);
    history.push({ id: this.#newId(), source: "model", route, parts: [reply] });
    const seen = this.lastSeen(session, route);
    const start = seen === undefined ? -1 : history.findLastIndex((message) => message.id === seen);
    const request = { ...options, session, route, messages: history.slice(Math.max(start, 0), end), partial: start > 0 };
    const onEvents = (events: TurnEvent[]): void => {
      for (const event of events) if (event.type === "text") reply.text += event.text;
    };
    return new Turn(this.native.prompt(request), { history: () => history.slice(0, end), onEvents });
  }

  /** Unlike those of any earlier process, which the resume state may name. */
  #newId(): string {
    return `${this.#idPrefix}-${++this.#messages}`;
  }

  /** Frees the texts that `ask` has kept. */
  forget(session: string): void {
    this.#histories.delete(session);
  }

  /** The turn that an `ownTurn` happening announced, once. */
  adopt(id: number): Turn | undefined {
    const native = this.native.adopt(id);
    return native ? new Turn(native) : undefined;
  }

  /** Starts or resumes the process that `request` would need, if a slot is free. No prompt is sent. */
  warm(request: TurnRequest): void {
    this.native.warm(request);
  }

  lastSeen(session: string, route: string): string | undefined {
    return this.native.lastSeen(session, route) ?? undefined;
  }

  /** Whether the session has a process or a turn. */
  holds(session: string): boolean {
    return this.native.holds(session);
  }

  /** Applies at once to the session's running and waiting turns, and to those that its agents begin by themselves. */
  setRights(session: string, rights: Rights): void {
    this.native.setRights(session, rights);
  }

  /** Cancels the session's turns. */
  stop(session: string): void {
    this.native.stop(session);
  }

  /** Resolves when the session's process trees are gone. A later turn resumes the conversation. */
  close(session: string): Promise<Released> {
    return this.native.close(session);
  }

  status(): Promise<AgentStatus[]> {
    return this.native.status();
  }

  doctor(route: string): Promise<Diagnosis> {
    return this.native.doctor(route);
  }

  /** Resolves when every tree is gone. Nothing starts afterwards. */
  shutdown(): Promise<void> {
    this.#histories.clear();
    return this.native.shutdown();
  }
}

/** A session's title, from its first prompt or from dsh's request for a title. */
export function title(text: string): string {
  return addon().title(text);
}
