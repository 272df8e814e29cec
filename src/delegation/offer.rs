//! What an agent CLI or an MCP client is told that it can do.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;
use strum::IntoEnumIterator;

use super::report::paragraphs;
use super::{Caller, Report, RouteName, Status, Tool, ToolSpec, TreeLimits};
use crate::common::words::listed;
use crate::roles::{Catalog, Settings};
use crate::worktrees::Work;

/// Every request of the lead carries the instructions, so the roles that do not fit are left to `list_subagents`.
const MAX_INSTRUCTIONS_BYTES: usize = 2_000;

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Offer {
    /// Empty for a caller that may not delegate.
    pub tools: Vec<ToolSpec>,
    pub instructions: String,
}

impl Offer {
    pub fn new(caller: &Caller, settings: &Settings, limits: TreeLimits) -> Self {
        if !Self::is_open_to(caller, limits) {
            return Self::default();
        }
        let rights = caller.rights();
        let tools = Tool::iter().filter(|tool| tool.is_allowed(&rights)).map(|tool| tool.spec().clone()).collect();
        Self { tools, instructions: Self::instructions(settings) }
    }

    pub fn is_open_to(caller: &Caller, limits: TreeLimits) -> bool {
        limits.check_depth(caller.depth).is_ok() && Tool::SubagentRole.is_allowed(&caller.rights())
    }

    pub fn instructions(settings: &Settings) -> String {
        let mut instructions = "These tools hand work to subagents, which may be other vendors' agents. Call \
            subagent_role with a `prompt` that holds all that the subagent needs to know, and a `role` if one fits. A \
            call waits for the answer; to run several at once, set `run_in_background` and then call wait_subagents. \
            Subagents that write at the same time get git worktrees, and each result says whether its changes were \
            merged into your folder. Continue a subagent with send_message, and release it with close_subagent. list_subagents gives every \
            role, and the agents that you can name in `provider`."
            .to_owned();
        for (at, role) in roles_of(settings).enumerate() {
            let line = format!("{}\n{role}", if at == 0 { "\n\nRoles:" } else { "" });
            if instructions.len() + line.len() > MAX_INSTRUCTIONS_BYTES {
                instructions += &format!("\n{} more roles are in list_subagents.", settings.roles.len() - at);
                break;
            }
            instructions += &line;
        }
        instructions
    }
}

impl Tool {
    /// The other tools reach only subagents that the caller has started, so allowing `subagent_role` allows them too.
    pub fn is_allowed(self, rights: &super::Ceiling) -> bool {
        rights.allows(Self::SubagentRole.name()) && !rights.denies(self.name())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Listing {
    subagents: Vec<ListedSubagent>,
    roles: Vec<ListedRole>,
    agents: Vec<ListedAgent>,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
struct ListedSubagent {
    subagent_id: String,
    description: String,
    status: Status,
    route: RouteName,
    /// The branch that holds its unmerged work.
    #[serde(skip_serializing_if = "Option::is_none")]
    unmerged: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
struct ListedRole {
    id: String,
    description: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
struct ListedAgent {
    provider: String,
    models: Vec<String>,
}

fn roles_of(settings: &Settings) -> impl Iterator<Item = ListedRole> {
    settings.roles.iter().map(|(id, role)| ListedRole { id: id.clone(), description: role.description.trim().into() })
}

impl Listing {
    /// Each subagent comes with its label.
    pub fn new<'a>(
        subagents: impl Iterator<Item = (&'a str, &'a Report)>,
        unmerged: &[Work],
        settings: &Settings,
        catalog: &Catalog,
    ) -> Self {
        let subagents = subagents.map(|(label, report)| ListedSubagent {
            subagent_id: report.subagent_id.clone(),
            description: label.into(),
            status: report.status,
            route: report.route.clone(),
            unmerged: unmerged.iter().find(|work| work.subagent == report.subagent_id).map(|work| work.branch.clone()),
        });
        let agents =
            catalog.providers.iter().map(|it| ListedAgent { provider: it.id.clone(), models: it.models.clone() });
        Self { subagents: subagents.collect(), roles: roles_of(settings).collect(), agents: agents.collect() }
    }
}

impl fmt::Display for ListedRole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let colon = if self.description.is_empty() { "" } else { ": " };
        write!(f, "- {}{colon}{}", serde_json::Value::from(self.id.as_str()), self.description)
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let section = |title: &str, lines: Vec<String>| {
            if lines.is_empty() { format!("{title}: none.") } else { format!("{title}:\n{}", lines.join("\n")) }
        };
        let subagents =
            self.subagents.iter().map(|ListedSubagent { subagent_id, description, status, route, unmerged }| {
                let work = unmerged.as_ref().map(|branch| format!("; its unmerged work is on the branch {branch}"));
                format!("- {subagent_id} ({description}) on {route} {}{}", status.wording(), work.unwrap_or_default())
            });
        let agents = self.agents.iter().map(|agent| format!("- {}: {}", agent.provider, listed(&agent.models)));
        f.write_str(&paragraphs(&[
            section("Your subagents", subagents.collect()),
            section("Roles", self.roles.iter().map(ToString::to_string).collect()),
            section("Agents, each with its models", agents.collect()),
        ]))
    }
}
