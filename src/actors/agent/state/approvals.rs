//! The requests of one turn that a person has yet to answer.

use std::time::Duration;

use indexmap::IndexMap;
use tokio::time::Instant;

use crate::common::events::Subject;

const MAX_OPEN: usize = 256;

#[derive(Default)]
pub struct OpenApprovals {
    subjects: IndexMap<String, Subject>,
    /// Since when at least one has been open.
    since: Option<Instant>,
}

impl OpenApprovals {
    pub fn open(&mut self, id: String, subject: Subject) {
        self.since.get_or_insert_with(Instant::now);
        self.subjects.insert(id, subject);
    }

    /// Gives what was asked and, if no other request is open, how long the turn has waited for the person.
    pub(super) fn close(&mut self, id: &str) -> Option<(Subject, Option<Duration>)> {
        let subject = self.subjects.shift_remove(id)?;
        Some((subject, self.since.take_if(|_| self.subjects.is_empty()).map(|since| since.elapsed())))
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
