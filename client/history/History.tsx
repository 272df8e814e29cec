// The history of runs, from every front end.

import { type ReactNode, useState } from "react";

import type { Grouping } from "../../napi/generated/runs.ts";
import { Timeline } from "./Timeline.tsx";
import { Totals } from "./Totals.tsx";

export function History({ by }: { by: Grouping }): ReactNode {
  const [tree, open] = useState<string>();
  return tree ? <Timeline tree={tree} onBack={() => open(undefined)} /> : <Totals by={by} onOpen={open} />;
}
