//! Runs agent CLIs as supervised, resident processes. `docs/architecture.md` explains the parts.

pub mod actors;
pub mod causes;
pub mod common;
pub mod config;
pub mod delegation;
mod diffs;
pub mod dsh;
pub mod edit;
pub mod history;
pub mod machines;
pub mod mcp;
pub mod overview;
pub mod permissions;
pub mod process;
pub mod protocols;
pub mod roles;
pub mod runs;
pub mod runtime;
pub mod session_logs;
pub mod store;
pub mod work;
pub mod worktrees;
