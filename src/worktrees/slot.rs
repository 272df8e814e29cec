//! A slot is a folder that holds one worktree, and beside it our index and the lease. It is renamed as a whole between
//! a subagent's stable path and the spares, which keeps the index valid.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::files::{about, age, children, key, remove_all};
use super::repository::{Commit, Location};
use super::root::{CHECKOUTS, Root, SCRATCH, SPARES};
use super::{Lock, Owner, Result};

/// The most spares of one of the user's checkouts, and of all together.
pub const MAX_SPARES: usize = 5;
const MAX_SPARES_IN_ALL: usize = 10;
const AGENTS_LIMIT: Duration = Duration::from_secs(30);
pub const STATE: &str = ".slot";

/// All that another host needs to save the work if this one dies.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Lease {
    pub home: Location,
    pub owner: Owner,
    /// The top of the caller's checkout.
    pub caller: PathBuf,
    /// The caller's folder, relative to that.
    pub subfolder: PathBuf,
    /// Until this is set the files are half written, and hold no work that the branch lacks.
    pub is_ready: bool,
    /// What the unmerged work began from.
    pub base: Commit,
    /// The files as they were last written or saved.
    pub last: Commit,
    /// A branch held the work up to `last`. If none does now, the work has been merged or discarded.
    pub has_branch: bool,
    /// The commit that the agent's HEAD was given.
    pub head: Option<String>,
    /// The agent's commits that have been brought home.
    pub carried: Vec<String>,
    /// The nested repositories that we made.
    pub nested: Vec<String>,
    #[serde(default)]
    pub given: Given,
}

/// How things stood when the folder was last filled.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Given {
    /// The caller's files.
    pub tree: String,
    /// The user's branch.
    pub branch: Option<String>,
    /// How often the agent's HEAD had moved.
    pub moves: usize,
}

#[derive(Debug, Clone)]
pub struct Slot(pub PathBuf);

impl Slot {
    pub fn of(root: &Root, subagent: &str) -> Self {
        Self(root.join(CHECKOUTS, key(subagent)))
    }

    pub fn around(root: &Root, path: &Path) -> Option<Self> {
        Some(Self(root.join(CHECKOUTS, path.strip_prefix(root.path.join(CHECKOUTS)).ok()?.iter().next()?)))
    }

    /// The worktree has the name of the user's folder, from which tools derive a project's name.
    pub fn top(&self, home: &Location) -> PathBuf {
        self.0.join(home.top.file_name().filter(|name| *name != STATE).unwrap_or("folder".as_ref()))
    }

    pub fn state(&self) -> PathBuf {
        self.0.join(STATE)
    }

    pub fn index(&self) -> PathBuf {
        self.state().join("index")
    }

    pub fn ignored_state(&self) -> PathBuf {
        self.state().join("ignored")
    }

    /// In a spare, lists all that its index lacks.
    pub fn extra(&self) -> PathBuf {
        self.state().join("extra")
    }

    /// The agents of a host that was killed take a moment to end, and may write until then. Their keepers hold a shared
    /// lock on this folder.
    pub fn wait_for_agents(&self, root: &Root) -> Result<()> {
        let folder = self.ignored_state();
        Lock::wait_within(AGENTS_LIMIT, || Lock::try_folder(&folder, &root.lock_file(&folder))).map(drop)
    }

    pub fn name(&self) -> String {
        self.0.file_name().unwrap_or_default().display().to_string()
    }

    /// The ref in the home repository that keeps `git gc` from pruning what the worktree was made of.
    pub fn pin(&self) -> String {
        format!("refs/dsh-{}", self.name())
    }

    /// `None` while a live host has the slot.
    pub fn try_lock(&self, root: &Root) -> Result<Option<Lock>> {
        Lock::try_file(&root.lock_file(&self.0))
    }

    pub fn lease(&self) -> Result<Option<Lease>> {
        let path = self.state().join("lease.json");
        match fs::read(&path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            lease => Ok(Some(lease.map_err(about(&path))?)),
        }
    }

    pub fn record(&self, lease: &Lease) -> Result<()> {
        let mut draft = tempfile::NamedTempFile::new_in(self.state())?;
        draft.write_all(&serde_json::to_vec(lease).map_err(io::Error::from)?)?;
        draft.persist(self.state().join("lease.json")).map_err(io::Error::from)?;
        Ok(())
    }

    /// Moves a spare here, if there is one. Of two hosts that want the same spare, one's rename fails.
    pub fn take_spare(&self, root: &Root, home: &Location) -> bool {
        spares(root, home).any(|spare| fs::rename(spare, &self.0).is_ok())
    }

    /// Makes it a spare, or removes it if there are enough.
    pub fn retire(&self, root: &Root, home: &Location) -> Result<()> {
        if !spares(root, home).any(|spare| !spare.exists() && fs::rename(&self.0, spare).is_ok()) {
            return self.remove(root);
        }
        let mut all: Vec<_> = children(&root.path.join(SPARES)).map(Self).collect();
        all.sort_by_cached_key(|spare| age(&spare.state()));
        // Another host may take or remove one of these first.
        all.iter().skip(MAX_SPARES_IN_ALL).for_each(|spare| drop(spare.remove(root)));
        Ok(())
    }

    /// It is moved away first, so that nobody meets half a slot.
    pub fn remove(&self, root: &Root) -> Result<()> {
        let doomed = root.join(SCRATCH, uuid::Uuid::new_v4().to_string());
        Ok(remove_all(if fs::rename(&self.0, &doomed).is_ok() { &doomed } else { &self.0 })?)
    }
}

/// The places where the spares of a checkout can be.
pub fn spares(root: &Root, home: &Location) -> impl Iterator<Item = PathBuf> {
    let name = key([home.top.as_os_str(), home.common_dir.as_os_str()].join("\0".as_ref()));
    (0..MAX_SPARES).map(move |place| root.join(SPARES, format!("{name}-{place}")))
}
