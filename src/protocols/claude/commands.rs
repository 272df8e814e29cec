//! The CLI's slash commands, among which it lists its skills.

use serde_json::Value;

use super::wire::{list, text};
use crate::common::commands::AgentCommand;
use crate::protocols::{Output, Signal};

/// `line` is the response to `initialize`, or a `commands_changed` line.
pub fn report(line: &Value, out: &mut Output) {
    let read = |command| {
        // The CLI escapes these in a skill's description, which it also puts between tags for its model.
        let description = text(command, "description").replace("&lt;", "<").replace("&gt;", ">");
        AgentCommand::new(text(command, "name"), &description, text(command, "argumentHint"))
    };
    out.signal(Signal::Commands(list(line, "commands").iter().filter_map(read).collect()));
}
