//! What files hold before an agent changes them.

use std::collections::HashMap;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;

use crate::permissions::Policy;

/// The most that is read of all the files of one call.
pub const MAX_BYTES: usize = 64 << 20;
/// A file that was last written this soon after it was created has had one write only.
const ONE_WRITE: Duration = Duration::from_millis(20);

#[derive(Debug, Clone, PartialEq)]
pub enum File {
    Missing,
    Text {
        text: String,
        is_first_version: bool,
    },
    /// It cannot be read, or must not be shown.
    Unknown,
}

/// By path, as the agent spelled it.
#[derive(Debug, Default)]
pub struct Files(HashMap<String, File>);

impl Files {
    /// Blocks while it reads the files.
    pub fn read(cwd: &Path, paths: impl IntoIterator<Item = String>) -> Self {
        let (mut files, mut room) = (HashMap::new(), MAX_BYTES);
        for path in paths {
            files.entry(path).or_insert_with_key(|path| read(&cwd.join(path), &mut room));
        }
        Self(files)
    }

    /// A file as its agent reported it. `None` is one that did not exist.
    pub fn reported(path: &str, text: Option<String>) -> Self {
        let file = text.map_or(File::Missing, |text| File::Text { text, is_first_version: false });
        Self(HashMap::from([(path.to_owned(), file)]))
    }

    pub fn get(&self, path: &str) -> &File {
        self.0.get(path).unwrap_or(&File::Unknown)
    }
}

fn read(path: &Path, room: &mut usize) -> File {
    let file = match fs::metadata(path) {
        Ok(file) => file,
        Err(error) if error.kind() == ErrorKind::NotFound => return File::Missing,
        Err(_) => return File::Unknown,
    };
    // A diff is stored and handed to other agents, so it must not show what they may not read.
    let is_secret = |path: &Path| Policy::holds_secrets(&path.to_string_lossy());
    let is_private = is_secret(path) || path.canonicalize().is_ok_and(|target| is_secret(&target));
    // Reading a pipe or a device would never end.
    if is_private || !file.is_file() || file.len() > *room as u64 {
        return File::Unknown;
    }
    let Ok(bytes) = fs::read(path) else { return File::Unknown };
    *room = room.saturating_sub(bytes.len());
    let age_when_written = || file.modified().ok()?.duration_since(file.created().ok()?).ok();
    File::Text {
        text: String::from_utf8_lossy(&bytes).into_owned(),
        is_first_version: age_when_written().is_some_and(|age| age < ONE_WRITE),
    }
}
