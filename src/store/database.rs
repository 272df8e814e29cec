//! One SQLite file that several processes share. It is opened by the first call that needs it, and every call blocks.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::config::DbConfig;
use rusqlite::types::Value;
use rusqlite::{Connection, ErrorCode, OpenFlags, Transaction, TransactionBehavior, params_from_iter};

use super::files;

/// A turn may be waiting for a read. Writers do not hold a read up, so only opening and foreign programs can.
const READ_PATIENCE: Duration = Duration::from_millis(500);
/// A host that is shutting down may be waiting for a write.
const WRITE_PATIENCE: Duration = Duration::from_secs(2);
const MAX_LOG_BYTES: u64 = 2 << 20;

pub struct Schema {
    pub file: &'static str,
    /// Each step leads to the next version, which is kept in `user_version`. A released step never changes.
    pub steps: &'static [&'static str],
    /// The tables whose rows are saved from a damaged file.
    pub tables: &'static [&'static str],
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error("a later version of dsh-supervisor has written it")]
    Later,
}

impl Error {
    pub fn is_damage(&self) -> bool {
        let Self::Sqlite(error) = self else { return false };
        matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Durability {
    /// A write outlasts the process. A power cut may take the latest ones.
    Crash,
    PowerCut,
}

pub struct Database {
    dir: PathBuf,
    path: PathBuf,
    schema: &'static Schema,
    /// Two connections, so that no read waits for a write.
    reader: Mutex<Slot>,
    writer: Mutex<Slot>,
    /// The file in which damage was met. The next write replaces it.
    damaged: Mutex<Option<FileId>>,
}

#[derive(Default)]
struct Slot {
    open: Option<Open>,
    /// After a call has failed, later ones hardly wait for a lock, until one has worked.
    has_failed: bool,
}

struct Open {
    connection: Connection,
    file: FileId,
}

/// Tells a file from a later one at the same path.
type FileId = (u64, Option<std::time::SystemTime>);

fn file_id(path: &Path) -> io::Result<FileId> {
    let meta = path.metadata()?;
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(&meta);
    // Windows lets nobody move or delete a database that is open.
    #[cfg(not(unix))]
    let inode = 0;
    Ok((inode, meta.created().ok()))
}

impl Database {
    pub fn new(dir: &Path, schema: &'static Schema) -> Self {
        Self {
            dir: dir.into(),
            path: dir.join(schema.file),
            schema,
            reader: Mutex::default(),
            writer: Mutex::default(),
            damaged: Mutex::default(),
        }
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// `error`, with the file that it is about.
    pub fn explain(&self, error: &Error) -> io::Error {
        io::Error::other(format!("{}: {error}", self.path.display()))
    }

    /// Runs `query` on one state of the database. `None` if there is no file, and none is made.
    pub fn read<T>(&self, query: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<Option<T>, Error> {
        let mut reader = self.reader.lock();
        if !self.path.try_exists()? {
            return Ok(None);
        }
        self.using(&mut reader, READ_PATIENCE, |connection| Ok(query(&*connection.transaction()?)?)).map(Some)
    }

    /// Runs `change` in one transaction. A damaged file is set aside first, and what can be read of it is kept.
    pub fn write<T>(
        &self,
        durability: Durability,
        change: impl Fn(&Transaction) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut writer = self.writer.lock();
        let mut attempt = || {
            let damaged = self.damaged.lock().take();
            if let Some(file) = damaged {
                (*writer, *self.reader.lock()) = Default::default();
                self.replace(file)?;
            }
            let outcome = self.using(&mut writer, WRITE_PATIENCE, |connection| {
                let level = if durability == Durability::PowerCut { "FULL" } else { "NORMAL" };
                connection.pragma_update(None, "synchronous", level)?;
                let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
                let outcome = change(&transaction)?;
                transaction.commit()?;
                // If that fails, the next write tries.
                drop(self.trim_log(connection));
                Ok(outcome)
            });
            // A connection to a file that was read-only would stay so.
            outcome.inspect_err(|_| writer.open = None)
        };
        attempt().or_else(|error| if error.is_damage() { attempt() } else { Err(error) })
    }

    fn using<T>(
        &self,
        slot: &mut Slot,
        patience: Duration,
        work: impl FnOnce(&mut Connection) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let patience = if std::mem::replace(&mut slot.has_failed, true) { patience / 20 } else { patience };
        // The user may have deleted the file, and another process may have replaced it.
        let open = match slot.open.take().filter(|open| file_id(&self.path).is_ok_and(|now| now == open.file)) {
            Some(open) => slot.open.insert(open),
            None => {
                files::create_private_dir(&self.dir)?;
                // A process that was stopped while it had the lock must not keep the others out.
                let _lock = self.lock(patience).ok();
                slot.open.insert(self.open(patience)?)
            }
        };
        open.connection.busy_timeout(patience)?;
        let outcome = work(&mut open.connection).inspect_err(|error| self.note_damage(error, open.file));
        slot.has_failed = outcome.is_err();
        outcome
    }

    fn note_damage(&self, error: &Error, file: FileId) {
        if error.is_damage() {
            *self.damaged.lock() = Some(file);
        }
    }

    /// Held while the file is made, opened or replaced.
    fn lock(&self, patience: Duration) -> io::Result<File> {
        files::lock(&self.path.with_added_extension("lock"), patience)
    }

    fn open(&self, patience: Duration) -> Result<Open, Error> {
        // SQLite gives its other files the mode of this one. An existing file is not opened here, since closing it would
        // drop the locks of this process's connections.
        match files::private().create_new(true).open(&self.path) {
            Err(error) if !self.path.exists() => return Err(error.into()),
            _ => {}
        }
        let file = file_id(&self.path)?;
        let connection = connect(&self.path, patience).and_then(|connection| self.prepare(connection));
        Ok(Open { connection: connection.inspect_err(|error| self.note_damage(error, file))?, file })
    }

    fn prepare(&self, mut connection: Connection) -> Result<Connection, Error> {
        let version: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
        let steps = self.schema.steps.get(version as usize..).ok_or(Error::Later)?;
        connection.execute_batch(&format!(
            "PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY; PRAGMA wal_autocheckpoint = 250;
             PRAGMA journal_size_limit = {MAX_LOG_BYTES};"
        ))?;
        if !steps.is_empty() {
            connection.pragma_update(None, "journal_mode", "WAL")?;
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            steps.iter().try_for_each(|step| transaction.execute_batch(step))?;
            transaction.pragma_update(None, "user_version", version + steps.len() as u32)?;
            transaction.commit()?;
        }
        Ok(connection)
    }

    /// SQLite starts its log over only at the write after a checkpoint, which a short-lived process may never make.
    fn trim_log(&self, connection: &Connection) -> rusqlite::Result<()> {
        if with_suffix(&self.path, "-wal").metadata().is_ok_and(|log| log.len() > MAX_LOG_BYTES) {
            connection.busy_timeout(Duration::ZERO)?;
            connection.pragma_update(None, "wal_checkpoint", "TRUNCATE")?;
        }
        Ok(())
    }

    /// Renames the damaged file to `NAME.damaged`, unless another process has done so, and begins a new one.
    fn replace(&self, damaged: FileId) -> Result<(), Error> {
        let _lock = self.lock(WRITE_PATIENCE)?;
        if file_id(&self.path).ok() != Some(damaged) {
            return Ok(());
        }
        let aside = self.path.with_added_extension("damaged");
        tracing::warn!(file = %aside.display(), "a damaged database is set aside");
        fs::rename(&self.path, &aside)?;
        for suffix in ["-wal", "-shm"] {
            // Either may be absent.
            drop(fs::remove_file(with_suffix(&aside, suffix)));
            drop(fs::rename(with_suffix(&self.path, suffix), with_suffix(&aside, suffix)));
        }
        let mut new = self.open(WRITE_PATIENCE)?.connection;
        let (new, old) = (new.transaction()?, connect(&aside, Duration::ZERO));
        for (old, table) in old.iter().flat_map(|old| self.schema.tables.iter().map(move |table| (old, table))) {
            // Each pass ends at the first page that cannot be read.
            drop(["ASC", "DESC"].map(|order| copy_rows(old, &new, table, order)));
        }
        Ok(new.commit()?)
    }
}

fn connect(path: &Path, patience: Duration) -> Result<Connection, Error> {
    // SQLite would take a relative path that begins with `file:` for a URI.
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(std::path::absolute(path)?, flags)?;
    connection.busy_timeout(patience)?;
    // Otherwise each short-lived process would wait for the disk as it ends.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    Ok(connection)
}

fn copy_rows(old: &Connection, new: &Connection, table: &str, order: &str) -> rusqlite::Result<()> {
    let mut select = old.prepare(&format!("SELECT * FROM {table} ORDER BY rowid {order}"))?;
    let columns = select.column_count();
    let mut insert =
        new.prepare(&format!("INSERT OR IGNORE INTO {table} VALUES ({})", vec!["?"; columns].join(",")))?;
    let mut rows = select.query([])?;
    while let Some(row) = rows.next()? {
        let values: Vec<Value> = (0..columns).map(|column| row.get(column)).collect::<Result<_, _>>()?;
        insert.execute(params_from_iter(values))?;
    }
    Ok(())
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
