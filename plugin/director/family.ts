// The subagents that have work, and dsh's part in their actors' drains.

import type { Supervisor } from "../api.ts";
import { warn } from "../core.ts";
import type { Budget, Closed, Halted, Step, Subagent } from "../generated/subagent.ts";
import { type Context, messageOf } from "../host/context.ts";
import { line } from "../host/line.ts";
import { agentOf } from "../host/session.ts";
import { addon, decode, encode, type NativeSubagents } from "./native.ts";
import { noteWork } from "./unreported.ts";

/** A subagent from when it gets work until it has settled. */
export interface Worker {
  describe(): Subagent;
  readonly budget: Budget;
  /** What its parent is told beside its output. */
  readonly notices: string[];
  /** Whether a budget stopped it. */
  overBudget: boolean;
  /** Cancels its turn and empties its queue. */
  cancel(): Halted;
  /** Resolves when it has stopped, to what it had written. */
  stopped(): Promise<string>;
}

export class Family {
  /** The context of the row as last loaded. */
  ctx: Context;
  readonly actors: NativeSubagents;
  readonly #working = new Map<string, Worker>();
  /** From the first step of a drain to the last, by when dsh may have disposed the child. */
  readonly #halted = new Map<string, Worker>();

  constructor(ctx: Context, supervisor: Supervisor) {
    this.ctx = ctx;
    this.actors = new (addon().Subagents)(
      supervisor.native,
      async (step) => encode(this.#halt(decode(step))),
      async (step) => encode(await this.#drain(decode(step))),
    );
  }

  /** Also for a worker whose route has changed. */
  begin(worker: Worker): void {
    const described = worker.describe();
    this.#working.set(described.session, worker);
    noteWork(this.ctx, described);
    this.actors.begin(encode(described), encode(worker.budget));
  }

  end(session: string): void {
    if (this.#working.delete(session)) this.actors.end(session);
  }

  worker(session: string): Worker | undefined {
    return this.#working.get(session);
  }

  /** Resolves when the child, its descendants and their processes are gone. */
  async close(session: string): Promise<Closed & { summary: string }> {
    const [closed, summary] = decode<[Closed, string]>(await this.actors.close(session));
    return { ...closed, summary };
  }

  #halt({ session, reason }: Step): Halted {
    const worker = this.#working.get(session);
    if (!worker) return { interrupted: false, dropped: 0 };
    this.#halted.set(session, worker);
    if (reason) {
      worker.overBudget = true;
      worker.notices.push(reason);
    }
    return worker.cancel();
  }

  async #drain({ session, parent }: Step): Promise<string> {
    const worker = this.#halted.get(session);
    this.#halted.delete(session);
    const above = agentOf(this.ctx, parent);
    // Without the parent, dsh lets go of the child by itself once it is cancelled.
    if (above)
      await line
        .subagents(this.ctx)
        .drain(above, session)
        .catch((error: unknown) => warn(messageOf(error)));
    // The notice that a descendant has stopped may have woken it since the halt.
    worker?.cancel();
    return (await worker?.stopped()) ?? "";
  }
}
