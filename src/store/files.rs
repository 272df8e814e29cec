//! Writes files that only their owner can read, so that a reader or a crash meets the old content or the new.

use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

pub fn create_private_dir(dir: &Path) -> io::Result<()> {
    let mut folder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
    folder.recursive(true).create(dir)
}

/// A temporary file beside `path`, with `bytes` on the disk.
pub fn draft(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let mut draft = NamedTempFile::new_in(folder_of(path))?;
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    Ok(draft)
}

/// Renames the draft to `path`, and returns once that would outlast a power cut.
pub fn publish(draft: NamedTempFile, path: &Path) -> io::Result<()> {
    draft.persist(path)?;
    // Windows cannot open a folder as a file.
    #[cfg(unix)]
    std::fs::File::open(folder_of(path))?.sync_all()?;
    Ok(())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
