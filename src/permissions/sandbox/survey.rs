//! Finds the guarded files at any depth of a workspace.
//!
//! A command searches a small workspace itself. For a large one that would take too long, so the host searches it when a turn
//! begins and ends, and leaves an index in the private folder.

use std::collections::{BTreeSet, VecDeque};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use uuid::Uuid;

use super::{Policy, git};

/// Installed packages and build output are large, bring guarded names of their own, and must stay removable.
const SKIPPED: [&str; 5] = ["node_modules", "site-packages", "__pycache__", ".venv", "target"];
/// A search of so many entries takes about half a millisecond.
const SMALL: usize = 300;
const MAX_ENTRIES: usize = 1_000_000;
/// An index that the last turn left so shortly ago serves until the new one is there.
const FRESH: Duration = Duration::from_secs(10);

/// The guarded files, and the repositories, that a workspace had at one time.
pub struct Survey {
    began: SystemTime,
    found: BTreeSet<PathBuf>,
}

impl Survey {
    /// Searches the workspace, and renews its index. It blocks for about 0.1 s for each 100,000 files.
    pub fn take(policy: &Policy, private_folder: &Path) -> Self {
        let began = SystemTime::now();
        let Ok(workspace) = policy.workspace.canonicalize() else { return Self { began, found: BTreeSet::new() } };
        let index = Index::of(&workspace, private_folder);
        if index.age().is_some_and(|age| age > FRESH) {
            index.remove();
        }
        let found = index.renew(&policy.guarded);
        let in_git =
            found.iter().filter(|path| is_repository(path, &policy.guarded)).flat_map(|path| git::guarded_in(path));
        // The sandbox itself makes a missing `hooks`.
        let is_empty = |path: &Path| fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none());
        let in_git: Vec<_> =
            in_git.filter(|path| !is_empty(path)).filter_map(|path| path.canonicalize().ok()).collect();
        let inside = found.iter().chain(&in_git).filter_map(|path| path.strip_prefix(&workspace).ok());
        let is_there = |path: &&Path| workspace.join(path).symlink_metadata().is_ok();
        Self { began, found: inside.filter(is_there).map(|path| Path::new(".").join(path)).collect() }
    }

    /// The guarded files that have appeared since, relative to the workspace.
    pub fn appeared(&self, policy: &Policy, private_folder: &Path) -> Vec<PathBuf> {
        // The first search ran beside the turn, so it may have seen what the turn made.
        let is_young = |path: &Path| {
            let created = policy.workspace.join(path).symlink_metadata().and_then(|file| file.created());
            created.is_ok_and(|created| created >= self.began)
        };
        let mut appeared: Vec<PathBuf> = Vec::new();
        for path in Self::take(policy, private_folder).found {
            let is_new = !self.found.contains(&path) || is_young(&path);
            if is_new && !appeared.last().is_some_and(|parent| path.starts_with(parent)) {
                appeared.push(path);
            }
        }
        let plain =
            |path: PathBuf| path.strip_prefix(".").ok().filter(|rest| *rest != "").map_or(path.clone(), Into::into);
        appeared.into_iter().map(plain).collect()
    }
}

/// What has a guarded name in `workspace`, which is a real path, and its bare repositories.
#[cfg(unix)]
pub fn find(workspace: &Path, guarded: &[String], private_folder: &Path) -> BTreeSet<PathBuf> {
    let index = Index::of(workspace, private_folder);
    match index.read() {
        Some(indexed) => indexed.into_iter().chain(at_top(workspace, guarded)).collect(),
        None => index.renew(guarded),
    }
}

#[cfg(unix)]
pub fn at_top(folder: &Path, guarded: &[String]) -> BTreeSet<PathBuf> {
    search(folder, guarded, 0).0
}

/// Whether something that a search has found is git's own folder, of which only parts are guarded.
pub fn is_repository(found: &Path, guarded: &[String]) -> bool {
    let name = found.file_name().unwrap_or_default();
    found.is_dir() && (name == ".git" || (!is_guarded(name, guarded) && found.join("objects").is_dir()))
}

fn is_guarded(name: &std::ffi::OsStr, guarded: &[String]) -> bool {
    guarded.iter().any(|guarded| name.eq_ignore_ascii_case(guarded))
}

/// Goes level by level, and into no further folder once it has seen `limit` entries. Also gives how many it saw.
fn search(top: &Path, guarded: &[String], limit: usize) -> (BTreeSet<PathBuf>, usize) {
    let (mut found, mut seen) = (BTreeSet::new(), 0);
    let mut folders = VecDeque::from([top.to_owned()]);
    while let Some(folder) = folders.pop_front().filter(|_| seen <= limit) {
        let entries = match fs::read_dir(&folder) {
            Ok(entries) => entries,
            Err(error) => {
                // A command could hide a guarded file from this search by taking the right to read its folder away.
                found.extend((error.kind() == io::ErrorKind::PermissionDenied).then_some(folder));
                continue;
            }
        };
        let (mut beneath, mut signs_of_git) = (Vec::new(), 0);
        // Opening a folder costs as much as several entries.
        seen += 8;
        for entry in entries.flatten() {
            seen += 1;
            let name = entry.file_name();
            signs_of_git += usize::from(["objects", "refs", "HEAD"].iter().any(|sign| name == *sign));
            if is_guarded(&name, guarded) {
                found.insert(entry.path());
            } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) && !SKIPPED.iter().any(|it| name == *it) {
                beneath.push(entry.path());
            }
        }
        let is_bare = signs_of_git == 3;
        if !is_bare || folder == top {
            folders.extend(beneath);
        }
        found.extend(is_bare.then_some(folder));
    }
    (found, seen)
}

struct Index<'a> {
    workspace: &'a Path,
    file: PathBuf,
}

impl<'a> Index<'a> {
    fn of(workspace: &'a Path, private_folder: &Path) -> Self {
        let id = Uuid::new_v5(&Uuid::NAMESPACE_URL, workspace.as_os_str().as_encoded_bytes());
        Self { workspace, file: private_folder.join(format!("guarded-{}.json", id.simple())) }
    }

    fn age(&self) -> Option<Duration> {
        self.file.metadata().ok()?.modified().ok()?.elapsed().ok()
    }

    fn read(&self) -> Option<BTreeSet<PathBuf>> {
        serde_json::from_slice(&fs::read(&self.file).ok()?).ok()
    }

    fn remove(&self) {
        _ = fs::remove_file(&self.file);
    }

    fn renew(&self, guarded: &[String]) -> BTreeSet<PathBuf> {
        let (found, seen) = search(self.workspace, guarded, MAX_ENTRIES);
        // Without an index each command searches for itself, which is slower and as safe.
        if seen <= SMALL || self.write(&found).is_err() {
            self.remove();
        }
        found
    }

    fn write(&self, found: &BTreeSet<PathBuf>) -> io::Result<()> {
        let mut draft = tempfile::NamedTempFile::new_in(self.file.parent().unwrap_or(&self.file))?;
        draft.write_all(&serde_json::to_vec(found)?)?;
        Ok(draft.persist(&self.file).map(drop)?)
    }
}
