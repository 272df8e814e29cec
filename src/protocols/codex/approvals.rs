//! What Codex asks of its client, and the answers.

use serde_json::{Value, json};

use super::items::{self, Items};
use crate::common::events::{Answer, Caution, Subject, Tool, ToolStatus};
use crate::protocols::rpc::{list, question, text};

pub enum Form {
    Decision,
    /// With the sandbox permissions asked for.
    Grant(Value),
    /// With the card that keeps the questions and their answers, for which Codex has no item.
    Answers(Vec<Asked>, Box<Tool>),
    Elicitation,
}

pub struct Asked {
    id: String,
    question: String,
    is_secret: bool,
}

impl Form {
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
        Some(Box::new(Tool { status: ToolStatus::Done, output: Some(output), ..*card }))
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
pub fn read(method: &str, params: &Value, items: &Items) -> Option<(Form, Option<Subject>)> {
    let id = text(&params["itemId"]).unwrap_or_default();
    let described = |name: &str, title: &Value, input: &Value| Tool {
        id: id.clone(),
        name: name.to_owned(),
        title: text(title).unwrap_or_else(|| name.to_owned()),
        input: Some(input.clone()),
        ..Tool::default()
    };
    let (form, tool) = match method {
        "item/commandExecution/requestApproval" => {
            let tool = match params["command"].as_str() {
                Some(command) => {
                    let terms =
                        ["cwd", "additionalPermissions", "networkApprovalContext"].map(|key| (key, &params[key]));
                    let terms = terms.into_iter().filter(|(_, value)| !value.is_null());
                    let input = Some(terms.map(|(key, value)| (key, value.clone())).collect());
                    let is_by_rule =
                        params["reason"].as_str().is_some_and(|reason| reason.contains("` requires approval"));
                    let caution = if is_by_rule { Caution::AskRule } else { Caution::None };
                    // With either, it stays in the sandbox and gains only what they name.
                    let leaves_sandbox =
                        params["additionalPermissions"].is_null() && params["networkApprovalContext"].is_null();
                    Tool {
                        input,
                        caution,
                        leaves_sandbox,
                        reason: text(&params["reason"]),
                        ..items::command(id.clone(), command)
                    }
                }
                None => described("network_access", &params["reason"], &params["networkApprovalContext"]),
            };
            (Form::Decision, tool)
        }
        "item/fileChange/requestApproval" => {
            let started = items.running(&params["threadId"], &id).cloned();
            let mut tool = started.unwrap_or_else(|| described("apply_patch", &params["reason"], params));
            tool.paths.extend(text(&params["grantRoot"]));
            tool.reason = text(&params["reason"]);
            (Form::Decision, tool)
        }
        "item/permissions/requestApproval" => {
            let asked = &params["permissions"];
            (Form::Grant(asked.clone()), described("request_permissions", &params["reason"], asked))
        }
        "item/tool/requestUserInput" => {
            let asked = list(&params["questions"]).map(|question| Asked {
                id: text(&question["id"]).unwrap_or_default(),
                question: text(&question["question"]).unwrap_or_default(),
                is_secret: question["isSecret"] == true,
            });
            let card = described("request_user_input", &params["questions"][0]["question"], &params["questions"]);
            let questions = list(&params["questions"]).map(question).collect();
            return Some((Form::Answers(asked.collect(), Box::new(card)), Some(Subject::Questions { questions })));
        }
        // A form with no fields is how Codex asks before an MCP tool runs.
        "mcpServer/elicitation/request" => {
            if !params["requestedSchema"]["properties"].as_object().is_some_and(serde_json::Map::is_empty) {
                return Some((Form::Elicitation, None));
            }
            let name = format!("mcp__{}", params["serverName"].as_str().unwrap_or_default());
            let input = &params["_meta"]["tool_params"];
            // The request does not name its call, whose card is to show a refusal.
            let id = items.only_call(&format!("{name}__"), input).unwrap_or_default();
            (Form::Elicitation, Tool { id, ..described(&name, &params["message"], input) })
        }
        _ => return None,
    };
    Some((form, Some(Subject::Permission { tool: Box::new(tool) })))
}
