//! Closing a subagent: cancel downwards, then release upwards. Each stage has a deadline, and ends in a message.

use std::time::Duration;

use tokio::sync::oneshot;
use tokio::task::JoinSet;

use super::actor::{Order, State, Task};
use super::phases::Phase;
use super::{Ending, Halted};
use crate::common::status::Released;
use crate::delegation::{Changes, Closed, ReleasedChild, Status, SubagentChanges};
use crate::runtime::within;

/// How long the runner gets for a stage. A tool that ignores its abort never lets dsh finish.
pub(super) const STAGE_LIMIT: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct Drain {
    replies: Vec<oneshot::Sender<Closed>>,
    interrupted: bool,
    closed: Closed,
    /// Dropping it aborts the stage.
    stage: JoinSet<()>,
}

pub enum Stage {
    Halted(Halted),
    DescendantsClosed(Vec<Closed>),
    /// `partial` is absent if the runner did not let go in time.
    Released {
        partial: Option<String>,
        processes: Released,
    },
    /// Its last result is out, and its worktree is given back with these changes, if it had one.
    WorkKept(Box<Option<Changes>>),
}

impl Drain {
    pub fn is_awaited(&self) -> bool {
        !self.replies.is_empty()
    }
}

impl State {
    pub(super) fn close(&mut self, reason: Option<String>, reply: Option<oneshot::Sender<Closed>>) {
        if let Some(drain) = &mut self.drain {
            return drain.replies.extend(reply);
        }
        self.next_period();
        self.over_budget = self.over_budget.take().or(reason);
        self.task.iter_mut().for_each(Task::stop);
        let interrupted = self.task.is_some() && !self.is_wrapping_up();
        self.drain = Some(Drain { replies: reply.into_iter().collect(), interrupted, ..Drain::default() });
        let dropped = self.drop_queued(None);
        self.drain.get_or_insert_default().closed.dropped = dropped;
        if self.phase() == Some(Phase::Placing) {
            self.end_work(Ending { status: Status::Cancelled, ..Ending::default() });
        }
        let halt = self.needs_runner().then(|| self.runner.halt(self.record.id()));
        self.stage(async move {
            let Some(halt) = halt else { return Stage::Halted(Halted::default()) };
            Stage::Halted(within(STAGE_LIMIT, halt).await.unwrap_or(Halted { interrupted: true, ..Halted::default() }))
        });
    }

    /// Whether the runner has to be told. It has already let go of a one-shot subagent whose task has ended.
    fn needs_runner(&self) -> bool {
        self.phase() == Some(Phase::Working) || self.record.continuable
    }

    fn stage(&mut self, work: impl Future<Output = Stage> + Send + 'static) {
        let me = self.me.clone();
        self.drain.get_or_insert_default().stage.spawn(async move {
            // If the actor has stopped, nobody needs the result.
            let _ = me.cast(Order::Drained(work.await));
        });
    }

    pub(super) fn drained(&mut self, stage: Stage) {
        let Drain { closed, interrupted, .. } = self.drain.get_or_insert_default();
        match stage {
            Stage::Halted(halted) => {
                closed.dropped += halted.dropped;
                closed.partial = halted.written;
                *interrupted &= halted.interrupted;
                let closes = self.subagents.close_children(self.record.id(), self.over_budget.clone());
                self.stage(async move { Stage::DescendantsClosed(closes.await) });
            }
            Stage::DescendantsClosed(descendants) => {
                for descendant in descendants {
                    closed.released.extend(descendant.released);
                    closed.dropped += descendant.dropped;
                    closed.unmerged.extend(descendant.unmerged);
                }
                self.release();
            }
            Stage::Released { partial, processes } => self.keep_work(partial, processes),
            Stage::WorkKept(left) => self.finish(*left),
        }
    }

    /// A turn that ignores its cancel ends only with its process. So the processes are stopped first, and the runner's
    /// time limit starts once they are gone.
    fn release(&mut self) {
        let release = self.needs_runner().then(|| self.runner.release(self.record.id(), &self.record.parent));
        let (stop, (on_end, ended)) = (self.subagents.stop_processes(self.record.id()), oneshot::channel());
        if let Some(task) = self.task.as_mut().filter(|task| task.phase == Phase::Working) {
            task.on_end = Some(on_end);
        } else {
            drop(on_end);
        }
        self.stage(async move {
            let processes = stop.await;
            let released = async move {
                let partial = if let Some(release) = release { release.await } else { String::new() };
                let _ = ended.await;
                partial
            };
            Stage::Released { partial: within(STAGE_LIMIT, released).await, processes }
        });
    }

    /// Its processes are gone, so nothing changes in its worktree any more. Each step of git has its own deadline.
    fn keep_work(&mut self, partial: Option<String>, processes: Released) {
        let (is_stuck, session) = (partial.is_none(), self.id());
        if is_stuck && self.task.is_some() {
            self.record.report.note(ReleasedChild::STUCK.into());
        }
        let partial = partial.unwrap_or_else(|| self.drain.get_or_insert_default().closed.partial.clone());
        self.end_work(Ending { status: Status::Cancelled, output: partial.clone(), ..Ending::default() });
        let Drain { interrupted, closed, .. } = self.drain.get_or_insert_default();
        closed.released.push(ReleasedChild { session, interrupted: *interrupted, is_stuck, routes: processes.routes });
        closed.partial = if *interrupted && partial.is_empty() { self.record.report.output.clone() } else { partial };
        let (released, (on_end, ended)) = (self.whereabouts.release(), oneshot::channel());
        self.task.iter_mut().zip([on_end]).for_each(|(task, on_end)| task.on_end = Some(on_end));
        self.stage(async move {
            let _ = ended.await;
            Stage::WorkKept(Box::new(async { released?.await.ok()? }.await))
        });
    }

    fn finish(&mut self, left: Option<Changes>) {
        let Drain { replies, mut closed, .. } = std::mem::take(self.drain.get_or_insert_default());
        // The report knows why the work is not merged, and git whether that still holds.
        let told = self.record.report.changes.clone().filter(Changes::is_unmerged);
        let unmerged = if left.as_ref().is_none_or(Changes::is_unmerged) { told.or(left) } else { None };
        closed.unmerged.extend(unmerged.map(|changes| SubagentChanges { subagent_id: self.id(), changes }));
        // Leave the tree before answering: a caller that hears of the close may send a message at once, and must not
        // reach this actor.
        self.leave_tree();
        for reply in replies {
            // A caller that has stopped waiting needs no answer.
            let _ = reply.send(closed.clone());
        }
    }
}
