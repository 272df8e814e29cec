//! What the subagent actors tell the outside.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Subagent;
use crate::events::Usage;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS, strum::Display)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "lowercase")]
#[ts(export, export_to = "subagent.ts")]
pub enum SubagentState {
    Running,
    Idle,
    Closing,
}

#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "subagent.ts")]
pub struct SubagentStatus {
    #[serde(flatten)]
    pub child: Subagent,
    pub state: SubagentState,
    /// Time in this state.
    pub state_ms: u64,
    /// Its own, without its descendants'.
    pub usage: Usage,
}

/// What a halt found.
#[derive(Debug, Clone, Copy, Default, Deserialize, TS)]
#[ts(export, export_to = "subagent.ts")]
pub struct Halted {
    pub interrupted: bool,
    /// Messages that had not begun.
    pub dropped: usize,
}
