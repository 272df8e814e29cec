//! A worktree for each subagent, and the way back. `docs/worktrees.md` explains it.
//!
//! Snapshots and work are stored in the *home* repository, which is the user's or a private one of ours. A worktree
//! has a small repository of its own, whose settings our commands never read. Everything here blocks.

mod changes;
mod checkout;
mod commits;
mod copy;
mod error;
mod files;
mod folder;
mod git;
pub mod ignored;
mod index;
mod listing;
mod lock;
mod memo;
mod merge;
mod mirror;
mod parallel;
mod recovery;
mod repository;
mod root;
mod save;
mod scan;
mod side_effects;
mod slot;
mod survey;
#[cfg(test)]
#[cfg(unix)]
mod tests;
mod three_way;
mod transfer;
mod undone;
mod unmerged;
mod unsaved;
mod work;
mod write;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub use self::changes::{ChangeKind, Changes, FileChange, Range};
pub use self::checkout::Checkout;
pub use self::copy::{FarCopy, KEPT_FOR, plain_name};
pub use self::error::{Error, Result};
pub use self::folder::{Folder, Snapshot};
pub use self::lock::Lock;
pub use self::merge::Applied;
pub use self::recovery::Recovered;
use self::root::{DISCARDED, KEPT, MERGED, Root};
pub use self::save::Saved;
pub use self::side_effects::SideEffects;
pub use self::transfer::{CopyName, Delivery, Shipment};
pub use self::unmerged::Unmerged;
pub use self::work::{Owner, Work};
use crate::common::events::Diff;
use crate::process::Env;

/// All of one user's worktrees. Several hosts can share them.
#[derive(Clone)]
pub struct Worktrees {
    path: PathBuf,
    env: Arc<Env>,
    root: Arc<OnceLock<Arc<Root>>>,
}

impl Worktrees {
    /// Nothing is read or written until the first use.
    pub fn new(root: PathBuf, env: &Env) -> Self {
        Self { path: root, env: Arc::new(env.clone()), root: Arc::default() }
    }

    fn root(&self) -> Result<&Arc<Root>> {
        // The user may have deleted the folder while the host runs.
        if let Some(root) = self.root.get().filter(|root| root.path.join(MERGED).exists()) {
            return Ok(root);
        }
        let root = Root::open(&self.path, &self.env)?;
        Ok(self.root.get_or_init(|| root.into()))
    }

    /// Whether this host has looked at any folder.
    pub fn was_used(&self) -> bool {
        self.root.get().is_some()
    }

    pub fn folder(&self, path: &Path) -> Result<Folder> {
        Folder::find(self.root()?, path)
    }

    /// In the form of `git diff --binary`, for these paths or else for all. A rename needs both of its paths.
    pub fn patch(&self, range: &Range, paths: &[&str]) -> Result<Vec<u8>> {
        range.patch(self.root()?, paths)
    }

    /// The old and new texts, cut down to their changes. Binary and very large files are left out.
    pub fn diffs(&self, range: &Range, wanted: impl Fn(&str) -> bool) -> Result<Vec<Diff>> {
        range.diffs(self.root()?, wanted)
    }

    /// For work whose branch is gone, whether its commit was merged rather than discarded.
    pub fn was_merged(&self, commit: &str) -> bool {
        git::is_object_id(commit) && self.path.join(MERGED).join(commit).exists()
    }

    pub fn was_discarded(&self, commit: &str) -> bool {
        git::is_object_id(commit) && self.path.join(MERGED).join(commit).with_extension(DISCARDED).exists()
    }

    /// The folder of the subagent's new ignored files. It exists only if there were some.
    pub fn kept(&self, subagent: &str) -> PathBuf {
        self.path.join(KEPT).join(files::key(subagent))
    }
}
