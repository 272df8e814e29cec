//! Small JSON records that outlast the host. Losing one never loses a conversation, so nothing here fails.

mod facts;
pub(crate) mod files;
mod locks;
mod models;
mod record;

pub use facts::{FactKind, Facts};
pub use locks::Lock;
pub use models::ModelLists;
pub use record::Record;

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, SystemTime};

use indexmap::{IndexMap, IndexSet};
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::watch;
use uuid::Uuid;

use crate::runtime::unblock;

/// Past this, the records that were written longest ago go.
pub const MAX_RECORDS: usize = 10_000;
const WRITES_BETWEEN_PRUNES: usize = 1_000;
/// How long a write waits. A record is saved just as its prompt goes out, and writing at once would take the CPU core
/// that the agent is about to need.
const HEAD_START: Duration = Duration::from_millis(2);

pub struct Store {
    dir: Option<PathBuf>,
    held: Mutex<Held>,
    /// By key, the files that this host has locked.
    locked: Mutex<HashMap<Uuid, Weak<File>>>,
    writing: watch::Sender<bool>,
}

#[derive(Default)]
struct Held {
    /// What is not on disk: not yet, because writing failed, or because there is no folder.
    records: IndexMap<Uuid, Arc<[u8]>>,
    unwritten: Vec<Uuid>,
    /// Tried again after the next write that works, and at a flush.
    failed: IndexSet<Uuid>,
    /// Why the last write failed, if it did.
    error: Option<String>,
    writes: usize,
}

impl Held {
    fn retry(&mut self) -> &Self {
        self.unwritten.extend(self.failed.drain(..));
        self
    }
}

/// A name that is safe in a path, whatever the parts hold.
pub fn key(parts: &[&str]) -> Uuid {
    parts.iter().fold(Uuid::NAMESPACE_OID, |scope, part| Uuid::new_v5(&scope, part.as_bytes()))
}

impl Store {
    /// With no folder, records last as long as the store.
    pub fn new(dir: Option<PathBuf>) -> Arc<Self> {
        Arc::new(Self { dir, held: Mutex::default(), locked: Mutex::default(), writing: watch::Sender::new(false) })
    }

    pub fn load<T: DeserializeOwned>(&self, key: Uuid) -> Option<T> {
        let held = self.held.lock().records.get(&key).cloned();
        let bytes = held.or_else(|| std::fs::read(file(self.dir.as_ref()?, key)).ok().map(Arc::from))?;
        serde_json::from_slice(&bytes).inspect_err(|error| tracing::warn!(%key, %error, "damaged record")).ok()
    }

    /// Returns at once; a background thread does the writing.
    pub fn save(self: &Arc<Self>, key: Uuid, value: &impl Serialize) {
        let bytes = serde_json::to_vec(value).expect("records have only string keys");
        let mut held = self.held.lock();
        held.records.shift_remove(&key);
        held.records.insert(key, bytes.into());
        if held.records.len() > MAX_RECORDS {
            held.records.drain(..MAX_RECORDS / 10);
        }
        if self.dir.is_some() && !held.unwritten.contains(&key) {
            held.unwritten.push(key);
        }
        self.start_writing(&held);
    }

    pub async fn flush(self: &Arc<Self>) {
        self.start_writing(self.held.lock().retry());
        // `self` holds the sender, so the wait cannot fail.
        let _ = self.writing.subscribe().wait_for(|writing| !writing).await;
    }

    /// Why records are kept in memory only, while they are.
    pub fn error(&self) -> Option<String> {
        self.held.lock().error.clone()
    }

    /// It takes the locked state as proof of the lock, so that the writer cannot end between its last look at the queue
    /// and this call.
    fn start_writing(self: &Arc<Self>, held: &Held) {
        let Some(dir) = self.dir.clone().filter(|_| !held.unwritten.is_empty()) else { return };
        if !self.writing.send_replace(true) {
            let store = Arc::clone(self);
            tokio::spawn(async move {
                tokio::time::sleep(HEAD_START).await;
                unblock(move || store.write_all(&dir)).await;
            });
        }
    }

    fn write_all(&self, dir: &Path) {
        while let Some((key, bytes, prune_due)) = self.next_unwritten() {
            let written = write(dir, key, &bytes).and_then(|()| if prune_due { prune(dir) } else { Ok(()) });
            let mut held = self.held.lock();
            match written {
                Ok(()) => {
                    if !held.unwritten.contains(&key) {
                        held.records.shift_remove(&key);
                    }
                    if held.error.take().is_some() {
                        held.retry();
                    }
                }
                Err(error) => {
                    tracing::warn!(%key, %error, "record kept in memory only");
                    held.error = Some(format!("{}: {}", dir.display(), error.kind()));
                    held.failed.insert(key);
                }
            }
        }
    }

