//! Token counts. Agents disagree on whether cached and thought tokens are inside the other counts; the total tells.

use serde::Deserialize;
use serde_json::Value;

use crate::common::events::Usage;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Counts {
    #[serde(alias = "input_tokens")]
    input_tokens: u64,
    #[serde(alias = "output_tokens")]
    output_tokens: u64,
    total_tokens: Option<u64>,
    thought_tokens: Option<u64>,
    cached_read_tokens: Option<u64>,
    cached_write_tokens: Option<u64>,
}

impl Counts {
    /// For an `input` that includes the tokens read from the cache and written to it.
    pub fn with_cached_input(input: u64, output: u64, (read, written): (u64, u64)) -> Self {
        Self {
            input_tokens: input,
            output_tokens: output,
            total_tokens: Some(input.saturating_add(output)),
            thought_tokens: None,
            cached_read_tokens: Some(read),
            cached_write_tokens: Some(written),
        }
    }

    pub fn usage(&self) -> Usage {
        let mut usage = Usage {
            input_tokens: self.input_tokens,
            output_tokens: self.output_tokens,
            cache_read_tokens: self.cached_read_tokens.unwrap_or_default(),
            cache_write_tokens: self.cached_write_tokens.unwrap_or_default(),
            ..Usage::default()
        };
        let total = self.total_tokens.unwrap_or(u64::MAX);
        if usage.total() > total {
            let cached = usage.cache_read_tokens.saturating_add(usage.cache_write_tokens);
            usage.input_tokens = usage.input_tokens.saturating_sub(cached);
        }
        usage.output_tokens += self.thought_tokens.unwrap_or_default().min(total.saturating_sub(usage.total()));
        usage
    }
}

/// From the response to a prompt.
pub fn of_turn(response: &Value) -> Option<Usage> {
    let quota = &response["_meta"]["quota"]["token_count"];
    // Gemini CLI up to 0.61 gives no `usage`, only the counts under `quota`.
    let mut counts = Counts::deserialize(&response["usage"]).or_else(|_| Counts::deserialize(quota)).ok()?;
    // Gemini CLI, known by this field, leaves thoughts out of both its output and its total.
    if quota.is_object() {
        let thoughts = counts.thought_tokens.take().unwrap_or_default();
        counts.output_tokens = counts.output_tokens.saturating_add(thoughts);
        counts.total_tokens = counts.total_tokens.map(|total| total.saturating_add(thoughts));
    }
    Some(counts.usage())
}
