//! A conversation that a later process can continue, for a caller that keeps no history of its own.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::Supervisor;
use super::transcript::Transcript;
use crate::common::turn::{MAX_PROMPT_BYTES, Message};
use crate::store::{self, Lock, Store};

/// Keeps other processes from the conversation for as long as it lives.
pub struct StoredSession {
    pub transcript: Transcript,
    /// Nothing was stored under its id.
    pub is_new: bool,
    key: Uuid,
    store: Arc<Store>,
    _lock: Lock,
}

/// Users have these stored, so a field keeps its name and a new one has a default.
#[derive(Default, Serialize, Deserialize)]
struct Record {
    messages: Vec<Message>,
    #[serde(default)]
    is_in_turn: bool,
}

impl StoredSession {
    /// Blocks. Absent while another process has the conversation.
    pub fn open(supervisor: &Supervisor, id: &str) -> Option<Self> {
        let (store, key) = (supervisor.store(), store::key(&["transcript", id]));
        let lock = store.lock(store::key(&["transcripts"]), key).ok()?;
        let record = store.load(key);
        let is_new = record.is_none();
        let Record { messages, is_in_turn } = record.unwrap_or_default();
        let transcript = Transcript::from(messages);
        if is_in_turn {
            transcript.mark_unfinished();
        }
        Some(Self { transcript, is_new, key, store, _lock: lock })
    }

    /// Returns at once. No agent could be given more than a prompt holds, so no more is kept.
    pub fn save(&self, is_in_turn: bool) {
        let messages = self.transcript.first_and_latest(MAX_PROMPT_BYTES);
        self.store.save(self.key, &Record { messages, is_in_turn });
    }

    /// Why what was saved is not on disk, if it is not.
    pub fn error(&self) -> Option<String> {
        self.store.error()
    }
}
