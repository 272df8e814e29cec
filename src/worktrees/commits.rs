//! Brings the commits that an agent made in its worktree to the home repository.

use std::path::Path;

use super::Result;
use super::git::{Run, text};
use super::mirror::Mirror;
use super::repository::Repository;

/// A branch or a stash of the agent's, as a change from one tree to another.
pub struct Side {
    pub before: String,
    pub after: String,
}

impl Repository {
    /// A ref that another process deletes while git lists them looks broken, and by default git would give up.
    fn git_on_all_refs(&self, args: &[&str]) -> Run {
        self.git(args).env("GIT_REF_PARANOIA", "0")
    }

    /// Gives the repository at `git_dir` its own copy of all that `tips` reach.
    pub fn pack_into(&self, git_dir: &Path, tips: &[String]) -> Result<()> {
        let folder = git_dir.join("objects/pack");
        std::fs::create_dir_all(&folder)?;
        self.git(&["pack-objects", "-q", "--revs"]).args([folder.join("pack")]).input(tips.join("\n") + "\n").done()
    }

    /// Copies the objects that `tips` need and no ref of ours reaches.
    pub fn fetch(&self, mirror: &Mirror, tips: &[&str]) -> Result<()> {
        // Quoted, since the variable is a list and a path may hold its separator.
        let objects = serde_json::Value::from(mirror.path.join("objects").to_string_lossy()).to_string();
        let git = |args: &[&str]| self.git_on_all_refs(args).env("GIT_ALTERNATE_OBJECT_DIRECTORIES", &objects);
        let missing =
            git(&["rev-list", "--objects", "--stdin", "--not", "--all"]).input(tips.join("\n") + "\n").bytes()?;
        if missing.is_empty() {
            return Ok(());
        }
        git(&["pack-objects", "-q"]).args([self.at.common_dir.join("objects/pack/pack")]).input(missing).done()
    }

    pub fn count_commits(&self, tip: &str, since: Option<&str>) -> Result<usize> {
        let count = self.git(&["rev-list", "--count", tip]).args(since.map(|since| format!("^{since}"))).line()?;
        Ok(count.parse().unwrap_or_default())
    }

    /// What a branch adds to our refs and to `known`. `None` if it has no commit of its own.
    pub fn branch_side(&self, tip: &str, known: Option<&str>) -> Result<Option<Side>> {
        let listed = self.git_on_all_refs(&["rev-list", "--boundary", tip, "--not", "--all"]).args(known).line()?;
        if listed.is_empty() {
            return Ok(None);
        }
        let before = match listed.lines().find_map(|line| line.strip_prefix('-')) {
            Some(fork) => format!("{fork}^{{tree}}"),
            None => self.git(&["mktree"]).line()?,
        };
        Ok(Some(Side { before, after: format!("{tip}^{{tree}}") }))
    }

    /// A stash's first parent is what it was made on, and its third, if any, has the untracked files.
    pub fn stash_side(&self, stash: &str) -> Result<Side> {
        let before = format!("{stash}^^{{tree}}");
        let (has_untracked, untracked) =
            self.git(&["rev-parse", "-q", "--verify", &format!("{stash}^3")]).start()?.answer()?;
        let untracked = text(untracked.trim_ascii());
        let trees: &[&str] = if has_untracked { &[stash, &untracked] } else { &[stash] };
        Ok(Side { before, after: self.rewrite(trees, |_| Ok(()))? })
    }
}
