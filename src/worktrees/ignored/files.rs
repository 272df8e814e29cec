//! Copies files. None is ever written through a link or in place, since it may be shared with another.

use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::SystemTime;

/// A larger file is not read to be relocated or compared.
pub const SMALL_BYTES: u64 = 1_000_000;

#[derive(Default)]
pub struct Copier {
    cannot_clone: AtomicBool,
    /// No copy is dated later than this.
    latest: Option<SystemTime>,
}

impl Copier {
    pub fn dated_before(latest: Option<SystemTime>) -> Self {
        Self { latest, ..Self::default() }
    }

    /// Clones the file where the file system can. Fails if `to` exists.
    pub fn copy(&self, from: &Path, to: &Path) -> io::Result<Metadata> {
        let mut source = File::open(from)?;
        if !self.cannot_clone.load(Relaxed) {
            match reflink_copy::reflink(from, to) {
                Ok(()) => return self.finish(&File::open(to)?, &source.metadata()?),
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => return Err(error),
                Err(_) => self.cannot_clone.store(true, Relaxed),
            }
        }
        let mut copy = File::create_new(to)?;
        io::copy(&mut source, &mut copy)?;
        self.finish(&copy, &source.metadata()?)
    }

    /// As [`Self::copy`], with other content.
    pub fn write(&self, from: &Path, to: &Path, content: &[u8]) -> io::Result<Metadata> {
        let mut copy = File::create_new(to)?;
        copy.write_all(content)?;
        self.finish(&copy, &from.metadata()?)
    }

    /// Build tools tell by its time whether a file is older than its sources.
    fn finish(&self, copy: &File, source: &Metadata) -> io::Result<Metadata> {
        let time = source.modified()?;
        let dated = copy.set_modified(self.latest.map_or(time, |latest| time.min(latest)));
        // Windows changes neither through a handle that only reads.
        if cfg!(unix) {
            dated.and_then(|()| copy.set_permissions(source.permissions()))?;
        }
        copy.metadata()
    }
}

/// Makes a link at `to` of the same kind as that at `from`.
pub fn link(from: &Path, target: &Path, to: &Path) -> io::Result<Metadata> {
    #[cfg(unix)]
    {
        _ = from;
        std::os::unix::fs::symlink(target, to)?;
    }
    #[cfg(windows)]
    if from.is_dir() {
        // A symbolic link takes a privilege there, so package managers make junctions.
        junction::create(to.parent().unwrap_or(to).join(target), to)?;
    } else if std::os::windows::fs::symlink_file(target, to).is_err() {
        Copier::default().copy(from, to)?;
    }
    to.symlink_metadata()
}
