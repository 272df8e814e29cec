//! Subagents: an actor for each, the tree that the registry keeps of them, and the calls of the delegation tools.

mod actor;
mod agent_runner;
mod call;
#[path = "../../delegation/mod.rs"]
pub mod delegation;
mod drain;
pub mod dsh;
mod handle;
mod record;
mod runner;
#[cfg(test)]
mod tests;
mod tree;
mod tree_owner;

pub use call::{Call, CallEvent};
pub use delegation::{Caller, Offer, Report, Reports, ToolResult, ToolSpec, TreeLimits};
pub(super) use handle::Delegation;
pub use handle::Subagents;
pub use record::Record;
pub use runner::{Ending, Halted, Pending, Runner, Update, Work};
pub(super) use tree::SubagentTree;
pub use tree::{SubagentState, SubagentStatus};
pub(super) use tree_owner::{TreeMessage, TreeOwner};
