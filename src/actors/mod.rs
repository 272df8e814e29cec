//! The actors, and the handles through which callers reach them.

mod agent;
mod calls;
pub mod check;
mod commands;
pub mod doctor;
mod edits;
pub mod guest;
mod handle;
pub mod lead;
mod link;
mod lookup;
mod outbox;
mod policy;
mod probe;
mod registry;
mod remote;
mod root;
mod shared;
mod snapshot;
pub mod stored_session;
pub mod subagent;
mod tail;
pub mod terminal;
pub mod transcript;

pub use handle::{Options, Supervisor, Turn};
pub use outbox::Batch;
