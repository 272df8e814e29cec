//! Whether another agent may take a failed task over.

use serde::Deserialize;
use ts_rs::TS;

use crate::failure::Cause;

/// A failed model request.
#[derive(Debug, Clone, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "subagent.ts", optional_fields)]
pub struct Trouble {
    /// What the supervisor found, for an agent CLI.
    pub cause: Option<Cause>,
    /// dsh's code for the failure.
    pub code: String,
    /// Whether any tool has run in the conversation.
    pub had_effects: bool,
}

impl Trouble {
    /// Why the next agent may take over, in words that follow the failed one's name.
    pub fn reason_to_hand_over(&self) -> Option<&'static str> {
        let reason = match (self.cause, self.code.as_str()) {
            (Some(Cause::Missing), _) | (None, "NO_ADAPTER" | "UNKNOWN_MODEL") => "is missing",
            (Some(Cause::Auth), _) | (None, "AUTH" | "MISSING_CREDENTIAL" | "INVALID_CREDENTIAL") => "is logged out",
            (Some(Cause::RateLimit), _) | (None, "RATE_LIMIT" | "QUOTA") => "is rate-limited",
            (Some(Cause::Paused), _) => "is paused",
            _ => return None,
        };
        (!self.had_effects).then_some(reason)
    }
}
