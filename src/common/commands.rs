//! An agent's own slash commands and skills.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::common::secrets::{Audience, Redact, Secrets, redact_each};

/// `/agent:NAME` is the agent's `/NAME`, which a front end may have a command of its own for.
pub const QUALIFIER: &str = "agent:";
/// A skill's description is written for a model, and can run to pages.
const MAX_LINE_CHARS: usize = 300;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[ts(export, export_to = "status.ts")]
pub struct AgentCommand {
    /// What to type after the slash.
    pub name: String,
    /// One line, which may be empty.
    pub description: String,
    /// What may follow the name.
    pub hint: Option<String>,
}

impl AgentCommand {
    /// `None` if nobody could type the name.
    pub fn new(name: &str, description: &str, hint: &str) -> Option<Self> {
        let hint = Some(one_line(hint)).filter(|hint| !hint.is_empty());
        (!name.is_empty() && name == one_line(name) && !name.contains(char::is_control)).then(|| Self {
            name: name.to_owned(),
            description: one_line(description),
            hint,
        })
    }

    /// Gives it the name that reaches it in a front end which keeps the names in `taken` for itself.
    #[must_use]
    pub fn beside(mut self, taken: &[String]) -> Self {
        let word = first_word(&self.name);
        if word.starts_with(QUALIFIER) || taken.iter().any(|name| name == word) {
            self.name.insert_str(0, QUALIFIER);
        }
        self
    }
}

/// The name of the command that `message` would be. The first word of a path such as `/usr/bin` is none.
pub fn name_in(message: &str) -> Option<&str> {
    first_word(message).strip_prefix('/').filter(|name| !name.is_empty() && !name.contains('/'))
}

pub fn first_word(text: &str) -> &str {
    text.split_whitespace().next().unwrap_or_default()
}

fn one_line(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    line.char_indices().nth(MAX_LINE_CHARS).map_or_else(|| line.clone(), |(end, _)| format!("{}…", &line[..end]))
}

impl Redact for AgentCommand {
    fn redact(&mut self, secrets: &Secrets, audience: Audience) {
        let Self { name, description, hint } = self;
        redact_each!(secrets, audience; name, description, hint);
    }
}
