//! What it takes to continue one conversation with one agent. Users store this format, in files and in session logs.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::common::events::Usage;
use crate::protocols::Resume;

const VERSION: u32 = 1;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    version: u32,
    /// Whose record it is. A fork inherits its parent's log, and must not take the parent's state for its own.
    session: String,
    route: String,
    /// The folder in which the session began. Some agents find a session only from there.
    pub cwd: PathBuf,
    pub native: Option<Resume>,
    /// The last message that the agent was sent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seen: Option<String>,
    /// A summary that covers only messages which the agent had seen, so it need not be sent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known_summary: Option<String>,
    /// A prompt that the agent dropped from its history, to go ahead of the next.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub forgotten: Option<String>,
    /// The ids of messages that the model refused. They are left out whenever the history is handed over.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refused: Vec<String>,
    /// Set when the model has refused a handed-over history as too long.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_history_bytes: Option<usize>,
    /// What else the agent has missed. It goes between `forgotten` and the next prompt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reminder: Option<String>,
    /// All that the conversation has spent on this route.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// Digests of the calls that the user allowed for the rest of the conversation.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allowed: Vec<String>,
    /// A digest of the list of roles that the agent was last given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub roles: Option<String>,
    /// The route that has taken the conversation over at a limit, until it returns.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fallback: Option<String>,
    /// The last prompt told the agent what others had done in the same turn.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub took_over: bool,
    /// Set if the agent's session may have turns that the conversation's history lacks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outside: Option<Outside>,
}

/// How a session came by turns outside its conversation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Outside {
    /// The user has taken it to a terminal, and has sent no message since.
    Terminal,
    /// It was brought in, and has been sent no message since.
    Imported,
    /// The conversation has gone on since.
    Earlier,
}

impl Record {
    pub fn new(session: &str, route: &str) -> Self {
        Self { version: VERSION, session: session.into(), route: route.into(), ..Self::default() }
    }

    pub fn key(&self) -> Uuid {
        super::key(&["conversation", &self.session, &self.route])
    }

    /// Whether `stored` is in a known format and about this very conversation.
    pub fn accepts(&self, stored: &Self) -> bool {
        (stored.version, &stored.session, &stored.route) == (VERSION, &self.session, &self.route)
    }

    /// Whether the user may be taking turns in the CLI's own interface.
    pub fn is_away(&self) -> bool {
        self.native.is_some() && matches!(self.outside, Some(Outside::Terminal | Outside::Imported))
    }

    /// The part that goes into the session log with each reply.
    pub fn for_log(&self) -> Self {
        let (cwd, native, seen) = (self.cwd.clone(), self.native.clone(), self.seen.clone());
        Self {
            cwd,
            native,
            seen,
            refused: self.refused.clone(),
            usage: self.usage,
            outside: self.outside,
            ..Self::new(&self.session, &self.route)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_1_opens_whole() {
        let stored = r#"{"version":1,"session":"s","route":"r","cwd":"/w","native":{"id":"n","carry":{"cost":0.5}},"seen":"m","knownSummary":"k","forgotten":"f","allowed":["a"]}"#;
        let record: Record = serde_json::from_str(stored).unwrap();
        assert!(Record::new("s", "r").accepts(&record));
        assert!(!Record::new("fork", "r").accepts(&record));
        assert_eq!(serde_json::to_string(&record).unwrap(), stored);
        assert_eq!(record.key().to_string(), "a8876285-7895-5a25-8117-1bede1c27e52");
    }
}
