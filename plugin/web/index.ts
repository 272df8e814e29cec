// The plugin's side of the web pages, and the commands that do the same jobs.

import type { Supervisor } from "../addon.ts";
import { feature } from "../core.ts";
import { currentDirector } from "../director/state.ts";
import { serveCalls } from "../host/channel.ts";
import { localeOf, registerCommand } from "../host/commands.ts";
import type { Context } from "../host/context.ts";
import { projectLastRoute } from "../host/projections.ts";
import { answerCalls } from "./calls.ts";
import { forgetUsedPicks, liveView } from "./live.ts";
import { terminalCommands } from "./terminal.ts";

export function mountWeb(ctx: Context, supervisor: Supervisor | undefined): void {
  // Headless dsh has neither service, so nothing of the pages starts there.
  ctx.inject(["webServer", "connection"], (web) => {
    feature("web pages", () => serveCalls(web, answerCalls(web, supervisor)));
    forgetUsedPicks(web);
    web.inject(["sessionProjections"], (scope) => feature("a session's last model", () => projectLastRoute(scope)));
  });
  if (!supervisor) return;
  ctx.inject(["commands"], (scope) => {
    for (const command of terminalCommands(scope, supervisor)) feature(`/${command.name}`, () => registerCommand(scope, command));
  });
  ctx.inject(["commands"], (scope) =>
    feature("/agents", () =>
      registerCommand(scope, {
        name: "agents",
        description: "Show the running agents, subagents and processes",
        async run() {
          const locale = localeOf(scope);
          const unmerged = await currentDirector()?.runner.actors.unmergedText(locale);
          return (await liveView(scope, supervisor)).text(locale) + (unmerged ?? "");
        },
      }),
    ),
  );
}
