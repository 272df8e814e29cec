//! The folders in the home that are named after an agent's program.
//!
//! Only a folder that exists can be made writable, so the missing ones are made for a run and removed if it leaves them empty.

use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

/// The folder is locked for sharing, so that one run does not remove it under another.
pub struct Lease {
    path: PathBuf,
    lock: File,
    was_missing: bool,
}

impl Lease {
    pub fn take(path: &Path) -> Option<Self> {
        let was_missing = !path.exists();
        let attempt = |_| {
            DirBuilder::new().recursive(true).mode(0o700).create(path).ok()?;
            let lock = File::open(path).ok()?;
            // A run that is ending may be removing it at this moment.
            (lock.try_lock_shared().is_ok() && path.exists()).then(|| Self { path: path.to_owned(), lock, was_missing })
        };
        (0..3).find_map(attempt)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if self.was_missing && self.lock.try_lock().is_ok() {
            _ = fs::remove_dir(&self.path);
        }
    }
}
