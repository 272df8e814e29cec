// A subagent that runs in this dsh, for as long as dsh has it loaded.

import type { ToolFilter, Wishes } from "../generated/config.ts";
import type { Failure } from "../generated/events.ts";
import type { Choice, ParentRoute } from "../generated/roles.ts";
import type { Budget, Halted, Subagent, Trouble } from "../generated/subagent.ts";
import {
  composedFilter,
  composedPersona,
  currentRoute,
  type Descriptor,
  descriptorOf,
  firstOwn,
  halt,
  hasRunTools,
  whenStopped,
  writtenSinceTask,
} from "../host/children.ts";
import type { Context } from "../host/context.ts";
import type { RequestFailure } from "../host/loop.ts";
import { type Agent, type HostMessage, inPlanMode, isSubagent, parentAgent, parentOf } from "../host/session.ts";
import type { Family, Worker } from "./family.ts";
import { addon, encode } from "./native.ts";

/**
 * The terms on which a child runs. dsh forgets agent options when it disposes a child, so this is also stored in the
 * `source` of the child's first message: it then lasts as long as the session, and needs no event of our own.
 */
export interface Charter extends Budget {
  role?: string | undefined;
  /** The route, then its fallbacks. */
  choices: Choice[];
  /** As written, where dsh's own copy holds only dsh's names. */
  toolFilter?: ToolFilter | undefined;
}

/** What the delegation tool adds to a child's agent options. */
export interface Commission {
  charter: Charter;
  label: string;
  persona: string | undefined;
}

const children = new WeakMap<Agent, Child>();

export function routeName({ provider, model }: Pick<Choice, "provider" | "model">): string {
  return `${provider}/${model}`;
}

export function knownChild(agent: Agent | undefined): Child | undefined {
  return agent && children.get(agent);
}

/** The first call for a subagent tells its actor that it has work. */
export function childOf(family: Family, agent: Agent | undefined): Child | undefined {
  if (!agent || !isSubagent(agent.session)) return undefined;
  const known = children.get(agent);
  if (known) return known;
  const child = new Child(family.ctx, agent);
  children.set(agent, child);
  family.begin(child);
  return child;
}

/** What a subagent asks of an agent CLI. It needs no director, so a filter also holds with the row disabled. */
export function termsOf(agent: Agent): { wishes: Wishes; replaceable: boolean } {
  const known = children.get(agent);
  return { wishes: (known ?? new Child(agent.ctx, agent)).wishes(agent.ctx), replaceable: known?.replaceable ?? false };
}

/** dsh does not pass plan mode on to a child, and an agent CLI must not change things while someone above it plans. */
export function planningCap(ctx: Context, above: Agent | undefined): Pick<Wishes, "access"> {
  if (!above) return {};
  return inPlanMode(above.session) ? { access: "read-only" } : planningCap(ctx, parentAgent(ctx, above));
}

/** What a child of `parent` inherits. */
export function inheritedRoute(parent: Agent): ParentRoute {
  return { ...currentRoute(parent), capped: knownChild(parent)?.capped };
}

export class Child implements Worker {
  readonly agent: Agent;
  readonly parent: Agent | undefined;
  readonly notices: string[] = [];
  overBudget = false;
  /** Absent for a child that runs as dsh alone would run it. */
  charter: Charter | undefined;
  /** Whether its log holds a message, and so the charter if it has one. */
  begun: boolean;
  /** Settles once the default route has been considered for it. */
  routed: Promise<void> | undefined;
  /** Why its latest turn failed. */
  error: string | undefined;
  /** The supervisor's account of its latest failure on an agent CLI. */
  failure: Failure | undefined;
  readonly #commission: Commission | undefined;
  readonly #descriptor: Descriptor | undefined;
  #choice: number;

  constructor(ctx: Context, agent: Agent) {
    const first = firstOwn<HostMessage>(agent.session, "user/message");
    this.agent = agent;
    this.parent = parentAgent(ctx, agent);
    this.begun = first !== undefined;
    this.#commission = agent.options.commission as Commission | undefined;
    this.#descriptor = descriptorOf(agent.session);
    this.charter = this.#commission?.charter ?? (first?.source.charter as Charter | undefined);
    const { provider, model } = currentRoute(agent);
    const last = this.charter?.choices.findIndex((it) => it.provider === provider && it.model === model);
    this.#choice = this.begun ? Math.max(last ?? 0, 0) : 0;
  }

  get choice(): Choice | undefined {
    return this.charter?.choices[this.#choice];
  }

  get budget(): Budget {
    return { timeoutMs: this.charter?.timeoutMs, maxTokens: this.charter?.maxTokens };
  }

  /** Whether its starter chose a route for it. dsh merges the parent's in, so only a different one shows. */
  get hasOwnRoute(): boolean {
    const { options } = this.agent;
    const inherited = this.parent ? [this.parent.options, currentRoute(this.parent)] : [];
    return !inherited.some(({ provider, model }) => provider === options.provider && model === options.model);
  }

  /** A route that another tool chose may come from a model's arguments, so it is capped too. */
  get capped(): boolean {
    if (this.choice) return this.choice.capped;
    const above = knownChild(this.parent);
    return this.hasOwnRoute || (above !== undefined && (above.capped || above.charter?.choices[0]?.capped === true));
  }

  persona(ctx: Context): string | undefined {
    return this.#commission?.persona ?? this.#descriptor?.persona ?? composedPersona(ctx, this.agent);
  }

  wishes(ctx: Context): Wishes {
    const toolFilter = this.charter?.toolFilter ?? this.#descriptor?.toolFilter ?? composedFilter(ctx, this.agent);
    return { persona: this.persona(ctx), toolFilter, capped: this.capped, ...planningCap(ctx, this.parent) };
  }

  /** Whether a fallback can still take over. If not, its CLI's own retries are worth waiting for. */
  get replaceable(): boolean {
    return this.#choice + 1 < (this.charter?.choices.length ?? 0) && !hasRunTools(this.agent.session);
  }

  describe(): Subagent {
    const { provider = "", model = "" } = this.choice ?? this.agent.options;
    return {
      session: this.agent.id,
      parent: parentOf(this.agent.session) ?? "",
      role: this.charter?.role,
      label: this.#commission?.label ?? this.#descriptor?.label,
      provider,
      model,
      continuable: this.#descriptor?.mode === "continuable",
    };
  }

  /** Moves to the next fallback, if there is one and the failure allows it. */
  handOver({ code, message }: RequestFailure): boolean {
    const { choice: failed, failure } = this;
    const next = this.charter?.choices[this.#choice + 1];
    this.failure = undefined;
    if (!failed || !next) return false;
    const hadEffects = failure?.hadEffects === true || hasRunTools(this.agent.session);
    const reason = addon().reasonToHandOver(encode({ cause: failure?.cause, code, hadEffects } satisfies Trouble));
    if (!reason) return false;
    this.#choice += 1;
    this.notices.push(`${routeName(failed)} ${reason}, so ${routeName(next)} took the task. ${message}`);
    return true;
  }

  cancel(): Halted {
    return halt(this.agent);
  }

  async stopped(): Promise<string> {
    await whenStopped(this.agent);
    return writtenSinceTask(this.agent.session);
  }
}
