//! Finds the guarded files at any depth of a workspace.
//!
//! A command searches a small workspace itself. For a large one that would take too long, so the host searches it when a turn
//! begins and ends, and leaves an index in the private folder.

use std::collections::{BTreeSet, VecDeque};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use uuid::Uuid;

use super::{Policy, git};
use crate::permissions::paths::has_guarded_name;
use crate::process::private_folder;

/// Installed packages and build output are large, bring guarded names of their own, and must stay removable.
const SKIPPED: [&str; 5] = ["node_modules", "site-packages", "__pycache__", ".venv", "target"];
/// A search of so many entries takes about half a millisecond.
const SMALL: usize = 300;
const MAX_ENTRIES: usize = 1_000_000;
/// A file's stamp may be so much earlier than the clock.
pub const TICK: Duration = Duration::from_millis(10);
/// A search that is no older than this still serves a new turn.
pub const FRESH: Duration = Duration::from_secs(5);

/// The guarded files and the repositories of the workspace, relative to it. It renews the index, and blocks for about 0.1 s for
/// each 100,000 files.
pub fn list(policy: &Policy) -> BTreeSet<PathBuf> {
    let (Ok(workspace), Ok(private_folder)) = (policy.workspace.canonicalize(), private_folder()) else {
        return BTreeSet::new();
    };
    let index = Index::of(&workspace, &private_folder);
    if index.age().is_some_and(|age| age > FRESH) {
        index.remove();
    }
    let found = index.renew(&policy.guarded);
    let repositories = found.iter().filter(|path| is_repository(path, &policy.guarded));
    // The sandbox itself makes a missing `hooks`.
    let is_empty = |path: &Path| fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none());
    let in_git = repositories.flat_map(|path| git::guarded_in(path)).filter(|path| !is_empty(path));
    let in_git: Vec<_> =
        in_git.chain(policy.protected.iter().cloned()).filter_map(|path| path.canonicalize().ok()).collect();
    // It also makes the folders that it hides, and guards those above them at once.
    let holds_hidden = |path: &PathBuf| policy.hidden.iter().any(|hidden| hidden.starts_with(path));
    let inside = found
        .iter()
        .chain(&in_git)
        .filter(|path| !holds_hidden(path))
        .filter_map(|path| path.strip_prefix(&workspace).ok());
    inside.map(|path| if path == "" { ".".into() } else { path.into() }).collect()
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
    found.is_dir() && (found.ends_with(".git") || (!is_guarded(found, guarded) && found.join("objects").is_dir()))
}

pub fn is_guarded(path: &Path, guarded: &[String]) -> bool {
    path.parent().zip(path.file_name()).is_some_and(|(folder, name)| has_guarded_name(folder, name, guarded))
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
            if has_guarded_name(&folder, &name, guarded) {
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

/// Where the host and the commands in `workspace` keep what they share about `subject`.
pub fn file_for(subject: &str, workspace: &Path, private_folder: &Path) -> PathBuf {
    let id = Uuid::new_v5(&Uuid::NAMESPACE_URL, workspace.as_os_str().as_encoded_bytes());
    private_folder.join(format!("{subject}-{}", id.simple()))
}

/// Adds to such a file in one write, so that commands side by side do not mix their records.
#[cfg(unix)]
pub fn append(file: &Path, record: &[u8]) -> io::Result<()> {
    fs::File::options().create(true).append(true).open(file)?.write_all(record)
}

struct Index<'a> {
    workspace: &'a Path,
    file: PathBuf,
}

impl<'a> Index<'a> {
    fn of(workspace: &'a Path, private_folder: &Path) -> Self {
        Self { workspace, file: file_for("guarded", workspace, private_folder).with_extension("json") }
    }

    fn age(&self) -> Option<Duration> {
        self.file.metadata().ok()?.modified().ok()?.elapsed().ok()
    }

    #[cfg(unix)]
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
