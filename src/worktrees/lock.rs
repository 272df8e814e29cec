//! Locks between threads and hosts. The system frees one when its process dies.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::files::about;
use super::git::LIMIT;
use super::{Error, Result};

/// Held until it is dropped.
#[derive(Debug)]
pub struct Lock {
    file: File,
    /// The file to remove afterwards.
    path: Option<PathBuf>,
}

impl Lock {
    pub(super) fn try_file(path: &Path) -> Result<Option<Self>> {
        loop {
            let file = File::options().create(true).truncate(false).write(true).open(path).map_err(about(path))?;
            match file.try_lock() {
                // The last holder may have removed the file between our opening and locking it.
                Ok(()) if is_removed(&file)? => {}
                Ok(()) => return Ok(Some(Self { file, path: cfg!(unix).then(|| path.to_owned()) })),
                Err(TryLockError::WouldBlock) => return Ok(None),
                Err(TryLockError::Error(error)) => return Err(about(path)(error).into()),
            }
        }
    }

    /// Locks the folder itself, which leaves nothing in it and holds for hosts with other state folders too. Windows and
    /// NFS cannot, so there `file` stands for it.
    pub(super) fn try_folder(folder: &Path, file: &Path) -> Result<Option<Self>> {
        match File::open(folder).map(|folder| (folder.try_lock(), folder)) {
            Ok((Ok(()), file)) => Ok(Some(Self { file, path: None })),
            Ok((Err(TryLockError::WouldBlock), _)) => Ok(None),
            _ => Self::try_file(file),
        }
    }

    pub(super) fn wait(attempt: impl Fn() -> Result<Option<Self>>) -> Result<Self> {
        Self::wait_within(LIMIT, attempt)
    }

    pub(super) fn wait_within(limit: Duration, attempt: impl Fn() -> Result<Option<Self>>) -> Result<Self> {
        let began = Instant::now();
        while began.elapsed() < limit {
            if let Some(lock) = attempt()? {
                return Ok(lock);
            }
            std::thread::sleep((began.elapsed() / 8).clamp(Duration::from_millis(1), Duration::from_millis(50)));
        }
        Err(Error::Busy)
    }
}

fn is_removed(file: &File) -> std::io::Result<bool> {
    #[cfg(unix)]
    return Ok(std::os::unix::fs::MetadataExt::nlink(&file.metadata()?) == 0);
    // On Windows the file stays.
    #[cfg(windows)]
    file.metadata().map(|_| false)
}

impl Drop for Lock {
    fn drop(&mut self) {
        if let Some(path) = &self.path {
            let _ = std::fs::remove_file(path);
        }
        // Closing is not enough while a child that another thread is starting has a copy of the descriptor.
        let _ = self.file.unlock();
    }
}
