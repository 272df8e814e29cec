//! Token usage. Codex reports each thread's running total, and repeats it after a resume.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use crate::common::events::Usage;

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Tokens {
    /// Includes the cached tokens of the next two fields.
    input_tokens: u64,
    cached_input_tokens: u64,
    cache_write_input_tokens: u64,
    output_tokens: u64,
}

impl Tokens {
    fn since(self, earlier: Self) -> Option<Self> {
        Some(Self {
            input_tokens: self.input_tokens.checked_sub(earlier.input_tokens)?,
            cached_input_tokens: self.cached_input_tokens.checked_sub(earlier.cached_input_tokens)?,
            cache_write_input_tokens: self.cache_write_input_tokens.checked_sub(earlier.cache_write_input_tokens)?,
            output_tokens: self.output_tokens.checked_sub(earlier.output_tokens)?,
        })
    }
}

/// The last total of each thread.
#[derive(Default)]
pub struct Meter(HashMap<String, Tokens>);

impl Meter {
    /// Notes a thread's new total, and gives its growth. A resumed thread's first total includes earlier turns, so the
    /// last request's count is used then.
    pub fn record(&mut self, thread: &str, report: &Value) -> Option<Usage> {
        let total = Tokens::deserialize(&report["total"]).ok()?;
        let step = self.0.insert(thread.to_owned(), total).and_then(|earlier| total.since(earlier));
        let step = step.unwrap_or_else(|| Tokens::deserialize(&report["last"]).unwrap_or(total));
        let cached = step.cached_input_tokens.saturating_add(step.cache_write_input_tokens);
        let usage = Usage {
            input_tokens: step.input_tokens.saturating_sub(cached),
            output_tokens: step.output_tokens,
            cache_read_tokens: step.cached_input_tokens,
            cache_write_tokens: step.cache_write_input_tokens,
            ..Usage::default()
        };
        (usage.total() > 0).then_some(usage)
    }
}
