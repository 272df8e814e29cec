//! How an agent's tool call is stored in a dsh session: as a call of a tool that runs nothing. The page draws it as a card.

use serde::Serialize;
use serde_json::Value;
use ts_rs::TS;

use crate::common::events::{Diff, Refusal, Todo, Tool, ToolKind, ToolStatus};
use crate::common::words::{Words, words};

pub const MIRROR_TOOL: &str = "agent_tool";

/// The call's arguments. `title` comes first because dsh's own row shows the first string.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[ts(export, export_to = "cards.ts", optional_fields)]
pub struct CardCall {
    title: String,
    /// The agent's own name for the tool.
    tool: String,
    kind: ToolKind,
    /// The agent's own id for the call.
    id: String,
    /// The agent's folder, if that is in a worktree. The page shows paths from there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) worktree: Option<String>,
    #[serde(flatten)]
    details: CardDetails,
    /// Only where there is no command, no diff and no todo list.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(type = "unknown", optional)]
    input: Option<Value>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[ts(export, export_to = "cards.ts", optional_fields)]
struct CardDetails {
    #[serde(skip_serializing_if = "Option::is_none")]
    command: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    paths: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    diffs: Option<Vec<Diff>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    todos: Option<Vec<Todo>>,
}

/// The result's `meta`: what was learnt after the call began.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "cards.ts", optional_fields)]
pub struct CardMeta {
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<String>,
    #[serde(flatten)]
    details: CardDetails,
    failed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    exit_code: Option<i32>,
    /// Why a failed call was never made.
    #[serde(skip_serializing_if = "Option::is_none")]
    refused: Option<Refusal>,
    /// The tool was still running when the agent went on. A later card with the same `id` has its result.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[ts(as = "Option<bool>", optional)]
    pending: bool,
    /// Where the result's text is a note of ours, its translation. dsh's log has room for one text only.
    #[serde(rename = "outputZh", skip_serializing_if = "Option::is_none")]
    translation: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[ts(export, export_to = "cards.ts")]
pub struct CardResult {
    pub text: String,
    pub meta: CardMeta,
}

impl From<&Tool> for CardCall {
    fn from(tool: &Tool) -> Self {
        let is_described = tool.command.is_some() || !tool.diffs.is_empty() || tool.todos.is_some();
        Self {
            title: if tool.title.is_empty() { &tool.name } else { &tool.title }.clone(),
            tool: tool.name.clone(),
            kind: tool.kind,
            id: tool.id.clone(),
            worktree: None,
            details: CardDetails {
                command: tool.command.clone(),
                paths: (!tool.paths.is_empty()).then(|| tool.paths.clone()),
                diffs: (!tool.diffs.is_empty()).then(|| tool.diffs.clone()),
                todos: tool.todos.clone(),
            },
            input: if is_described { None } else { tool.input.clone() },
        }
    }
}

impl CardResult {
    /// `shown` is the call as dsh has logged it.
    pub fn new(tool: &Tool, shown: &CardCall, turn_goes_on: bool) -> Self {
        let CardCall { title, details: now, .. } = tool.into();
        let is_running = tool.status == ToolStatus::Running;
        let failed = tool.status == ToolStatus::Failed || (is_running && !turn_goes_on);
        let note = |Words { en, zh }| (en, Some(zh));
        let (text, translation) = match tool.output.text().filter(|output| !output.is_empty()) {
            _ if is_running && turn_goes_on => {
                note(words!("Still running. The result follows further down.", "仍在运行，结果见下方。"))
            }
            _ if is_running => note(words!("The turn ended without a result.", "这一轮已结束，没有结果。")),
            Some(output) => (output.to_owned(), tool.output.translation().map(str::to_owned)),
            // Some providers refuse a history with an empty tool result.
            None if failed => note(words!("Failed, with no output.", "失败，无输出。")),
            None => note(words!("Done, with no output.", "已完成，无输出。")),
        };
        let meta = CardMeta {
            title: if_changed(Some(title), Some(&shown.title)),
            details: CardDetails {
                command: if_changed(now.command, shown.details.command.as_ref()),
                paths: if_changed(now.paths, shown.details.paths.as_ref()),
                diffs: if_changed(now.diffs, shown.details.diffs.as_ref()),
                todos: if_changed(now.todos, shown.details.todos.as_ref()),
            },
            failed,
            exit_code: tool.exit_code,
            refused: tool.refused,
            pending: is_running && turn_goes_on,
            translation,
        };
        Self { text, meta }
    }
}

fn if_changed<T: PartialEq>(now: Option<T>, shown: Option<&T>) -> Option<T> {
    now.filter(|now| Some(now) != shown)
}
