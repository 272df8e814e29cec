//! Tells the guarded files that commands have made from the user's own. The former are reported, and stay writable.
//!
//! A file is the commands' own if it was never guarded, and if all its stamps fall in times when a command ran. So it is
//! guarded from the moment that the user changes it.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use super::survey::{TICK, append, file_for, is_repository};
use super::{Policy, git};

/// A guarded folder with more entries than this stays guarded, since each command would have to look at them all.
const MAX_ENTRIES: usize = 2000;
const RUNS: &str = "runs";

/// Records that a command is about to run, after which nothing in the workspace is certain to be the user's.
pub fn note_start(workspace: &Path, private_folder: &Path) {
    _ = append(&file_for(RUNS, workspace, private_folder), b"");
}

pub fn has_any_started(workspace: &Path, private_folder: &Path) -> bool {
    file_for(RUNS, workspace, private_folder).exists()
}

/// Records that a command has run from `began` until now.
pub fn note_run(workspace: &Path, private_folder: &Path, began: SystemTime) {
    let span = [began - TICK, SystemTime::now()].map(|time| nanoseconds(time).to_le_bytes());
    _ = append(&file_for(RUNS, workspace, private_folder), span.as_flattened());
}

pub struct Made<'a> {
    policy: &'a Policy,
    private_folder: &'a Path,
    /// What any command has found guarded.
    users: BTreeSet<PathBuf>,
    runs: OnceCell<Vec<u8>>,
}

impl<'a> Made<'a> {
    pub fn read(policy: &'a Policy, private_folder: &'a Path) -> Self {
        let mut made = Self { policy, private_folder, users: BTreeSet::new(), runs: OnceCell::new() };
        let listed = fs::read(made.list()).unwrap_or_default();
        made.users = listed.split(|byte| *byte == 0).map(|path| OsStr::from_bytes(path).into()).collect();
        made
    }

    /// Whether `path`, which is real and has been found in the workspace, is the user's. If so, it stays that.
    pub fn must_guard(&self, path: &Path) -> bool {
        if self.users.contains(path) {
            return true;
        }
        let runs = self
            .runs
            .get_or_init(|| fs::read(file_for(RUNS, &self.policy.workspace, self.private_folder)).unwrap_or_default());
        let is_in_run = |stamp: &i64| {
            let mut spans = runs.as_chunks::<8>().0.as_chunks::<2>().0.iter().rev();
            spans.any(|[began, ended]| (i64::from_le_bytes(*began)..=i64::from_le_bytes(*ended)).contains(stamp))
        };
        let is_made = !runs.is_empty() && self.stamps(path).is_some_and(|stamps| stamps.iter().all(is_in_run));
        if !is_made {
            _ = append(&self.list(), &[path.as_os_str().as_bytes(), b"\0"].concat());
        }
        !is_made
    }

    /// Whether commands could write to `path`, and it has changed since `time`.
    pub fn has_changed(&self, path: &Path, time: SystemTime) -> bool {
        !path.ancestors().any(|above| self.users.contains(above) && above != "")
            && self.stamps(path).is_none_or(|stamps| stamps.iter().any(|stamp| *stamp >= nanoseconds(time)))
    }

    fn list(&self) -> PathBuf {
        file_for("users", &self.policy.workspace, self.private_folder)
    }

    /// When `path` was made, and when each part of it that a guard would cover last changed.
    fn stamps(&self, path: &Path) -> Option<Vec<i64>> {
        let mut stamps = vec![nanoseconds(path.symlink_metadata().ok()?.created().ok()?)];
        let mut parts =
            if is_repository(path, &self.policy.guarded) { git::guarded_in(path) } else { vec![path.to_owned()] };
        while let Some(part) = parts.pop() {
            let Ok(file) = part.symlink_metadata() else { continue };
            stamps.push(file.ctime() * 1_000_000_000 + file.ctime_nsec());
            if file.is_dir() {
                parts.extend(fs::read_dir(&part).ok()?.flatten().map(|entry| entry.path()));
            }
            if stamps.len() + parts.len() > MAX_ENTRIES {
                return None;
            }
        }
        Some(stamps)
    }
}

fn nanoseconds(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i64)
}
