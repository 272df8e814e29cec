//! The terms on which a subagent runs, for life.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::rights::narrowed;
use super::{Budget, Ceiling};
use crate::common::access::{Access, ToolFilter};
use crate::common::isolation::Isolation;
use crate::common::schema::Schema;
use crate::common::turn::TurnSettings;
use crate::roles::form::folded;
use crate::roles::{Choice, ChosenBy};

/// Users have these stored, so a field keeps its name and a new one has a default.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "subagent.ts", optional_fields = nullable)]
pub struct Terms {
    pub role: Option<String>,
    pub persona: Option<String>,
    /// The route, then its fallbacks. Empty for a child whose route is left to dsh.
    pub choices: Vec<Choice>,
    /// The least `access` of its role and of those above it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub access: Option<Access>,
    #[serde(default, skip_serializing_if = "Isolation::is_auto")]
    #[ts(as = "Option<Isolation>", optional)]
    pub isolation: Isolation,
    /// The role's own and those of all above it. It is as written, so it may hold a CLI's names.
    pub tool_filter: Option<ToolFilter>,
    /// What each of its answers must fit.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(type = "object", optional)]
    pub schema: Option<Schema>,
    #[serde(flatten)]
    pub budget: Budget,
}

impl Terms {
    /// Binds the subagent by the filter of its caller. The caller's access is not stored, but comes with each message.
    pub fn inherit(&mut self, caller: &Ceiling) {
        self.tool_filter = narrowed(self.tool_filter.as_ref(), caller.tool_filter.as_ref());
        for choice in &mut self.choices {
            choice.capped |= caller.caps_routes();
        }
    }

    /// False if its filter allows only tools that change nothing.
    pub fn has_writing_tools(&self) -> bool {
        const READING: [&str; 6] = ["read", "read_image", "glob", "grep", "web_search", "web_fetch"];
        let allowed = self.tool_filter.as_ref().and_then(|filter| filter.allow.as_ref());
        allowed.is_none_or(|names| names.iter().any(|name| !READING.iter().any(|it| folded(it) == folded(name))))
    }

    /// For a child that one of dsh's transports runs in another process. Gives a note on what cannot be kept there.
    pub fn leave_to(&mut self, transport: &str) -> Option<String> {
        let route =
            std::mem::take(&mut self.choices).first().filter(|it| it.layer != ChosenBy::Parent).map(|_| "route");
        let lost: Vec<_> = route.into_iter().chain(self.budget.max_tokens.take().map(|_| "maxTokens")).collect();
        let note = format!("{transport} runs its child outside this dsh, so the {} may not apply.", lost.join(" and "));
        (!lost.is_empty()).then_some(note)
    }

    /// What the subagent asks of an agent CLI.
    pub fn settings(&self, choice: &Choice, access: Access) -> TurnSettings {
        TurnSettings {
            model: Some(choice.model.clone()),
            effort: choice.effort.clone(),
            access: access.within(self.access),
            role_access: self.access,
            capped: choice.capped,
            persona: self.persona.clone(),
            schema: self.schema.clone(),
            tool_filter: self.tool_filter.clone(),
            ..TurnSettings::default()
        }
    }
}
