//! What the sandbox did or found while a command ran. It is noted in the private folder, and the host takes it when the turn ends.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::survey::file_for;
use crate::process::private_folder;

#[derive(Debug, Clone, Copy)]
pub enum Note {
    /// Read-only files that git was to update, and that still have their old content.
    Stale,
    /// Guarded files that were updated in git's place.
    Updated,
    /// Checkouts whose sparse checkout could not be ended.
    Skipped,
    /// Files with which a command would have pointed git at other settings.
    Removed,
}

impl Note {
    #[cfg(unix)]
    pub(super) fn add(self, workspace: &Path, private_folder: &Path, file: &str) {
        _ = super::survey::append(&self.file(workspace, private_folder), format!("{file}\0").as_bytes());
    }

    /// The files that have been noted since the last call.
    pub fn take(self, workspace: &Path) -> BTreeSet<String> {
        let Ok(file) = private_folder().map(|folder| self.file(workspace, &folder)) else { return BTreeSet::new() };
        let Ok(text) = fs::read_to_string(&file) else { return BTreeSet::new() };
        _ = fs::remove_file(file);
        text.split_terminator('\0').map(str::to_owned).collect()
    }

    fn file(self, workspace: &Path, private_folder: &Path) -> PathBuf {
        file_for(&format!("{self:?}").to_lowercase(), workspace, private_folder)
    }
}
