//! The notes that the CLI keeps for later sessions. It edits them without a request, unless a hook tells it to ask.

use std::path::Path;

use serde_json::{Value, json};
use shlex::Shlex;

use super::wire::text;

/// The hook's reason, which the request that follows repeats.
pub const REASON: &str = "Later sessions read this memory.";
/// A command with more redirections than this is not searched, because that would take quadratic time.
const MAX_REDIRECTIONS: usize = 64;

#[derive(Default)]
pub struct Memory {
    /// The folders of the memory, in lower case. A setting can put them anywhere.
    folders: Vec<String>,
}

impl Memory {
    pub fn locate(&mut self, init: &Value) {
        let folders = init["memory_paths"].as_object().into_iter().flat_map(|paths| paths.values());
        self.folders = folders.filter_map(Value::as_str).map(str::to_lowercase).collect();
    }

    pub fn holds(&self, path: &str) -> bool {
        self.folders.iter().any(|folder| Path::new(&path.to_lowercase()).starts_with(folder))
    }

    /// Whether the call in a hook's `input` may write to it. It errs towards yes, as other writes are asked about anyway.
    pub fn may_be_written(&self, input: &Value) -> bool {
        let call = &input["tool_input"];
        let may_hold = |path: &str| self.may_hold(&Path::new(text(input, "cwd")).join(path).to_string_lossy());
        // The only way in which a command can write to the memory unasked is a redirection to a literal path.
        let command = text(call, "command");
        let target = |(at, _)| Shlex::new(command[at..].trim_start_matches(['>', '|', '&'])).next();
        let is_descriptor = |target: &String| target.parse::<u8>().is_ok();
        ["file_path", "notebook_path"].iter().filter_map(|key| call[key].as_str()).any(may_hold)
            || command.matches('>').count() > MAX_REDIRECTIONS
            || command.match_indices('>').filter_map(target).any(|path| !is_descriptor(&path) && may_hold(&path))
    }

    fn may_hold(&self, path: &str) -> bool {
        // The folders of subagents' memories are not reported.
        let is_sign = |part: &str| matches!(part, "memory" | "agent-memory" | "agent-memory-local" | "..");
        self.holds(path) || path.to_lowercase().split(['/', '\\']).any(is_sign)
    }
}

/// The hook's output.
pub fn decision(must_ask: bool) -> Value {
    let ask = json!({"hookEventName": "PreToolUse", "permissionDecision": "ask", "permissionDecisionReason": REASON});
    if must_ask { json!({"hookSpecificOutput": ask}) } else { json!({}) }
}
