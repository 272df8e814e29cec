//! Remembers an answer of git's for as long as the files that it came from stay as they are. A look at those takes
//! microseconds, and a run of git takes milliseconds.

use std::collections::HashMap;
use std::fs::Metadata;
use std::hash::{BuildHasher, Hash, RandomState};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::SystemTime;

use parking_lot::Mutex;

use super::Result;
use super::files::Stamp;

const MAX_ANSWERS: usize = 64;

/// A hash of the state of some files, which means something only in this process. It is taken before git reads them, so
/// that a later write is either in git's answer or changes the mark.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Mark(u64);

impl Mark {
    pub fn of(value: impl Hash) -> Self {
        static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);
        Self(KEY.hash_one(value))
    }

    /// Equals no other.
    pub fn unknown() -> Self {
        Self(RandomState::new().hash_one(()))
    }

    /// `now` is a time before the file was looked at.
    pub fn of_file(name: impl Hash, found: io::Result<Metadata>, now: SystemTime) -> Self {
        match found.as_ref().map(Stamp::of).map_err(io::Error::kind) {
            Ok(stamp) if stamp.is_settled(now) => Self::of((name, stamp)),
            Err(ErrorKind::NotFound | ErrorKind::NotADirectory) => Self::of(name),
            _ => Self::unknown(),
        }
    }

    /// Links are followed, and a file may be missing.
    pub fn of_files(paths: &[PathBuf]) -> Self {
        let now = SystemTime::now();
        Self::of(Vec::from_iter(paths.iter().map(|path| Self::of_file(path, path.metadata(), now))))
    }
}

/// The files that decide an answer, if all of them are known.
pub type Sources = Option<Vec<PathBuf>>;

struct Answer<T> {
    value: T,
    sources: Vec<PathBuf>,
    mark: Option<Mark>,
}

/// One answer for each folder.
pub struct Memo<T>(Mutex<HashMap<PathBuf, Arc<Answer<T>>>>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Memo<T> {
    /// The first answer only tells which files to mark, so it is the second that lasts.
    pub fn recall(&self, folder: &Path, ask: impl FnOnce() -> Result<(T, Sources)>) -> Result<T> {
        let last = self.0.lock().get(folder).cloned();
        let mark = last.as_ref().map(|last| Mark::of_files(&last.sources));
        if let Some(last) = last.as_ref().filter(|last| last.mark == mark) {
            return Ok(last.value.clone());
        }
        let (value, sources) = ask()?;
        if let Some(sources) = sources {
            let mark = mark.filter(|_| last.is_some_and(|last| last.sources == sources));
            let mut answers = self.0.lock();
            if answers.len() >= MAX_ANSWERS {
                answers.clear();
            }
            answers.insert(folder.to_owned(), Answer { value: value.clone(), sources, mark }.into());
        }
        Ok(value)
    }
}
