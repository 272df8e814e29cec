//! Subagents: an actor for each, the tree that the registry keeps of them, and the calls of the delegation tools.

mod actor;
mod agent_runner;
mod call;
mod drain;
mod dsh_runner;
mod handle;
mod phases;
mod record;
mod requests;
mod runner;
mod tally;
mod terminal;
#[cfg(test)]
mod tests;
mod tree;
mod tree_owner;
mod work;
mod workplace;

pub use call::{Call, CallEvent};
pub use dsh_runner::{DshQuestion, DshRunner};
pub(super) use handle::DelegationSettings;
pub use handle::Subagents;
pub use record::{Begun, Interest, Record};
pub use requests::{Asked, Asking, Requests};
pub use runner::{Ending, Halted, Pending, Runner, Update, Work};
pub use tally::Tally;
pub(super) use tree::SubagentTree;
pub use tree::{SubagentState, SubagentStatus};
pub(super) use tree_owner::{TreeMessage, TreeOwner};
pub use workplace::{Place, Wanted};
pub(super) use workplace::{Workplaces, merge_as_edit, named};
