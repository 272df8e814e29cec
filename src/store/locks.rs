//! Keeps two hosts on one folder from working on the same record, and lists the records of a group. Each such record has
//! an empty file, `locks/GROUP.KEY`. The system drops the lock on it when its host ends, in whatever way.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::Duration;

use uuid::Uuid;

use super::table::Table;
use super::{RECORD, Store, files};

/// A host that has just let go may still be writing the record.
const PATIENCE: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(20);

/// Held until its last clone is dropped and the store has written what it holds.
#[derive(Clone)]
pub struct Lock {
    _held: Arc<Guard>,
}

struct Guard {
    file: Option<Arc<File>>,
    store: Arc<Store>,
}

/// Another host has the lock.
#[derive(Debug, PartialEq)]
pub struct Taken;

impl std::fmt::Debug for Lock {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Lock")
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        if let Some((file, runtime)) = self.file.take().zip(tokio::runtime::Handle::try_current().ok()) {
            let store = Arc::clone(&self.store);
            runtime.spawn(async move {
                store.flush().await;
                drop(file);
            });
        }
    }
}

impl Store {
    /// Blocks. Within one host it can be had more than once, and where files cannot be locked it keeps nobody out.
    pub fn lock(self: &Arc<Self>, group: Uuid, key: Uuid) -> Result<Lock, Taken> {
        let mut waited = Duration::ZERO;
        loop {
            match self.try_lock(group, key) {
                Err(Taken) if waited < PATIENCE => std::thread::sleep(POLL),
                file => return Ok(Lock { _held: Arc::new(Guard { file: file?, store: Arc::clone(self) }) }),
            }
            waited += POLL;
        }
    }

    fn try_lock(&self, group: Uuid, key: Uuid) -> Result<Option<Arc<File>>, Taken> {
        let Some(dir) = self.table().map(|table| folder(table.dir())) else { return Ok(None) };
        let mut locked = self.locked.lock();
        locked.retain(|_, file| file.strong_count() > 0);
        if let Some(file) = locked.get(&key).and_then(Weak::upgrade) {
            return Ok(Some(file));
        }
        let opened = files::create_private_dir(&dir).and_then(|()| open(&dir.join(format!("{group}.{key}"))));
        let Some(file) = opened.ok().map(Arc::new) else { return Ok(None) };
        if matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
            return Err(Taken);
        }
        locked.insert(key, Arc::downgrade(&file));
        Ok(Some(file))
    }

    /// Blocks. The keys in a group that no other host has locked, from the one whose record was written last.
    pub fn free_keys(&self, group: Uuid) -> impl Iterator<Item = Uuid> {
        let all = self.table().into_iter().flat_map(|table| entries(table.dir()));
        let mut keys: Vec<_> = all.filter(|(_, of, _)| *of == group).map(|(_, _, key)| key).collect();
        keys.sort_by_cached_key(|key| {
            self.table().and_then(|table| table.written(RECORD, *key).ok()?).unwrap_or(i64::MAX)
        });
        keys.into_iter().rev().filter(move |key| self.try_lock(group, *key).is_ok())
    }
}

fn folder(dir: &Path) -> PathBuf {
    dir.join("locks")
}

fn open(path: &Path) -> std::io::Result<File> {
    files::private().create(true).open(path)
}

/// Each file, with its group and its key.
fn entries(dir: &Path) -> impl Iterator<Item = (PathBuf, Uuid, Uuid)> + use<> {
    std::fs::read_dir(folder(dir)).into_iter().flatten().flatten().filter_map(|entry| {
        let name = entry.file_name();
        let (group, key) = name.to_str()?.split_once('.')?;
        Some((entry.path(), group.parse().ok()?, key.parse().ok()?))
    })
}

/// Removes the files whose records have been pruned.
pub(super) fn prune(table: &Table) {
    for (path, ..) in entries(table.dir()).filter(|(_, _, key)| matches!(table.written(RECORD, *key), Ok(None))) {
        if open(&path).is_ok_and(|file| file.try_lock().is_ok()) {
            // Another host may be pruning too.
            drop(std::fs::remove_file(path));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::key;
    use super::*;
    use crate::runtime::unblock;

    #[tokio::test]
    async fn a_lock_keeps_another_host_out_until_the_record_is_written() {
        let dir = tempfile::tempdir().unwrap();
        let [one, two] = [(); 2].map(|()| Store::new(Some(dir.path().into())));
        let [group, held, unused] = ["group", "held", "unused"].map(|name| key(&[name]));
        let locks = [one.lock(group, held).unwrap(), one.lock(group, held).unwrap()];
        two.try_lock(group, unused).unwrap();
        assert_eq!(two.try_lock(group, held).err(), Some(Taken));
        assert_eq!(Vec::from_iter(two.free_keys(group)), [unused]);
        assert_eq!(two.free_keys(held).count(), 0);
        prune(one.table().unwrap());
        assert_eq!(Vec::from_iter(one.free_keys(group)), [held]);

        one.save(held, &7);
        drop(locks);
        let read = unblock(move || two.lock(group, held).map(|_lock| two.load::<u32>(held))).await;
        assert_eq!(read, Some(Ok(Some(7))));
    }
}
