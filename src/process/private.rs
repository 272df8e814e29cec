//! The folder that holds the private files of every agent of this user. One folder can be hidden from sandboxed commands,
//! which may write to the rest of the temporary folder.

use std::io;
use std::path::PathBuf;

/// The name of the temporary folder among an agent's private files.
pub const TEMP: &str = "tmp";

/// Makes it if it is missing. It is never removed, since that would uncover it in the sandboxes that are running.
#[cfg(unix)]
pub fn private_folder() -> io::Result<PathBuf> {
    use std::os::unix::fs::{DirBuilderExt, MetadataExt};
    use std::sync::LazyLock;

    static UNGUESSABLE: LazyLock<String> = LazyLock::new(|| format!("-{}", uuid::Uuid::new_v4().simple()));
    let user = nix::unistd::geteuid().as_raw();
    let make = |ending: &str| {
        let path = std::path::absolute(std::env::temp_dir().join(format!("dsh-supervisor-{user}{ending}")))?;
        let made = std::fs::DirBuilder::new().mode(0o700).create(&path);
        let is_ours = path.symlink_metadata().is_ok_and(|it| it.is_dir() && it.uid() == user && it.mode() & 0o077 == 0);
        if is_ours { Ok(path) } else { made.and(Err(io::ErrorKind::PermissionDenied.into())) }
    };
    // Another user may have taken the usual name.
    make("").or_else(|_| make(&UNGUESSABLE))
}

/// Each user has a temporary folder of their own.
#[cfg(windows)]
pub fn private_folder() -> io::Result<PathBuf> {
    Ok(std::env::temp_dir())
}
