//! What an agent may do unasked, and the answer to each request that its CLI passes on. `docs/permissions.md` has the rules.

mod allowed_calls;
mod ask_rule;
mod bounds;
mod commands;
mod grant;
mod paths;
mod policy;
pub mod sandbox;
pub mod shell;
pub(crate) mod tool_filter;
pub(crate) mod user_files;

pub use ask_rule::AskRule;
pub use bounds::Bounds;
pub use grant::{Grant, Level, Mode};
pub use paths::{RUN_LATER, may_edit};
pub use policy::{KnownTools, Policy, Verdict};
