//! The files that git ignores, such as dependencies and `.env`. They come along so that a project's tests run in a worktree.

mod bring;
mod choice;
mod collect;
mod environment;
mod files;
mod include;
mod kinds;
mod manifest;
mod outcome;
mod relocation;
mod scan;
#[cfg(test)]
#[cfg(unix)]
mod tests;

use std::path::Path;

pub use self::kinds::{CACHES, DEPENDENCIES};
pub use self::manifest::Brought;
pub use self::outcome::{Kept, LeftOut, Produced, Reason};

/// The ignored files of one worktree. Its methods take lists of ignored paths as
/// `git ls-files --others --ignored --exclude-standard --directory` prints them, and the real paths of checkouts' tops.
#[derive(Debug, Clone, Copy)]
pub struct Ignored<'a> {
    pub worktree: &'a Path,
    /// A folder outside the worktree that is renamed together with it. Agents may read it, but not write to it.
    pub state: &'a Path,
}

impl Ignored<'_> {
    /// The content of a file with the worktree's paths pointed at the caller's checkout. `None` if it names none.
    pub fn for_caller(&self, caller: &Path, content: &[u8]) -> Option<Vec<u8>> {
        relocation::Relocation::new(self.worktree, caller, &[]).text(content)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// Nothing of the last task remains.
    Fresh,
    /// What the subagent changed or installed stays as it is.
    Continued,
}
