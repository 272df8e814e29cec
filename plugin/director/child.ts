// A subagent that runs in this dsh, for as long as dsh has it loaded.

import { MIRROR_TOOL } from "../adapter/card.ts";
import { loadFact } from "../facts.ts";
import type { ToolFilter, Wishes } from "../generated/config.ts";
import type { Failure } from "../generated/events.ts";
import type { Choice, HostFilter, ParentRoute } from "../generated/roles.ts";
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
import { knownTools } from "../host/filter.ts";
import type { RequestFailure } from "../host/loop.ts";
import { type Agent, inPlanMode, isSubagent, parentAgent, parentOf } from "../host/session.ts";
import type { Composition } from "../host/subagents.ts";
import { type Charter, LOST_CHARTER, saveCharter, storedCharter } from "./charter.ts";
import type { Family, Worker } from "./family.ts";
import { addon, decode, encode } from "./native.ts";

/** What the delegation tool adds to a child's agent options. */
export interface Commission {
  charter: Charter;
  label: string;
  continuable: boolean;
  /** What its parent was told of how the route was chosen. */
  notices: string[];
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

/** The persona and the filter of a child's charter, for dsh's own models. This too needs no director. */
export function compositionOf(agent: Agent): Composition {
  const stored = storedCharter(agent.ctx, agent.session) ?? (agent.options.commission as Commission | undefined)?.charter;
  // Its first step then fails with the reason. An error here would reach its parent only as "unavailable".
  if (stored === "lost") return { toolFilter: { allow: [] } };
  const { persona, toolFilter } = stored ?? {};
  if (!toolFilter) return { persona };
  // The child may not have been given the tools of its own yet, and its parent has the same.
  const { allow, deny } = forHost(agent.ctx, parentAgent(agent.ctx, agent) ?? agent, toolFilter).filter;
  return { persona, toolFilter: { allow: allow && [...allow, MIRROR_TOOL], deny } };
}

/** The filter in the names of the tools that dsh has for `agent` and its children. */
export function forHost(ctx: Context, agent: Agent, filter: ToolFilter): HostFilter {
  const tools = knownTools(ctx, agent);
  return tools ? decode(addon().hostFilter(encode(filter), tools)) : { filter, notice: null, refusal: null };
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
  /** Settles once a new charter is on disk. */
  charterSaved: Promise<void> | undefined;
  /** It had a charter, which cannot be read any more. */
  readonly charterLost: boolean;
  /** Whether its log holds a message. */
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
    this.agent = agent;
    this.parent = parentAgent(ctx, agent);
    this.begun = firstOwn(agent.session, "user/message") !== undefined;
    this.#commission = agent.options.commission as Commission | undefined;
    this.#descriptor = descriptorOf(agent.session);
    const stored = storedCharter(ctx, agent.session);
    this.charterLost = stored === "lost";
    if (stored !== "lost") this.charter = stored;
    if (!stored && this.#commission) this.grant(ctx, this.#commission.charter);
    const { provider, model } = currentRoute(agent);
    const last = this.charter?.choices.findIndex((it) => it.provider === provider && it.model === model);
    this.#choice = this.begun ? Math.max(last ?? 0, 0) : 0;
  }

  grant(ctx: Context, charter: Charter): void {
    this.charter = charter;
    this.charterSaved = saveCharter(ctx, this.agent.session, charter);
  }

  /** Throws for a child whose charter is lost, which would otherwise run without its filter, its cap and its budget. */
  requireCharter(): void {
    if (this.charterLost) throw new Error(LOST_CHARTER);
  }

  get choice(): Choice | undefined {
    return this.charter?.choices[this.#choice];
  }

  /** All that its parent is told beside its output, over its whole life. */
  get notes(): string[] {
    const earlier = loadFact(this.agent.ctx, "subagentNotes", this.agent.id) ?? [];
    return [...new Set([...earlier, ...(this.#commission?.notices ?? []), ...this.notices])];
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
    return this.charter?.persona ?? this.#descriptor?.persona ?? composedPersona(ctx, this.agent);
  }

  wishes(ctx: Context): Wishes {
    this.requireCharter();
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
      continuable: this.#commission?.continuable ?? this.#descriptor?.mode === "continuable",
    };
  }

  /** Moves to the next fallback, if there is one and the failure allows it. */
  handOver({ code, message }: RequestFailure): boolean {
    const { choice: failed, failure } = this;
    const next = this.charter?.choices[this.#choice + 1];
    this.failure = undefined;
    if (!failed || !next) return false;
    const hadEffects = failure?.hadEffects === true || hasRunTools(this.agent.session);
    const reason = addon().reasonToHandOver(encode({ cause: failure?.cause, code, message, hadEffects } satisfies Trouble));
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
