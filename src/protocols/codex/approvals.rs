//! What Codex asks of its client, and the answers.

use serde::Deserialize;
use serde_json::{Value, json};

use super::items::{self, Items};
use crate::common::events::{Answer, Caution, Subject, Tool, ToolStatus};
use crate::protocols::lenient::{self, apply, nonempty, or_default};
use crate::protocols::rpc::{list, question};

pub enum ResponseKind {
    Decision,
    /// With the sandbox permissions asked for.
    Grant(Value),
    /// With the card that keeps the questions and their answers, for which Codex has no item.
    Answers(Vec<Asked>, Box<Tool>),
    Elicitation,
}

#[apply(_ => #[serde(default, deserialize_with = "or_default")])]
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Asked {
    id: String,
    question: String,
    is_secret: bool,
}

/// The fields that are used of any request.
#[apply(_ => #[serde(default, deserialize_with = "or_default")])]
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Params<'a> {
    thread_id: &'a str,
    item_id: &'a str,
    reason: &'a str,
    command: Option<&'a str>,
    cwd: Value,
    additional_permissions: Value,
    network_approval_context: Value,
    grant_root: &'a str,
    permissions: Value,
    questions: Value,
    server_name: &'a str,
    message: &'a str,
}

impl ResponseKind {
    pub fn card(&self) -> Option<Box<Tool>> {
        if let Self::Answers(_, card) = self { Some(card.clone()) } else { None }
    }

    pub fn answered_card(self, answer: &Answer) -> Option<Box<Tool>> {
        let Self::Answers(asked, card) = self else { return None };
        let Answer::Chosen { answers } = answer else {
            return Some(Box::new(Tool { status: ToolStatus::Failed, ..*card }));
        };
        let line = |(asked, labels): (&Asked, &Vec<String>)| {
            format!("{}\n→ {}", asked.question, if asked.is_secret { "••••".to_owned() } else { labels.join(", ") })
        };
        let output = asked.iter().zip(answers).map(line).collect::<Vec<_>>().join("\n");
        Some(Box::new(Tool { status: ToolStatus::Done, output: output.into(), ..*card }))
    }

    pub fn response(&self, answer: &Answer) -> Value {
        let allowed = matches!(answer, Answer::Allow | Answer::AllowAlways);
        let verdict = if allowed { "accept" } else { "decline" };
        match self {
            Self::Decision => json!({ "decision": verdict }),
            Self::Grant(asked) => {
                json!({ "permissions": if allowed { asked.clone() } else { json!({}) }, "scope": "turn" })
            }
            Self::Elicitation => json!({ "action": verdict, "content": allowed.then(|| json!({})) }),
            Self::Answers(asked, _) => {
                let chosen = if let Answer::Chosen { answers } = answer { answers.as_slice() } else { &[] };
                let answers = asked.iter().zip(chosen).map(|(asked, labels)| (&asked.id, json!({ "answers": labels })));
                json!({ "answers": answers.collect::<Value>() })
            }
        }
    }

    pub fn refusal(&self) -> Value {
        self.response(&Answer::Deny { message: None })
    }
}

/// None for a method that we do not serve. Without a subject, the request cannot be put to a person.
pub fn read(method: &str, params: &Value, items: &Items) -> Option<(ResponseKind, Option<Subject>)> {
    let request: Params = lenient::read(params);
    let id = request.item_id.to_owned();
    let described = |name: &str, title: &str, input: &Value| Tool {
        id: id.clone(),
        name: name.to_owned(),
        title: nonempty(title).unwrap_or_else(|| name.to_owned()),
        input: Some(input.clone()),
        ..Tool::default()
    };
    let (form, tool) = match method {
        "item/commandExecution/requestApproval" => {
            let tool = match request.command {
                Some(command) => {
                    let terms = [
                        ("cwd", &request.cwd),
                        ("additionalPermissions", &request.additional_permissions),
                        ("networkApprovalContext", &request.network_approval_context),
                    ];
                    let terms = terms.into_iter().filter(|(_, value)| !value.is_null());
                    let input = Some(terms.map(|(key, value)| (key, value.clone())).collect());
                    let is_by_rule = request.reason.contains("` requires approval");
                    let caution = if is_by_rule { Caution::AskRule } else { Caution::None };
                    // A command that asks for further permissions or for the network gains only that, inside the sandbox.
                    let leaves_sandbox =
                        request.additional_permissions.is_null() && request.network_approval_context.is_null();
                    Tool {
                        input,
                        caution,
                        leaves_sandbox,
                        reason: nonempty(request.reason),
                        ..items::command(id.clone(), command)
                    }
                }
                None => described("network_access", request.reason, &request.network_approval_context),
            };
            (ResponseKind::Decision, tool)
        }
        "item/fileChange/requestApproval" => {
            let started = items.running(request.thread_id, &id).cloned();
            let mut tool = started.unwrap_or_else(|| described("apply_patch", request.reason, params));
            tool.paths.extend(nonempty(request.grant_root));
            tool.reason = nonempty(request.reason);
            (ResponseKind::Decision, tool)
        }
        "item/permissions/requestApproval" => {
            let asked = &request.permissions;
            (ResponseKind::Grant(asked.clone()), described("request_permissions", request.reason, asked))
        }
        "item/tool/requestUserInput" => {
            let asked: Vec<Asked> = list(&request.questions).map(lenient::read).collect();
            let card =
                described("request_user_input", asked.first().map_or("", |first| &first.question), &request.questions);
            let questions = list(&request.questions).map(question).collect();
            return Some((ResponseKind::Answers(asked, Box::new(card)), Some(Subject::Questions { questions })));
        }
        // A form with no fields is how Codex asks before an MCP tool runs.
        "mcpServer/elicitation/request" => {
            if !params["requestedSchema"]["properties"].as_object().is_some_and(serde_json::Map::is_empty) {
                return Some((ResponseKind::Elicitation, None));
            }
            let name = format!("mcp__{}", request.server_name);
            let input = &params["_meta"]["tool_params"];
            // The request does not name its call, whose card is to show a refusal.
            let id = items.only_call(&format!("{name}__"), input).unwrap_or_default();
            (ResponseKind::Elicitation, Tool { id, ..described(&name, request.message, input) })
        }
        _ => return None,
    };
    Some((form, Some(Subject::Permission { tool: Box::new(tool) })))
}
