//! The values in a state folder's `state.db`, each under a kind and a key. Every call blocks.

use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{SystemTime, UNIX_EPOCH};

use rusqlite::types::FromSql;
use rusqlite::{Connection, OptionalExtension};
use uuid::Uuid;

use super::database::{Database, Durability, Error, Schema};
use super::format_1;

const SCHEMA: Schema = Schema {
    file: "state.db",
    steps: &["
        CREATE TABLE entries (
            kind TEXT NOT NULL, key TEXT NOT NULL, written INTEGER NOT NULL, value BLOB NOT NULL, UNIQUE (kind, key)
        );
        CREATE INDEX entries_by_age ON entries (kind, written);"],
    tables: &["entries"],
};
const UPSERT: &str = "INSERT INTO entries VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET written = ?3, value = ?4";
/// How many files one transaction takes in, so that no other process waits long for its own write.
const FILES_AT_ONCE: usize = 500;

pub struct Table {
    database: Database,
    has_migrated: AtomicBool,
}

pub struct Entry<'a> {
    pub kind: &'a str,
    pub key: Uuid,
    pub value: &'a [u8],
}

/// A time as `written` holds it.
pub fn micros(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_micros().try_into().unwrap_or(i64::MAX))
}

impl Table {
    pub fn new(dir: &Path) -> Self {
        Self { database: Database::new(dir, &SCHEMA), has_migrated: AtomicBool::new(false) }
    }

    pub fn dir(&self) -> &Path {
        self.database.dir()
    }

    /// No read waits for the migration, so a file of format 1 counts until it has been taken in.
    pub fn get(&self, kind: &str, key: Uuid) -> Option<Vec<u8>> {
        // The file is read first, because another process removes it only after it has stored the row.
        let file = format_1::read(&format_1::path(self.dir(), kind, key));
        let row = self.select("value", kind, key).inspect_err(|error| tracing::warn!(%key, %error, "unreadable"));
        file.into_iter().chain(row.ok().flatten()).max_by_key(|(written, _)| *written).map(|(_, value)| value)
    }

    /// When the value was last written, if there is one.
    pub fn written(&self, kind: &str, key: Uuid) -> Result<Option<i64>, Error> {
        let file = format_1::written(&format_1::path(self.dir(), kind, key));
        Ok(file.max(self.select::<i64>("0", kind, key)?.map(|(written, _)| written)))
    }

    fn select<T: FromSql>(&self, column: &str, kind: &str, key: Uuid) -> Result<Option<(i64, T)>, Error> {
        let sql = format!("SELECT written, {column} FROM entries WHERE kind = ? AND key = ?");
        let query = |db: &Connection| {
            db.prepare_cached(&sql)?.query_row((kind, key.to_string()), |row| row.try_into()).optional()
        };
        Ok(self.database.read(query)?.flatten())
    }

    pub fn put(&self, durability: Durability, entries: &[Entry]) -> io::Result<()> {
        let stored = self.database.write(durability, |db| {
            let mut upsert = db.prepare_cached(UPSERT)?;
            for Entry { kind, key, value } in entries {
                // A file that a clock ahead of ours has stamped must not pass for the later of the two.
                let written =
                    format_1::written(&format_1::path(self.dir(), kind, *key)).max(Some(micros(SystemTime::now())));
                upsert.execute((kind, key.to_string(), written, value))?;
            }
            Ok(())
        });
        stored.map_err(|error| self.database.explain(&error))?;
        if !self.has_migrated.swap(true, Ordering::Relaxed) {
            // The files that are left are still read, and the next process takes them in.
            self.migrate().unwrap_or_else(|error| tracing::warn!(%error, "old records stay in their files"));
        }
        Ok(())
    }

    /// Moves the files of format 1 into the table. A file goes only once its row would outlast a power cut, and never
    /// replaces a later row, so any number of processes may do this at once, and may be killed at any point.
    fn migrate(&self) -> Result<(), Error> {
        let sql = format!("{UPSERT} WHERE written < ?3");
        for files in format_1::files(self.dir()).chunks(FILES_AT_ONCE) {
            let read: Vec<_> = files.iter().filter_map(|file| Some((file, format_1::read(&file.path)?))).collect();
            self.database.write(Durability::PowerCut, |db| {
                let mut upsert = db.prepare_cached(&sql)?;
                for (file, (written, value)) in &read {
                    upsert.execute((&file.kind, file.key.to_string(), written, value))?;
                }
                Ok(())
            })?;
            read.iter().for_each(|(file, (written, _))| format_1::remove(&file.path, *written));
        }
        format_1::remove_empty_folders(self.dir());
        Ok(())
    }

    /// Gives how many it has removed.
    pub fn keep_latest(&self, kind: &str, count: usize) -> io::Result<usize> {
        let sql = format!(
            "DELETE FROM entries WHERE rowid IN
             (SELECT rowid FROM entries WHERE kind = ? ORDER BY written DESC LIMIT -1 OFFSET {count})"
        );
        let removed = self.database.write(Durability::Crash, |db| Ok(db.execute(&sql, [kind])?));
        removed.map_err(|error| self.database.explain(&error))
    }
}
