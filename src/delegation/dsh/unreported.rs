//! The subagents whose results a session may not have seen. dsh forgets those that are at work when it stops.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::SettledNotice;

/// Users have these stored, so a field keeps its name and a new one has a default.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Awaited {
    pub session: String,
    pub label: Option<String>,
    pub continuable: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(transparent)]
pub struct Unreported {
    /// What an earlier dsh process left in the store.
    earlier: Vec<Awaited>,
    #[serde(skip)]
    current: Vec<Awaited>,
}

impl Unreported {
    pub fn all(&self) -> Vec<&Awaited> {
        self.earlier.iter().chain(&self.current).collect()
    }

    pub fn add(&mut self, child: Awaited) {
        if self.current.iter().all(|known| known.session != child.session) {
            self.current.push(child);
        }
    }

    /// At a step of the session, by when it has heard of each child that has ended in this process. Gives a notice for
    /// each that an earlier process cut off, unless it is among those that the step has `reported`.
    pub fn step(&mut self, working: &HashSet<String>, reported: &[String]) -> Vec<SettledNotice> {
        self.current.retain(|child| working.contains(&child.session));
        self.earlier.drain(..).filter(|child| !reported.contains(&child.session)).map(Awaited::cut_off).collect()
    }
}

impl Awaited {
    fn cut_off(self) -> SettledNotice {
        let summary = format!("dsh stopped before subagent {} had reported.", self.session);
        let label = self.label.filter(|label| !label.is_empty()).map(|label| format!(" ({label})")).unwrap_or_default();
        let next = if self.continuable {
            "Continue it with send_message, or check its work."
        } else {
            "Check its work before you delegate the task again."
        };
        let text = format!("{summary} Its task{label} may be half done, and it may have changed files. {next}");
        SettledNotice { session: self.session, summary, text }
    }
}
