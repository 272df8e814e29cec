// Has the logs that hold what our version 0.1.0 wrote repaired, before a newer dsh would refuse them.

import { addon } from "./addon.ts";
import { feature, warn } from "./core.ts";
import { type Context, homePath, messageOf } from "./host/context.ts";
import { beforeOpen, exampleLogPath, formatRefusal } from "./host/logs.ts";
import { explainFailedMessages } from "./host/subagents.ts";

export function repairOldLogs(ctx: Context): void {
  ctx.inject(["sessionPersistence"], (scope) => feature("the repair of old sessions", () => start(scope)));
}

function start(ctx: Context): void {
  const example = exampleLogPath(ctx);
  const logs = example && addon().sessionLogs(example, homePath(ctx, "supervisor"));
  if (!logs) return;
  // dsh goes on to open the log all the same, and gives its own reason if it cannot.
  beforeOpen(ctx, (id) => logs.repairSession(id).catch((error) => warn(`could not repair ${messageOf(error)}`)));
  logs.sweep();
  explainFailedMessages(ctx, async (child) => {
    const why = await formatRefusal(ctx, child);
    return (
      why &&
      `An older version of dsh started that subagent, and this one cannot read its session. Start a new subagent for the task. dsh says: ${why}`
    );
  });
}
