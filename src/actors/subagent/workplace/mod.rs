//! A subagent's workplace: the folder of each task, its worktree, and the way back for its work.
//!
//! git takes time, so each subagent has a worker beside its actor that carries out one command after another. What
//! subagents must agree on is decided by the registry, which hands out tickets.

mod finishing;
mod merge;
mod notes;
mod placing;
#[cfg(test)]
#[cfg(unix)]
mod tests;
mod tickets;
mod unmerged;

pub(in crate::actors) use merge::{merge_as_edit, named};

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use tokio::sync::{OnceCell, mpsc, oneshot, watch};
use ts_rs::TS;

pub(super) use self::merge::{Approval, Finished, host_stopped};
pub(super) use self::placing::Placing;
use self::placing::{Lease, Seat};
pub(super) use self::tickets::{Checkouts, WorkplaceMessage};
use super::Subagents;
use crate::common::access::Access;
use crate::common::isolation::Worktree;
use crate::common::words::Words;
use crate::delegation::{Changes, Refusal};
use crate::runtime::{unblock_within, within};
use crate::worktrees::{self, Owner, Worktrees};

/// Each run of git has a shorter limit of its own. This one is for a disk that hangs.
const STEP_LIMIT: Duration = Duration::from_secs(20 * 60);
/// How long a writer waits for its turn, and a merge for a writer in place.
const RIVAL_LIMIT: Duration = Duration::from_secs(60 * 60);
/// Another host tells nobody when its writer has finished.
const RIVAL_POLL: Duration = Duration::from_millis(250);
/// Work that is not on a branch by then is left for the next host to recover.
const SHUTDOWN_LIMIT: Duration = Duration::from_secs(60);

/// What decides where a task works.
#[derive(Debug, Clone, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "subagent.ts")]
pub struct Wanted {
    /// The caller's. If the caller works in a worktree, the same place in the user's checkout will do.
    pub folder: PathBuf,
    pub access: Access,
    pub is_waited_for: bool,
    /// Whether its runner can give it another folder.
    pub can_move: bool,
}

/// Where a subagent works, as its agent needs to know it.
#[derive(Debug, Clone, Default)]
pub struct Place {
    /// Its own, or that of a caller in whose folder it works.
    pub worktree: Option<Arc<Worktree>>,
    pub(super) is_own: bool,
    /// Its working directory, if that is in a worktree.
    pub(super) folder: Option<PathBuf>,
    /// It works in place, and nobody keeps out of its way.
    pub(super) is_reading: bool,
    /// Its caller does nothing else until the task has ended.
    pub(super) is_waited_for: bool,
    /// It is reading because it was read-only, and stays so until it has been placed as a writer.
    pub is_held: bool,
    /// What the agent is told of its worktree for this task.
    pub news: Option<Arc<str>>,
    /// The checkout for which its worktree is worth taking over, once it has no work.
    pub(super) reusable_for: Option<PathBuf>,
}

/// What all workers of one supervisor share.
pub struct Workplaces {
    pub(in crate::actors) worktrees: Worktrees,
    recovered: OnceCell<()>,
    /// Every worker and merge holds a receiver.
    stopping: watch::Sender<bool>,
}

impl Workplaces {
    pub(in crate::actors) fn new(worktrees: Worktrees) -> Self {
        Self { worktrees, recovered: OnceCell::new(), stopping: watch::Sender::default() }
    }

    /// Returns once all work is merged or on a branch.
    pub(in crate::actors) async fn shut_down(&self) {
        self.stopping.send_replace(true);
        within(SHUTDOWN_LIMIT, self.stopping.closed()).await;
    }

    /// Puts the work that dead hosts have left in worktrees on branches.
    pub(super) async fn recover(&self) {
        let worktrees = self.worktrees.clone();
        drop(step(move || Ok(worktrees.recover())).await);
    }

    async fn recover_once(&self) {
        self.recovered.get_or_init(|| self.recover()).await;
    }
}

/// Runs git off the runtime's thread.
pub(super) async fn step<T: Send + 'static>(
    work: impl FnOnce() -> worktrees::Result<T> + Send + 'static,
) -> worktrees::Result<T> {
    let late = || Err(std::io::Error::from(std::io::ErrorKind::TimedOut).into());
    unblock_within(STEP_LIMIT, work).await.unwrap_or_else(late)
}

