// Asks the core where a subagent's task runs. dsh's sandbox is tied to the folder of the session at the top of the tree,
// so only an agent CLI can be moved to a worktree.

import type { Wanted } from "../addon.ts";
import { writeFactsSoon } from "../facts.ts";
import { unlessAborted } from "../host/context.ts";
import type { Assembly } from "../host/loop.ts";
import { type Agent, cwdOf } from "../host/session.ts";
import { accessWithin, type Child } from "./child.ts";
import { whenMerged } from "./results.ts";
import type { Task } from "./runner.ts";
import type { Director } from "./state.ts";

export function folderOf({ ctx, session }: Agent): string {
  return cwdOf(ctx, session) ?? process.cwd();
}

/** Before each request to `provider`. It waits only at a task's first, and after a fallback of the other kind took over. */
export async function place(director: Director, child: Child, task: Task, provider: string, signal: AbortSignal): Promise<void> {
  const { agent, delegated } = child;
  const { actors } = director.runner;
  const [access, canMove] = [accessWithin(agent), director.isExternal(provider)];
  if (task.placed?.canMove === canMove) {
    if (!canMove && task.placed.access !== access) actors.setAccess(agent.id, (task.placed.access = access));
    return;
  }
  // A workflow starts its next child as soon as dsh has the answers of those before it.
  if (child.parent) await whenMerged(director, child.parent, signal);
  const wanted: Wanted = { folder: folderOf(agent), access, canMove, isWaitedFor: delegated?.mode === "foreground" };
  child.worktree = (await unlessAborted(signal, actors.place(agent.id, wanted))) ?? undefined;
  signal.throwIfAborted();
  task.placed = wanted;
  if (child.worktree) writeFactsSoon(director.ctx);
}

/** dsh tells one of its own models of its own folder, which is not the one that a caller in a worktree means. */
export function withCallersFolder({ runner }: Director, { parent }: Child, assembly: Assembly): Assembly {
  const hint = parent && runner.actors.folderHint(parent.id);
  if (!hint) return assembly;
  const sections = [...assembly.sections, { name: "supervisor:folder", text: "{{subagent_folder}}", interpolate: true }];
  return { ...assembly, sections, variables: { ...assembly.variables, subagent_folder: hint } };
}
