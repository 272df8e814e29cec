//! Where dsh keeps its logs: `ROOT/PROJECT/SESSION/session[.vFORMAT].jsonl[.zstd]`. It reads a session's highest format.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::events::Header;
use super::frames;

/// Far more than a header takes, whose longest part is a path.
const HEADER_BYTES: u64 = 64 * 1024;

pub struct Layout {
    root: PathBuf,
    /// The format that the running dsh writes.
    format: u32,
}

pub struct Log {
    pub path: PathBuf,
    pub compressed: bool,
    pub modified: SystemTime,
}

impl Layout {
    /// The layout that `example`, the path of a log, shows. `None` also for a dsh that writes the first format, and so
    /// converts nothing.
    pub fn of(example: &Path) -> Option<Self> {
        let format = format_of(example).filter(|format| *format > 0)?;
        Some(Self { root: example.ancestors().nth(3)?.to_owned(), format })
    }

    /// Differs between dsh versions that convert different logs.
    pub fn name(&self) -> String {
        format!("{} {}", self.format, self.root.display())
    }

    /// The logs that dsh has yet to convert.
    pub fn old_logs(&self) -> impl Iterator<Item = Log> {
        entries(&self.root).flat_map(|project| entries(&project)).filter_map(|session| self.old_log_in(&session))
    }

    /// Those of the same project as `log`.
    pub fn old_logs_beside(&self, log: &Log) -> impl Iterator<Item = Log> {
        log.path.ancestors().nth(2).into_iter().flat_map(entries).filter_map(|session| self.old_log_in(&session))
    }

    pub fn old_log_of(&self, session: &str) -> Option<Log> {
        let folder = folder_name(session);
        entries(&self.root).find_map(|project| self.old_log_in(&project.join(&folder)))
    }

    fn old_log_in(&self, session: &Path) -> Option<Log> {
        let newest = entries(session).filter_map(|path| Some((format_of(&path)?, path))).max();
        let (_, path) = newest.filter(|(format, _)| *format < self.format)?;
        let modified = path.metadata().and_then(|metadata| metadata.modified()).ok()?;
        Some(Log { compressed: path.extension()? == "zstd", modified, path })
    }
}

impl Log {
    pub fn header(&self) -> Option<Header> {
        let mut start = Vec::new();
        File::open(&self.path).ok()?.take(HEADER_BYTES).read_to_end(&mut start).ok()?;
        serde_json::from_slice(&frames::first_line(&start, self.compressed)?).ok()
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn format_of(log: &Path) -> Option<u32> {
    let name = log.file_name()?.to_str()?;
    match name.strip_suffix(".zstd").unwrap_or(name).strip_prefix("session")?.strip_suffix(".jsonl")? {
        "" => Some(0),
        version => version.strip_prefix(".v")?.parse().ok(),
    }
}

/// dsh writes each UTF-16 unit that is unsafe in a path as `~XXXX`.
fn folder_name(session: &str) -> String {
    let escaped = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii_alphanumeric() || b"._-".contains(&byte) => char::from(byte).to_string(),
        _ => format!("~{unit:04X}"),
    };
    session.encode_utf16().map(escaped).collect()
}
