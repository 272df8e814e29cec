//! Claude Code's tools, described for a person. The lower-case names are Qwen Code's, which prints the same format.

use serde_json::Value;

use super::wire::{list, text};
use crate::events::{Diff, Tool, ToolKind, ToolStatus};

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
        input: Some(input),
        ..Tool::default()
    }
}

fn diffs(name: &str, path: &str, input: &Value) -> Vec<Diff> {
    let diff = |change: &Value, new: &str| Diff {
        path: path.to_owned(),
        old_text: change["old_string"].as_str().map(str::to_owned),
        new_text: text(change, new).to_owned(),
    };
    match name {
        "Write" | "write_file" => vec![diff(input, "content")],
        "Edit" | "edit" => vec![diff(input, "new_string")],
        "MultiEdit" => list(input, "edits").iter().map(|edit| diff(edit, "new_string")).collect(),
        "NotebookEdit" => vec![diff(input, "new_source")],
        _ => Vec::new(),
    }
}

/// `content` is what the model is told, and `details` the tool's own structured output.
pub fn complete(mut tool: Tool, content: Value, failed: bool, details: &Value) -> Tool {
    let mut output = match content {
        Value::String(output) => output,
        Value::Array(blocks) => blocks.iter().filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n"),
        _ => String::new(),
    };
    if details["isAsync"] == true {
        // The real text is addressed to the model, and asks not to be shown.
        output = "Running in the background.".to_owned();
    }
    if tool.kind == ToolKind::Execute {
        if !failed {
            // A reading of the code, such as grep's "no matches", means that it was not 0.
            let unknown = ["backgroundTaskId", "taskId", "returnCodeInterpretation"];
            tool.exit_code = unknown.iter().all(|key| details[key].is_null()).then_some(0);
        } else if let Some((code, rest)) = exit_code(&output) {
            tool.exit_code = Some(code);
            output = rest.to_owned();
        }
    }
    if let ("Write", [diff]) = (tool.name.as_str(), tool.diffs.as_mut_slice()) {
        diff.old_text = details["originalFile"].as_str().map(str::to_owned);
    }
    Tool { status: if failed { ToolStatus::Failed } else { ToolStatus::Done }, output: Some(output), ..tool }
}

fn exit_code(output: &str) -> Option<(i32, &str)> {
    let (first_line, rest) = output.split_once('\n').unwrap_or((output, ""));
    Some((first_line.strip_prefix("Exit code ")?.parse().ok()?, rest))
}
