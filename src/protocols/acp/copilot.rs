//! Over plain ACP, Copilot CLI names no tool and passes off its errors and its subagents' words as the reply. The events
//! of its own session, to which a client can subscribe, tell these apart. Each comes just before its ACP counterpart.

use std::collections::{HashMap, HashSet, VecDeque};

use serde::Deserialize;
use serde_json::{Value, json};

use super::Acp;
use super::usage::Counts;
use crate::causes::{ReportedError, readable};
use crate::common::events::{Caution, Event, NoticeKind, Subject};
use crate::common::failure::{Failure, Stage};
use crate::protocols::Output;
use crate::protocols::lenient::{self, apply, or_default};
use crate::protocols::rpc::{list, text};

pub const EVENT: &str = "github.com/copilot/sessionEvent";

/// For the `_meta` of the client's capabilities.
pub fn subscription() -> Value {
    let events = [
        "assistant.message_delta",
        "assistant.usage",
        "model.call_failure",
        "permission.requested",
        "session.error",
        "session.info",
        "session.warning",
        "tool.execution_start",
    ];
    json!({ "github.com/copilot": { "events": events } })
}

/// What the events have said of this turn.
#[derive(Default)]
pub struct Events {
    /// The name of each call's tool, by the call's id.
    names: HashMap<String, String>,
    /// The calls that an administrator's `ask` rule wants a person to decide.
    ruled: HashSet<String>,
    /// The texts that are about to come as chunks, and are no part of the reply.
    asides: VecDeque<String>,
    /// Copilot CLI reports a failed turn as one that ended well.
    pub failure: Option<Failure>,
}

#[apply(_ => #[serde(default, deserialize_with = "or_default")])]
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Data<'a> {
    tool_call_id: &'a str,
    tool_name: &'a str,
    delta_content: &'a str,
    message: &'a str,
    error_message: &'a str,
    status_code: Option<i64>,
    input_tokens: u64,
    output_tokens: u64,
    cache_read_tokens: u64,
    cache_write_tokens: u64,
}

impl Events {
    pub fn takes_aside(&mut self, text: &str) -> bool {
        self.asides.iter().position(|aside| aside == text).and_then(|at| self.asides.remove(at)).is_some()
    }

    /// Gives an update the tool's name, and its result in the usual fields.
    pub fn complete(&self, update: &mut Value) {
        let Some(fields) = update.as_object_mut() else { return };
        // A title must not pass for the name, since the model writes it.
        let name = fields.get("toolCallId").and_then(|id| self.names.get(id.as_str()?)).map_or("tool", String::as_str);
        fields.insert("name".into(), name.into());
        // It guesses the kind of an MCP server's tool, `server-tool`, from words in the name.
        if name.contains('-') {
            fields.insert("kind".into(), "other".into());
        }
        let Some(result) = fields.get_mut("rawOutput") else { return };
        let said = result["content"].as_str().or(result["message"].as_str()).unwrap_or_default();
        let exit = list(&result["contents"]).find(|part| part["type"] == "shell_exit");
        *result = match exit {
            Some(exit) => {
                let output = said.rsplit_once("<shellId: ").map_or(said, |(output, _)| output);
                json!({ "output": output, "exitCode": exit["exitCode"] })
            }
            None => said.into(),
        };
    }

    /// A request describes the step that needs leave, such as reaching a path. What is judged is the whole call.
    pub fn complete_request(&self, params: &mut Value) {
        let Some(request) = params.get_mut("toolCall") else { return };
        if request["toolCallId"].as_str().is_some_and(|id| self.names.contains_key(id)) {
            // For a file that a patch moves, only the diff says where it comes from.
            let diff = request["rawInput"]["diff"].as_str().filter(|_| request["title"] == "Move and update file");
            let source = diff.and_then(|diff| diff.lines().find_map(|line| line.strip_prefix("--- a")));
            let source = source.map(|path| json!({ "path": path }));
            let locations: Value = list(&request["locations"]).cloned().chain(source).collect();
            *request = json!({ "toolCallId": request["toolCallId"], "locations": locations });
        }
        self.complete(request);
    }

    pub fn add_caution(&self, subject: &mut Subject) {
        if let Subject::Permission { tool } = subject
            && self.ruled.contains(&tool.id)
        {
            tool.caution = Caution::AskRule;
        }
    }
}

impl Acp {
    pub(super) fn on_copilot_event(&mut self, event: &Value, out: &mut Output) {
        let is_in_turn = self.in_turn();
        let Some(events) = self.copilot.as_mut().filter(|_| is_in_turn) else { return };
        let (data, is_subagent): (Data, _) = (lenient::read(&event["data"]), event["agentId"].is_string());
        match event["type"].as_str().unwrap_or_default() {
            "assistant.message_delta" if is_subagent => events.asides.push_back(data.delta_content.to_owned()),
            "tool.execution_start" => _ = events.names.insert(data.tool_call_id.to_owned(), data.tool_name.to_owned()),
            "permission.requested" if event["data"]["permissionRequest"]["managedApprovalRequired"] == true => {
                events.ruled.extend(text(&event["data"]["permissionRequest"]["toolCallId"]));
            }
            "assistant.usage" => {
                events.failure.take_if(|_| !is_subagent);
                let cached = (data.cache_read_tokens, data.cache_write_tokens);
                self.meter
                    .request(Counts::with_cached_input(data.input_tokens, data.output_tokens, cached).usage(), out);
            }
            "model.call_failure" if !is_subagent && !self.cancelled => {
                let status = data.status_code.map(|status| format!("HTTP {status}: ")).unwrap_or_default();
                self.on_failed_request(status + &readable(data.error_message), out);
            }
            "session.info" => events.asides.push_back(format!("Info: {}", data.message)),
            "session.warning" => {
                events.asides.push_back(format!("Warning: {}", data.message));
                out.emit(Event::notice(NoticeKind::Other, data.message));
            }
            "session.error" => {
                events.asides.push_back(format!("Error: {}", data.message));
                if !is_subagent {
                    let error = ReportedError { status: data.status_code, ..ReportedError::worded(data.message) };
                    events.failure = Some(error.failure(Stage::Turn));
                }
            }
            _ => {}
        }
    }
}
