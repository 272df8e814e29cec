//! What the subagent actors tell the outside.

use std::fmt;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Subagent;
use crate::events::Usage;
use crate::status::Released;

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

#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
#[ts(export, export_to = "subagent.ts")]
pub struct ReleasedChild {
    pub session: String,
    /// Whether a turn was running.
    pub interrupted: bool,
    /// The routes whose processes were stopped.
    pub routes: Vec<String>,
}

/// What a close ended. Its `Display` is the text for the calling model.
#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
#[ts(export, export_to = "subagent.ts")]
pub struct Closed {
    /// Children before their parents. Empty if it was closed already.
    pub released: Vec<ReleasedChild>,
    /// Queued messages, the descendants' included.
    pub dropped: usize,
    /// What the interrupted turn had written.
    pub partial: String,
}

impl Closed {
    pub(super) fn leftover(session: &str, Released { routes, .. }: Released) -> Self {
        let child = (!routes.is_empty()).then(|| ReleasedChild { session: session.into(), interrupted: false, routes });
        Self { released: child.into_iter().collect(), ..Self::default() }
    }
}

impl fmt::Display for Closed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.released.is_empty() {
            writeln!(f, "The subagent is already closed; nothing was left to release.")?;
        }
        for ReleasedChild { session, interrupted, routes } in &self.released {
            write!(f, "Released subagent {session}: ")?;
            f.write_str(if *interrupted { "cancelled its running turn" } else { "it was idle" })?;
            match routes.as_slice() {
                [] => writeln!(f, "; it held no process.")?,
                routes => writeln!(f, "; stopped the process tree of {}.", routes.join(" and "))?,
            }
        }
        let plural = if self.dropped == 1 { "" } else { "s" };
        write!(f, "Dropped {} queued message{plural}.", self.dropped)?;
        if !self.partial.is_empty() {
            write!(f, "\nIts output so far:\n{}", self.partial)?;
        }
        Ok(())
    }
}
