//! The work that this host's subagents have left on branches. It is remembered so that every lead above hears of it, and so
//! that its own lead hears when the user takes or discards it in another process.

use std::collections::HashMap;

use super::{WorkplaceMessage, step};
use crate::actors::subagent::tree::SubagentTree;
use crate::actors::subagent::{Subagents, TreeMessage};
use crate::common::words::words;
use crate::delegation::{ChangeState, Changes};

/// By subagent.
pub(super) type AllLeft = HashMap<String, LeftWork>;

pub(super) struct LeftWork {
    /// Its parent first, and its root last.
    leads: Vec<String>,
    changes: Changes,
}

impl LeftWork {
    fn commit(&self) -> Option<&str> {
        Some(self.changes.range.as_ref()?.after())
    }
}

impl Changes {
    #[must_use]
    pub(in crate::actors::subagent) fn by_user(mut self) -> Self {
        self.note([words!("The user did that.", "这是用户所为。")]);
        self
    }
}

impl SubagentTree {
    /// This is how the subagent's work stands now.
    pub(super) fn note_work(&mut self, id: &str, parent: &str, changes: &Changes) {
        let known = self.checkouts.left.remove(id).map(|left| left.leads);
        if changes.branch.is_some() {
            let above = self.upwards(parent).map(|node| node.parent.clone());
            let leads = known.unwrap_or_else(|| std::iter::once(parent.to_owned()).chain(above).collect());
            self.checkouts.left.insert(id.into(), LeftWork { leads, changes: changes.clone() });
        }
    }

    /// The user has merged or discarded this commit. Nothing is told twice.
    pub(super) fn note_decision(&mut self, commit: &str, state: ChangeState) {
        let decided = self.checkouts.left.extract_if(|_, left| left.commit() == Some(commit)).next();
        let Some((id, LeftWork { leads, changes: Changes { files, more_files, range, .. } })) = decided else { return };
        self.announce_merge(
            &id,
            &leads[0],
            Changes { state, files, more_files, range, ..Changes::default() }.by_user(),
        );
    }

    /// The commits of the work beneath `lead` that waits for a decision. A pending merge finds out by itself.
    fn undecided<'a>(&'a self, lead: &'a str) -> impl Iterator<Item = &'a str> {
        let beneath = self.checkouts.left.values().filter(move |left| left.leads.iter().any(|it| it == lead));
        beneath.filter(|left| left.changes.state != ChangeState::Pending).filter_map(LeftWork::commit)
    }
}

impl Subagents {
    pub fn has_left_work(&self, lead: &str) -> bool {
        self.tree.borrow().undecided(lead).next().is_some()
    }

    /// Turns what the user has done with work beneath `lead` into unread results. It is asked, so that nothing has to poll.
    pub(in crate::actors::subagent) async fn hear_of_decisions(&self, lead: &str) {
        let commits: Vec<_> = self.tree.borrow().undecided(lead).map(str::to_owned).collect();
        let Some(worktrees) = self.worktrees().filter(|_| !commits.is_empty()) else { return };
        let decision = move |commit: String| match worktrees.was_merged(&commit) {
            true => Some((commit, ChangeState::Merged)),
            false => worktrees.was_discarded(&commit).then_some((commit, ChangeState::Discarded)),
        };
        let decided = step(move || Ok(Vec::from_iter(commits.into_iter().filter_map(decision)))).await;
        for (commit, state) in decided.unwrap_or_default() {
            let (reply, noted) = tokio::sync::oneshot::channel();
            self.send(TreeMessage::Workplace(WorkplaceMessage::Decided { commit, state, reply }));
            _ = noted.await;
        }
    }

    /// The branches of the unmerged work of all subagents beneath `lead`.
    pub(super) async fn branches_beneath(&self, lead: &str) -> Vec<String> {
        self.hear_of_decisions(lead).await;
        let tree = self.tree.borrow();
        let beneath = tree.checkouts.left.values().filter(|left| left.leads.iter().any(|it| it == lead));
        beneath.filter_map(|left| left.changes.branch.clone()).collect()
    }
}
