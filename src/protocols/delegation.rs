//! Titles a call of one of our own delegation tools, which each CLI shows by a raw name of its own.

use serde::Deserialize;

use crate::common::delegation_tool::DelegationTool;
use crate::common::events::Tool;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Assignment {
    role: Option<String>,
    provider: Option<String>,
    description: Option<String>,
    prompt: String,
}

pub fn retitle(tool: &mut Tool) {
    let Some((_, name)) = tool.name.split_once("supervisor") else { return };
    let Ok(called) = name.trim_start_matches(['_', '-', '.']).parse() else { return };
    tool.title = match called {
        DelegationTool::SubagentRole => {
            // Gemini CLI sends no arguments, but words them in its own title.
            let call = tool.input.as_ref().and_then(|input| Assignment::deserialize(input).ok());
            let Some(call) = call.filter(|call| !call.prompt.is_empty()) else { return };
            let task = call.description.unwrap_or(call.prompt);
            let who = call.role.or(call.provider).unwrap_or_else(|| "a subagent".into());
            format!("Hand to {who}: {}", task.trim()).chars().take_while(|it| *it != '\n').take(120).collect()
        }
        DelegationTool::SendMessage => "Continue a subagent".into(),
        DelegationTool::WaitSubagents => "Wait for subagents".into(),
        DelegationTool::ListSubagents => "List subagents and roles".into(),
        DelegationTool::MergeSubagent => "Merge a subagent's changes".into(),
        DelegationTool::CloseSubagent => "Close a subagent".into(),
    };
}
