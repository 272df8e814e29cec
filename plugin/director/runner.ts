// dsh's sessions as the runner of the subagents' actors: it reports their work, and does dsh's part of a close.

import {
  addon,
  type Begun,
  type Child as NativeChild,
  type Closed,
  type Ending,
  type Failure,
  type Halted,
  type SubagentStatus,
  type Subagents,
} from "../addon.ts";
import type { Supervisor } from "../api.ts";
import { warn } from "../core.ts";
import { factsOf } from "../facts.ts";
import { halt, whenStopped, writtenSinceTask } from "../host/children.ts";
import { type Context, messageOf } from "../host/context.ts";
import { line } from "../host/line.ts";
import { type Agent, agentOf } from "../host/session.ts";
import { storedParentOf } from "../host/subagents.ts";
import { noteWork } from "./unreported.ts";

/** A subagent from when it gets work until it has settled. */
export interface Task {
  /** Absent if a transport runs it in another process. `abort` stops it then. */
  agent?: Agent;
  abort?(): void;
  /** Whoever waits for it reports its end. */
  isAwaited: boolean;
  steps: number;
  /** Why its latest turn failed, as dsh and as the supervisor put it. */
  error?: string | undefined;
  failure?: Failure | undefined;
}

export class Runner {
  /** The context of the row as last loaded. */
  ctx: Context;
  readonly actors: Subagents;
  readonly tasks = new Map<string, Task>();
  /** From the first step of a close to the last, by when dsh may have disposed the child. */
  readonly #halted = new Map<string, Agent>();

  constructor(ctx: Context, supervisor: Supervisor) {
    this.ctx = ctx;
    this.actors = new (addon().Subagents)(
      supervisor.native,
      factsOf(ctx),
      async (session) => this.#halt(session),
      async (pair) => await this.#release(...pair),
      async (session) => await storedParentOf(this.ctx, session),
    );
  }

  /** Also for a child that is at work and has been given a route. */
  begin(session: string, child: NativeChild, begun: Begun, task: Task): void {
    this.tasks.set(session, task);
    noteWork(this.ctx, begun.parent, { session, label: begun.label, continuable: begun.continuable });
    this.actors.begin(child, begun);
  }

  end(session: string, ending: Ending): void {
    if (this.tasks.delete(session)) this.actors.end(session, ending);
  }

  status(): SubagentStatus[] {
    return this.actors.status();
  }

  /** Resolves when the child, its descendants and their processes are gone. With a `caller`, it must be that session's. */
  async close(session: string, caller?: string): Promise<Closed & { summary: string }> {
    const [closed, summary] = await this.actors.close(session, caller);
    return { ...closed, summary };
  }

  #halt(session: string): Halted {
    const task = this.tasks.get(session);
    task?.abort?.();
    if (!task?.agent) return { interrupted: task !== undefined, dropped: 0, written: "" };
    this.#halted.set(session, task.agent);
    return halt(task.agent);
  }

  async #release(session: string, parent: string): Promise<string> {
    const [agent, above] = [this.#halted.get(session), agentOf(this.ctx, parent)];
    this.#halted.delete(session);
    // Without the parent, dsh lets go of the child by itself once it is cancelled.
    const drained = above && line.subagents(this.ctx).drain(above, session);
    await drained?.catch((error: unknown) => warn(messageOf(error)));
    if (!agent) return "";
    // The notice that a descendant has stopped may have woken it since the halt.
    halt(agent);
    await whenStopped(agent);
    return writtenSinceTask(agent.session);
  }
}
