// Runs a one-shot delegation to its end, and releases all that it held.

import type { Finished, Start } from "../addon.ts";
import { writeFactsSoon } from "../facts.ts";
import { depthOf, settledMessage } from "../host/children.ts";
import { messageOf } from "../host/context.ts";
import { line } from "../host/line.ts";
import { addToNextStep, type Agent } from "../host/session.ts";
import type { StartRequest } from "../host/subagents.ts";
import { accessWithin } from "./child.ts";
import { folderOf } from "./placement.ts";
import { endingOf, type Task } from "./runner.ts";
import type { Director } from "./state.ts";
import { taskOf } from "./steps.ts";

export type Outcome = Omit<Finished, "noticeOfChanges" | "error" | "isStuck"> & { runId: string };

/** Throws, with the cause and the output so far, unless the child completed or a budget stopped it. */
export async function runOnce(director: Director, start: Start, request: StartRequest, signal: AbortSignal): Promise<Outcome> {
  const { ctx, runner } = director;
  // Until the child has started, the caller's signal stops it. After that its actor does.
  const stop = new AbortController();
  let cancel = (): void => stop.abort(signal.reason);
  const onAbort = (): void => cancel();
  signal.throwIfAborted();
  signal.addEventListener("abort", onAbort);
  try {
    const run = await line.subagents(ctx).run(start.transport.name, request, stop.signal);
    const task = taskOf(director, run.localAgent) ?? beginElsewhere(director, run.id, start, request.parent, stop);
    cancel = () => void runner.close(run.id);
    if (signal.aborted) cancel();
    run.result.then(
      (result) => runner.end(run.id, endingOf(result, task)),
      (error: unknown) => runner.end(run.id, { status: "failed", output: "", error: messageOf(error) }),
    );
    // The actor's close comes first, since dsh drains a child's own subagents only while it has the child loaded.
    let finished: Finished | undefined;
    try {
      finished = await runner.actors.finished(
        run.id,
        request.parent.id,
        line.subagents(ctx).continuesRuns && run.localAgent !== undefined,
      );
    } finally {
      const disposed = run.dispose();
      if (finished && !finished.isStuck) await disposed;
      else disposed.catch(() => {}); // The result says already what went wrong.
    }
    const { noticeOfChanges, error, isStuck: _isStuck, ...result } = finished;
    // dsh passes on nothing of a job that was killed.
    if (noticeOfChanges && signal.aborted && start.mode === "background") {
      addToNextStep(request.parent, settledMessage(noticeOfChanges));
    }
    if (error !== null) throw new Error(error);
    return { ...result, runId: run.id };
  } finally {
    signal.removeEventListener("abort", onAbort);
  }
}

/** For a child that a transport such as `acp` runs in another process, where its steps cannot be seen. */
function beginElsewhere({ ctx, runner }: Director, id: string, start: Start, parent: Agent, stop: AbortController): Task {
  const task: Task = { stop, isAwaited: true, steps: 0 };
  runner.tasks.set(id, task);
  if (runner.actors.beginElsewhere(id, start, parent.id, depthOf(parent.session) + 1)) writeFactsSoon(ctx);
  // It writes in dsh's folder like one of dsh's own models, and is stopped where that is not its caller's.
  const wanted = {
    folder: folderOf(parent),
    access: accessWithin(parent),
    isWaitedFor: start.mode === "foreground",
    canMove: false,
  };
  runner.actors.place(id, wanted).catch((error: unknown) => {
    runner.end(id, { status: "failed", output: "", error: messageOf(error) });
    stop.abort();
  });
  return task;
}
