//! Counts the commands and subagents that go on between turns.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::Value;

use crate::protocols::lenient::{self, apply, or_default};
use crate::protocols::{Output, Signal};

#[apply(_ => #[serde(default, deserialize_with = "or_default")])]
#[derive(Default, Deserialize)]
struct SystemLine<'a> {
    subtype: &'a str,
    status: &'a str,
    task_id: &'a str,
    #[serde(borrow)]
    tasks: Vec<Task<'a>>,
}

#[apply(_ => #[serde(default, deserialize_with = "or_default")])]
#[derive(Default, Deserialize)]
struct Task<'a> {
    task_id: &'a str,
    task_type: &'a str,
    parent_task_id: Value,
    ambient: bool,
}

#[derive(Default)]
pub struct Background {
    commands: usize,
    /// The ids of the main agent's own subagents. Deeper ones report to these, and are not counted.
    subagents: HashSet<String>,
    /// Those that ended with a result that the model has not been given yet.
    unreported: HashSet<String>,
    announced: (usize, usize),
}

impl Background {
    pub fn read(&mut self, line: &Value, out: &mut Output) {
        let line: SystemLine = lenient::read(line);
        match line.subtype {
            "background_tasks_changed" => {
                let tasks = line.tasks.iter().filter(|task| !task.ambient);
                let (subagents, others): (Vec<_>, Vec<_>) = tasks.partition(|task| {
                    matches!(task.task_type, "local_agent" | "local_workflow") && task.parent_task_id.is_null()
                });
                let live: HashSet<_> = subagents.into_iter().map(|task| task.task_id.to_owned()).collect();
                self.unreported.extend(self.subagents.difference(&live).cloned());
                self.subagents = live;
                self.commands = others.len();
            }
            "task_notification" if line.status == "stopped" => {
                self.subagents.remove(line.task_id);
                self.unreported.remove(line.task_id);
            }
            "init" => self.unreported.clear(),
            // A result that comes in mid-turn goes out with the next model request, and gets no turn of its own.
            "status" if line.status == "requesting" => self.unreported.clear(),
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
