// The row, the settings and the subagents, as the tools, the commands and the pages see them.

import { addon, type AgentCli, type Catalog, type Findings, type Roles, type Settings, type ToolOptions } from "../addon.ts";
import type { Supervisor } from "../api.ts";
import { emit, on, report } from "../core.ts";
import { writeFacts } from "../facts.ts";
import { ModelLists } from "../host/model-lists.ts";
import { type Context, messageOf } from "../host/context.ts";
import { onCatalogChange, providerIds } from "../host/models.ts";
import { transportNames } from "../host/subagents.ts";
import { followSettings } from "../settings/section.ts";
import { Runner } from "./runner.ts";

const NAMESPACE = "subagent-director";
/** The source of the settings' problems. */
const SETTINGS = `${NAMESPACE} settings`;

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
  readonly #models = new ModelLists();
  /** What `roles` was last given. */
  #listed: unknown;
  #catalog: Catalog = { providers: [], transports: [] };
  #external: AgentCli[] | undefined;

  constructor(ctx: Context, supervisor: Supervisor, config: unknown) {
    const [row, { problems, warnings }] = addon().parseRow(config);
    report(`${NAMESPACE} row`, [...problems, ...warnings]);
    this.ctx = ctx;
    this.supervisor = supervisor;
    this.row = row;
    this.roles = roles ??= new (addon().Roles)();
    this.runner = runners.get(supervisor) ?? new Runner(this);
    this.runner.director = this;
    runners.set(supervisor, this.runner);
  }

  /** Makes this the current director, and follows dsh's providers, until the row is unloaded. */
  static mount(director: Director): void {
    const { ctx } = director;
    ctx.effect(() => {
      current = director;
      director.roles.offer(director.supervisor.native, director.row);
      return () => {
        if (current === director) current = undefined;
        if (!current) director.roles.offer(director.supervisor.native);
        return writeFacts(ctx);
      };
    });
    const refresh = (): void => director.#forgetCatalog();
    onCatalogChange(ctx, refresh);
    on(ctx, "change", refresh);
    refresh();
  }

  followSettings(): void {
    followSettings(this.ctx, "roles", (section, unreadable) => {
      this.roles.update(section, unreadable);
      this.roles.offer(this.supervisor.native, this.row);
      const { problems, warnings } = this.findings();
      report(SETTINGS, [...problems, ...warnings]);
      emit("change", undefined);
    });
  }

  /** The settings in force. */
  settings(): Settings {
    return this.roles.settings();
  }

  /** What is wrong with the stored section. */
  findings(): Findings {
    return this.roles.findings();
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
    const lists = await this.#models.read(this.ctx);
    if (lists === this.#listed) return this.#catalog;
    this.#listed = lists;
    const providers = [...lists].map(([id, models]) => ({ id, models, external: this.isExternal(id) }));
    this.#catalog = { providers, transports: transportNames(this.ctx) };
    this.roles.setCatalog(this.#catalog);
    return this.#catalog;
  }

  #forgetCatalog(): void {
    this.#models.forget();
    this.#external = undefined;
    // Any other unknown name may be a transport that is still to load, and is reported when the tool is called.
    const name = this.row.subagentProvider;
    const mixedUp = !transportNames(this.ctx).includes(name) && providerIds(this.ctx).includes(name);
    const source = `${NAMESPACE} transport`;
    if (!mixedUp) return report(source, []);
    this.loadCatalog()
      .then(() => this.roles.transport(name))
      .catch((error: unknown) => report(source, [{ path: "", message: messageOf(error) }]));
  }
}
