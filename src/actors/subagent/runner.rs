//! What runs a subagent's turns: an agent actor, or a dsh session.

use std::pin::Pin;
use std::sync::Arc;

use serde::Deserialize;
use tokio::sync::oneshot;
use ts_rs::TS;

use super::record::{Exchange, Record};
use super::{Asking, Subagents};
use crate::common::access::Access;
use crate::common::events::Usage;
use crate::delegation::{Caller, Changes, Refusal, RequestFailure, RouteName, Status, Survey};

pub type Pending<T> = Pin<Box<dyn Future<Output = T> + Send>>;

/// No method may block. The subagent's actor and the calls put a deadline on each wait.
pub trait Runner: Send + Sync {
    /// What a call can choose from.
    fn survey(&self, caller: &Caller) -> Pending<Result<Survey, Refusal>>;
    fn efforts(&self, route: RouteName) -> Pending<Vec<String>>;
    /// Has the subagent answer one message. What happens goes to [`Subagents::update`], and last an [`Update::Ended`].
    fn run(&self, work: Work, subagents: Subagents) -> Pending<()>;
    /// Cancels the work that the runner has for the subagent, beyond what [`Work::cancelled`] reaches.
    fn halt(&self, id: &str) -> Pending<Halted>;
    /// Returns once the runner has let go of a halted subagent, with the text that it had written, if it kept that.
    fn release(&self, id: &str, parent: &str) -> Pending<String>;
    /// `parent` has a result that no call was waiting for. A runner whose leads ask for those needs no word of it.
    fn announce(&self, _parent: &str) {}
    /// Called when a task begins, gets a note and ends, and when its work is merged later. It returns at once.
    fn store(&self, record: &Record);
    /// A merge has ended after the subagent's actor had gone.
    fn changed(self: Arc<Self>, id: &str, changes: &Changes) -> Pending<()>
    where
        Self: 'static,
    {
        let (restored, changes) = (self.restore(id), changes.clone());
        Box::pin(async move {
            if let Some(mut record) = restored.await {
                record.report.changes = Some(changes);
                self.store(&record);
            }
        })
    }
    fn restore(&self, id: &str) -> Pending<Option<Record>>;
    /// Keeps other hosts from a subagent that has no actor here. Gives its record as the last of them left it.
    fn reserve(&self, record: Record) -> Pending<Result<Record, Refusal>> {
        Box::pin(async { Ok(record) })
    }
    /// The caller's latest subagents that are stored, and that no other host has reserved.
    fn stored(&self, _caller: &Caller) -> Pending<Vec<Record>> {
        Box::pin(async { Vec::new() })
    }
}

/// One message for a subagent.
pub struct Work {
    pub record: Record,
    pub message: String,
    pub access: Access,
    /// Ready, with or without an error, once the work is to stop.
    pub cancelled: oneshot::Receiver<()>,
}

/// What a halt found.
#[derive(Debug, Clone, Default, Deserialize, TS)]
#[ts(export, export_to = "subagent.ts")]
pub struct Halted {
    pub interrupted: bool,
    /// Messages that had not begun.
    pub dropped: usize,
    /// What it had written by then.
    pub written: String,
}

pub enum Update {
    Spent(Usage),
    /// What it is doing now, in one line.
    Doing(String),
    Note(String),
    /// Its turn has moved to or from a fallback of its route.
    RunsOn(RouteName),
    /// A notice of its agent CLI. It is a note in the result of a call, and dsh's own models get none.
    Remark(String),
    /// A turn's answer, which fits the subagent's schema.
    Structured(serde_json::Value),
    /// It is listed in the results of the subagent and of all above it.
    Denied(String),
    /// It waits for a person.
    Asks(Asking),
    /// The request with this id needs no answer any more.
    Withdrawn(String),
    /// A turn is over: its message and reply, and whether a tool ran in it.
    Exchanged(Arc<Exchange>, bool),
    Ended(Ending),
}

#[derive(Debug, Clone, Default, Deserialize, TS)]
#[ts(export, export_to = "subagent.ts", optional_fields)]
pub struct Ending {
    pub status: Status,
    /// The answer if it is done, and otherwise all that it had written.
    pub output: String,
    pub error: Option<String>,
    /// Set where the message may be run again on a fallback.
    #[serde(skip)]
    pub failure: Option<RequestFailure>,
}

impl Ending {
    pub fn failed(error: impl ToString) -> Self {
        Self { status: Status::Failed, error: Some(error.to_string()), ..Self::default() }
    }
}
