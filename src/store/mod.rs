//! Small JSON records that outlast the host. Losing one never loses a conversation, so nothing here fails.

pub(crate) mod database;
mod facts;
pub(crate) mod files;
mod format_1;
mod locks;
mod models;
pub(crate) mod queue;
mod quotas;
mod record;
mod table;
#[cfg(test)]
mod tests;

pub use facts::{FactKind, Facts};
pub use locks::Lock;
pub use models::ModelLists;
pub use quotas::Quotas;
pub use record::{Outside, Record};

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use uuid::Uuid;

use self::database::Durability;
use self::queue::{Queue, Sink};
use self::table::{Entry, Table};

/// Past this, the records that were written longest ago go.
pub const MAX_RECORDS: usize = 10_000;
const WRITES_BETWEEN_PRUNES: usize = 1_000;
/// The kind under which a [`Store`]'s records are in the [`Table`].
const RECORD: &str = "record";

pub struct Store {
    queue: Arc<Queue<Records>>,
    /// By key, the files that this host has locked.
    locked: Mutex<HashMap<Uuid, Weak<File>>>,
}

/// A name that is safe in a path, whatever the parts hold.
pub fn key(parts: &[&str]) -> Uuid {
    parts.iter().fold(Uuid::NAMESPACE_OID, |scope, part| Uuid::new_v5(&scope, part.as_bytes()))
}

impl Store {
    /// With no folder, records last as long as the store. Must be called inside a tokio runtime.
    pub fn new(dir: Option<PathBuf>) -> Arc<Self> {
        let records = dir.map(|dir| Records { table: Table::new(&dir), until_prune: AtomicUsize::new(0) });
        Arc::new(Self { queue: Queue::new(records), locked: Mutex::default() })
    }

    /// Blocks.
    pub fn load<T: DeserializeOwned>(&self, key: Uuid) -> Option<T> {
        let bytes = self.queue.held(key).or_else(|| self.table()?.get(RECORD, key).map(Arc::from))?;
        serde_json::from_slice(&bytes).inspect_err(|error| tracing::warn!(%key, %error, "damaged record")).ok()
    }

    /// Returns at once; a background thread does the writing.
    pub fn save(&self, key: Uuid, value: &impl Serialize) {
        self.queue.put(key, serde_json::to_vec(value).expect("records have only string keys").into());
    }

    pub async fn flush(&self) {
        self.queue.flush().await;
    }

    /// Why records are kept in memory only, while they are.
    pub fn error(&self) -> Option<String> {
        self.queue.error()
    }

    fn table(&self) -> Option<&Table> {
        self.queue.sink.as_ref().map(|records| &records.table)
    }
}

struct Records {
    table: Table,
    /// How many more are written before the oldest are pruned.
    until_prune: AtomicUsize,
}

impl Sink for Records {
    type Item = Arc<[u8]>;
    /// A record is saved just as its prompt goes out, and writing at once would take the CPU core that the agent is
    /// about to need.
    const DELAY: Duration = Duration::from_millis(2);

    fn write(&self, records: &[(Uuid, Arc<[u8]>)]) -> io::Result<()> {
        let entries: Vec<_> = records.iter().map(|(key, value)| Entry { kind: RECORD, key: *key, value }).collect();
        self.table.put(Durability::Crash, &entries)?;
        let left = self.until_prune.load(Ordering::Relaxed).checked_sub(records.len());
        self.until_prune.store(left.unwrap_or(WRITES_BETWEEN_PRUNES), Ordering::Relaxed);
        if left.is_none() && self.table.keep_latest(RECORD, MAX_RECORDS)? > 0 {
            locks::prune(&self.table);
        }
        Ok(())
    }
}
