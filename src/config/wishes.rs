//! What a turn asks of its route.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::permissions::Level;

/// What the session allows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
#[ts(export, export_to = "config.ts")]
pub enum Access {
    ReadOnly,
    #[default]
    WorkspaceWrite,
    DangerFullAccess,
}

impl From<Access> for Level {
    fn from(access: Access) -> Self {
        match access {
            Access::ReadOnly => Self::ReadOnly,
            Access::WorkspaceWrite => Self::Write,
            Access::DangerFullAccess => Self::Full,
        }
    }
}

/// What a session allows at one moment.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(export, export_to = "config.ts")]
pub struct Rights {
    pub access: Access,
    /// dsh's plan mode.
    #[serde(default)]
    #[ts(as = "Option<bool>", optional)]
    pub plan: bool,
}

/// What a turn wants of its agent.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, TS)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[ts(export, export_to = "config.ts", optional_fields = nullable)]
pub struct Wishes {
    pub model: Option<String>,
    pub effort: Option<String>,
    #[ts(as = "Option<Access>", optional)]
    pub access: Access,
    /// dsh's plan mode.
    #[ts(as = "Option<bool>", optional)]
    pub plan: bool,
    /// A tool call named the route, so its `permissionMode` gives no more than `access`.
    #[ts(as = "Option<bool>", optional)]
    pub capped: bool,
    pub persona: Option<String>,
    pub tool_filter: Option<ToolFilter>,
    /// A throwaway session without tools.
    #[serde(skip)]
    pub throwaway: bool,
}

impl Wishes {
    pub fn set(&mut self, rights: Rights) {
        (self.access, self.plan) = (rights.access, rights.plan);
    }
}

/// dsh's names for tools, or the CLI's own.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[ts(export, export_to = "config.ts", optional_fields)]
pub struct ToolFilter {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allow: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deny: Option<Vec<String>>,
}
