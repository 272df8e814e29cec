//! Counts the commands and subagents that go on between turns.

use std::collections::HashSet;

use serde_json::Value;

use super::wire::{list, text};
use crate::protocols::{Output, Signal};

#[derive(Default)]
pub struct Background {
    commands: usize,
    /// The main agent's own. Their subagents report to them.
    subagents: HashSet<String>,
    /// Those that ended with a result that the model has not been given yet.
    unreported: HashSet<String>,
    announced: (usize, usize),
}

impl Background {
    pub fn read(&mut self, line: &Value, out: &mut Output) {
        match text(line, "subtype") {
            "background_tasks_changed" => {
                let tasks = list(line, "tasks").iter().filter(|task| task["ambient"] != true);
                let (subagents, others): (Vec<_>, Vec<_>) = tasks.partition(|task| {
                    matches!(text(task, "task_type"), "local_agent" | "local_workflow")
                        && task["parent_task_id"].is_null()
                });
                let live: HashSet<_> = subagents.into_iter().map(|task| text(task, "task_id").to_owned()).collect();
                self.unreported.extend(self.subagents.difference(&live).cloned());
                self.subagents = live;
                self.commands = others.len();
            }
            "task_notification" if line["status"] == "stopped" => {
                self.subagents.remove(text(line, "task_id"));
                self.unreported.remove(text(line, "task_id"));
            }
            "init" => self.unreported.clear(),
            // A result that comes in mid-turn goes out with the next model request, and gets no turn of its own.
            "status" if line["status"] == "requesting" => self.unreported.clear(),
            _ => return,
        }
        self.announce(out);
    }

    /// An interrupt stops the subagents, and may drop the reports that were waiting.
    pub fn interrupted(&mut self, out: &mut Output) {
        self.unreported.clear();
        self.announce(out);
    }

    fn announce(&mut self, out: &mut Output) {
        let (subagents, commands) = (self.subagents.len() + self.unreported.len(), self.commands);
        if std::mem::replace(&mut self.announced, (subagents, commands)) != (subagents, commands) {
            out.signal(Signal::Background { subagents, commands });
        }
    }
}
