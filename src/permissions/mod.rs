//! What an agent may do unasked, and the answer to each request that its CLI passes on. `docs/permissions.md` has the rules.

mod ask_rule;
mod grant;
mod paths;
mod policy;

use serde::Deserialize;

pub use ask_rule::AskRule;
pub use paths::RUN_LATER;
pub use policy::{KnownTools, Policy, Source, Verdict};

/// How much an agent may do unasked, from least to most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    Plan,
    ReadOnly,
    /// Reads, and what the user's own allow rules name.
    Ask,
    Write,
    Full,
}

impl Level {
    pub const OF_SESSION: [(&str, Self); 3] =
        [("read-only", Self::ReadOnly), ("workspace-write", Self::Write), ("danger-full-access", Self::Full)];

    /// Plan mode allows what `read-only` does, so going from one to the other takes nothing away.
    pub fn allows_less_than(self, other: Self) -> bool {
        self.max(Self::ReadOnly) < other
    }
}
