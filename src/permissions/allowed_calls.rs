//! What "Allow for this conversation" covers: the call that the person saw, and no other.

use std::path::Path;

use serde_json::{Value, json};

use crate::common::events::Tool;

/// Arguments of a command that change neither what runs, nor where, nor with which rights.
const INCIDENTAL: [&str; 5] = ["command", "description", "timeout", "is_background", "run_in_background"];

/// The CLIs' names for the argument that says where a command runs.
const FOLDER: [&str; 3] = ["cwd", "dir_path", "directory"];

/// Where a command runs, unless that is `cwd`, the agent's folder.
pub(super) fn folder(tool: &Tool, cwd: &Path) -> Option<String> {
    let input = tool.command.as_ref().and(tool.input.as_ref())?;
    let folder = FOLDER.iter().find_map(|name| input.get(name)?.as_str())?;
    (cwd.join(folder) != cwd).then(|| folder.to_owned())
}

/// A text that two calls share only if allowing one may allow the other. `cwd` is the agent's folder.
pub(super) fn covered(tool: &Tool, cwd: &Path) -> String {
    let Some(command) = &tool.command else {
        let left_out: Vec<_> = tool.diffs.iter().filter_map(|diff| Some(diff.digest?.to_string())).collect();
        return json!([tool.title, tool.paths, tool.diffs, left_out, tool.input]).to_string();
    };
    let is_default = |value: &Value| value.is_null() || value.as_str().is_some_and(|folder| Path::new(folder) == cwd);
    let arguments = tool.input.iter().filter_map(Value::as_object).flatten();
    let further = arguments.filter(|(name, value)| !INCIDENTAL.contains(&name.as_str()) && !is_default(value));
    further.fold(command.clone(), |text, (name, value)| format!("{text}\0{name}\0{value}"))
}
