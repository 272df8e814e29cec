//! `session/request_permission`, and the answers to it.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::common::events::{Answer, Caution, Tool};
use crate::protocols::lenient::{self, apply, nonempty, or_default};
use crate::protocols::rpc::list;

/// One of the answers that a request offers.
#[apply(_ => #[serde(default, deserialize_with = "or_default")])]
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Offered<'a> {
    option_id: &'a str,
    kind: &'a str,
}

fn offered(options: &Value) -> impl DoubleEndedIterator<Item = Offered<'_>> {
    list(options).map(lenient::read)
}

/// Adds to a call what only its request says.
pub fn asked_about(mut tool: Tool, params: &Value) -> Tool {
    let request = &params["toolCall"];
    // Qwen Code offers no "always" where an `ask` rule or a hook would overrule it. The rules for worktrees are the preset's.
    let is_qwen = request["_meta"]["toolName"].is_string();
    let offers_always = offered(&params["options"]).any(|option| option.kind == "allow_always");
    // Nor does it for a command in plan mode. The policy knows the user's rules, and so can still tell.
    let mut texts = list(&request["content"]).filter_map(|part| part["content"]["text"].as_str());
    let is_by_plan = texts.any(|text| text.starts_with("Plan mode could not determine"));
    if is_qwen && !offers_always && !is_by_plan && !matches!(tool.name.as_str(), "enter_worktree" | "exit_worktree") {
        tool.caution = Caution::AskRule;
    }
    // Gemini CLI sends no arguments, only a text that describes them. For a command that runs in another folder, the
    // text begins with `[in FOLDER]`.
    if let Some(details) = list(&request["content"]).find_map(|part| part["content"]["text"].as_str()) {
        let folder = || Some(json!({ "directory": details.strip_prefix("[in ")?.split_once(']')?.0 }));
        let whole = || serde_json::from_str(details).unwrap_or_else(|_| json!({ "details": details }));
        tool.input = tool.input.take().or_else(|| if tool.command.is_some() { folder() } else { Some(whole()) });
    }
    tool
}

/// The ids of the options that hold for this call only. An "always" option may be written to the user's settings.
pub struct AnswerOptions {
    allow: Option<String>,
    reject: Option<String>,
}

impl AnswerOptions {
    pub fn new(options: &Value) -> Self {
        // The last option of each kind is taken: for a plan, Qwen Code's first one restores an earlier mode, which may
        // allow more.
        let id =
            |kind| offered(options).rfind(|option| option.kind == kind).and_then(|option| nonempty(option.option_id));
        Self { allow: id("allow_once"), reject: id("reject_once") }
    }

    pub fn response(&self, answer: &Answer) -> Value {
        let option = match answer {
            Answer::Allow | Answer::AllowAlways | Answer::Chosen { .. } => &self.allow,
            Answer::Deny { .. } | Answer::Feedback { .. } | Answer::Unavailable => &self.reject,
        };
        let Some(option) = option else { return cancelled() };
        let mut response = json!({ "outcome": { "outcome": "selected", "optionId": option } });
        if let Answer::Chosen { answers } = answer {
            response["answers"] =
                answers.iter().enumerate().map(|(index, labels)| (index.to_string(), labels.join(", "))).collect();
        }
        response
    }
}

pub fn cancelled() -> Value {
    json!({ "outcome": { "outcome": "cancelled" } })
}
