//! A role's tool filter in dsh's own names. dsh refuses a name that it lacks, and a filter may hold a CLI's.

use super::form::folded;
use super::listed;
use crate::common::access::ToolFilter;
use crate::common::words::{Words, words};
use crate::config::is_dsh_tool;

#[derive(Debug, Clone, PartialEq)]
pub struct HostFilter {
    pub filter: ToolFilter,
    /// For a native route: allowed tools that no dsh has.
    pub notice: Option<Words>,
    /// For a native route: a denied tool that no dsh has may be a typo, which would leave the real one allowed.
    pub refusal: Option<Words>,
}

impl HostFilter {
    /// The filter in dsh's names, or as it is where dsh does not tell its `tools`.
    pub fn translate(filter: ToolFilter, tools: Option<&[String]>) -> ToolFilter {
        tools.map(|tools| Self::new(&filter, tools).filter).unwrap_or(filter)
    }

    pub fn new(filter: &ToolFilter, tools: &[String]) -> Self {
        let known = |name: &String| {
            let typed = folded(name);
            tools.iter().find(|tool| *tool == name).or_else(|| tools.iter().find(|tool| folded(tool) == typed))
        };
        let kept = |names: &Option<Vec<String>>| Some(names.as_ref()?.iter().filter_map(known).cloned().collect());
        let lacks = |list: &str, names: &Option<Vec<String>>| {
            let unknown: Vec<_> =
                names.iter().flatten().filter(|name| known(name).is_none() && !is_dsh_tool(name)).collect();
            let unknown = (!unknown.is_empty()).then(|| listed(unknown))?;
            Some(words!(
                "toolFilter.{list} names tools that dsh lacks: {unknown}.",
                "toolFilter.{list} 中有 dsh 没有的工具：{unknown}。"
            ))
        };
        let with_tools = |lacks: Words| {
            let tools = listed(tools);
            words!("{lacks} Its tools are: {tools}.", "{lacks}它的工具有：{tools}。", lacks)
        };
        Self {
            filter: ToolFilter { allow: kept(&filter.allow), deny: kept(&filter.deny) },
            notice: lacks("allow", &filter.allow),
            refusal: lacks("deny", &filter.deny).map(with_tools),
        }
    }
}
