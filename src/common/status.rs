//! What the supervisor holds, and what happens outside a turn.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::common::events::{Notice, Usage};
use crate::common::flat_words::{FlatFix, FlatProblem};
use crate::common::words::Words;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS, strum::Display)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "lowercase")]
#[ts(export, export_to = "status.ts")]
pub enum AgentState {
    /// A turn waits for a process slot.
    Queued,
    Starting,
    Idle,
    #[strum(serialize = "in a turn")]
    InTurn,
    /// In a turn, with a request that a person has yet to answer.
    #[strum(serialize = "waiting for you")]
    Waiting,
    Cancelling,
    Stopping,
    /// No process; the next message resumes it.
    #[default]
    Parked,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "status.ts")]
pub struct AgentStatus {
    pub session: String,
    pub parent: Option<String>,
    pub route: String,
    pub model: Option<String>,
    /// Where it runs, unless that is here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub machine: Option<String>,
    pub state: AgentState,
    /// Why it is queued on another machine, such as the cluster's reason for a pending pod.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub reason: Option<Words>,
    /// Time in this state.
    pub state_ms: u64,
    pub pid: Option<u32>,
    /// The whole tree's processes and memory.
    pub processes: usize,
    pub memory_bytes: u64,
    pub usage: Usage,
    /// The end of stderr and of stray output, without `env` values.
    pub stderr: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
#[ts(export, export_to = "status.ts")]
pub enum Happening {
    /// The agent began a turn by itself; `adopt` reads it.
    OwnTurn { session: String, route: String, id: u32 },
    /// Also told at the start of the conversation's next turn.
    Notice { session: String, route: String, notice: Notice },
    /// A route's list of models changed.
    Models { route: String },
}

/// What a close ended.
#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "status.ts")]
pub struct Released {
    /// The routes whose processes were stopped.
    pub routes: Vec<String>,
    /// Turns that had not begun.
    pub dropped_turns: usize,
}

/// The doctor's result for one route.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "status.ts")]
pub struct Diagnosis {
    pub route: String,
    pub found: bool,
    pub version: Option<String>,
    /// Whether the handshake worked. A one-shot command has none.
    pub answers: Option<bool>,
    /// Whether the session's permissions can be enforced on it.
    pub confined: bool,
    /// Why its commands do not run in our sandbox, and what happens to them instead.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub unconfined: Option<Words>,
    #[serde(flatten)]
    pub problem: FlatProblem,
    #[serde(flatten)]
    pub fix: FlatFix,
}
