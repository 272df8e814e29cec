// Binds orchestrate mode to an agent's turns.

import { addon, type Orchestration, type Rules, type Situation, type Standing } from "../addon.ts";
import { MIRROR_TOOL } from "../names.ts";
import { noticeMessage } from "../adapter/notice.ts";
import { runOf } from "../adapter/run.ts";
import { warn } from "../core.ts";
import type { Director } from "../director/state.ts";
import { factsOf, writeFacts } from "../facts.ts";
import { type Command, localeOf } from "../host/commands.ts";
import type { Context } from "../host/context.ts";
import { confine } from "../host/filter.ts";
import { noticeSource, timeOfEmptyEvent } from "../host/logs.ts";
import { type Assembly, onAssemble, onClaimed, onStep } from "../host/loop.ts";
import { addSection, missingServices, nextRoute } from "../host/prompt.ts";
import {
  type Agent,
  agentOf,
  eventsOf,
  onEvent,
  queueTurn,
  type HostMessage,
  isHeadless,
  isSubagent,
  onLogged,
  type Session,
  type SessionEvent,
  textOf,
  userMessage,
} from "../host/session.ts";
import { hasTool } from "../host/tools.ts";
import { pick } from "../words.ts";

const SECTION = "subagent_roles_orchestrate";
/** The source of the guidance. A message in the name of the plugin itself is never sent to an agent CLI. */
const GUIDE = "dsh-supervisor-orchestrate";

/** These outlive a reload of the row, which must not end the mode in mid-turn. */
const modes = new WeakMap<Session, Orchestration>();
/** How to give each confined agent its tools back. */
const confined = new WeakMap<Agent, (() => void)[]>();

function release(agent: Agent): void {
  confined.get(agent)?.forEach((undo) => undo());
  confined.delete(agent);
}

export class Orchestrator {
  readonly rules: Rules;
  readonly #director: Director;
  /** The provider of the step that is being prepared. */
  readonly #providers = new WeakMap<Agent, string | undefined>();

  constructor(director: Director) {
    this.#director = director;
    this.rules = addon().orchestrationRules(director.row.toolName);
  }

  /** Takes part in the turns of all main agents, until the row is unloaded. */
  follow(): void {
    const { ctx } = this.#director;
    onEvent(ctx, (session, event) => this.#logged(session, event));
    onClaimed(ctx, (agent, message) => this.#claimed(agent, message));
    onAssemble(ctx, async (agent, assembly) => this.#assembled(agent, assembly));
    onStep(ctx, async ({ agent }, messages) => this.#amended(agent, messages));
  }

  /** `ctx` has the system prompt. */
  instruct(ctx: Context): void {
    addSection(ctx, SECTION, (agent) => (confined.has(agent) ? this.rules.instructions : ""));
  }

  command(): Command {
    return {
      name: "orchestrate",
      description: "Have the agent only delegate: for the next message, for a task, or until turned off",
      hint: "[task | on | off]",
      run: async (agent, input) => {
        const { provider } = await nextRoute(this.#director.ctx, agent);
        const locale = localeOf(this.#director.ctx);
        const { text, task } = this.#modeOf(agent.session).answer(input, this.#situation(agent, provider), locale);
        if (task !== null) await this.#queue(agent, task);
        return pick(locale, text);
      },
    };
  }

  /** The task may wait in dsh's queue beyond a restart. */
  async #queue(agent: Agent, task: string): Promise<void> {
    const message = userMessage(task, { kind: "user" });
    this.#modeOf(agent.session).markTask(message.id);
    await writeFacts(agent.ctx);
    queueTurn(agent, message);
  }

  /** The mode, if it is on, as it would stand for a turn on `provider`. */
  standing(agent: Agent, provider: string | undefined): Standing | null {
    return this.#modeOf(agent.session).standing(this.#situation(agent, provider));
  }

  /** Reads the log once; from then on the mode is fed each new event. */
  #modeOf(session: Session): Orchestration {
    const known = modes.get(session);
    if (known) return known;
    const mode = new (addon().Orchestration)(factsOf(this.#director.ctx));
    for (const event of eventsOf(session)) {
      const time = timeOfEmptyEvent(event);
      if (time === undefined) this.#feed(mode, event);
      else mode.observeEmpty(time);
    }
    modes.set(session, mode);
    return mode;
  }

  #feed(mode: Orchestration, { type, data }: SessionEvent): void {
    if (this.rules.events.includes(type)) mode.observe({ ...(data as object), content: undefined, type });
  }

  #logged(session: Session, event: SessionEvent): void {
    const mode = modes.get(session);
    if (!mode) return;
    this.#feed(mode, event);
    const agent = event.type === "step/end" && agentOf(this.#director.ctx, session.id);
    if (agent) this.#enforce(agent);
  }

  #claimed(agent: Agent, { id, source, content }: HostMessage): void {
    // A child inherits its parent's log, and its first prompt passes for the user's.
    if (isSubagent(agent.session)) return;
    const mode = this.#modeOf(agent.session);
    // Version 0.1.0 of this plugin marked the task in its source.
    if (source.kind === "user") mode.claim(id, textOf(content), source.orchestrate === true);
    this.#enforce(agent);
  }

  /** Comes before each step's prompt. Its provider is not known yet, but confining an external agent changes nothing. */
  #enforce(agent: Agent): void {
    const mode = modes.get(agent.session);
    if (!mode?.isOn() || !mode.applies(this.#situation(agent))) return release(agent);
    if (confined.has(agent)) return;
    const { tools, refusal } = this.rules;
    confined.set(agent, [confine(agent, [...tools, MIRROR_TOOL], refusal), onLogged(agent, "turn/end", () => release(agent))]);
  }

  #assembled(agent: Agent, assembly: Assembly): Assembly {
    const { variables } = assembly;
    this.#providers.set(agent, variables.provider);
    // A route may forward the system prompt, which must not speak of dsh's tools.
    const isExternal = confined.has(agent) && this.#director.isExternal(variables.provider);
    return isExternal ? { ...assembly, variables: { ...variables, [SECTION]: "" } } : assembly;
  }

  /** An agent CLI reads no system prompt of dsh, so its guidance goes ahead of the messages that begin its turn. */
  #amended(agent: Agent, messages: HostMessage[]): HostMessage[] {
    const mode = modes.get(agent.session);
    if (!mode?.isOn() || messages.length === 0) return messages;
    const situation = this.#situation(agent, this.#providers.get(agent));
    const [news, guidance] = [mode.news(situation), !runOf(agent) && addon().orchestrationGuidance(situation)];
    if (guidance) return [userMessage(guidance, noticeSource(agent.session, GUIDE, "/orchestrate")), ...messages];
    // Headless, dsh prints only the reply.
    if (news && isHeadless(agent.ctx)) warn(news.en);
    return news ? [...messages, noticeMessage(agent, "orchestrate", news)] : messages;
  }

  #situation(agent: Agent, provider?: string): Situation {
    const { ctx, roles, row } = this.#director;
    const missing = missingServices(ctx);
    if (missing.length === 0 && !hasTool(ctx, agent, row.toolName)) missing.push(`the tool ${row.toolName}`);
    const external = this.#director.agentCli(provider);
    return {
      missing,
      subagent: isSubagent(agent.session),
      external,
      hasRoles: addon().hasRoles(roles),
    };
  }
}
