//! A turn before and after its prompt is sent.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use indexmap::IndexMap;
use tokio::time::Instant;

use super::process::PreparedLaunch;
use super::recovery::Retry;
use crate::actors::outbox::Writer;
use crate::actors::policy::admission::Urgency;
use crate::common::events::{Finish, Subject};
use crate::common::turn::{Purpose, TurnRequest};
use crate::history::Handover;

/// A turn that waits for its process.
pub struct Job {
    pub(super) id: u32,
    pub(super) request: TurnRequest,
    pub(super) outbox: Writer,
    pub(super) plan: Option<Arc<PreparedLaunch>>,
    /// The prompt, and whether it was made for a session that continues.
    pub(super) handover: Option<(bool, Handover)>,
    pub(super) awaits_history: bool,
    /// Resuming has failed, so this turn starts a new session.
    pub(super) starts_afresh: bool,
    /// When its process was spawned, if it had to wait for that.
    pub(super) started: Option<Instant>,
    pub(super) told_backoff: bool,
    /// How often its process has been started again because another was setting up the same files.
    pub(super) collisions: u32,
}

impl Job {
    pub fn new(id: u32, request: TurnRequest, outbox: Writer) -> Self {
        outbox.set_limit(request.max_output_bytes);
        Self {
            id,
            request,
            outbox,
            plan: None,
            handover: None,
            awaits_history: false,
            starts_afresh: false,
            started: None,
            told_backoff: false,
            collisions: 0,
        }
    }

    pub(super) fn urgency(&self) -> Urgency {
        match self.request.purpose {
            Purpose::Turn => Urgency::Turn,
            Purpose::Summary | Purpose::Compact => Urgency::Now,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Progress {
    /// The agent is in a turn, and a `Finish` will come.
    Working,
    /// The agent has answered, but its background subagents have not.
    AwaitingSubagents,
    /// The agent is between turns; this one is open only to carry a request of its background work.
    Asking,
}

pub struct Running {
    pub job: Job,
    pub plan: Arc<PreparedLaunch>,
    pub progress: Progress,
    /// How it ends, whatever the agent says, once the agent has stopped.
    pub verdict: Option<Finish>,
    /// When an ignored interrupt turns into SIGTERM.
    pub interrupt_deadline: Option<Instant>,
    /// The last message that the agent had been sent before this turn.
    pub seen_before: Option<String>,
    /// Moved forward by all time spent waiting for a person.
    pub started: Instant,
    /// By the clock that stamps files.
    pub began: SystemTime,
    /// Silence counts from here at the earliest.
    pub quiet_since: Instant,
    /// Its prompt begins with an earlier one that the agent may lack.
    pub recalls: bool,
    pub retry: Option<Retry>,
    asking: IndexMap<String, Subject>,
    asking_since: Instant,
}

impl Running {
    pub fn new(job: Job, plan: Arc<PreparedLaunch>, progress: Progress) -> Self {
        let now = Instant::now();
        Self {
            started: job.started.unwrap_or(now),
            job,
            plan,
            progress,
            verdict: None,
            interrupt_deadline: None,
            seen_before: None,
            began: SystemTime::now(),
            quiet_since: now,
            recalls: false,
            retry: None,
            asking: IndexMap::new(),
            asking_since: now,
        }
    }

    pub fn ask(&mut self, id: String, subject: Subject) {
        if self.asking.is_empty() {
            self.asking_since = Instant::now();
        }
        self.asking.insert(id, subject);
    }

    pub fn settle(&mut self, id: &str) -> Option<Subject> {
        let subject = self.asking.shift_remove(id)?;
        if self.asking.is_empty() {
            self.skip(self.asking_since.elapsed());
        }
        Some(subject)
    }

    /// Leaves time that was not the agent's out of the turn's limits.
    pub fn skip(&mut self, time: Duration) {
        self.started += time;
        self.quiet_since = Instant::now();
    }

    pub fn open_requests(&self) -> impl ExactSizeIterator<Item = &String> {
        self.asking.keys()
    }

    pub fn waits_for_person(&self) -> bool {
        !self.asking.is_empty()
    }
}
