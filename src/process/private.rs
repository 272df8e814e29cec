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

/// Removes what has lain in it for a day: what killed processes have left, and the records of workspaces that are out of use.
#[cfg(unix)]
pub fn sweep_private_folder() {
    _ = private_folder().and_then(|folder| sweep(&folder, std::time::Duration::from_secs(24 * 3600)));
}

#[cfg(unix)]
fn sweep(folder: &std::path::Path, idle: std::time::Duration) -> io::Result<()> {
    use std::fs;
    let paths: Vec<_> = fs::read_dir(folder)?.flatten().map(|entry| entry.path()).collect();
    let is_in_use = |path: &&PathBuf| {
        let age = path.symlink_metadata().and_then(|file| file.modified()).ok().and_then(|time| time.elapsed().ok());
        // A keeper has a lock on its agent's temporary folder.
        let is_locked = |path: &PathBuf| fs::File::open(path).is_ok_and(|file| file.try_lock().is_err());
        age.is_none_or(|age| age < idle) || is_locked(path) || is_locked(&path.join(TEMP))
    };
    // The records of one workspace end in its id, and only make sense together.
    let id = |path: &PathBuf| Some(path.file_stem()?.to_str()?.rsplit('-').next()?.to_owned());
    let kept: std::collections::HashSet<_> = paths.iter().filter(is_in_use).map(id).collect();
    for path in paths.iter().filter(|path| !kept.contains(&id(path))) {
        _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
    }
    Ok(())
}

/// Each user has a temporary folder of their own.
#[cfg(windows)]
pub fn private_folder() -> io::Result<PathBuf> {
    Ok(std::env::temp_dir())
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs::{self, File};
    use std::time::{Duration, SystemTime};

    use super::*;

    #[test]
    fn a_sweep_leaves_running_agents_and_the_records_of_workspaces_in_use() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        for agent in ["agent-files-live", "agent-files-killed"] {
            fs::create_dir_all(path(agent).join(TEMP)).unwrap();
        }
        for record in ["runs-used", "users-used", "runs-old", "guarded-old.json"] {
            fs::write(path(record), "").unwrap();
        }
        for old in ["agent-files-live", "agent-files-killed", "users-used", "runs-old", "guarded-old.json"] {
            File::open(path(old)).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        }
        let keepers = File::open(path("agent-files-live").join(TEMP)).unwrap();
        keepers.lock_shared().unwrap();
        sweep(folder.path(), Duration::from_secs(3600)).unwrap();
        let mut left: Vec<_> = fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().file_name()).collect();
        left.sort();
        assert_eq!(left, ["agent-files-live", "runs-used", "users-used"]);
    }
}
