//! Files and paths. A path inside a checkout is kept as git gives it: bytes, relative to the top, with `/`.

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use uuid::Uuid;

/// More than the step of a file's times: up to 10 ms where they have fractions, and up to 2 s elsewhere.
pub const FINE_TICK: Duration = Duration::from_millis(30);
const COARSE_TICK: Duration = Duration::from_secs(3);

pub fn to_path(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(windows)]
    String::from_utf8_lossy(bytes).replace('/', "\\").into()
}

/// The paths in output that git was asked for with `-z`.
pub fn to_paths(listed: &[u8]) -> Vec<PathBuf> {
    super::git::records(listed).map(to_path).collect()
}

/// The folders above `path`, outermost first.
pub fn parents(path: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    memchr::memchr_iter(b'/', path).map(|at| &path[..at])
}

/// A short name that stands for a path or an id.
pub fn key(name: impl AsRef<std::ffi::OsStr>) -> String {
    Uuid::new_v5(&Uuid::NAMESPACE_OID, name.as_ref().as_encoded_bytes()).simple().to_string()[..12].to_owned()
}

/// The path without links, in a form that git takes.
pub fn real(path: &Path) -> io::Result<PathBuf> {
    let path = path.canonicalize().map_err(about(path))?;
    Ok(match path.to_str().and_then(|path| path.strip_prefix(r"\\?\")) {
        Some(rest) => rest.strip_prefix(r"UNC\").map_or_else(|| rest.into(), |share| format!(r"\\{share}").into()),
        None => path,
    })
}

/// Names the path in an error.
pub fn about(path: &Path) -> impl FnOnce(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

pub fn is_real_dir(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|it| it.is_dir())
}

pub fn is_real_file(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|it| it.is_file())
}

/// What is in a folder, or nothing if it cannot be read.
pub fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

pub fn age(path: &Path) -> Duration {
    path.symlink_metadata().and_then(|it| it.modified()).ok().and_then(|at| at.elapsed().ok()).unwrap_or_default()
}

/// In seconds since 1970.
pub fn written_at(path: &Path) -> i64 {
    let modified = path.metadata().and_then(|it| it.modified()).ok();
    modified.and_then(|at| at.duration_since(SystemTime::UNIX_EPOCH).ok()).map_or(0, |it| it.as_secs().cast_signed())
}

/// Removes a file, a link or a folder, if it is there.
pub fn remove_all(path: &Path) -> io::Result<()> {
    let removed = match path.symlink_metadata() {
        // Go's module cache, for one, is made of read-only folders.
        Ok(found) if found.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            make_writable(path);
            fs::remove_dir_all(path)
        }),
        // On Windows a link to a folder is removed as a folder.
        Ok(_) => fs::remove_file(path).or_else(|error| fs::remove_dir(path).map_err(|_| error)),
        Err(error) => Err(error),
    };
    removed.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(about(path)(error)) })
}

pub fn make_writable(folder: &Path) {
    #[cfg(unix)]
    let _ = fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700));
    children(folder).filter(|child| is_real_dir(child)).for_each(|child| make_writable(&child));
}

/// Runs both at once, or one after the other where the system refuses a thread.
pub fn side_by_side<A: Send, B>(first: impl Fn() -> A + Sync, second: impl FnOnce() -> B) -> (A, B) {
    std::thread::scope(|scope| {
        let (thread, second) = (std::thread::Builder::new().spawn_scoped(scope, &first), second());
        (
            thread.map_or_else(|_| first(), |it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
            second,
        )
    })
}

/// Copies an index with its time, by which git knows which files may have changed in the second it was written.
pub fn copy_index(from: &Path, to: &Path) -> io::Result<()> {
    let (mut source, mut copy) = (File::open(from)?, File::create(to)?);
    io::copy(&mut source, &mut copy)?;
    copy.set_modified(source.metadata()?.modified()?)
}

/// Differs once a file has been written, replaced or given another mode.
#[derive(Debug, Clone, Copy, PartialEq, Hash)]
pub struct Stamp {
    size: u64,
    inode: u64,
    changed: SystemTime,
    /// Some file systems keep no time of change.
    modified: Option<SystemTime>,
}

impl Stamp {
    pub fn of(found: &Metadata) -> Self {
        #[cfg(unix)]
        let (inode, changed) = {
            use std::os::unix::fs::MetadataExt;
            let since = Duration::new(found.ctime().unsigned_abs(), found.ctime_nsec().try_into().unwrap_or_default());
            (found.ino(), SystemTime::UNIX_EPOCH + since)
        };
        #[cfg(windows)]
        let (inode, changed) = (0, found.modified().ok().max(found.created().ok()).unwrap_or(SystemTime::UNIX_EPOCH));
        Self { size: found.len(), inode, changed, modified: found.modified().ok() }
    }

    /// Whether any write after `now` gives another stamp. One within the same tick of the file system's clock may not,
    /// and on Windows a program can put a file's times back.
    pub fn is_settled(&self, now: SystemTime) -> bool {
        let has_fraction = self.changed.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|it| it.subsec_nanos() > 0);
        let tick = if has_fraction { FINE_TICK } else { COARSE_TICK };
        cfg!(unix) && now.duration_since(self.changed).is_ok_and(|age| age > tick)
    }
}

/// Looks at paths as git does: what lies behind a link to a folder is not there.
pub struct Disk<'a> {
    top: &'a Path,
    is_folder: HashMap<Vec<u8>, bool>,
}

impl<'a> Disk<'a> {
    pub fn new(top: &'a Path) -> Self {
        Self { top, is_folder: HashMap::new() }
    }

    pub fn get(&mut self, path: &[u8]) -> Option<Metadata> {
        parents(path)
            .all(|parent| self.has_folder(parent))
            .then(|| self.top.join(to_path(path)).symlink_metadata().ok())?
    }

    /// A file or a link, which is all that git can hold.
    pub fn file(&mut self, path: &[u8]) -> Option<Metadata> {
        self.get(path).filter(|found| found.is_file() || found.is_symlink())
    }

    pub fn is_dir(&mut self, path: &[u8]) -> bool {
        parents(path).chain([path]).all(|folder| self.has_folder(folder))
    }

    fn has_folder(&mut self, path: &[u8]) -> bool {
        if let Some(known) = self.is_folder.get(path) {
            return *known;
        }
        *self.is_folder.entry(path.to_vec()).or_insert(is_real_dir(&self.top.join(to_path(path))))
    }
}
