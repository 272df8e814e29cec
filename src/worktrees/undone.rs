//! An agent that runs `git reset --hard` or `git clean` in its worktree undoes the caller's uncommitted edits too, and
//! the merge would repeat that in the caller's folder. git has no other copy of them, so they are kept as side work.

use std::collections::HashMap;

use super::Result;
use super::commits::Side;
use super::repository::Repository;
use super::slot::Lease;

impl Repository {
    /// The change that puts back what has been undone since the last save. `tree` is what the worktree holds now.
    pub fn undone(&self, lease: &Lease, tree: &str) -> Result<Option<Side>> {
        let Some(head) = lease.head.as_deref().filter(|_| tree != lease.last.tree) else { return Ok(None) };
        let (uncommitted, edits) = (self.edits(head, &lease.base.tree)?, self.edits(&lease.last.tree, tree)?);
        let now: HashMap<_, _> = (edits.iter())
            .filter_map(|edit| Some((&edit.new.as_ref().or(edit.old.as_ref())?.path, edit.new.as_ref())))
            .collect();
        let callers = uncommitted.iter().filter_map(|edit| Some((edit.old.as_ref(), edit.new.as_ref()?)));
        let (undone, intact): (Vec<_>, Vec<_>) =
            callers.partition(|(committed, version)| now.get(&version.path) == Some(committed));
        // To delete some of the caller's new files is ordinary work. `git clean` deletes them all.
        let was_reset = undone.iter().any(|(committed, _)| committed.is_some());
        let was_cleaned = undone.len() > 1 && intact.iter().all(|(committed, _)| committed.is_some());
        if !was_reset && !was_cleaned {
            return Ok(None);
        }
        let after = self.with_versions(tree, undone.into_iter().map(|(_, version)| version.info()))?;
        Ok(Some(Side { before: tree.to_owned(), after }))
    }
}
