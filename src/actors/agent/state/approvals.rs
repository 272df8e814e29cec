//! The requests of one turn that a person has yet to answer.

use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use tokio::time::Instant;

use crate::actors::subagent::{Asking, Subagents, Update};
use crate::common::events::Subject;

const MAX_OPEN: usize = 256;

/// A request that a subagent's actor holds. Dropping this withdraws it there.
pub struct PassedUp {
    subagents: Subagents,
    session: Arc<str>,
    request: String,
}

impl PassedUp {
    pub fn new(subagents: Subagents, session: Arc<str>, asking: Asking) -> Self {
        let request = asking.request.id.clone();
        subagents.update(&session, Update::Asks(asking));
        Self { subagents, session, request }
    }
}

impl Drop for PassedUp {
    fn drop(&mut self) {
        self.subagents.update(&self.session, Update::Withdrawn(std::mem::take(&mut self.request)));
    }
}

#[derive(Default)]
pub struct OpenApprovals {
    subjects: IndexMap<String, (Subject, Option<PassedUp>)>,
    /// A subagent beneath the agent waits for a person.
    is_held_up: bool,
    /// Since when the turn has waited, for a request of its own or of a subagent.
    since: Option<Instant>,
}

impl OpenApprovals {
    pub fn open(&mut self, id: String, subject: Subject, passed_up: Option<PassedUp>) {
        self.since.get_or_insert_with(Instant::now);
        self.subjects.insert(id, (subject, passed_up));
    }

    /// Gives how long the turn has waited for the person, if that is over now.
    pub(super) fn set_held_up(&mut self, is_held_up: bool) -> Option<Duration> {
        self.is_held_up = is_held_up;
        if is_held_up {
            self.since.get_or_insert_with(Instant::now);
        }
        self.end_wait()
    }

    fn end_wait(&mut self) -> Option<Duration> {
        self.since.take_if(|_| self.subjects.is_empty() && !self.is_held_up).map(|since| since.elapsed())
    }

    /// Whether the turn's limits stand still.
    pub(super) fn stops_clock(&self) -> bool {
        self.since.is_some()
    }

    /// Gives what was asked and, if it waits for nothing else, how long the turn has waited for the person.
    pub(super) fn close(&mut self, id: &str) -> Option<(Subject, Option<Duration>)> {
        let (subject, _) = self.subjects.shift_remove(id)?;
        Some((subject, self.end_wait()))
    }

    /// Oldest first.
    pub fn ids(&self) -> Vec<String> {
        self.subjects.keys().cloned().collect()
    }

    pub fn is_empty(&self) -> bool {
        self.subjects.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.subjects.len() >= MAX_OPEN
    }
}
