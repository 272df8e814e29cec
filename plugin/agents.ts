// The `dsh-host` row: agent CLIs as dsh models.

import { isDeepStrictEqual } from "node:util";

import { addon, type Problem, type RouteInfo, type Supervisor } from "./addon.ts";
import { compactAlongside } from "./adapter/auxiliary.ts";
import { showOwnTurns } from "./adapter/own-turns.ts";
import { createProvider } from "./adapter/provider.ts";
import { followRights } from "./adapter/rights.ts";
import { warmOpenedSessions } from "./adapter/warm.ts";
import { emit, feature, hold, on, report } from "./core.ts";
import { type Context, onReconfigure } from "./host/context.ts";
import { line } from "./host/line.ts";
import { registerProvider } from "./host/llm.ts";
import { onRowsChange, serverRows } from "./host/rows.ts";
import { rowSchema } from "./host/schema.ts";
import { followSettings } from "./settings.ts";
import { problem } from "./words.ts";

export const name = "dsh-host";
export const inject = ["llm"];
export const Config = rowSchema({
  agents: "The routes, by their names in the model picker.",
  machines: "The other machines that routes can run on, by name.",
  mcpServers: "MCP servers for the routes, beside those of dsh's own rows.",
});

const NAME_TAKEN = {
  en: "another model provider of dsh has this name; give the route another one",
  zh: "dsh 的另一个模型提供方已使用此名称；请为路由换一个名称",
};

export function apply(ctx: Context, config: unknown): void {
  const supervisor = hold(ctx);
  if (supervisor) feature("external agents", () => mount(ctx, supervisor, config));
}

function mount(ctx: Context, supervisor: Supervisor, row: unknown): void {
  let routes = new Map<string, RouteInfo>();
  let settings: unknown;
  let servers = serverRows(ctx);
  let problems: Problem[] = [];
  const routeOf = (id: string): RouteInfo | undefined => routes.get(id);
  const offer = registerProvider(ctx, createProvider(ctx, supervisor, routeOf));

  function publish(): void {
    routes = new Map(supervisor.routes().map((route) => [route.id, route]));
    const taken = offer([...routes.values()].flatMap(({ id, enabled }) => (enabled ? id : [])));
    report(name, [...problems, ...taken.map((id) => problem(NAME_TAKEN, `agents.${id}`))]);
    emit("change", undefined);
  }

  function configure(): void {
    problems = supervisor.setRoutes(supervisor.withDshServers(row ?? {}, servers), settings);
    publish();
  }

  configure();
  onReconfigure(ctx, (config) => {
    row = config;
    feature("external agents", configure);
  });
  onRowsChange(ctx, () => {
    const before = servers;
    servers = serverRows(ctx);
    if (!isDeepStrictEqual(servers, before)) feature("external agents", configure);
  });
  followSettings(ctx, "agents", (inForce) => {
    const [agents, found] = addon().readAgents(inForce.settings);
    report("supervisor settings", found);
    settings = agents;
    configure();
  });
  on(ctx, "happening", ({ type }) => type === "models" && publish());
  feature("tool cards", () => line.refuseCards?.());
  followRights(ctx, supervisor);
  showOwnTurns(ctx, supervisor);
  compactAlongside(ctx, supervisor, routeOf);
  warmOpenedSessions(ctx, supervisor);
  // The other rows may keep the supervisor, but without this one no agent can be reached.
  ctx.effect(() => async () => {
    await Promise.all((await supervisor.status()).map(({ session }) => supervisor.close(session)));
  });
}
