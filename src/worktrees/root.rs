//! The folder that holds all that is ours, and the git that works on it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use tempfile::TempDir;

use super::Result;
use super::files::{about, key, real};
use super::git::{Git, Run};
use super::memo::Memo;
use super::repository::{Location, Settings};
use super::scan::LastScan;
use crate::process::{Env, with_home};
use crate::store::files::create_private_dir;

/// A slot for each subagent that has a worktree.
pub const CHECKOUTS: &str = "checkouts";
/// Slots that wait for another task.
pub const SPARES: &str = "spares";
/// Our index of each of the user's checkouts.
pub const INDEXES: &str = "indexes";
/// The private repositories of plain folders.
pub const REPOSITORIES: &str = "repositories";
/// An empty file for each commit of work that was merged, and one with [`DISCARDED`] added for each that was discarded.
pub const MERGED: &str = "merged";
pub const DISCARDED: &str = "discarded";
/// The settings that our commands use in the place of a repository's.
pub const SETTINGS: &str = "settings";
pub const SCRATCH: &str = "scratch";
pub const KEPT: &str = "kept";
pub const LOCKS: &str = "locks";

pub struct Root {
    pub path: PathBuf,
    pub git: Git,
    pub user_home: Option<PathBuf>,
    /// When each folder was last found too large.
    pub too_large: Mutex<HashMap<PathBuf, Instant>>,
    pub locations: Memo<Option<Location>>,
    pub settings: Memo<Arc<Settings>>,
    /// Whether a folder's repository ignores it.
    pub ignored_folders: Memo<bool>,
    /// The latest comes last.
    pub last_scans: Mutex<Vec<LastScan>>,
}

impl Root {
    pub fn open(path: &Path, env: &Env) -> Result<Self> {
        for part in [CHECKOUTS, SPARES, INDEXES, REPOSITORIES, MERGED, SETTINGS, SCRATCH, LOCKS] {
            create_private_dir(&path.join(part)).map_err(about(path))?;
        }
        let path = real(path)?;
        // The root may lie inside a folder that is snapshotted.
        let ignore = path.join(".gitignore");
        if !ignore.metadata().is_ok_and(|found| found.len() > 0) {
            std::fs::write(&ignore, "*\n").map_err(about(&ignore))?;
        }
        let user_home = real(with_home("~", env).as_ref()).ok();
        Ok(Self {
            git: Git::find(env, &path)?,
            path,
            user_home,
            too_large: Mutex::default(),
            locations: Memo::default(),
            settings: Memo::default(),
            ignored_folders: Memo::default(),
            last_scans: Mutex::default(),
        })
    }

    pub fn join(&self, part: &str, name: impl AsRef<Path>) -> PathBuf {
        self.path.join(part).join(name)
    }

    /// The file whose lock stands for `path`.
    pub fn lock_file(&self, path: &Path) -> PathBuf {
        self.join(LOCKS, key(path))
    }

    /// A command with an empty index and no files, until it is given some. So none can write the user's index by mistake.
    pub fn git_in(&self, git_dir: &Path, args: &[&str]) -> Run {
        let run = self.git.run(&self.path, args).env("GIT_DIR", git_dir);
        run.work_tree(&self.path.join(SCRATCH)).index(&self.join(SCRATCH, "none/index"))
    }

    /// Makes the folder unless it exists. Nobody sees it before `fill` is done.
    pub fn make_once(&self, folder: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        if folder.exists() {
            return Ok(());
        }
        let draft = self.scratch()?;
        fill(draft.path())?;
        // Another host may have been quicker.
        std::fs::rename(&draft, folder).or_else(|error| if folder.exists() { Ok(()) } else { Err(error.into()) })
    }

    pub fn scratch(&self) -> Result<TempDir> {
        Ok(TempDir::new_in(self.path.join(SCRATCH))?)
    }
}
