//! What a delegation, with all beneath it, may use.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "subagent.ts", optional_fields = nullable)]
pub struct Budget {
    pub timeout_ms: Option<u64>,
    pub max_tokens: Option<u64>,
}

impl Budget {
    /// Why the delegation must stop, once it has `spent` this many tokens.
    pub fn overspent(self, spent: u64) -> Option<String> {
        let limit = self.max_tokens.filter(|limit| spent >= *limit)?;
        Some(format!("The delegation reached its token budget: {spent} used, and the role's maxTokens is {limit}."))
    }

    pub fn overdue(timeout_ms: u64) -> String {
        format!("The delegation reached its time budget: the role's timeoutMs is {timeout_ms}.")
    }
}