pub(super) enum Command {
    /// Begins a task, or places it anew for another route.
    Place(Box<Placing>, oneshot::Sender<Result<Place, Refusal>>),
    /// Makes a writer of a task that is reading.
    Raise { at_once: bool, reply: oneshot::Sender<()> },
    /// Ends the task. Its work is merged with this approval, or kept for this reason.
    Finish { fate: Result<Approval, Words>, has_cancelled_beneath: bool, reply: oneshot::Sender<Finished> },
    /// Merges the work that earlier tasks left on a branch, or discards it if there is no approval.
    Settle(Box<Placing>, Option<Approval>, oneshot::Sender<Finished>),
    /// Gives the worktree back, and tells of any work that is not merged.
    Release { stops_processes: bool, reply: oneshot::Sender<Option<Changes>> },
}

/// The actor's end of the worker. When it is dropped, the worker puts the work on a branch and ends.
pub(super) struct Workplace(mpsc::UnboundedSender<Command>);

impl Workplace {
    pub fn start(workplaces: Arc<Workplaces>, subagents: Subagents, owner: Owner, parent: String) -> Self {
        let (sender, commands) = mpsc::unbounded_channel();
        let inbox = Inbox { commands, next: None, stopping: workplaces.stopping.subscribe() };
        let who = Who { workplaces, subagents, id: owner.subagent.clone(), parent };
        tokio::spawn(Worker { who, label: owner.label, inbox, seat: None, lease: None }.run());
        Self(sender)
    }

    /// The reply is absent if the worker has ended, or a later command has made this one pointless.
    pub fn ask<T>(&self, command: impl FnOnce(oneshot::Sender<T>) -> Command) -> Reply<T> {
        let (reply, replied) = oneshot::channel();
        _ = self.0.send(command(reply));
        replied
    }
}

pub(super) type Reply<T> = oneshot::Receiver<T>;

struct Inbox {
    commands: mpsc::UnboundedReceiver<Command>,
    next: Option<Command>,
    stopping: watch::Receiver<bool>,
}

impl Inbox {
    /// Nothing once the actor has gone or the supervisor is stopping.
    async fn take(&mut self) -> Option<Command> {
        if let Some(command) = self.next.take() {
            return Some(command);
        }
        tokio::select! {
            biased;
            command = self.commands.recv() => command,
            _ = self.stopping.wait_for(|is_stopping| *is_stopping) => None,
        }
    }

    /// Gives up on `wait` when the next command comes, as the end of a cancelled task does.
    async fn unless_interrupted<T>(&mut self, wait: impl Future<Output = Result<T, Refusal>>) -> Result<T, Refusal> {
        tokio::select! {
            biased;
            outcome = wait => outcome,
            command = self.take() => {
                self.next = command;
                Err(Refusal::Cancelled)
            }
        }
    }
}

/// The subagent that a worker or a merge acts for.
#[derive(Clone)]
struct Who {
    workplaces: Arc<Workplaces>,
    subagents: Subagents,
    id: String,
    parent: String,
}

struct Worker {
    who: Who,
    label: String,
    inbox: Inbox,
    /// Where the task in hand works.
    seat: Option<Seat>,
    lease: Option<Lease>,
}

impl Worker {
    // A reply that cannot be sent is to an actor that has stopped waiting.
    async fn run(mut self) {
        while let Some(command) = self.inbox.take().await {
            match command {
                Command::Place(placing, reply) => _ = reply.send(self.place(*placing).await),
                Command::Raise { at_once, reply } => {
                    if self.raise(at_once).await.is_ok() {
                        _ = reply.send(());
                    }
                }
                Command::Finish { fate, has_cancelled_beneath, reply } => {
                    if has_cancelled_beneath {
                        self.who.wait_for_beneath().await;
                    }
                    let finished = self.finish(fate).await;
                    self.who.report(finished, reply);
                }
                Command::Settle(placing, approval, reply) => {
                    let finished = self.settle(*placing, approval).await;
                    self.who.report(finished, reply);
                }
                Command::Release { stops_processes, reply } => {
                    if stops_processes {
                        self.who.subagents.stop_processes(&self.who.id).await;
                    }
                    _ = reply.send(self.release().await);
                }
            }
        }
        self.seat = None;
        self.release().await;
    }
}
