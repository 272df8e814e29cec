//! The output of `codex exec --json`.

use serde::Deserialize;
use serde_json::Value;

use crate::causes::ReportedError;
use crate::common::events::{Event, Finish, NoticeKind, Todo, TodoStatus, Tool, ToolKind, ToolStatus, Usage};
use crate::common::failure::{Failure, Stage};
use crate::protocols::{Output, notices};

#[derive(Deserialize)]
struct Line {
    #[serde(rename = "type")]
    kind: String,
    item: Option<Item>,
    usage: Option<Tokens>,
    message: Option<String>,
    #[serde(default)]
    error: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Item {
    id: String,
    #[serde(rename = "type")]
    kind: String,
    #[serde(alias = "message")]
    text: String,
    status: String,
    command: Option<String>,
    aggregated_output: Option<String>,
    exit_code: Option<i32>,
    changes: Vec<Change>,
    query: String,
    server: String,
    tool: String,
    arguments: Option<Value>,
    items: Vec<Step>,
}

#[derive(Deserialize)]
struct Step {
    text: String,
    completed: bool,
}

#[derive(Deserialize)]
struct Change {
    path: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens {
    /// Includes the two counts below.
    input_tokens: u64,
    cached_input_tokens: u64,
    cache_write_input_tokens: u64,
    output_tokens: u64,
}

#[derive(Default)]
pub struct Reader {
    answered: bool,
    /// The last `error` line. It is often only a retry, so it counts as the failure only if the turn never ends.
    error: Option<String>,
}

impl Reader {
    /// Returns how the turn ended, if this line ends it.
    pub fn read(&mut self, text: &str, out: &mut Output) -> Option<Finish> {
        let Ok(line) = serde_json::from_str::<Line>(text) else {
            out.noise(text);
            return None;
        };
        match (line.kind.as_str(), line.item) {
            ("item.started" | "item.updated", Some(item)) if item.kind == "todo_list" => {
                let status = |completed| if completed { TodoStatus::Completed } else { TodoStatus::Pending };
                let todos =
                    item.items.into_iter().map(|Step { text, completed }| Todo { text, status: status(completed) });
                notices::todo_list(todos.collect(), out);
            }
            ("item.started", Some(item)) => tool(item, false, out),
            ("item.completed", Some(item)) => self.completed(item, out),
            ("error", _) => {
                self.error = line.message;
                if let Some(retry) = self.error.as_ref().filter(|message| message.starts_with("Reconnecting")) {
                    out.emit(Event::notice(NoticeKind::Retry, retry));
                }
            }
            ("turn.completed", _) => {
                if let Some(tokens) = line.usage {
                    out.emit(Event::Usage(tokens.into()));
                }
                return Some(Finish::Done);
            }
            ("turn.failed", _) => {
                let message = line.error["message"].as_str().or(self.error.as_deref());
                return Some(failure(message.unwrap_or("the turn failed without a message")).into());
            }
            ("thread.started" | "turn.started" | "item.updated", _) => {}
            _ => out.noise(text),
        }
        None
    }

    pub fn last_error(&self) -> Option<Failure> {
        self.error.as_deref().map(failure)
    }

    fn completed(&mut self, item: Item, out: &mut Output) {
        match item.kind.as_str() {
            "agent_message" | "reasoning" if item.text.is_empty() => {}
            "agent_message" => {
                let gap = if std::mem::replace(&mut self.answered, true) { "\n\n" } else { "" };
                self.error = None;
                out.emit(Event::Text { text: format!("{gap}{}", item.text) });
            }
            "reasoning" => out.emit(Event::Reasoning { text: item.text }),
            "error" => out.noise(&item.text),
            _ => tool(item, true, out),
        }
    }
}

fn failure(message: &str) -> Failure {
    ReportedError::worded(message).failure(Stage::Turn)
}

fn tool(item: Item, ended: bool, out: &mut Output) {
    let paths: Vec<_> = item.changes.into_iter().map(|change| change.path).collect();
    let (kind, title) = match item.kind.as_str() {
        "command_execution" => (ToolKind::Execute, item.command.clone().unwrap_or_default()),
        "file_change" => (ToolKind::Edit, format!("Edit {}", paths.join(", "))),
        "web_search" => (ToolKind::Fetch, format!("Search {}", item.query)),
        "mcp_tool_call" => (ToolKind::Other, format!("{} {}", item.server, item.tool)),
        "collab_tool_call" => (ToolKind::Delegate, item.tool),
        _ => return,
    };
    out.emit(Event::Tool(Box::new(Tool {
        id: item.id,
        name: item.kind,
        kind,
        title: title.lines().next().unwrap_or_default().to_owned(),
        status: match item.status.as_str() {
            _ if !ended => ToolStatus::Running,
            "failed" | "declined" => ToolStatus::Failed,
            _ => ToolStatus::Done,
        },
        command: item.command,
        paths,
        input: item.arguments,
        output: item.aggregated_output.filter(|_| ended).into(),
        exit_code: item.exit_code,
        ..Tool::default()
    })));
}

impl From<Tokens> for Usage {
    fn from(tokens: Tokens) -> Self {
        let cached = tokens.cached_input_tokens.saturating_add(tokens.cache_write_input_tokens);
        Self {
            input_tokens: tokens.input_tokens.saturating_sub(cached),
            output_tokens: tokens.output_tokens,
            cache_read_tokens: tokens.cached_input_tokens,
            cache_write_tokens: tokens.cache_write_input_tokens,
            ..Usage::default()
        }
    }
}
