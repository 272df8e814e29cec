//! The items that are tool calls.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

use crate::common::events::{Basis, Diff, Event, Tool, ToolKind, ToolStatus};
use crate::common::flat_words::ToolOutput;
use crate::protocols::Output;
use crate::protocols::lenient::{self, apply, nonempty, or_default};

/// Enough to show for a command that outlasts its turn. One that ends in time reports its whole output.
const EARLY_OUTPUT_BYTES: usize = 16 << 10;

/// The calls that have started and not ended, by thread and item id.
#[derive(Default)]
pub struct Items(IndexMap<(String, String), Running>);

struct Running {
    tool: Tool,
    outlasted_turn: bool,
}

impl Items {
    pub fn start(&mut self, thread: &str, tool: Tool) {
        self.0.insert((thread.to_owned(), tool.id.clone()), Running { tool, outlasted_turn: false });
    }

    pub fn end(&mut self, thread: &str, id: &str) {
        self.0.shift_remove(&(thread.to_owned(), id.to_owned()));
    }

    pub fn running(&self, thread: &str, id: &str) -> Option<&Tool> {
        self.0.get(&(thread.to_owned(), id.to_owned())).map(|running| &running.tool)
    }

    /// The id of the running call whose name begins with `prefix` and that has this input, if there is only one.
    pub fn only_call(&self, prefix: &str, input: &Value) -> Option<String> {
        let tools = self.0.values().map(|running| &running.tool);
        let mut alike = tools.filter(|tool| tool.name.starts_with(prefix) && tool.input.as_ref() == Some(input));
        alike.next().filter(|_| alike.next().is_none()).map(|tool| tool.id.clone())
    }

    pub fn add_output(&mut self, thread: &str, id: &str, more: &str) {
        if let Some(running) = self.0.get_mut(&(thread.to_owned(), id.to_owned())) {
            let output = running.tool.output.get_or_insert(ToolOutput::Text(String::new()));
            if let ToolOutput::Text(output) = output
                && output.len() < EARLY_OUTPUT_BYTES
            {
                output.push_str(more);
            }
        }
    }

    /// A slow command yields to the model and goes on in the background. Other calls end with their turn.
    pub fn end_turn(&mut self, thread: &str, shown: bool, out: &mut Output) {
        self.0.retain(|(owner, _), running| owner != thread || running.tool.kind == ToolKind::Execute);
        for (_, running) in self.0.iter_mut().filter(|((owner, _), _)| owner == thread) {
            if !std::mem::replace(&mut running.outlasted_turn, true) && shown {
                let so_far = std::mem::take(&mut running.tool.output);
                let output = format!("{}[still running in the background]", so_far.text().unwrap_or_default());
                let tool = Tool {
                    status: ToolStatus::Done,
                    output: output.into(),
                    outlasts_turn: true,
                    ..running.tool.clone()
                };
                out.emit(Event::Tool(Box::new(tool)));
            }
        }
    }

    pub fn forget_commands(&mut self, thread: &str) {
        self.0.retain(|(owner, _), _| owner != thread);
    }

    pub fn background_commands(&self) -> usize {
        self.0.values().filter(|running| running.outlasted_turn).count()
    }
}

/// The fields that are used of any item that is a tool call.
#[apply(_ => #[serde(default, deserialize_with = "or_default")])]
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Item<'a> {
    id: &'a str,
    #[serde(rename = "type")]
    item_type: &'a str,
    status: &'a str,
    command: &'a str,
    aggregated_output: &'a str,
    exit_code: Option<i32>,
    #[serde(borrow)]
    changes: Vec<FileChange<'a>>,
    server: &'a str,
    tool: &'a str,
    #[serde(borrow)]
    error: Message<'a>,
    #[serde(borrow)]
    result: McpResult<'a>,
    #[serde(borrow)]
    content_items: Vec<Part<'a>>,
    #[serde(borrow)]
    agents_states: IndexMap<&'a str, Message<'a>>,
    prompt: &'a str,
    kind: &'a str,
    agent_path: &'a str,
    query: &'a str,
    path: &'a str,
    revised_prompt: &'a str,
}

#[apply(_ => #[serde(default, deserialize_with = "or_default")])]
#[derive(Default, Deserialize)]
struct FileChange<'a> {
    path: &'a str,
    #[serde(borrow)]
    kind: ChangeKind<'a>,
    diff: &'a str,
}

#[apply(_ => #[serde(default, deserialize_with = "or_default")])]
#[derive(Default, Deserialize)]
struct ChangeKind<'a> {
    #[serde(rename = "type")]
    name: &'a str,
    move_path: &'a str,
}

#[apply(_ => #[serde(default, deserialize_with = "or_default")])]
#[derive(Default, Deserialize)]
struct McpResult<'a> {
    #[serde(borrow)]
    content: Vec<Part<'a>>,
}

#[apply(_ => #[serde(default, deserialize_with = "or_default")])]
#[derive(Default, Deserialize)]
struct Part<'a> {
    text: &'a str,
}

#[apply(_ => #[serde(default, deserialize_with = "or_default")])]
#[derive(Default, Deserialize)]
struct Message<'a> {
    message: &'a str,
}

