//! The names of the delegation tools.

use strum::{EnumIter, EnumString, IntoStaticStr};

#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumIter, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum DelegationTool {
    SubagentRole,
    SendMessage,
    WaitSubagents,
    ListSubagents,
    MergeSubagent,
    CloseSubagent,
}

impl DelegationTool {
    pub fn name(self) -> &'static str {
        self.into()
    }
}
