// dsh's sessions as the runner of the subagents' actors: it reports their work, and does dsh's part of a close.

import {
  addon,
  type Begun,
  type Child as NativeChild,
  type Closed,
  type DshQuestion,
  type Ending,
  type Failure,
  type Halted,
  type Subagents,
  type Wanted,
} from "../addon.ts";
import { feature, warn } from "../core.ts";
import { factsOf, writeFactsSoon } from "../facts.ts";
import { halt, whenStopped, writtenSinceTask } from "../host/children.ts";
import { messageOf } from "../host/context.ts";
import { line } from "../host/line.ts";
import { storedLineageOf } from "../host/logs.ts";
import { statusOf } from "../host/loop.ts";
import { effortIds } from "../host/models.ts";
import { type Agent, agentOf, textOf } from "../host/session.ts";
import type { RunResult } from "../host/subagents.ts";
import { surveyFor } from "./check.ts";
import { granted } from "./child.ts";
import { announce, deliver } from "./leads.ts";
import type { Director } from "./state.ts";

/** A subagent from when it gets work until it has settled. */
export interface Task {
  /** Absent until dsh has loaded it, and if a transport runs it in another process. `stop` ends it then. */
  agent?: Agent;
  stop?: AbortController;
  /** Whoever waits for it reports its end. */
  isAwaited: boolean;
  /** dsh has announced its start, so it will announce its end. */
  isAnnounced?: boolean;
  steps: number;
  /** What it was placed for. */
  placed?: Wanted | undefined;
  /** Why its latest turn failed, as dsh and as the supervisor put it. */
  error?: string | undefined;
  failure?: Failure | undefined;
}

export function endingOf({ stopReason, output, diagnostic }: RunResult, { agent, error }: Task): Ending {
  const status = statusOf(stopReason);
  if (status === "done") return { status, output: textOf(output) };
  return { status, output: agent ? writtenSinceTask(agent.session) : textOf(output), error: error ?? diagnostic };
}

export class Runner {
  /** The row as last loaded. */
  director: Director;
  readonly actors: Subagents;
  readonly tasks = new Map<string, Task>();
  /** From the first step of a close to the last, by when dsh may have disposed the child. */
  readonly #halted = new Map<string, Agent>();

  constructor(director: Director) {
    this.director = director;
    this.actors = new (addon().Subagents)(director.supervisor, factsOf(director.ctx), async (it) => this.#answer(it));
    feature("agent CLIs as leads", () => addon().serveAgents(director.supervisor));
  }

  /** Also for a child that is at work and has been given a route. */
  begin(session: string, child: NativeChild, begun: Begun, task: Task): void {
    this.tasks.set(session, task);
    if (this.actors.begin(child, begun)) writeFactsSoon(this.director.ctx);
  }

  end(session: string, ending: Ending): void {
    granted.delete(session);
    if (this.tasks.delete(session)) this.actors.end(session, ending);
  }

  /** Resolves when the child, its descendants and their processes are gone. With a `caller`, it must be that session's. */
  async close(session: string, caller?: string): Promise<Closed & { summary: string }> {
    const [closed, summary] = await this.actors.close(session, caller);
    return { ...closed, summary };
  }

  #answer(question: DshQuestion): unknown {
    const { director } = this;
    const { ctx } = director;
    switch (question.type) {
      case "survey":
        return surveyFor(director, agentOf(ctx, question.session));
      case "efforts":
        return effortIds(ctx, question.provider, question.model);
      case "lineage":
        return storedLineageOf(ctx, question.session);
      case "deliver":
        return deliver(director, question);
      case "halt":
        return this.#halt(question.session);
      case "release":
        return this.#release(question.session, question.parent);
      case "announce":
        return announce(director, question.session);
    }
  }

  #halt(session: string): Halted {
    const task = this.tasks.get(session);
    task?.stop?.abort();
    if (!task?.agent) return { interrupted: task !== undefined, dropped: 0, written: "" };
    this.#halted.set(session, task.agent);
    return halt(task.agent);
  }

  async #release(session: string, parent: string): Promise<string> {
    const [agent, above] = [this.#halted.get(session), agentOf(this.director.ctx, parent)];
    this.#halted.delete(session);
    // Without the parent, dsh lets go of the child by itself once it is cancelled.
    const drained = above && line.subagents(this.director.ctx).drain(above, session);
    await drained?.catch((error: unknown) => warn(messageOf(error)));
    if (!agent) return "";
    // The notice that a descendant has stopped may have woken it since the halt.
    halt(agent);
    await whenStopped(agent);
    return writtenSinceTask(agent.session);
  }
}