/// None if the item is not a tool call.
pub fn tool(value: &Value, ended: bool) -> Option<Tool> {
    let item: Item = lenient::read(value);
    let id = nonempty(item.id)?;
    let plain = |name: &str, kind, title: &str| Tool {
        id: id.clone(),
        name: name.to_owned(),
        kind,
        title: title.lines().next().unwrap_or(name).to_owned(),
        input: value.get("arguments").cloned(),
        ..Tool::default()
    };
    let tool = match item.item_type {
        "commandExecution" => Tool {
            output: nonempty(item.aggregated_output).into(),
            exit_code: item.exit_code,
            ..command(id.clone(), item.command)
        },
        "fileChange" => {
            let changes = || item.changes.iter();
            let touched = changes().flat_map(|change| [change.path, change.kind.move_path]);
            let paths: Vec<_> = touched.filter_map(nonempty).collect();
            let title = changes().map(summary).collect::<Vec<_>>().join(", ");
            Tool { paths, diffs: changes().flat_map(diffs).collect(), ..plain("apply_patch", ToolKind::Edit, &title) }
        }
        "mcpToolCall" => {
            let (server, name) = (item.server, item.tool);
            let output =
                nonempty(item.error.message).or_else(|| joined(item.result.content.iter().map(|part| part.text)));
            Tool {
                output: output.into(),
                ..plain(&format!("mcp__{server}__{name}"), ToolKind::Other, &format!("{server}: {name}"))
            }
        }
        "dynamicToolCall" => Tool {
            output: joined(item.content_items.iter().map(|part| part.text)).into(),
            ..plain(item.tool, ToolKind::Other, "")
        },
        "collabAgentToolCall" => Tool {
            output: joined(item.agents_states.values().map(|state| state.message)).into(),
            ..plain(item.tool, ToolKind::Delegate, item.prompt)
        },
        "subAgentActivity" if item.kind == "started" => plain("spawn_agent", ToolKind::Delegate, item.agent_path),
        "webSearch" => plain("web_search", ToolKind::Fetch, item.query),
        "imageView" => Tool { paths: vec![item.path.to_owned()], ..plain("view_image", ToolKind::Read, item.path) },
        "imageGeneration" => plain("image_generation", ToolKind::Other, item.revised_prompt),
        "sleep" => plain("sleep", ToolKind::Other, ""),
        _ => return None,
    };
    let status = match item.status {
        _ if !ended => ToolStatus::Running,
        "failed" | "declined" | "interrupted" => ToolStatus::Failed,
        _ => ToolStatus::Done,
    };
    Some(Tool { status, ..tool })
}

/// Codex wraps what the model wrote in `bash -lc '...'`.
pub fn command(id: String, line: &str) -> Tool {
    let is_shell = |program: &str| {
        ["/bin/bash", "/bin/zsh", "/bin/sh"]
            .iter()
            .any(|shell| program.strip_prefix("/usr").unwrap_or(program) == *shell)
    };
    let command = match shlex::split(line).as_deref() {
        Some([shell, flag, script]) if is_shell(shell) && matches!(flag.as_str(), "-c" | "-lc") => script.clone(),
        _ => line.to_owned(),
    };
    let title = command.lines().next().unwrap_or_default().to_owned();
    Tool {
        id,
        name: "exec_command".to_owned(),
        kind: ToolKind::Execute,
        title,
        command: Some(command),
        ..Tool::default()
    }
}

fn joined<'a>(texts: impl Iterator<Item = &'a str>) -> Option<String> {
    texts.filter_map(nonempty).reduce(|all, next| all + "\n" + &next)
}

fn summary(FileChange { path, kind, .. }: &FileChange) -> String {
    match (kind.name, kind.move_path) {
        ("delete", _) => format!("Delete {path}"),
        (_, "") => format!("Edit {path}"),
        (_, target) => format!("Move {path} to {target}"),
    }
}

/// An added or deleted file comes whole, and a changed one as a unified diff: one [`Diff`] for each hunk.
fn diffs(change: &FileChange) -> Vec<Diff> {
    let (path, body) = (change.path.to_owned(), change.diff);
    let file = Diff { path: path.clone(), ..Diff::default() };
    match (change.kind.name, nonempty(change.kind.move_path)) {
        // Codex also reports it as an addition when it replaces a file that exists.
        ("add", _) => vec![Diff { new_text: body.to_owned(), basis: Basis::WholeFile, ..file }],
        ("delete", _) => vec![Diff { old_text: Some(body.to_owned()), deleted: true, ..file }],
        (_, Some(target)) if target != path => {
            let file = Diff { path: target, ..file };
            let displaced = Diff { deleted: true, basis: Basis::Displaced { by: path.clone() }, ..file.clone() };
            [displaced].into_iter().chain(hunks(body, Diff { moved_from: Some(path), ..file })).collect()
        }
        _ => hunks(body, file),
    }
}

/// At least one, since a file that only moves has none.
fn hunks(body: &str, file: Diff) -> Vec<Diff> {
    let unchanged = Diff { old_text: Some(String::new()), ..file };
    let mut hunks: Vec<Diff> = Vec::new();
    for line in body.split_inclusive('\n') {
        match (line.split_at_checked(1), hunks.last_mut()) {
            (Some(("@", _)), _) => hunks.push(unchanged.clone()),
            (Some((mark @ (" " | "-" | "+"), text)), Some(hunk)) => {
                if mark != "+" {
                    hunk.old_text.get_or_insert_default().push_str(text);
                }
                if mark != "-" {
                    hunk.new_text.push_str(text);
                }
            }
            _ => {}
        }
    }
    if hunks.is_empty() { vec![unchanged] } else { hunks }
}
