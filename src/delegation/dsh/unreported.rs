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
    pub fn step(
        &mut self,
        working: &HashSet<String>,
        reported: &[String],
        had_worktree: impl Fn(&str) -> bool,
    ) -> Vec<SettledNotice> {
        self.current.retain(|child| working.contains(&child.session));
        let unreported = self.earlier.drain(..).filter(|child| !reported.contains(&child.session));
        unreported.map(|child| child.cut_off(&had_worktree)).collect()
    }
}

impl Awaited {
    fn cut_off(self, had_worktree: impl Fn(&str) -> bool) -> SettledNotice {
        let summary = format!("dsh stopped before subagent {} had reported.", self.session);
        let label = self.label.filter(|label| !label.is_empty()).map(|label| format!(" ({label})")).unwrap_or_default();
        let next = if self.continuable {
            "Continue it with send_message, or check its work."
        } else {
            "Check its work before you delegate the task again."
        };
        let kept =
            if had_worktree(&self.session) { " Any that were not merged are kept for merge_subagent." } else { "" };
        let text = format!("{summary} Its task{label} may be half done, and it may have changed files.{kept} {next}");
        SettledNotice { session: self.session, summary, text }
    }
}
