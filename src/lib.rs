//! Runs agent CLIs as supervised, resident processes. `docs/architecture.md` explains the parts.

pub mod actors;
pub mod causes;
pub mod config;
pub mod delegation;
mod diffs;
pub mod doctor;
pub mod edit;
pub mod events;
pub mod failure;
pub mod history;
pub mod log;
pub mod overview;
pub mod permissions;
pub mod process;
pub mod protocols;
pub mod roles;
pub mod runtime;
pub mod secrets;
pub mod session_logs;
pub mod status;
pub mod store;
pub mod turn;
pub mod words;
