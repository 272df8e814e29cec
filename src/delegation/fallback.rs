//! Whether another agent may take a failed task over.

use serde::Deserialize;
use ts_rs::TS;

use crate::causes::ReportedError;
use crate::common::failure::{Cause, Failure};
use crate::common::reason::Reason;
use crate::common::words::{Words, words};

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

impl From<&Failure> for RequestFailure {
    fn from(failure: &Failure) -> Self {
        let (cause, message) = (Some(failure.cause), Some(failure.message.en.clone()));
        Self { cause, message, had_effects: failure.had_effects, ..Self::default() }
    }
}

impl RequestFailure {
    /// Why the next agent may run the task again from its start.
    pub fn reason_to_hand_over(&self) -> Option<String> {
        self.why_unfit().filter(|_| !self.had_effects).map(|why| why.en)
    }

    /// What another agent may not suffer from, in words that follow the failed one's name.
    pub fn why_unfit(&self) -> Option<Words> {
        let report =
            ReportedError { status: None, code: &self.code, text: self.message.as_deref().unwrap_or_default() };
        Some(match self.cause.or_else(|| report.reason().map(Reason::cause))? {
            Cause::Missing => words!("is missing", "不存在"),
            Cause::Auth => words!("is logged out", "未登录"),
            Cause::RateLimit => words!("is rate-limited", "已被限流"),
            Cause::Unavailable => words!("is unavailable", "不可用"),
            Cause::Paused => words!("is paused", "已暂停"),
            Cause::Invalid
            | Cause::Timeout
            | Cause::Crashed
            | Cause::Limit
            | Cause::Agent
            | Cause::Schema
            | Cause::Internal => {
                return None;
            }
        })
    }
}
