// Tells the core about a subagent that dsh has loaded. None of this needs the director's row, so terms hold without it.

import {
  addon,
  type Access,
  type Child as NativeChild,
  type Choice,
  type LoadedChild,
  type Origin,
  type ParentRoute,
  type RouteName,
  type SessionMode,
  type Start,
  type ToolFilter,
  type Wishes,
} from "../addon.ts";
import { MIRROR_TOOL } from "../names.ts";
import { factsOf, writeFactsSoon } from "../facts.ts";
import {
  composedFilter,
  composedPersona,
  currentRoute,
  descriptorOf,
  firstOwn,
  hasRunTools,
  outputSchemaOf,
  followSandbox,
} from "../host/children.ts";
import { knownTools } from "../host/filter.ts";
import { accessOf, type Agent, inPlanMode, isSubagent, lineageOf } from "../host/session.ts";
import type { Composition, StartRequest } from "../host/subagents.ts";
import { loggedTerms } from "./terms.ts";

/** What the delegation tool adds to a child's agent options. */
export type Delegated = Pick<Start, "assignment" | "label" | "mode">;

/** By subagent, while it works on an agent CLI's message, the access that the call had. */
export const granted = new Map<string, Access>();

const children = new WeakMap<Agent, Child>();

export function childOf(agent: Agent | undefined): Child | undefined {
  if (!agent || !isSubagent(agent.session)) return undefined;
  const child = children.get(agent) ?? new Child(agent);
  children.set(agent, child);
  return child;
}

export function routeName({ provider = "", model = "" }: ParentRoute): RouteName {
  return { provider, model };
}

/** The agent's access, within what those above it have now. */
export function accessWithin(agent: Agent): Access {
  if (!isSubagent(agent.session)) return accessOf(agent.ctx, agent.session);
  const modeOf = ({ ctx, session }: Agent): SessionMode => ({
    access: accessOf(ctx, session),
    plan: session !== agent.session && inPlanMode(session),
  });
  return addon().leastAccess([...lineageOf(agent).map(modeOf), ...ceilingsOf(agent)]);
}

/** dsh's own tools go by the child's sandbox alone, and an agent CLI gets no more than that. */
export function limitSandbox(child: Agent): void {
  followSandbox(child, (modes) =>
    addon().leastAccess([...modes.map((access) => ({ access, plan: false })), ...ceilingsOf(child)]),
  );
}

/** What dsh's sandbox knows nothing of: the role's access, and that a leading CLI is held to plan mode and its route's mode. */
function ceilingsOf(agent: Agent): SessionMode[] {
  const ofCalls = lineageOf(agent).flatMap(({ id }, at, lineage) => {
    const [access, lead] = [granted.get(id), lineage[at + 1]];
    return access && lead ? { access, plan: inPlanMode(lead.session) } : [];
  });
  return [...ofCalls, { access: childOf(agent)?.native.roleAccess() ?? "danger-full-access", plan: false }];
}

/** What a subagent asks of an agent CLI. If no fallback can take over, its CLI's own retries are worth waiting for. */
export function termsOf(agent: Agent): { wishes: Wishes; replaceable: boolean } {
  const { native, origin } = childOf(agent) as Child;
  const wishes = native.wishes(origin);
  return { wishes, replaceable: native.hasFallback() && !hasRunTools(agent.session) };
}

/** The persona and the filter of a child's terms, for dsh's own models. */
export function compositionOf(agent: Agent): Composition {
  const { native, parent } = childOf(agent) as Child;
  // The child may not have been given the tools of its own yet, and its parent has the same.
  const filter = native.hostFilter(knownTools(agent.ctx, parent ?? agent));
  const toolFilter = filter && { allow: filter.allow && [...filter.allow, MIRROR_TOOL], deny: filter.deny };
  return { persona: native.persona() ?? undefined, toolFilter: toolFilter ?? undefined };
}

export function requestFor(
  { assignment, label, mode, prompt, transport, hostFilter, maxDepth }: Start,
  parent: Agent,
): StartRequest {
  const { choices, persona } = assignment.terms;
  const delegated: Delegated = { assignment, label, mode };
  return {
    parent,
    label,
    prompt: [{ type: "text", text: prompt }],
    ...(transport.agentOptions && { agentOptions: { ...routeName(choices[0] as Choice), delegated } }),
    ...(persona && { persona }),
    ...(hostFilter && { toolFilter: hostFilter }),
    ...(maxDepth !== null && { maxDepth }),
  };
}

/** What a child of `parent` inherits. */
export function inheritedRoute(parent: Agent): ParentRoute {
  return { ...currentRoute(parent), capped: childOf(parent)?.native.isCapped() };
}

export class Child {
  readonly agent: Agent;
  readonly parent: Agent | undefined;
  readonly native: NativeChild;
  readonly delegated: Delegated | undefined;
  /** Whether its starter chose a route for it. dsh merges the parent's in, so only a different one shows. */
  readonly hasOwnRoute: boolean;
  /** Absent while its route is left to dsh. */
  route: Choice | null;
  /** Whether its log holds a message. */
  hasBegun: boolean;
  /** Its folder, if its task runs in a worktree. */
  worktree: string | undefined;

  constructor(agent: Agent) {
    const { ctx, session, options } = agent;
    this.agent = agent;
    this.parent = lineageOf(agent)[1];
    this.delegated = options.delegated as Delegated | undefined;
    this.hasBegun = firstOwn(session, "user/message") !== undefined;
    const inherited = this.parent ? [this.parent.options, currentRoute(this.parent)] : [];
    this.hasOwnRoute = !inherited.some(({ provider, model }) => provider === options.provider && model === options.model);
    this.native = new (addon().Child)(factsOf(ctx), agent.id);
    const above = childOf(this.parent);
    const loaded: LoadedChild = {
      lastRoute: this.hasBegun ? routeName(currentRoute(agent)) : undefined,
      hasOwnRoute: this.hasOwnRoute,
      parentFilter: above?.toolFilter,
      isMarked: false,
      ...(!this.native.hasTerms() && (this.delegated ? { terms: this.delegated.assignment.terms } : loggedTerms(session))),
    };
    if (this.native.load(loaded, above?.native)) writeFactsSoon(ctx);
    this.route = this.native.route();
  }

  /** What dsh keeps of the persona and the filter that its starter gave it. */
  get origin(): Origin {
    const { agent } = this;
    const { persona = composedPersona(agent.ctx, agent), toolFilter = composedFilter(agent.ctx, agent) } =
      descriptorOf(agent.session) ?? {};
    const allow = toolFilter?.allow?.filter((name) => name !== MIRROR_TOOL);
    return { persona, toolFilter: toolFilter && { ...toolFilter, allow }, schema: outputSchemaOf(agent) };
  }

  get toolFilter(): ToolFilter | null {
    return this.native.toolFilter(this.origin);
  }

  takeRoute(route: Choice): void {
    this.native.takeRoute(route);
    this.route = this.native.route();
    writeFactsSoon(this.agent.ctx);
  }

  moveTo(choice: number): void {
    this.native.moveTo(choice);
    this.route = this.native.route();
  }
}