    fn next_unwritten(&self) -> Option<(Uuid, Arc<[u8]>, bool)> {
        let mut held = self.held.lock();
        while let Some(key) = held.unwritten.pop() {
            if let Some(bytes) = held.records.get(&key).cloned() {
                held.writes += 1;
                return Some((key, bytes, held.writes % WRITES_BETWEEN_PRUNES == 1));
            }
        }
        self.writing.send_replace(false);
        None
    }
}

fn file(dir: &Path, key: Uuid) -> PathBuf {
    dir.join(format!("{key}.json"))
}

/// A rename is atomic, so another host on the same folder reads the old record or the new one.
fn write(dir: &Path, key: Uuid, bytes: &[u8]) -> io::Result<()> {
    files::create_private_dir(dir)?;
    let mut draft = tempfile::Builder::new().prefix(&format!("{key}.")).tempfile_in(dir)?;
    draft.write_all(bytes)?;
    draft.persist(file(dir, key))?;
    Ok(())
}

fn prune(dir: &Path) -> io::Result<()> {
    let is_ours = |entry: &std::fs::DirEntry| {
        entry.file_name().to_string_lossy().split_once('.').is_some_and(|(stem, _)| Uuid::try_parse(stem).is_ok())
    };
    let mut entries: Vec<_> = std::fs::read_dir(dir)?.flatten().filter(is_ours).collect();
    let excess = entries.len().saturating_sub(MAX_RECORDS);
    if excess > 0 {
        entries
            .sort_by_cached_key(|entry| entry.metadata().and_then(|meta| meta.modified()).unwrap_or(SystemTime::now()));
        // Another host may be pruning too.
        entries[..excess].iter().for_each(|entry| drop(std::fs::remove_file(entry.path())));
        locks::prune(dir);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn records_are_private_and_a_damaged_one_reads_as_absent() {
        let home = tempfile::tempdir().unwrap();
        let dir = home.path().join("state");
        let (store, key) = (Store::new(Some(dir.clone())), key(&["../session", "route"]));
        (0..50).for_each(|n| store.save(key, &n));
        assert_eq!(store.load(key), Some(49));
        store.flush().await;
        assert_eq!(Store::new(Some(dir.clone())).load(key), Some(49));
        assert_eq!(std::fs::read_dir(&dir).unwrap().count(), 1);
        #[cfg(unix)]
        for (path, mode) in [(dir.clone(), 0o700), (file(&dir, key), 0o600)] {
            assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777, mode);
        }
        std::fs::write(file(&dir, key), "{\"cut").unwrap();
        assert_eq!(store.load::<u32>(key), None);
    }

    #[tokio::test]
    async fn two_hosts_never_see_half_a_record() {
        let dir = tempfile::tempdir().unwrap();
        let [one, two, reader] = [(); 3].map(|()| Store::new(Some(dir.path().into())));
        let key = key(&["shared"]);
        one.save(key, &"a".repeat(50_000));
        one.flush().await;
        for _ in 0..100 {
            one.save(key, &"a".repeat(50_000));
            two.save(key, &"b".repeat(50_000));
            assert_eq!(reader.load::<String>(key).map(|text| text.len()), Some(50_000));
        }
        tokio::join!(one.flush(), two.flush());
    }

    #[tokio::test]
    async fn old_records_go_and_other_files_stay() {
        let dir = tempfile::tempdir().unwrap();
        std::fs::write(dir.path().join("notes.txt"), "").unwrap();
        (0..MAX_RECORDS + 5).for_each(|n| std::fs::write(file(dir.path(), key(&[&n.to_string()])), "").unwrap());
        let store = Store::new(Some(dir.path().into()));
        store.save(key(&["new"]), &1);
        store.flush().await;
        assert_eq!(std::fs::read_dir(dir.path()).unwrap().count(), MAX_RECORDS + 1);
        assert!(dir.path().join("notes.txt").exists());
    }

    #[tokio::test]
    async fn a_folder_that_cannot_be_written_is_reported_and_written_once_it_can_be() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let store = Store::new(Some(file.path().join("below-a-file")));
        store.save(key(&["k"]), &7);
        store.flush().await;
        assert_eq!(store.load(key(&["k"])), Some(7));
        assert!(store.error().is_some());

        let dir = file.path().join("below-a-file");
        drop(file);
        store.flush().await;
        assert_eq!((store.error(), Store::new(Some(dir.clone())).load(key(&["k"]))), (None, Some(7)));
        std::fs::remove_dir_all(dir.parent().unwrap()).unwrap();
    }
}
