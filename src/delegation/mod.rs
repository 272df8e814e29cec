//! Delegation's decisions, for dsh and MCP alike: the tools, planning a call, rights, fallback, budgets and the result.
//! Nothing here does I/O or reads a clock.

mod budget;
mod changes;
mod closed;
pub mod dsh;
mod fallback;
mod offer;
mod plan;
mod refusal;
mod report;
mod rights;
mod terms;
#[cfg(test)]
mod tests;
mod tools;

pub use budget::Budget;
pub use changes::{ChangeState, Changes, Remark, Remarks, SubagentChanges};
pub use closed::{Closed, ReleasedChild};
pub use fallback::RequestFailure;
pub use offer::{Listing, Offer};
pub use plan::{Assignment, Planner, Survey, Transport, effort_to_send};
pub use refusal::Refusal;
pub use report::{Report, Reports, RouteName, Status, ToolResult};
pub use rights::{Caller, Ceiling};
pub use terms::Terms;
pub use tools::{MessageArguments, StartArguments, SubagentArguments, ToolCall, ToolSpec, WaitArguments};

pub use crate::common::delegation_tool::DelegationTool as Tool;

/// How large a tree of subagents may grow.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TreeLimits {
    /// `None` leaves the depth to dsh's transport.
    pub max_depth: Option<u64>,
    /// Subagents at work beneath one root. A lead lends its process slot to them, so the slots do not bound this.
    pub max_working: usize,
    /// Whether a call may return before its result.
    pub allows_background: bool,
}

impl Default for TreeLimits {
    fn default() -> Self {
        Self { max_depth: Some(3), max_working: 32, allows_background: true }
    }
}

impl TreeLimits {
    /// Whether a caller at `depth` may start a subagent. A root is at depth 0.
    pub fn check_depth(self, depth: u64) -> Result<(), Refusal> {
        match self.max_depth {
            Some(max_depth) if depth >= max_depth => {
                Err(Refusal::TooDeep { depth: depth.saturating_add(1), max_depth })
            }
            _ => Ok(()),
        }
    }
}
