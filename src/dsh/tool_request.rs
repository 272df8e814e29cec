//! What one of dsh's own tools asks of the user in a subagent, and what the tool is told of the answer.

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::oneshot;
use ts_rs::TS;

use super::dialog::PanelAnswer;
use crate::actors::subagent::{Asking, Subagents, Update};
use crate::common::events::{Answer, Choice, Question, Request, Subject, Tool, ToolKind, ToolStatus};

/// Takes the place of dsh's word to a subagent that nobody can be asked.
pub const CONTEXT: &str = "You are a delegated subagent. A request for approval, or a question, goes to the user. If it is \
                           refused, do not try another way to the same effect: go on with the rest of your task, and \
                           say in your reply what you left undone.";

#[derive(Debug, Deserialize, TS)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
#[ts(export, export_to = "dialog.ts")]
pub enum ToolRequest {
    Approval {
        tool_name: String,
        #[ts(optional)]
        reason: Option<String>,
        /// Those of the call, as JSON text.
        #[ts(optional)]
        arguments: Option<String>,
    },
    /// A call of `ask_user_question`.
    Questions {
        #[ts(type = "unknown")]
        arguments: Questions,
    },
}

#[derive(Debug, Deserialize)]
pub struct Questions {
    questions: Vec<ToolQuestion>,
}

#[derive(Debug, Deserialize)]
struct ToolQuestion {
    id: String,
    question: String,
    header: Option<String>,
    #[serde(default)]
    options: Vec<Choice>,
    #[serde(default)]
    multi_select: bool,
}

/// A call of one of dsh's own tools, as it begins or ends.
#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "dialog.ts", optional_fields)]
pub struct ToolCall {
    id: String,
    name: String,
    command: Option<String>,
    path: Option<String>,
    status: ToolStatus,
    exit_code: Option<i32>,
}

impl ToolCall {
    pub fn tool(self) -> Tool {
        let Self { id, name, command, path, status, exit_code } = self;
        Tool { id, status, exit_code, paths: path.iter().cloned().collect(), ..dsh_tool(&name, command, path) }
    }
}

fn dsh_tool(name: &str, command: Option<String>, path: Option<String>) -> Tool {
    let kind = match name {
        "bash" | "pwsh" => ToolKind::Execute,
        "write" | "edit" => ToolKind::Edit,
        _ => ToolKind::Other,
    };
    let command = command.filter(|_| kind == ToolKind::Execute);
    let title = command.clone().or(path.map(|path| format!("{name} {path}"))).unwrap_or_else(|| name.into());
    Tool { name: name.into(), kind, title, command, ..Tool::default() }
}

impl ToolRequest {
    /// Gives the outcome of an approval or the value of a call, or else the error for the model. The request is open
    /// under `id` until it is answered or withdrawn.
    pub fn ask(
        self,
        subagents: &Subagents,
        session: &str,
        id: String,
    ) -> impl Future<Output = Result<Value, String>> + use<> {
        let (subject, (answered, answer)) = (self.subject(), oneshot::channel());
        let unanswered = Update::Denied(format!("{}\nNo person answered.", subject.refused().en));
        let (tree, asker) = (subagents.clone(), session.to_owned());
        let reply = Box::new(move |answer| {
            if answer == Answer::Unavailable {
                tree.update(&asker, unanswered);
            }
            _ = answered.send(answer);
        });
        subagents.update(session, Update::Asks(Asking { request: Request { id, subject }, remembers: false, reply }));
        async move { self.outcome(answer.await.ok()) }
    }

    fn subject(&self) -> Subject {
        match self {
            Self::Approval { tool_name, reason, arguments } => {
                let input: Option<Value> = arguments.as_deref().and_then(|text| serde_json::from_str(text).ok());
                let field = |name: &str| Some(input.as_ref()?.get(name)?.as_str()?.to_owned());
                let tool = Tool {
                    folder: field("workdir"),
                    leaves_sandbox: field("sandbox_permissions").is_some(),
                    reason: reason.clone(),
                    input: input.clone(),
                    ..dsh_tool(tool_name, field("command"), field("file_path"))
                };
                Subject::Permission { tool: Box::new(tool) }
            }
            Self::Questions { arguments } => {
                let questions = arguments.questions.iter().map(|it| Question {
                    question: it.question.clone(),
                    header: it.header.clone(),
                    options: it.options.clone(),
                    multi_select: it.multi_select,
                });
                Subject::Questions { questions: questions.collect() }
            }
        }
    }

    /// Without an answer, the request was withdrawn.
    fn outcome(self, answer: Option<Answer>) -> Result<Value, String> {
        match (self, answer) {
            (Self::Approval { .. }, Some(Answer::Allow | Answer::AllowAlways)) => Ok("allowed-once".into()),
            (Self::Approval { .. }, Some(Answer::Unavailable)) => Ok("unavailable".into()),
            (Self::Approval { .. }, Some(_)) => Ok("rejected".into()),
            (Self::Approval { .. }, None) => Ok("cancelled".into()),
            (Self::Questions { arguments }, Some(Answer::Chosen { answers })) => {
                let answers = arguments.questions.into_iter().zip(answers).map(|(question, said)| {
                    let is_offered = |text: &String| question.options.iter().any(|choice| choice.label == *text);
                    let (selected, mut typed): (Vec<_>, Vec<_>) = said.into_iter().partition(is_offered);
                    PanelAnswer { id: question.id, selected, custom: typed.pop() }
                });
                Ok(json!({ "answers": answers.collect::<Vec<_>>() }))
            }
            (Self::Questions { .. }, _) => {
                Err(format!("The user did not answer. Use your own judgement. {}", Answer::CARRY_ON))
            }
        }
    }
}
