//! What a session allows its agents, and which tools they may have.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// What the session allows.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    TS,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[ts(export, export_to = "config.ts")]
pub enum Access {
    ReadOnly,
    #[default]
    WorkspaceWrite,
    DangerFullAccess,
}

impl Access {
    #[must_use]
    pub fn within(self, cap: Option<Self>) -> Self {
        cap.map_or(self, |cap| cap.min(self))
    }

    /// The lower of two caps.
    pub fn lower(own: Option<Self>, above: Option<Self>) -> Option<Self> {
        own.map(|own| own.within(above)).or(above)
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

/// dsh's names for tools, or the CLI's own.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[ts(export, export_to = "config.ts", optional_fields)]
pub struct ToolFilter {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allow: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deny: Option<Vec<String>>,
}
