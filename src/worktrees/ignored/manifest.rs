//! What was copied into a worktree, so that a change on either side shows without reading a file.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::kinds;
use super::scan::{Entry, Kind};
use crate::worktrees::files::remove_all;

#[derive(Debug, Clone, Copy, Default)]
pub struct Record {
    /// The stamps of the caller's file and of the worktree's.
    pub source: u64,
    pub copy: u64,
    /// The copy names the worktree's path, so it does not outlast a rename.
    pub is_relocated: bool,
    /// The subagent made or changed the file, and a result has said so.
    pub is_own: bool,
}

impl Record {
    pub fn was_copy(&self) -> bool {
        self.source != 0
    }
}

#[derive(Debug)]
pub struct Manifest {
    /// When the subagent got the worktree.
    pub began: SystemTime,
    /// By [`Entry::key`].
    pub records: HashMap<Vec<u8>, Record>,
}

pub fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// A number that changes when the file does. That of a folder never changes.
pub fn stamp(metadata: &Metadata) -> u64 {
    if metadata.is_dir() {
        return 0;
    }
    #[cfg(unix)]
    let identity = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ino(), metadata.mode(), metadata.ctime(), metadata.ctime_nsec())
    };
    #[cfg(not(unix))]
    let identity = (metadata.created().ok(), metadata.permissions().readonly());
    digest((metadata.len(), metadata.modified().ok(), identity))
}

/// A hundred thousand records are read and written for each task, so they are stored as they are in memory: two stamps, a
/// byte of flags, the path and a NUL. The time comes before them, in seconds.
impl Manifest {
    fn path(state: &Path) -> PathBuf {
        state.join("ignored-1")
    }

    pub fn new() -> Self {
        Self { began: SystemTime::now(), records: HashMap::new() }
    }

    pub fn read(state: &Path) -> Option<Self> {
        let bytes = fs::read(Self::path(state)).ok()?;
        let (seconds, mut rest) = bytes.split_first_chunk()?;
        let began = UNIX_EPOCH.checked_add(Duration::from_secs(u64::from_le_bytes(*seconds)))?;
        let mut records = HashMap::with_capacity(rest.len() / 64);
        while let Some((source, after)) = rest.split_first_chunk() {
            let (copy, after) = after.split_first_chunk()?;
            let (flags, after) = after.split_first()?;
            let end = memchr::memchr(0, after)?;
            let (source, copy) = (u64::from_le_bytes(*source), u64::from_le_bytes(*copy));
            let record = Record { source, copy, is_relocated: flags & 1 != 0, is_own: flags & 2 != 0 };
            records.insert(after[..end].to_vec(), record);
            rest = &after[end + 1..];
        }
        Some(Self { began, records })
    }

    pub fn write(&self, state: &Path) -> io::Result<()> {
        let mut bytes = self.began.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs().to_le_bytes().to_vec();
        for (path, record) in &self.records {
            bytes.extend_from_slice(&record.source.to_le_bytes());
            bytes.extend_from_slice(&record.copy.to_le_bytes());
            bytes.push(u8::from(record.is_relocated) | (u8::from(record.is_own) << 1));
            bytes.extend_from_slice(path);
            bytes.push(0);
        }
        let draft = Self::path(state).with_extension("new");
        fs::write(&draft, bytes)?;
        fs::rename(draft, Self::path(state))
    }

    pub fn forget(state: &Path) -> io::Result<()> {
        remove_all(&Self::path(state))
    }

    /// Whether the worktree's entry is as it was when last recorded.
    pub fn knows(&self, entry: &Entry) -> bool {
        self.records.get(entry.key()).is_some_and(|record| record.copy == entry.stamp)
    }

    /// The dependency folder in which the subagent has installed something, if the worktree's entry shows that.
    pub fn installation<'e>(&self, entry: &'e Entry) -> Option<&'e Path> {
        let folder = entry.dependency.as_deref().filter(|_| matches!(entry.kind, Kind::File | Kind::Link))?;
        let record = self.records.get(entry.key());
        let is_copy = record.is_some_and(|record| record.copy == entry.stamp && !record.is_own);
        let was_copy = record.is_some_and(Record::was_copy);
        (!(is_copy || (was_copy && kinds::is_rewritten_by_running(&entry.path, folder)))).then_some(folder)
    }
}

/// The copies in a worktree. One that the subagent has not touched is no work of its own, even if git no longer ignores it.
pub struct Brought {
    manifest: Manifest,
    worktree: PathBuf,
}

impl Brought {
    pub fn read(state: &Path, worktree: &Path) -> Self {
        Self { manifest: Manifest::read(state).unwrap_or_else(Manifest::new), worktree: worktree.to_owned() }
    }

    /// `path` counts from the worktree's top.
    pub fn is_untouched(&self, path: &Path) -> bool {
        let path: PathBuf = path.components().collect();
        let record = self.manifest.records.get(path.as_os_str().as_encoded_bytes()).filter(|record| !record.is_own);
        record.is_some_and(|it| self.worktree.join(path).symlink_metadata().is_ok_and(|file| stamp(&file) == it.copy))
    }
}
