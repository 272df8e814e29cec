//! Reads format 1 of a state folder, in which a record is the file `KEY.json` and a fact is `facts/KIND/KEY.json`.

use std::fs;
use std::path::{Path, PathBuf};

use uuid::Uuid;

use super::RECORD;
use super::table::micros;

pub struct OldFile {
    pub path: PathBuf,
    pub kind: String,
    pub key: Uuid,
}

pub fn path(dir: &Path, kind: &str, key: Uuid) -> PathBuf {
    let folder = if kind == RECORD { dir.to_owned() } else { dir.join("facts").join(kind) };
    folder.join(format!("{key}.json"))
}

pub fn written(path: &Path) -> Option<i64> {
    path.metadata().and_then(|meta| meta.modified()).ok().map(micros)
}

/// When the file was written, and what it holds.
pub fn read(path: &Path) -> Option<(i64, Vec<u8>)> {
    Some((written(path)?, fs::read(path).ok()?))
}

pub fn files(dir: &Path) -> Vec<OldFile> {
    let facts = children(&dir.join("facts")).filter_map(|path| Some((path.file_name()?.to_str()?.to_owned(), path)));
    let in_folder = |(kind, folder): (String, PathBuf)| {
        children(&folder).filter_map(move |path| {
            let key = path.file_name()?.to_str()?.strip_suffix(".json")?.parse().ok()?;
            Some(OldFile { path, kind: kind.clone(), key })
        })
    };
    [(RECORD.to_owned(), dir.to_owned())].into_iter().chain(facts).flat_map(in_folder).collect()
}

/// Leaves a file that an earlier release, which may still be running, has written again.
pub fn remove(path: &Path, taken: i64) {
    if written(path) == Some(taken) {
        // Another process may be migrating too.
        drop(fs::remove_file(path));
    }
}

pub fn remove_empty_folders(dir: &Path) {
    let facts = dir.join("facts");
    children(&facts).chain([facts.clone()]).for_each(|folder| drop(fs::remove_dir(folder)));
}

fn children(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path())
}
