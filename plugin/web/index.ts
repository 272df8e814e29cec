// The plugin's side of the web pages, and `/agents`.

import { addon } from "../addon.ts";
import type { Supervisor } from "../api.ts";
import { feature } from "../core.ts";
import { localeOf, registerCommand } from "../host/commands.ts";
import type { Context } from "../host/context.ts";
import { projectLastRoute, serveCalls } from "../host/web.ts";
import { answerCalls } from "./answers.ts";
import { gather } from "./live.ts";
import { forgetUsedPicks } from "./picks.ts";

export function mountWeb(ctx: Context, supervisor: Supervisor | undefined): void {
  // Headless dsh has neither service, so nothing of the pages starts there.
  ctx.inject(["webServer", "connection"], (web) => {
    feature("web pages", () => serveCalls(web, answerCalls(web, supervisor)));
    forgetUsedPicks(web);
    web.inject(["sessionProjections"], (scope) => feature("a session's last model", () => projectLastRoute(scope)));
  });
  if (!supervisor) return;
  ctx.inject(["commands"], (scope) =>
    feature("/agents", () =>
      registerCommand(scope, {
        name: "agents",
        description: "Show the running agents, subagents and processes",
        run: async () => addon().overviewText(...(await gather(scope, supervisor)), localeOf(scope).startsWith("zh")),
      }),
    ),
  );
}
