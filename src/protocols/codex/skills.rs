//! Codex's skills, offered as slash commands. Its own commands belong to its terminal, and the app-server has none.

use serde_json::{Value, json};

use super::input;
use crate::common::commands::{AgentCommand, name_in};
use crate::protocols::Prompt;
use crate::protocols::rpc::list;

/// A response to `skills/list`.
pub struct Skills(pub Value);

impl Skills {
    /// With no folder named, Codex takes its own.
    pub fn query() -> Value {
        json!({ "forceReload": true })
    }

    fn enabled(&self) -> impl Iterator<Item = &Value> {
        list(&self.0["data"]).flat_map(|folder| list(&folder["skills"])).filter(|skill| skill["enabled"] != false)
    }

    pub fn commands(&self) -> Vec<AgentCommand> {
        let read = |skill: &Value| {
            let description = skill["interface"]["shortDescription"].as_str().or(skill["description"].as_str());
            AgentCommand::new(&command_name(skill)?, description.unwrap_or_default(), "")
        };
        self.enabled().filter_map(read).collect()
    }

    /// The input for `prompt`, with the skill that it names, if it names one.
    pub fn input(&self, prompt: &Prompt) -> Vec<Value> {
        let typed = prompt.split_command().and_then(|(_, command)| name_in(command));
        let Some(skill) = self.enabled().find(|skill| typed.is_some() && command_name(skill).as_deref() == typed)
        else {
            return input(prompt);
        };
        // Codex tells its model that `$NAME` asks for a skill.
        let (mut mention, slash) = (prompt.clone(), prompt.text.len() - prompt.command_bytes);
        mention.text.replace_range(slash..=slash, "$");
        let mut items = input(&mention);
        items.push(json!({ "type": "skill", "name": skill["name"], "path": skill["path"] }));
        items
    }
}

/// A skill's name may have spaces, which would end a command's.
fn command_name(skill: &Value) -> Option<String> {
    Some(skill["name"].as_str()?.replace([' ', '/'], "-"))
}
