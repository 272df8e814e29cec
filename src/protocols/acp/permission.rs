//! Answers to `session/request_permission`.

use serde_json::{Value, json};

use crate::events::Answer;
use crate::protocols::rpc::{list, text};

/// The ids of the options that hold for this call only. An "always" option may be written to the user's settings.
pub struct Form {
    allow: Option<String>,
    reject: Option<String>,
}

impl Form {
    pub fn new(options: &Value) -> Self {
        // The last of its kind: for a plan, Qwen Code's first one restores an earlier mode, which may allow more.
        let id =
            |kind| list(options).rfind(|option| option["kind"] == kind).and_then(|option| text(&option["optionId"]));
        Self { allow: id("allow_once"), reject: id("reject_once") }
    }

    pub fn response(&self, answer: &Answer) -> Value {
        let option = match answer {
            Answer::Allow | Answer::AllowAlways | Answer::Chosen { .. } => &self.allow,
            Answer::Deny { .. } | Answer::Unavailable => &self.reject,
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
