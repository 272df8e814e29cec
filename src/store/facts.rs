//! What belongs with a dsh session but cannot go into its log, because a later dsh would refuse the log over it.
//!
//! Nothing else could bring a fact back, so unlike a [`Store`](super::Store)'s records these are never pruned.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexSet;
use parking_lot::Mutex;
use serde_json::Value;

use super::files::{create_private_dir, draft, publish};

/// Users store these names, as folders.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::AsRefStr)]
#[strum(serialize_all = "kebab-case")]
pub enum FactKind {
    /// By a subagent's session id: the terms on which it runs.
    #[strum(serialize = "charter")]
    Terms,
    /// By a subagent's session id: what its parent was told beside its output.
    SubagentNotes,
    /// By a session's id: its subagents whose results it may not have seen.
    Unreported,
    /// By a notice's English text, which a fork copies: its kind and its Chinese wording.
    Notice,
    /// By a message's id: `/orchestrate` queued it.
    OrchestratedTask,
    /// By the time of an event that a repair has emptied: the mode that Subagent Director had logged in it.
    OldMode,
    /// By dsh's folder of sessions: the time up to which its logs have been checked for a repair.
    LogsChecked,
}

pub struct Facts {
    dir: PathBuf,
    /// By file, what is not on disk: not yet, or because writing failed.
    unwritten: Mutex<HashMap<PathBuf, Arc<Value>>>,
    /// Held while files are written, so that an older fact never replaces a newer one.
    writing: Mutex<()>,
    /// Held while a set is read and put back, so that no addition is lost. No write waits under it.
    adding: Mutex<()>,
}

impl Facts {
    pub fn new(state_dir: &Path) -> Arc<Self> {
        Arc::new(Self {
            dir: state_dir.join("facts"),
            unwritten: Mutex::default(),
            writing: Mutex::default(),
            adding: Mutex::default(),
        })
    }

    /// A damaged fact reads as absent.
    pub fn load(&self, kind: FactKind, id: &str) -> Option<Value> {
        let path = self.file(kind, id);
        let unwritten = self.unwritten.lock().get(&path).map(|fact| Value::clone(fact));
        unwritten.or_else(|| serde_json::from_slice(&std::fs::read(path).ok()?).ok())
    }

    /// The fact can be loaded at once, and is written by the next [`Self::flush`].
    pub fn put(&self, kind: FactKind, id: &str, fact: Value) {
        self.unwritten.lock().insert(self.file(kind, id), Arc::new(fact));
    }

    /// For a fact that is a list without repeats. It blocks while it reads.
    pub fn add_to_set(&self, kind: FactKind, id: &str, items: Vec<String>) {
        let _alone = self.adding.lock();
        let known = self.load(kind, id).and_then(|known| serde_json::from_value(known).ok());
        let mut set: IndexSet<String> = known.unwrap_or_default();
        set.extend(items);
        self.put(kind, id, set.into_iter().collect());
    }

    /// Blocks until all that has been put would outlast a power cut. What fails is tried again by the next flush.
    pub fn flush(&self) -> io::Result<()> {
        let _alone = self.writing.lock();
        let unwritten = self.unwritten.lock().clone();
        unwritten.iter().map(|(path, fact)| self.write(path, fact)).fold(Ok(()), Result::and)
    }

    /// As [`Self::put`]. The result writes the fact, and blocks as a flush does.
    pub fn save(self: &Arc<Self>, kind: FactKind, id: &str, fact: Value) -> impl FnOnce() -> io::Result<()> + use<> {
        self.put(kind, id, fact);
        let facts = Arc::clone(self);
        move || facts.flush()
    }

    fn write(&self, path: &Path, fact: &Arc<Value>) -> io::Result<()> {
        let bytes = serde_json::to_vec(fact)?;
        if !std::fs::read(path).is_ok_and(|stored| stored == bytes) {
            create_private_dir(path.parent().unwrap_or(&self.dir))?;
            publish(draft(path, &bytes)?, path)?;
        }
        let mut unwritten = self.unwritten.lock();
        if unwritten.get(path).is_some_and(|latest| Arc::ptr_eq(latest, fact)) {
            unwritten.remove(path);
        }
        Ok(())
    }

    fn file(&self, kind: FactKind, id: &str) -> PathBuf {
        self.dir.join(kind.as_ref()).join(format!("{}.json", super::key(&[id])))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::store::{MAX_RECORDS, Store, key};

    #[test]
    fn a_fact_is_known_at_once_and_stored_under_a_name_that_never_changes() {
        let dir = tempfile::tempdir().unwrap();
        let (facts, terms) = (Facts::new(dir.path()), json!({ "role": "审查" }));
        let write = facts.save(FactKind::Terms, "../child", terms.clone());
        assert_eq!(facts.load(FactKind::Terms, "../child"), Some(terms.clone()));
        write().unwrap();
        assert_eq!(Facts::new(dir.path()).load(FactKind::Terms, "../child"), Some(terms));
        assert_eq!(facts.load(FactKind::Notice, "../child"), None);

        let file = dir.path().join("facts/charter/ee90bc16-88cb-5d62-8e1f-1e343d8ebf85.json");
        assert!(file.exists());
        std::fs::write(file, "{\"cut").unwrap();
        assert_eq!(facts.load(FactKind::Terms, "../child"), None);
    }

    #[test]
    fn a_fact_that_cannot_be_written_says_so_and_lasts_as_long_as_the_process() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let facts = Facts::new(file.path());
        assert!(facts.save(FactKind::Terms, "child", json!(1))().is_err());
        assert_eq!(facts.load(FactKind::Terms, "child"), Some(json!(1)));
    }

    #[test]
    fn a_set_grows_while_a_flush_is_stuck() {
        let dir = tempfile::tempdir().unwrap();
        let facts = Facts::new(dir.path());
        let _flush = facts.writing.lock();
        facts.add_to_set(FactKind::SubagentNotes, "child", vec!["a".into()]);
        facts.add_to_set(FactKind::SubagentNotes, "child", vec!["a".into(), "b".into()]);
        assert_eq!(facts.load(FactKind::SubagentNotes, "child"), Some(json!(["a", "b"])));
    }

    #[tokio::test]
    async fn pruning_the_records_spares_the_oldest_fact() {
        let dir = tempfile::tempdir().unwrap();
        Facts::new(dir.path()).save(FactKind::Terms, "child", json!(1))().unwrap();
        let record = |n: usize| dir.path().join(format!("{}.json", key(&[&n.to_string()])));
        (0..MAX_RECORDS + 5).for_each(|n| std::fs::write(record(n), "").unwrap());
        let store = Store::new(Some(dir.path().into()));
        store.save(key(&["new"]), &1);
        store.flush().await;
        assert!(std::fs::read_dir(dir.path()).unwrap().count() < MAX_RECORDS + 5);
        assert_eq!(Facts::new(dir.path()).load(FactKind::Terms, "child"), Some(json!(1)));
    }
}
