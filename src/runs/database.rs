//! `history.db`: its tables, writing to it, and telling which hosts are still alive.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::{Connection, params};
use uuid::Uuid;

use super::Run;
use super::recording::Draft;
use crate::delegation::Status;
use crate::store::database::{Database, Durability, Error, Schema};
use crate::store::files;
use crate::store::queue::Sink;

/// Past either, the oldest runs go.
pub const MAX_RUNS: i64 = 100_000;
const MAX_BYTES: i64 = 256 << 20;
/// Cost is added up in whole units, so that taking a run away leaves no rounding behind.
pub const UNITS_PER_DOLLAR: f64 = 1e9;
/// An agent may report any number, and no sum may overflow.
const MAX_COUNT: u64 = 1 << 45;

/// `totals` has the sums of `runs` by tree, agent and day, so that showing them reads no run. A run is changed by deleting
/// and inserting it. `host` is set while it runs.
pub const SCHEMA: Schema = Schema {
    file: "history.db",
    steps: &["
        CREATE TABLE runs (
            id TEXT NOT NULL UNIQUE, tree TEXT NOT NULL, session TEXT NOT NULL, agent TEXT NOT NULL,
            started INTEGER NOT NULL, local_time TEXT NOT NULL, host TEXT,
            input INTEGER, output INTEGER, cache_read INTEGER, cache_write INTEGER, pending INTEGER, cost INTEGER,
            json TEXT NOT NULL
        );
        CREATE INDEX runs_by_start ON runs (started);
        CREATE INDEX runs_by_tree ON runs (tree, started);
        CREATE INDEX runs_by_session ON runs (session, started);
        CREATE INDEX runs_by_host ON runs (host) WHERE host IS NOT NULL;
        CREATE TABLE totals (
            kind TEXT, name TEXT, latest INTEGER, runs INTEGER, runs_with_cost INTEGER,
            input INTEGER, output INTEGER, cache_read INTEGER, cache_write INTEGER, pending INTEGER, cost INTEGER,
            PRIMARY KEY (kind, name)
        ) WITHOUT ROWID;
        CREATE INDEX totals_by_latest ON totals (kind, latest);
        CREATE TRIGGER add_run AFTER INSERT ON runs BEGIN
            INSERT INTO totals
            SELECT kind, name, new.started, 1, new.cost IS NOT NULL,
                new.input, new.output, new.cache_read, new.cache_write, new.pending, ifnull(new.cost, 0)
            FROM (
                SELECT 'tree' AS kind, new.tree AS name UNION ALL SELECT 'agent', new.agent
                UNION ALL SELECT 'day', substr(new.local_time, 1, 10)
            ) WHERE true
            ON CONFLICT DO UPDATE SET
                latest = max(latest, excluded.latest), runs = runs + 1,
                runs_with_cost = runs_with_cost + excluded.runs_with_cost,
                input = input + excluded.input, output = output + excluded.output,
                cache_read = cache_read + excluded.cache_read, cache_write = cache_write + excluded.cache_write,
                pending = pending + excluded.pending, cost = cost + excluded.cost;
        END;
        CREATE TRIGGER remove_run AFTER DELETE ON runs BEGIN
            UPDATE totals SET
                runs = runs - 1, runs_with_cost = runs_with_cost - (old.cost IS NOT NULL),
                input = input - old.input, output = output - old.output,
                cache_read = cache_read - old.cache_read, cache_write = cache_write - old.cache_write,
                pending = pending - old.pending, cost = cost - ifnull(old.cost, 0)
            WHERE (kind = 'tree' AND name = old.tree) OR (kind = 'agent' AND name = old.agent)
                OR (kind = 'day' AND name = substr(old.local_time, 1, 10));
        END;
        CREATE TRIGGER remove_total AFTER UPDATE OF runs ON totals WHEN new.runs = 0 BEGIN
            DELETE FROM totals WHERE kind = new.kind AND name = new.name;
        END;"],
    tables: &["runs"],
};

/// Each host that writes keeps `hosts/ID` locked. The system drops the lock when the host ends, in whatever way.
fn hosts(dir: &Path) -> PathBuf {
    dir.join("hosts")
}

fn is_dead(lock: &Path) -> bool {
    match File::open(lock).map_err(TryLockError::Error).and_then(|file| file.try_lock_shared()) {
        Ok(()) => true,
        Err(TryLockError::WouldBlock) => false,
        Err(TryLockError::Error(error)) => error.kind() == io::ErrorKind::NotFound,
    }
}

/// The hosts that have ended, and whose runs are stored as running.
pub fn dead_hosts(db: &Connection, dir: &Path) -> rusqlite::Result<Vec<String>> {
    let mut select = db.prepare_cached("SELECT DISTINCT host FROM runs WHERE host IS NOT NULL")?;
    let running: Vec<String> = select.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
    Ok(running.into_iter().filter(|host| is_dead(&hosts(dir).join(host))).collect())
}

pub struct Writer {
    database: Database,
    host: String,
    lock: Mutex<Option<File>>,
    /// Held from the reading of runs until they are stored, so that an older state never replaces a newer one.
    writing: Mutex<()>,
}

impl Writer {
    pub fn new(dir: &Path, host: Uuid) -> Self {
        Self {
            database: Database::new(dir, &SCHEMA),
            host: host.to_string(),
            lock: Mutex::default(),
            writing: Mutex::default(),
        }
    }

    fn lock_path(&self) -> PathBuf {
        hosts(self.database.dir()).join(&self.host)
    }

    /// Takes this host's lock, and clears up after dead hosts. The transaction keeps others from doing that meanwhile.
    fn register(&self, db: &Connection) -> Result<(), Error> {
        let (dir, mut lock) = (self.database.dir(), self.lock.lock());
        if lock.is_some() && self.lock_path().exists() {
            return Ok(());
        }
        files::create_private_dir(&hosts(dir))?;
        *lock = Some(files::lock(&self.lock_path(), Duration::from_secs(1))?);
        for host in dead_hosts(db, dir)? {
            db.execute("UPDATE runs SET host = NULL WHERE host = ?", [host])?;
        }
        let locks = fs::read_dir(hosts(dir))?.flatten().map(|entry| entry.path());
        locks.filter(|lock| is_dead(lock)).for_each(|lock| drop(fs::remove_file(lock)));
        Ok(())
    }

    pub fn store(&self, runs: &[Run]) -> io::Result<()> {
        let stored = self.database.write(Durability::Crash, |db| {
            self.register(db)?;
            runs.iter().try_for_each(|run| self.insert(db, run))?;
            Ok(prune(db)?)
        });
        stored.map_err(|error| self.database.explain(&error))
    }

    fn insert(&self, db: &Connection, run: &Run) -> rusqlite::Result<()> {
        let Run { id, tree, session, agent, started_at, usage, .. } = run;
        let counts = [usage.input_tokens, usage.output_tokens, usage.cache_read_tokens, usage.cache_write_tokens];
        let [input, output, read, written] = counts.map(|count| count.min(MAX_COUNT) as i64);
        let bounded = |count: i64| count.clamp(-(MAX_COUNT as i64), MAX_COUNT as i64);
        let (pending, cost) = (bounded(usage.pending_tokens), usage.cost_usd);
        let cost = cost.map(|dollars| bounded((dollars * UNITS_PER_DOLLAR).round() as i64));
        let host = (run.outcome == Status::Running).then_some(&self.host);
        let json = serde_json::to_string(run).expect("runs have only string keys");
        db.prepare_cached("DELETE FROM runs WHERE id = ?")?.execute([id])?;
        let mut insert = db.prepare_cached(
            "INSERT INTO runs VALUES (?, ?, ?, ?, ?5, datetime(?5 / 1000, 'unixepoch', 'localtime'), ?, ?, ?, ?, ?, ?, ?, ?)",
        )?;
        insert.execute(params![
            id, tree, session, agent, started_at, host, input, output, read, written, pending, cost, json
        ])?;
        Ok(())
    }
}

fn prune(db: &Connection) -> rusqlite::Result<()> {
    let number = |sql: &str| db.prepare_cached(sql)?.query_row([], |row| row.get::<_, i64>(0));
    let runs = number("SELECT ifnull(sum(runs), 0) FROM totals WHERE kind = 'agent'")?;
    let bytes = (number("PRAGMA page_count")? - number("PRAGMA freelist_count")?) * number("PRAGMA page_size")?;
    let excess = (runs - MAX_RUNS).max(if bytes > MAX_BYTES { runs / 100 + 1 } else { 0 });
    if excess > 0 {
        db.execute("DELETE FROM runs WHERE rowid IN (SELECT rowid FROM runs ORDER BY started LIMIT ?)", [excess])?;
    }
    Ok(())
}

impl Sink for Writer {
    type Item = Arc<Mutex<Draft>>;
    /// Short turns and quick tools share a write. A crash loses what happened in this time.
    const DELAY: Duration = Duration::from_millis(25);
    /// Otherwise an idle host would leave a run that has ended stored as running.
    const RETRIES: u32 = 8;

    fn write(&self, drafts: &[(Uuid, Self::Item)]) -> io::Result<()> {
        let _alone = self.writing.lock();
        self.store(&drafts.iter().map(|(_, draft)| draft.lock().run.clone()).collect::<Vec<_>>())
    }
}
