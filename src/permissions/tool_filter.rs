//! Translates a tool filter to a CLI's own tools.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use serde::Deserialize;

use crate::common::access::ToolFilter;
use crate::common::failure::{Failure, invalid};
use crate::common::words::listed;
use crate::process::overlay::{Overlay, Placeholders};

/// Tools of dsh and of this plugin that no agent CLI has, so that naming one changes nothing.
const DSH_ONLY: &[&str] = &[
    "close_subagent",
    "create_goal",
    "followup_task",
    "interrupt_agent",
    "merge_subagent",
    "list_subagents",
    "ralph",
    "report",
    "run_code",
    "spawn_teammate",
    "subagent_fork",
    "subagent_role",
    "wait_agent",
    "wait_subagents",
];
const DSH_ONLY_FAMILIES: &[&str] = &["cordis_", "session_", "team_task_", "terminal_"];

/// A CLI's tools and the ways to remove them, as its preset states them.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Tools {
    /// From dsh's name to the CLI's tools that do that job.
    pub names: IndexMap<String, Vec<String>>,
    /// The CLI's tools that dsh has no name for.
    pub others: Vec<String>,
    /// Added for each `{tool}` to remove. Absent if only those in `switches` can be.
    pub deny: Option<Overlay>,
    /// What removes a tool, where each has a way of its own.
    pub switches: BTreeMap<String, Overlay>,
    /// Tools that cannot be removed, but have no effect while the CLI must ask before it writes.
    pub held_by_read_only: Vec<String>,
    /// Added for an allow list, `{allowed}`, to remove the tools that this preset cannot name. Absent if nothing does.
    pub only: Option<Overlay>,
    /// The prefix of an MCP server's tools.
    pub mcp_prefix: Option<String>,
    /// `deny` also takes rules of the form `Tool(pattern)`.
    pub patterns: bool,
}

/// The tools that a launch goes without.
#[derive(Default)]
pub struct Removal<'a> {
    removed: BTreeSet<&'a str>,
    /// What an allow list leaves.
    only: Option<BTreeSet<&'a str>>,
}

impl<'a> Removal<'a> {
    /// As much as the CLI can go without.
    pub fn everything(tools: &'a Tools) -> Self {
        Self { removed: tools.all().collect(), only: Some(BTreeSet::new()) }
    }

    /// `cli` is the name of the CLI that has `tools`, for messages.
    pub fn of(
        filter: &'a ToolFilter,
        tools: &'a Tools,
        cli: &str,
        is_dsh_tool: fn(&str) -> bool,
    ) -> Result<Self, Failure> {
        let translate =
            |name: &str| tools.translate(name).or_else(|| is_dsh_tool(&name.to_ascii_lowercase()).then(Vec::new));
        let denied = filter.deny.as_deref().unwrap_or_default();
        if filter.allow.is_none() && denied.is_empty() {
            return Ok(Self::default());
        }
        if tools.names.is_empty() {
            let message = "a toolFilter cannot be enforced on this command, whose tools are unknown";
            return Err(invalid(message).hint("Remove the toolFilter, or use a route whose preset can enforce it."));
        }
        if filter.allow.is_some() && tools.only.is_none() {
            let message = format!("toolFilter.allow cannot be enforced on {cli}, which has no allow list");
            return Err(invalid(message).hint("Name the tools to take away in toolFilter.deny instead."));
        }
        let mut removed = BTreeSet::new();
        for name in denied.iter().map(|name| name.trim()) {
            let own = translate(name).or_else(|| tools.is_rule(name).then(|| vec![name]));
            removed.extend(own.ok_or_else(|| unknown("deny", name, tools, cli))?);
        }
        let Some(allowed) = &filter.allow else { return Ok(Self { removed, only: None }) };
        let mut only = BTreeSet::new();
        for name in allowed.iter().map(|name| name.trim()) {
            only.extend(translate(name).ok_or_else(|| unknown("allow", name, tools, cli))?);
        }
        only.retain(|tool| !removed.contains(tool));
        removed.extend(tools.all().filter(|tool| !only.contains(tool)));
        Ok(Self { removed, only: Some(only) })
    }

    /// Whether the CLI must be kept read-only for the removal to hold.
    pub fn needs_read_only(&self, tools: &Tools) -> bool {
        tools.held_by_read_only.iter().any(|tool| self.removed.contains(tool.as_str()))
    }

    pub fn is_allow_list(&self) -> bool {
        self.only.is_some()
    }

    /// `only` is the overlay for an allow list.
    pub fn apply(&self, tools: &Tools, only: Option<&Overlay>, stack: &mut Overlay, values: &Placeholders) {
        for tool in &self.removed {
            if let Some(overlay) = tools.switches.get(*tool).or(tools.deny.as_ref()) {
                stack.add(overlay, &[values, &[("tool", tool)]].concat());
            }
        }
        if let Some((overlay, only)) = only.zip(self.only.as_ref()) {
            let allowed = Vec::from_iter(only.iter().copied()).join(",");
            stack.add(overlay, &[values, &[("allowed", &allowed)]].concat());
        }
    }
}

impl Tools {
    fn all(&self) -> impl Iterator<Item = &str> {
        self.names.values().flatten().chain(&self.others).map(String::as_str)
    }

    /// The CLI's tools for a name of dsh's or of its own. `None` for a name that its preset does not list.
    fn translate(&self, name: &str) -> Option<Vec<&str>> {
        let name = name.to_ascii_lowercase();
        let by_job = self.names.get(&name).map(|tools| tools.iter().map(String::as_str).collect());
        let own = || self.all().find(|own| own.eq_ignore_ascii_case(&name)).map(|own| vec![own]);
        by_job.or_else(own)
    }

    /// Whether the CLI takes `name` as it is: an MCP tool, or a tool with a pattern.
    fn is_rule(&self, name: &str) -> bool {
        let pattern_of = name.strip_suffix(')').and_then(|rule| rule.split_once('(')).map(|(tool, _)| tool);
        // Gemini spells `mcp_server_tool` what the others spell `mcp__server__tool`.
        let mcp = self.mcp_prefix.as_ref().and_then(|prefix| name.strip_prefix(prefix));
        mcp.is_some_and(|rest| rest.starts_with(char::is_alphanumeric))
            || (self.patterns && pattern_of.is_some_and(|tool| self.all().any(|own| own == tool)))
    }
}

pub fn is_dsh_only(name: &str) -> bool {
    DSH_ONLY.contains(&name) || DSH_ONLY_FAMILIES.iter().any(|family| name.starts_with(family))
}

fn unknown(list: &str, name: &str, tools: &Tools, cli: &str) -> Failure {
    let own: BTreeSet<_> = tools.all().collect();
    invalid(format!("toolFilter.{list} names \"{name}\", which cannot be enforced on {cli}")).hint(format!(
        "Use dsh's names ({}) or its own ({}).",
        listed(tools.names.keys()),
        listed(own)
    ))
}
