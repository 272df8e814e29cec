//! Who calls, and what it can pass on. Rights only shrink on the way down.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::common::access::{Access, ToolFilter};
use crate::roles::ParentRoute;
use crate::roles::form::folded;

/// The agent that calls a tool, as its front end knows it. Nothing here may come from the call's arguments.
#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(export, export_to = "subagent.ts", optional_fields = nullable)]
pub struct Caller {
    /// Its subagents belong to this id, so a root that is to continue them after a restart keeps it.
    pub session: String,
    pub cwd: PathBuf,
    pub access: Access,
    /// It is in plan mode.
    pub plan: bool,
    /// The least `access` of its role and of those above it.
    pub role_access: Option<Access>,
    pub tool_filter: Option<ToolFilter>,
    /// What its subagents run on if nothing else names a route.
    pub route: ParentRoute,
    /// How many leads are above it. For a subagent of this supervisor, the registry knows better.
    pub depth: u64,
}

impl Caller {
    pub fn rights(&self) -> Ceiling {
        let access = if self.plan { Access::ReadOnly } else { self.access.within(self.role_access) };
        Ceiling { access, tool_filter: self.tool_filter.clone() }
    }

    /// Takes away all that `rights` lack.
    pub fn limit_to(&mut self, rights: &Ceiling) {
        Ceiling { access: self.access, tool_filter: self.tool_filter } = self.rights().within(rights);
    }
}

/// The most that an agent may do.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "subagent.ts", optional_fields = nullable)]
pub struct Ceiling {
    pub access: Access,
    pub tool_filter: Option<ToolFilter>,
}

impl Ceiling {
    /// What both give.
    #[must_use]
    pub fn within(&self, above: &Self) -> Self {
        let tool_filter = narrowed(self.tool_filter.as_ref(), above.tool_filter.as_ref());
        Self { access: self.access.min(above.access), tool_filter }
    }

    /// Whether a route's `permissionMode` must not raise a subagent of an agent with these rights.
    pub fn caps_routes(&self) -> bool {
        self.access == Access::ReadOnly || self.tool_filter.is_some()
    }

    pub(super) fn allows(&self, tool: &str) -> bool {
        let allowed = self.tool_filter.as_ref().and_then(|filter| filter.allow.as_ref());
        allowed.is_none_or(|names| has(names, tool)) && !self.denies(tool)
    }

    pub(super) fn denies(&self, tool: &str) -> bool {
        self.tool_filter.as_ref().and_then(|filter| filter.deny.as_ref()).is_some_and(|names| has(names, tool))
    }
}

fn has(names: &[String], tool: &str) -> bool {
    let tool = folded(tool);
    names.iter().any(|name| folded(name) == tool)
}

/// The filter that passes only what both do. A tool that they allow under different names is left out.
pub(super) fn narrowed(own: Option<&ToolFilter>, above: Option<&ToolFilter>) -> Option<ToolFilter> {
    let (Some(own), Some(above)) = (own, above) else { return own.or(above).cloned() };
    let allow = match (&own.allow, &above.allow) {
        // A name is kept as the ancestor spelled it, since a route may read another spelling as more tools.
        (Some(own), Some(above)) => Some(above.iter().filter(|name| has(own, name)).cloned().collect()),
        (own, above) => own.clone().or_else(|| above.clone()),
    };
    // Denials are compared exactly: the patterns `Bash(a b)` and `Bash(ab)` are different rules.
    let denied: indexmap::IndexSet<_> = above.deny.iter().chain(&own.deny).flatten().cloned().collect();
    Some(ToolFilter { allow, deny: (!denied.is_empty()).then(|| denied.into_iter().collect()) })
}
