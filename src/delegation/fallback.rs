//! Whether another agent may take a failed task over.

use serde::Deserialize;
use ts_rs::TS;

use crate::causes::ReportedError;
use crate::common::failure::Cause;
use crate::common::reason::Reason;

/// A failed model request.
#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "subagent.ts", optional_fields)]
pub struct RequestFailure {
    /// What the supervisor found, for an agent CLI.
    pub cause: Option<Cause>,
    /// dsh's code for the failure.
    pub code: String,
    pub message: Option<String>,
    /// Whether any tool has run in the conversation.
    pub had_effects: bool,
}

impl RequestFailure {
    /// Why the next agent may take over, in words that follow the failed one's name.
    pub fn reason_to_hand_over(&self) -> Option<&'static str> {
        let report =
            ReportedError { status: None, code: &self.code, text: self.message.as_deref().unwrap_or_default() };
        let reason = match self.cause.or_else(|| report.reason().map(Reason::cause))? {
            Cause::Missing => "is missing",
            Cause::Auth => "is logged out",
            Cause::RateLimit => "is rate-limited",
            Cause::Unavailable => "is unavailable",
            Cause::Paused => "is paused",
            Cause::Invalid
            | Cause::Timeout
            | Cause::Crashed
            | Cause::Limit
            | Cause::Agent
            | Cause::Schema
            | Cause::Internal => {
                return None;
            }
        };
        (!self.had_effects).then_some(reason)
    }
}
