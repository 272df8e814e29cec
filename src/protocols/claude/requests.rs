//! What the CLI asks of us: permission for a tool, answers to questions, approval of a plan.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Value, json};

use super::memory::{self, Memory};
use super::tools;
use super::wire::{list, text};
use crate::common::events::{Answer, Caution, Event, Request, Subject, Tool};
use crate::protocols::lenient::{self, apply, or_default};
use crate::protocols::rpc::question;
use crate::protocols::{Output, Signal, framing};

/// How many commands' folders are kept. Calls that run side by side all pass the hook before any of them is asked
/// about.
const MAX_FOLDERS: usize = 256;

#[derive(Default)]
pub struct Requests {
    /// Each open request's tool input, which an approval must send back.
    inputs: IndexMap<String, Value>,
    /// Where each of the latest commands runs, by its call.
    folders: IndexMap<String, String>,
    pub memory: Memory,
}

impl Requests {
    pub fn hooks() -> Value {
        let matcher = "Bash|PowerShell|Monitor|Edit|MultiEdit|Write|NotebookEdit";
        json!({"PreToolUse": [{"matcher": matcher, "hookCallbackIds": ["before-call"]}]})
    }

    fn before_call(&mut self, id: &str, request: &Value, out: &mut Output) {
        let input = &request["input"];
        // The shell stays where a `cd` left it. A request does not say where that is, but a hook's input does.
        if input["tool_input"]["command"].is_string() {
            self.folders.insert(text(request, "tool_use_id").to_owned(), text(input, "cwd").to_owned());
            self.folders.drain(..self.folders.len().saturating_sub(MAX_FOLDERS));
        }
        if self.memory.may_be_written(input) {
            out.signal(Signal::Memorizing { id: id.to_owned() });
        } else {
            respond(id, &json!({}), out);
        }
    }

    pub fn let_memorize(id: &str, must_ask: bool, out: &mut Output) {
        respond(id, &memory::decision(must_ask), out);
    }

    pub fn open(&mut self, line: &Value, out: &mut Output) {
        let (id, request) = (text(line, "request_id"), &line["request"]);
        let refuse = |error: &str, out: &mut Output| {
            let response = json!({"subtype": "error", "request_id": id, "error": error});
            out.send(&json!({"type": "control_response", "response": response}));
        };
        if request["subtype"] == "hook_callback" {
            return self.before_call(id, request, out);
        }
        if request["subtype"] != "can_use_tool" {
            return refuse("not supported by this client", out);
        }
        // A request whose input was cut short is refused: an approval sends the input back, and the tool would run on
        // the rest.
        if framing::is_cut(&request["input"]) {
            return refuse(&format!("the input is too large: a request may hold {} values", framing::MAX_VALUES), out);
        }
        if self.inputs.insert(id.to_owned(), request["input"].clone()).is_none() {
            let folder = self.folders.shift_remove(text(request, "tool_use_id"));
            let subject = subject(id, request, folder, &self.memory);
            out.emit(Event::Request(Box::new(Request { id: id.to_owned(), subject })));
        }
    }

    pub fn answer(&mut self, id: &str, answer: &Answer, out: &mut Output) {
        let Some(mut input) = self.inputs.shift_remove(id) else { return };
        let decision = match answer {
            Answer::Allow | Answer::AllowAlways => json!({"behavior": "allow", "updatedInput": input}),
            Answer::Chosen { answers } => {
                let questions = list(&input, "questions").iter().map(|question| text(question, "question"));
                let chosen: Value = questions.zip(answers.iter().map(|labels| labels.join(", "))).collect();
                if let Some(input) = input.as_object_mut() {
                    input.insert("answers".to_owned(), chosen);
                }
                json!({"behavior": "allow", "updatedInput": input})
            }
            Answer::Deny { message: Some(message) } | Answer::Feedback { text: message } => {
                json!({"behavior": "deny", "message": message})
            }
            Answer::Deny { message: None } | Answer::Unavailable => {
                json!({"behavior": "deny", "message": "The user did not allow this."})
            }
        };
        respond(id, &decision, out);
    }

    pub fn withdraw(&mut self, id: &str, out: &mut Output) {
        if self.inputs.shift_remove(id).is_some() {
            out.emit(Event::Withdrawn { id: id.to_owned() });
        }
    }

    /// Withdraws the open requests. Each is also denied, because an interrupt does not reach every subagent that may be
    /// asking.
    pub fn withdraw_all(&mut self, out: &mut Output) {
        while let Some(id) = self.inputs.keys().next().cloned() {
            self.answer(&id, &Answer::Deny { message: None }, out);
            out.emit(Event::Withdrawn { id });
        }
    }
}

fn respond(id: &str, response: &Value, out: &mut Output) {
    let response = json!({"subtype": "success", "request_id": id, "response": response});
    out.send(&json!({"type": "control_response", "response": response}));
}

fn subject(id: &str, request: &Value, folder: Option<String>, memory: &Memory) -> Subject {
    let input = &request["input"];
    match text(request, "tool_name") {
        "AskUserQuestion" => Subject::Questions { questions: list(input, "questions").iter().map(question).collect() },
        // Without a plan file, the model gives its plan in the reply.
        "ExitPlanMode" => {
            let plan = input["plan"].as_str();
            Subject::Plan {
                plan: plan.unwrap_or("The plan is in the reply above.").to_owned(),
                in_reply: plan.is_none(),
            }
        }
        name => {
            let call = request["tool_use_id"].as_str().unwrap_or(id);
            let mut input = input.clone();
            if let Some((input, folder)) = input.as_object_mut().zip(folder) {
                input.insert("cwd".to_owned(), folder.into());
            }
            let tool = Tool { caution: caution(name, request, memory), ..tools::describe(call, name, input) };
            Subject::Permission { tool: Box::new(tool) }
        }
    }
}

/// Why the CLI asks, as a `can_use_tool` request tells it.
#[apply(_ => #[serde(default, deserialize_with = "or_default")])]
#[derive(Default, Deserialize)]
struct Grounds<'a> {
    decision_reason_type: &'a str,
    decision_reason: &'a str,
    matched_ask_rule: Value,
    requires_user_interaction: bool,
    /// For a line of several commands the reason is another, and only this field shows that a safety check fired.
    classifier_approvable: Option<bool>,
}

fn caution(name: &str, request: &Value, memory: &Memory) -> Caution {
    let grounds: Grounds = lenient::read(request);
    let (reason, approvable) = (grounds.decision_reason_type, grounds.classifier_approvable);
    let is_our_hook = grounds.decision_reason == memory::REASON;
    // The preset has rules of its own for worktrees, so that the session decides about them.
    let is_our_rule = matches!(name, "EnterWorktree" | "ExitWorktree")
        || (name == "Agent" && request["input"]["isolation"] == "worktree")
        || is_our_hook;
    if grounds.requires_user_interaction || approvable == Some(false) {
        Caution::Dangerous
    } else if (matches!(reason, "rule" | "hook") || !grounds.matched_ask_rule.is_null()) && !is_our_rule {
        Caution::AskRule
    } else if reason == "safetyCheck" || approvable.is_some() {
        Caution::Sensitive
    } else if is_our_hook && memory.holds(text(&request["input"], "file_path")) {
        Caution::Memory
    } else {
        Caution::None
    }
}
