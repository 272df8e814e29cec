//! Puts what an agent asks for into words for a person, on a terminal or in an MCP client.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::common::events::{Diff, LineCounts, Question, Subject, Tool};
use crate::common::words::{Words, words};

/// Who makes a request.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "events.ts")]
pub struct Asker {
    /// The route of the session's own agent, or a subagent's name.
    pub name: String,
    pub is_subagent: bool,
    /// Whether it can be allowed a call for the rest of its conversation.
    pub remembers: bool,
}

impl Subject {
    /// The first line of a denial.
    pub fn refused(&self) -> Words {
        match self {
            Self::Permission { tool } => denied(tool),
            Self::Questions { questions } => {
                let asked = questions.iter().map(|it| it.question.as_str()).collect::<Vec<_>>().join(" ");
                words!("Unanswered: {asked}", "未回答：{asked}")
            }
            Self::Plan { .. } => words!("The plan was not approved.", "计划未获批准。"),
        }
    }
}

pub fn denied(tool: &Tool) -> Words {
    let what = [tool.command.as_deref(), Some(&tool.title), Some(&tool.name)];
    let what = what.into_iter().flatten().find(|what| !what.is_empty());
    let what = what.map_or_else(|| words!("a tool call", "一次工具调用"), Into::into);
    words!("Denied: {what}", "已拒绝：{what}", what)
}

/// `text` with its control characters spelled out, so that an agent cannot redraw the screen or disguise a command.
pub fn harmless(text: &str) -> Cow<'_, str> {
    let steers = |it: char| {
        (it.is_control() && !matches!(it, '\n' | '\t'))
            || matches!(it, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(steers) {
        return text.into();
    }
    let escaped = |it: char| if steers(it) { it.escape_default().to_string() } else { it.to_string() };
    text.replace("\r\n", "\n").chars().map(escaped).collect()
}

pub fn permission(tool: &Tool) -> String {
    let title = if tool.command.as_ref() == Some(&tool.title) { "" } else { &format!(" {}", tool.title) };
    let mut lines = vec![format!("The agent asks to run:{title}")];
    lines.extend(tool.command.iter().map(|command| format!("  $ {command}")));
    let undescribed = tool
        .paths
        .iter()
        .filter(|path| !tool.diffs.iter().any(|diff| diff.path == **path || diff.moved_from.as_ref() == Some(path)));
    lines.extend(undescribed.map(|path| format!("  {path}")));
    for diff in &tool.diffs {
        lines.push(heading(diff));
        let (old, new) = (diff.old_text.as_deref().unwrap_or_default(), diff.new_text.as_str());
        // Some agents send whole files, so the lines that both sides begin and end with are left out.
        let same = |(old, new): &(&str, &str)| old == new;
        let head = old.lines().zip(new.lines()).take_while(same).count();
        let [old, new] = [old, new].map(|text| text.lines().skip(head).collect::<Vec<_>>());
        let tail = old.iter().copied().rev().zip(new.iter().copied().rev()).take_while(same).count();
        for (sign, side) in [('-', old), ('+', new)] {
            lines.extend(side[..side.len() - tail].iter().map(|line| format!("  {sign} {line}")));
        }
    }
    if lines.len() == 1 {
        lines.extend(tool.input.iter().map(|input| format!("  {input}")));
    }
    lines.extend(tool.folder.iter().map(|folder| format!("It runs in {folder}")));
    lines.extend(tool.reason.iter().map(|reason| format!("Its reason: {reason}")));
    lines.extend(
        tool.leaves_sandbox.then(|| "If you allow it, it will run unconfined, outside the sandbox.".to_owned()),
    );
    lines.join("\n")
}

fn heading(diff: &Diff) -> String {
    let change = match &diff.moved_from {
        Some(source) => &format!(" (moved from {source})"),
        None if diff.deleted => " (deleted)",
        None if diff.old_unknown => " (what it replaces is not shown)",
        None if diff.old_text.is_none() => " (new)",
        None => "",
    };
    let cut = diff.total.map(|LineCounts { added, removed }| format!(", only the start of +{added} -{removed} lines"));
    format!("  {}{change}{}", diff.path, cut.unwrap_or_default())
}

pub fn question(question: &Question) -> String {
    let options = question.options.iter().zip(1..).map(|(choice, number)| match &choice.description {
        Some(description) => format!("\n  {number}. {}: {description}", choice.label),
        None => format!("\n  {number}. {}", choice.label),
    });
    question.question.clone() + &options.collect::<String>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_diff_shows_what_changes() {
        let diff = Diff {
            path: "f".into(),
            old_text: Some("a\nb\na\n".into()),
            new_text: "a\nc\nd\na\n".into(),
            ..Diff::default()
        };
        let tool = Tool { title: "Edit f".into(), diffs: vec![diff], ..Tool::default() };
        assert_eq!(permission(&tool), "The agent asks to run: Edit f\n  f\n  - b\n  + c\n  + d");
    }

    #[test]
    fn a_command_is_shown_once() {
        let tool = Tool { title: "ls".into(), command: Some("ls".into()), ..Tool::default() };
        assert_eq!(permission(&tool), "The agent asks to run:\n  $ ls");
    }

    #[test]
    fn a_request_names_a_move_a_deletion_its_reason_and_the_sandbox() {
        let file = |path: &str| Diff { path: path.into(), old_text: Some(String::new()), ..Diff::default() };
        let diffs = vec![Diff { moved_from: Some("a".into()), ..file("b") }, Diff { deleted: true, ..file("c") }];
        let tool = Tool { diffs, reason: Some("tidying".into()), leaves_sandbox: true, ..Tool::default() };
        let expected = "b (moved from a)\n  c (deleted)\nIts reason: tidying\nIf you allow it, it will run unconfined, outside the sandbox.";
        assert!(permission(&tool).ends_with(expected), "{}", permission(&tool));
    }
}
