//! Repairs dsh's session logs that hold what version 0.1.0 of this plugin, or Subagent Director, wrote into them.
//!
//! A newer dsh converts a log when it opens it, and refuses the whole log over one field or event that it does not
//! know. A repair moves those to our [`Facts`] and changes nothing else that dsh would accept. Every call here blocks.

mod events;
mod frames;
mod layout;
#[cfg(test)]
mod tests;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use self::events::{Fact, Findings};
use self::layout::{Layout, Log};
use crate::store::{FactKind, Facts, files};

/// An older dsh takes no lock on a log, so one that was written this recently may be in mid-turn.
const QUIET: Duration = Duration::from_secs(10);
/// A short-lived dsh ends in the middle of a sweep, and the next goes on from the last note of progress.
const LOGS_BETWEEN_NOTES: usize = 50;
const LOCK_PATIENCE: Duration = Duration::from_secs(30);

pub struct SessionLogs {
    layout: Layout,
    state_dir: PathBuf,
    facts: Arc<Facts>,
}

impl SessionLogs {
    /// `example` is where the running dsh would put any session's log, which tells its folder and its format.
    pub fn new(example: &Path, state_dir: &Path) -> Option<Self> {
        Some(Self { layout: Layout::of(example)?, state_dir: state_dir.into(), facts: Facts::new(state_dir) })
    }

    /// Repairs a session that dsh is about to open, and its subagents, whose logs dsh reads along with it.
    pub fn repair_session(&self, id: &str) -> io::Result<()> {
        let Some(log) = self.layout.old_log_of(id) else { return Ok(()) };
        let checked = self.checked_until();
        for other in self.layout.old_logs_beside(&log).filter(|other| other.modified > checked) {
            if other.header().is_some_and(|header| header.is_subagent_of(id)) {
                // dsh opens the parent even if it cannot read a subagent.
                self.repair(&other).unwrap_or_else(|error| tracing::warn!(%error));
            }
        }
        self.repair(&log)
    }

    /// Repairs every log that no earlier sweep has seen, so that it also opens once the plugin is removed.
    pub fn sweep(&self) {
        let (checked, quiet) = (self.checked_until(), SystemTime::now() - QUIET);
        let mut logs: Vec<_> =
            self.layout.old_logs().filter(|log| log.modified > checked && log.modified <= quiet).collect();
        logs.sort_by_key(|log| log.modified);
        let mut failed = false;
        for (index, log) in logs.iter().enumerate() {
            failed |= self.repair(log).inspect_err(|error| tracing::warn!(%error)).is_err();
            let note_due = match logs.get(index + 1) {
                Some(next) => index % LOGS_BETWEEN_NOTES == 0 && next.modified > log.modified,
                None => true,
            };
            if note_due && !failed {
                let progress =
                    self.facts.save(FactKind::LogsChecked, &self.layout.name(), serde_json::json!(log.modified));
                // Without the note, the next sweep only reads these logs again.
                let _ = progress();
            }
        }
    }

    fn checked_until(&self) -> SystemTime {
        let noted = self.facts.load(FactKind::LogsChecked, &self.layout.name());
        noted.and_then(|time| serde_json::from_value(time).ok()).unwrap_or(SystemTime::UNIX_EPOCH)
    }

    fn repair(&self, log: &Log) -> io::Result<()> {
        let outcome = Repair::of(log).and_then(|found| found.map_or(Ok(()), |repair| self.apply(log, repair)));
        outcome.map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", log.path.display())))
    }

    /// The facts and the original are on disk before the log is replaced, so a crash at any point loses nothing.
    fn apply(&self, log: &Log, Repair { original, repaired, facts }: Repair) -> io::Result<()> {
        let _lock = self.lock()?;
        for Fact { kind, id, value } in facts {
            self.facts.save(kind, &id, value)()?;
        }
        let kept = original_of(&log.path, original.len());
        files::publish(files::draft(&kept, &original)?, &kept)?;
        let draft = files::draft(&log.path, &repaired)?;
        draft.as_file().set_modified(log.modified)?;
        match fs::read(&log.path)? {
            now if now == original => files::publish(draft, &log.path),
            // Another dsh made the same repair while this one waited for the lock.
            now if now == repaired => Ok(()),
            _ => Err(io::Error::new(io::ErrorKind::ResourceBusy, "another dsh is writing to it")),
        }
    }

    /// Held until dropped, or until the process ends.
    fn lock(&self) -> io::Result<File> {
        files::create_private_dir(&self.state_dir)?;
        files::lock(&self.state_dir.join("repair.lock"), LOCK_PATIENCE)
    }
}

/// Where the log's original is kept. The name holds its length, so that a second repair does not replace the first
/// original.
fn original_of(log: &Path, length: usize) -> PathBuf {
    log.with_added_extension(format!("original-{length}"))
}

struct Repair {
    original: Vec<u8>,
    repaired: Vec<u8>,
    facts: Vec<Fact>,
}

impl Repair {
    /// `None` for a log that holds nothing of ours, and for a damaged one, which is dsh's to report.
    fn of(log: &Log) -> io::Result<Option<Self>> {
        let Some(header) = log.header() else { return Ok(None) };
        let (original, mut found) = (fs::read(&log.path)?, Findings::default());
        let repaired = frames::rewrite(&original, log.compressed, |lines| events::repair(&header, lines, &mut found));
        Ok(repaired.filter(|_| found.ours).map(|repaired| Self { original, repaired, facts: found.facts }))
    }
}
