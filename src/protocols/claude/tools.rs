//! Claude Code's tools, described for a person. The lower-case names are Qwen Code's, which prints the same format.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::wire::{list, text};
use crate::common::events::{Basis, Diff, Tool, ToolKind, ToolStatus};
use crate::diffs::{self, Files, Moment};

pub fn describe(id: &str, name: &str, input: Value) -> Tool {
    let (kind, subject) = match name {
        "Bash" | "PowerShell" | "Monitor" | "run_shell_command" => (ToolKind::Execute, "command"),
        "Read" | "read_file" => (ToolKind::Read, "file_path"),
        "Write" | "Edit" | "MultiEdit" | "write_file" | "edit" => (ToolKind::Edit, "file_path"),
        "NotebookEdit" => (ToolKind::Edit, "notebook_path"),
        "Glob" | "Grep" => (ToolKind::Search, "pattern"),
        "WebFetch" => (ToolKind::Fetch, "url"),
        "WebSearch" => (ToolKind::Fetch, "query"),
        "Agent" | "Task" => (ToolKind::Delegate, "description"),
        "TaskCreate" => (ToolKind::Other, "subject"),
        "Skill" => (ToolKind::Other, "skill"),
        _ => (ToolKind::Other, "description"),
    };
    let subject = text(&input, subject);
    let first_line = subject.trim().lines().next().unwrap_or_default();
    let path = match kind {
        ToolKind::Read | ToolKind::Edit => subject,
        ToolKind::Search => text(&input, "path"),
        _ => "",
    };
    Tool {
        id: id.to_owned(),
        name: name.to_owned(),
        kind,
        title: match kind {
            _ if first_line.is_empty() => name.to_owned(),
            ToolKind::Execute => first_line.to_owned(),
            _ => format!("{name} {first_line}"),
        },
        command: (kind == ToolKind::Execute && !subject.is_empty()).then(|| subject.to_owned()),
        paths: if path.is_empty() { Vec::new() } else { vec![path.to_owned()] },
        diffs: diffs(name, path, &input),
        todos: Vec::deserialize(&input["todos"]).ok().filter(|_| matches!(name, "TodoWrite" | "todo_write")),
        input: Some(input),
        ..Tool::default()
    }
}

fn diffs(name: &str, path: &str, input: &Value) -> Vec<Diff> {
    let diff =
        |new_text: &str, basis| Diff { path: path.to_owned(), new_text: new_text.to_owned(), basis, ..Diff::default() };
    let replacement = |edit: &Value| match (text(edit, "old_string"), text(edit, "new_string")) {
        ("", new) => diff(new, Basis::WholeFile),
        (old, new) => Diff {
            old_text: Some(old.to_owned()),
            ..diff(new, Basis::Replacement { all: edit["replace_all"] == true })
        },
    };
    let cell = || Basis::Cell(text(input, "cell_id").to_owned());
    match (name, text(input, "edit_mode")) {
        ("Write" | "write_file", _) => vec![diff(text(input, "content"), Basis::WholeFile)],
        ("Edit" | "edit", _) => vec![replacement(input)],
        ("MultiEdit", _) => list(input, "edits").iter().map(replacement).collect(),
        ("NotebookEdit", "insert") => {
            vec![Diff { old_text: Some(String::new()), ..diff(text(input, "new_source"), Basis::Exact) }]
        }
        ("NotebookEdit", "delete") => vec![diff("", cell())],
        ("NotebookEdit", _) => vec![diff(text(input, "new_source"), cell())],
        _ => Vec::new(),
    }
}

/// What is used of a tool's own structured output, which also repeats whole files and images.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Details {
    #[serde(rename = "type")]
    kind: String,
    is_async: bool,
    original_file: Option<String>,
    background_task_id: Option<IgnoredAny>,
    task_id: Option<IgnoredAny>,
    /// The CLI's reading of the exit code, such as grep's "no matches". It is present only if the code was not 0.
    return_code_interpretation: Option<IgnoredAny>,
}

/// `content` is what the model is told.
pub fn complete(mut tool: Tool, content: Value, failed: bool, details: Details) -> Tool {
    let mut output = match content {
        Value::String(output) => output,
        Value::Array(blocks) => blocks.iter().filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n"),
        _ => String::new(),
    };
    if details.is_async {
        // The CLI's own text is addressed to the model and asks not to be shown, so ours takes its place.
        output = "Running in the background.".to_owned();
    }
    if tool.kind == ToolKind::Execute {
        if !failed {
            let unknown = [details.background_task_id, details.task_id, details.return_code_interpretation];
            tool.exit_code = unknown.iter().all(Option::is_none).then_some(0);
        } else if let Some((code, rest)) = exit_code(&output) {
            tool.exit_code = Some(code);
            output = rest.to_owned();
        }
    }
    if let [path] = &tool.paths[..]
        && (details.original_file.is_some() || details.kind == "create")
    {
        tool.diffs = diffs::settle(tool.diffs, &Files::reported(path, details.original_file), Moment::Before);
    }
    Tool { status: if failed { ToolStatus::Failed } else { ToolStatus::Done }, output: output.into(), ..tool }
}

fn exit_code(output: &str) -> Option<(i32, &str)> {
    let (first_line, rest) = output.split_once('\n').unwrap_or((output, ""));
    Some((first_line.strip_prefix("Exit code ")?.parse().ok()?, rest))
}
