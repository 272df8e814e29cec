//! Not all that differs in a worktree is the subagent's work. This takes out what must not reach the caller: the files of
//! a branch that it switched to, the caller's edits that a reset or a stash took away, and the worktree's own path.

use std::collections::HashSet;

use super::changes::Version;
use super::ignored::Ignored;
use super::mirror::Move;
use super::undone::{Overlap, States};
use super::{Checkout, Result};

#[derive(Debug, Clone, Default)]
pub struct SideEffects {
    /// The agent ran `git reset` or `git stash`, or switched branches.
    pub has_moved: bool,
    /// It ended on another branch or commit than the caller's, so its work may be meant for that one.
    pub is_elsewhere: bool,
    /// The files in which it undid uncommitted edits of the caller's. The work leaves those edits as they are.
    pub put_back: Vec<String>,
}

impl Checkout {
    /// `tree` is what the folder holds. For one tree the answer stays the same until the folder is filled again.
    pub(super) fn without_side_effects(&self, mut tree: String) -> Result<(String, SideEffects)> {
        let (home, given, mut found) = (&self.folder.home, &self.lease.given, SideEffects::default());
        if given.tree.is_empty() || tree == given.tree {
            return Ok((tree, found));
        }
        let moves = self.mirror("").moves();
        let moves = moves.get(given.moves..).unwrap_or(&moves);
        found.has_moved = moves.iter().any(|it| it.is_reset || (it.is_checkout && it.from != it.to));
        if let Some(start) = start_elsewhere(moves, self.lease.head.as_deref()) {
            found.is_elsewhere = true;
            // The commit may be one that the agent fetched. If its own changes cannot be told apart, all is kept.
            let own =
                home.fetch(&self.mirror(""), &[start]).and_then(|()| home.merge(self.top(), start, &tree, &given.tree));
            tree = own.ok().filter(|own| own.conflicts.is_empty()).map_or(tree, |own| own.tree);
        } else if found.has_moved {
            let states =
                States { head: self.lease.head.as_deref(), callers: &given.tree, earlier: &given.tree, now: &tree };
            if let Some(undone) = home.undone(self.top(), &states, Overlap::Skip)? {
                (tree, found.put_back) = (undone.tree, undone.paths);
            }
        }
        Ok((self.with_callers_paths(tree)?, found))
    }

    /// A text file or a link that names the worktree would lead nowhere once that is gone.
    fn with_callers_paths(&self, tree: String) -> Result<String> {
        let (home, ignored) = (&self.folder.home, Ignored { worktree: self.top(), state: &self.ignored_state() });
        let mut moved = Vec::new();
        for edit in home.edits_that_name(&self.slot.name(), &self.lease.given.tree, &tree)? {
            let Some(version) = edit.new else { continue };
            let content = home.git(&["cat-file", "blob", &version.id]).bytes()?;
            if let Some(content) = ignored.for_caller(&self.lease.caller, &content) {
                let id = home.git(&["hash-object", "-w", "--no-filters", "--stdin"]).input(content).line()?;
                moved.push(Version { id, ..version }.info());
            }
        }
        if moved.is_empty() { Ok(tree) } else { home.with_versions(&tree, moved) }
    }
}

/// The commit that the agent last switched to, unless that is the caller's or one that it reached from there.
fn start_elsewhere<'a>(moves: &'a [Move], head: Option<&'a str>) -> Option<&'a str> {
    let mut own: HashSet<_> = head.into_iter().chain(moves.first().map(|first| first.from.as_str())).collect();
    let mut start = None;
    for Move { from, to, is_checkout, .. } in moves {
        if *is_checkout && from != to {
            start = Some(to.as_str()).filter(|to| !own.contains(to));
        } else if start.is_none() {
            own.insert(to.as_str());
        }
    }
    start
}
