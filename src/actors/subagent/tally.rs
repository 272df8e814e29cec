//! What all the subagents beneath a root have spent and been denied. A root has no actor in the tree to count that.

use indexmap::IndexSet;

use super::{SubagentTree, Subagents, TreeMessage};
use crate::common::events::Usage;

#[derive(Debug, Clone, Default)]
pub struct Tally {
    pub usage: Usage,
    pub denied: IndexSet<String>,
}

impl SubagentTree {
    /// The tally that counts the subagent `id`, if its root keeps one.
    pub(super) fn tally_above(&mut self, id: &str) -> Option<&mut Tally> {
        let root = self.upwards(id).last().filter(|_| !self.tallies.is_empty())?.parent.clone();
        self.tallies.get_mut(&root)
    }
}

impl Subagents {
    /// Counts from zero again.
    pub fn start_tally(&self, root: &str) -> impl Future<Output = ()> + use<> {
        let (reply, started) = tokio::sync::oneshot::channel();
        self.send(TreeMessage::StartTally(root.into(), reply));
        async { _ = started.await }
    }

    pub fn tally(&self, root: &str) -> Tally {
        self.tree.borrow().tallies.get(root).cloned().unwrap_or_default()
    }

    /// Waits until `judge` gives something for the tokens that the root's subagents have spent.
    pub async fn until_spent<T>(&self, root: &str, judge: impl Fn(u64) -> Option<T>) -> Option<T> {
        let verdict = |tree: &SubagentTree| judge(tree.tallies.get(root).map_or(0, |tally| tally.usage.total()));
        verdict(&*self.tree.clone().wait_for(|tree| verdict(tree).is_some()).await.ok()?)
    }
}
