//! What a close ended.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;
use ts_rs::TS;

use super::SubagentChanges;
use crate::common::status::Released;

#[derive(Debug, Clone, Default, PartialEq, Serialize, JsonSchema, TS)]
#[ts(export, export_to = "subagent.ts")]
pub struct ReleasedChild {
    pub session: String,
    /// Whether a turn was running.
    pub interrupted: bool,
    /// Something in it ignored the cancel, and may still be running.
    pub is_stuck: bool,
    /// The routes whose processes were stopped.
    pub routes: Vec<String>,
}

// Its `Display` is the text for the calling model.
#[derive(Debug, Clone, Default, PartialEq, Serialize, JsonSchema, TS)]
#[ts(export, export_to = "subagent.ts")]
pub struct Closed {
    /// Children before their parents. Empty if it was closed already.
    pub released: Vec<ReleasedChild>,
    /// Queued messages, the descendants' included.
    pub dropped: usize,
    /// What the interrupted turn had written.
    pub partial: String,
    /// The work of those released that is not merged.
    pub unmerged: Vec<SubagentChanges>,
}

impl ReleasedChild {
    pub const STUCK: &str = "One of its tools ignored the cancel, and may still be running.";
}

impl Closed {
    /// For a session that had processes but no actor.
    pub fn leftover(session: &str, Released { routes, .. }: Released) -> Self {
        let child =
            (!routes.is_empty()).then(|| ReleasedChild { session: session.into(), routes, ..ReleasedChild::default() });
        Self { released: child.into_iter().collect(), ..Self::default() }
    }
}

impl fmt::Display for Closed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.released.is_empty() {
            writeln!(f, "The subagent is already closed; nothing was left to release.")?;
        }
        for ReleasedChild { session, interrupted, is_stuck, routes } in &self.released {
            write!(f, "Released subagent {session}: ")?;
            f.write_str(if *interrupted { "cancelled its running turn" } else { "it was idle" })?;
            match routes.as_slice() {
                [] => writeln!(f, "; it held no process.")?,
                routes => writeln!(f, "; stopped the process tree of {}.", routes.join(" and "))?,
            }
            if *is_stuck {
                writeln!(f, "{}", ReleasedChild::STUCK)?;
            }
        }
        let plural = if self.dropped == 1 { "" } else { "s" };
        write!(f, "Dropped {} queued message{plural}.", self.dropped)?;
        self.unmerged.iter().try_for_each(|work| write!(f, "\n{work}"))?;
        if !self.partial.is_empty() {
            write!(f, "\nIts output so far:\n{}", self.partial)?;
        }
        Ok(())
    }
}
