// The row, the settings and the subagents, as the tools, the commands and the pages see them.

import { addon, type AgentCli, type Catalog, type Guidance, type Roles, type Supervisor, type ToolOptions } from "../addon.ts";
import type { Orchestrator } from "../commands/orchestrate.ts";
import { emit, on, report } from "../core.ts";
import { writeFacts } from "../facts.ts";
import { type Context, messageOf } from "../host/context.ts";
import { modelsOf, onCatalogChange, providerNames } from "../host/models.ts";
import { transportNames } from "../host/subagents.ts";
import { followSettings } from "../settings.ts";
import { problem } from "../words.ts";
import { Runner } from "./runner.ts";

const NAMESPACE = "subagent-director";

let current: Director | undefined;
/** These outlive a reload of the row, which must lose neither the last good settings nor the running children. */
let roles: Roles | undefined;
const runners = new WeakMap<Supervisor, Runner>();

/** Absent while the row is disabled or the addon is missing. */
export function currentDirector(): Director | undefined {
  return current;
}

export class Director {
  readonly ctx: Context;
  readonly supervisor: Supervisor;
  readonly row: ToolOptions;
  readonly roles: Roles;
  readonly runner: Runner;
  orchestrator: Orchestrator | undefined;
  /** What a model is told about the roles in force. */
  guidance: Guidance;
  readonly #models = new (addon().ModelLists)();
  /** Set for as long as every provider has answered and nothing changes. */
  #catalog: Catalog | undefined;
  #external: AgentCli[] | undefined;

  constructor(ctx: Context, supervisor: Supervisor, config: unknown) {
    const [row, problems] = addon().parseRow(config);
    report(`${NAMESPACE} row`, problems);
    this.ctx = ctx;
    this.supervisor = supervisor;
    this.row = row;
    this.roles = roles ??= new (addon().Roles)();
    this.guidance = addon().roleGuidance(roles, row);
    this.runner = runners.get(supervisor) ?? new Runner(this);
    this.runner.director = this;
    runners.set(supervisor, this.runner);
  }

  /** Makes this the current director, and follows dsh's providers, until the row is unloaded. */
  static mount(director: Director): void {
    const { ctx } = director;
    ctx.effect(() => {
      current = director;
      director.roles.offer(director.supervisor, director.row);
      return () => {
        if (current === director) current = undefined;
        if (!current) director.roles.offer(director.supervisor);
        return writeFacts(ctx);
      };
    });
    const refresh = (): void => director.#forgetCatalog();
    onCatalogChange(ctx, refresh);
    on(ctx, "change", refresh);
    refresh();
  }

  followSettings(): void {
    const { roles, row } = this;
    followSettings(this.ctx, "roles", (inForce) => {
      const problems = roles.update(inForce);
      roles.offer(this.supervisor, row);
      this.guidance = addon().roleGuidance(roles, row);
      report(`${NAMESPACE} settings`, problems);
      emit("change", undefined);
    });
  }

  agentCli(provider: string | undefined): AgentCli | undefined {
    this.#external ??= this.supervisor.routes().flatMap(({ id, enabled, toolPrefix }) => (enabled ? { id, toolPrefix } : []));
    return this.#external.find(({ id }) => id === provider);
  }

  isExternal(provider: string | undefined): boolean {
    return this.agentCli(provider) !== undefined;
  }

  /** Await this before a call on `roles` that resolves a route. */
  async loadCatalog(): Promise<Catalog> {
    if (this.#catalog) return this.#catalog;
    const { ctx } = this;
    const ids = (named: { id: string }[]): string[] => named.map(({ id }) => id);
    await this.#models.inquire(ids(providerNames(ctx)), (provider) => modelsOf(ctx, provider).then(ids));
    const known = this.#models.lists();
    if (!known) return this.loadCatalog();
    const providers = known.byProvider.map(([id, models]) => ({ id, models, external: this.isExternal(id) }));
    const catalog = { providers, transports: transportNames(ctx) };
    this.roles.setCatalog(catalog);
    if (known.isComplete) this.#catalog = catalog;
    return catalog;
  }

  #forgetCatalog(): void {
    this.#models.forget();
    this.#catalog = undefined;
    this.#external = undefined;
    // Any other unknown name may be a transport that is still to load, and is reported when the tool is called.
    const name = this.row.subagentProvider;
    const mixedUp = !transportNames(this.ctx).includes(name) && providerNames(this.ctx).some(({ id }) => id === name);
    const source = `${NAMESPACE} transport`;
    if (!mixedUp) return report(source, []);
    this.loadCatalog()
      .then(() => this.roles.transport(name))
      .catch((error: unknown) => report(source, [problem(messageOf(error))]));
  }
}
