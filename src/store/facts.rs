//! What belongs with a dsh session but cannot go into its log, because a later dsh would refuse the log over it.
//!
//! Nothing else could bring a fact back, so unlike a [`Store`](super::Store)'s records these are never pruned.

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexSet;
use parking_lot::Mutex;
use serde_json::Value;
use uuid::Uuid;

use super::database::Durability;
use super::key;
use super::table::{Entry, Table};

/// Users store these names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum FactKind {
    /// By a subagent's session id: the terms on which it runs.
    #[strum(serialize = "charter")]
    Terms,
    /// By a subagent's session id: what its parent was told beside its output.
    SubagentNotes,
    /// By a subagent's session id: the latest changes that it made.
    Changes,
    /// By the session id of a subagent that has had a worktree: the folder that its work is for.
    CallersFolder,
    /// A single fact: all those folders.
    FoldersWithWork,
    /// By a session's id: its subagents whose results it may not have seen.
    Unreported,
    /// By a notice's English text, which a fork copies: its kind and its Chinese wording.
    Notice,
    /// By a session's id: the route that was picked, while a fallback runs in its place.
    Detour,
    /// By a message's id: `/orchestrate` queued it.
    OrchestratedTask,
    /// By the time of an event that a repair has emptied: the mode that Subagent Director had logged in it.
    OldMode,
    /// By dsh's folder of sessions: the time up to which its logs have been checked for a repair.
    LogsChecked,
}

pub struct Facts {
    table: Table,
    /// What is not on disk: not yet, or because writing failed.
    unwritten: Mutex<HashMap<(FactKind, Uuid), Arc<Value>>>,
    /// Held while facts are written, so that an older fact never replaces a newer one.
    writing: Mutex<()>,
    /// Held while a set is read and put back, so that no addition is lost. No write waits under it.
    adding: Mutex<()>,
}

impl Facts {
    pub fn new(state_dir: &Path) -> Arc<Self> {
        Arc::new(Self {
            table: Table::new(state_dir),
            unwritten: Mutex::default(),
            writing: Mutex::default(),
            adding: Mutex::default(),
        })
    }

    /// A damaged fact reads as absent.
    pub fn load(&self, kind: FactKind, id: &str) -> Option<Value> {
        let key = key(&[id]);
        let unwritten = self.unwritten.lock().get(&(kind, key)).map(|fact| Value::clone(fact));
        unwritten.or_else(|| serde_json::from_slice(&self.table.get(kind.into(), key)?).ok())
    }

    /// The fact can be loaded at once, and is written by the next [`Self::flush`].
    pub fn put(&self, kind: FactKind, id: &str, fact: Value) {
        self.unwritten.lock().insert((kind, key(&[id])), Arc::new(fact));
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
        let texts: Vec<_> = unwritten.iter().map(|(name, fact)| (name, fact.to_string())).collect();
        let changed: Vec<_> = texts
            .iter()
            .map(|((kind, key), text)| Entry { kind: kind.into(), key: *key, value: text.as_bytes() })
            .filter(|entry| self.table.get(entry.kind, entry.key).is_none_or(|stored| stored != entry.value))
            .collect();
        if !changed.is_empty() {
            self.table.put(Durability::PowerCut, &changed)?;
        }
        let is_written = |name: &_, latest: &_| unwritten.get(name).is_some_and(|fact| Arc::ptr_eq(fact, latest));
        self.unwritten.lock().retain(|name, latest| !is_written(name, latest));
        Ok(())
    }

    /// As [`Self::put`]. The result writes the fact, and blocks as a flush does.
    pub fn save(self: &Arc<Self>, kind: FactKind, id: &str, fact: Value) -> impl FnOnce() -> io::Result<()> + use<> {
        self.put(kind, id, fact);
        let facts = Arc::clone(self);
        move || facts.flush()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_fact_is_known_at_once_and_stored_by_its_kind() {
        let dir = tempfile::tempdir().unwrap();
        let (facts, terms) = (Facts::new(dir.path()), json!({ "role": "审查" }));
        let write = facts.save(FactKind::Terms, "../child", terms.clone());
        assert_eq!(facts.load(FactKind::Terms, "../child"), Some(terms.clone()));
        write().unwrap();
        assert_eq!(Facts::new(dir.path()).load(FactKind::Terms, "../child"), Some(terms));
        assert_eq!(facts.load(FactKind::Notice, "../child"), None);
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
}
