//! What several agents report beside their replies, worded alike for all.

use std::collections::HashMap;

use super::Output;
use crate::common::events::{Event, NoticeKind, Todo, Tool, ToolStatus};
use crate::common::quota::{UsageLimit, utc};
use crate::common::words::{Words, words};

/// The percentages of a usage limit at which the user is warned anew.
pub const WARNING_LEVELS: [f64; 3] = [75.0, 90.0, 95.0];

/// The level last warned of, by the length of the limit. Agents report a limit after each request.
#[derive(Default)]
pub struct LimitWarnings(HashMap<Option<u64>, usize>);

impl LimitWarnings {
    pub fn warn(&mut self, limit: &UsageLimit, out: &mut Output) {
        let UsageLimit { minutes, used_percent, resets_at, .. } = *limit;
        let level = WARNING_LEVELS.iter().filter(|level| used_percent.is_some_and(|used| used >= **level)).count();
        if self.0.insert(minutes, level).is_some_and(|told| told >= level) {
            return;
        }
        let limit = limit.name();
        let state = match used_percent {
            Some(used) => {
                words!("The account has used {used:.0}% of its {limit}.", "此账户的{limit}已用 {used:.0}%。", limit)
            }
            None => words!("The account is close to its {limit}.", "此账户即将达到{limit}。", limit),
        };
        let reset = resets_at.and_then(utc).map(|time| words!("It resets at {time}.", "将于 {time} 重置。"));
        out.emit(Event::notice(NoticeKind::UsageLimit, Words::join([state].into_iter().chain(reset), " ", "")));
    }
}

pub fn model_changed(from: &str, to: &str, out: &mut Output) {
    let text = words!(
        "The model was changed from {from} to {to}, and not by you.",
        "模型已从 {from} 换为 {to}，这并非你的选择。"
    );
    out.emit(Event::notice(NoticeKind::ModelChanged, text));
}

/// Shows a list that the agent reports outside any tool call.
pub fn todo_list(todos: Vec<Todo>, out: &mut Output) {
    let name = || "todos".to_owned();
    let tool = Tool { id: name(), name: name(), title: "Todo list".to_owned(), todos: Some(todos), ..Tool::default() };
    out.emit(Event::Tool(Box::new(tool.clone())));
    out.emit(Event::Tool(Box::new(Tool { status: ToolStatus::Done, ..tool })));
}
