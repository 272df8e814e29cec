// The row, the settings and the subagents, as the tools, the commands and the pages see them.

import type { Supervisor } from "../api.ts";
import { emit, on, report } from "../core.ts";
import type { Catalog, Findings, Row, Settings } from "../generated/roles.ts";
import type { Closed, SubagentStatus } from "../generated/subagent.ts";
import { type Context, messageOf } from "../host/context.ts";
import { modelIds, onCatalogChange, providerIds } from "../host/models.ts";
import { storedParentOf, transportNames } from "../host/subagents.ts";
import { followSettings } from "../settings/section.ts";
import { Family } from "./family.ts";
import { addon, decode, encode, type NativeRoles } from "./native.ts";

const NAMESPACE = "subagent-director";
/** The source of the settings' problems. */
const SETTINGS = `${NAMESPACE} settings`;

let current: Director | undefined;
/** These outlive a reload of the row, which must lose neither the last good settings nor the running children. */
let roles: NativeRoles | undefined;
const families = new WeakMap<Supervisor, Family>();

/** Absent while the row is disabled or the addon is missing. */
export function currentDirector(): Director | undefined {
  return current;
}

export class Director {
  readonly ctx: Context;
  readonly supervisor: Supervisor;
  readonly row: Row;
  readonly roles: NativeRoles;
  readonly family: Family;
  #catalog: Promise<void> | undefined;
  #external: Set<string> | undefined;

  constructor(ctx: Context, supervisor: Supervisor, config: unknown) {
    const [row, { problems, warnings }] = decode<[Row, Findings]>(addon().parseRow(encode(config)));
    report(`${NAMESPACE} row`, [...problems, ...warnings]);
    this.ctx = ctx;
    this.supervisor = supervisor;
    this.row = row;
    this.roles = roles ??= new (addon().Roles)();
    this.family = families.get(supervisor) ?? new Family(ctx, supervisor);
    this.family.ctx = ctx;
    families.set(supervisor, this.family);
  }

  /** Makes this the current director, and follows dsh's providers, until the row is unloaded. */
  static mount(director: Director): void {
    const { ctx } = director;
    ctx.effect(() => {
      current = director;
      return () => {
        if (current === director) current = undefined;
      };
    });
    const refresh = (): void => director.#forgetCatalog();
    onCatalogChange(ctx, refresh);
    on(ctx, "change", refresh);
    refresh();
  }

  followSettings(): void {
    followSettings(this.ctx, "roles", (section, unreadable) => {
      this.roles.update(encode(section), encode(unreadable));
      const { problems, warnings } = this.findings();
      report(SETTINGS, [...problems, ...warnings]);
      emit("change", undefined);
    });
  }

  /** The settings in force. */
  settings(): Settings {
    return decode(this.roles.settings());
  }

  /** What is wrong with the stored section. */
  findings(): Findings {
    return decode(this.roles.findings());
  }

  isExternal(provider: string | undefined): boolean {
    this.#external ??= new Set(this.supervisor.routes().flatMap(({ id, enabled }) => (enabled ? [id] : [])));
    return provider !== undefined && this.#external.has(provider);
  }

  /** Await this before a call on `roles` that resolves a route. It reads dsh's providers once per change. */
  loadCatalog(): Promise<void> {
    const load = async (): Promise<void> => {
      const describe = async (id: string): Promise<Catalog["providers"][number]> => ({
        id,
        models: await modelIds(this.ctx, id),
        external: this.isExternal(id),
      });
      const providers = await Promise.all(providerIds(this.ctx).map(describe));
      if (this.#catalog !== loading) return this.loadCatalog();
      this.roles.setCatalog(encode({ providers, transports: transportNames(this.ctx) } satisfies Catalog));
    };
    const loading: Promise<void> = (this.#catalog ??= load());
    return loading;
  }

  #forgetCatalog(): void {
    this.#catalog = this.#external = undefined;
    // Any other unknown name may be a transport that is still to load, and is reported when the tool is called.
    const name = this.row.subagentProvider;
    const mixedUp = !transportNames(this.ctx).includes(name) && providerIds(this.ctx).includes(name);
    const source = `${NAMESPACE} transport`;
    if (!mixedUp) return report(source, []);
    this.loadCatalog()
      .then(() => this.roles.transport(name))
      .catch((error: unknown) => report(source, [{ path: "", message: messageOf(error) }]));
  }

  status(): SubagentStatus[] {
    return decode(this.family.actors.status());
  }

  /** What `close_subagent` does. With a `caller`, only that session's own children can be closed. */
  async release(child: string, caller?: string): Promise<Closed & { summary: string }> {
    const parent = this.family.actors.parentOf(child) ?? (await storedParentOf(this.ctx, child));
    if (parent === undefined) throw new Error(`There is no subagent with the id "${child}".`);
    if (caller !== undefined && parent !== caller) {
      throw new Error(`Subagent ${child} belongs to another parent; only the agent that started it can close it.`);
    }
    return this.family.close(child);
  }
}
