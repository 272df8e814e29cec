//! The tool calls of one turn. Each gets exactly one last event, which says whether it ran, failed or was refused.

use std::collections::HashSet;

use indexmap::IndexMap;

use crate::common::events::{Finish, Refusal, Tool, ToolKind, ToolStatus};
use crate::common::flat_words::ToolOutput;
use crate::common::words::{Words, words};

#[derive(Default)]
pub struct Calls {
    running: IndexMap<String, RunningCall>,
    /// The calls that we ended as refused. The agent goes on to report each as a failure, and that report is dropped.
    refused: HashSet<String>,
    /// The names of the tools that were called.
    pub called: HashSet<String>,
    /// The files of the edits that were made.
    pub edited: Vec<String>,
}

struct RunningCall {
    tool: Box<Tool>,
    /// The agent has reported the call. If not, we know it only from its request, and the agent will not report its
    /// end.
    is_reported: bool,
    awaits_answer: bool,
}

impl Calls {
    pub fn running(&self) -> usize {
        self.running.len()
    }

    /// Takes in the agent's report. False if it only echoes a refusal.
    pub fn report(&mut self, tool: &Tool) -> bool {
        if tool.status == ToolStatus::Running {
            self.refused.remove(&tool.id);
            self.called.insert(tool.name.clone());
            let call = RunningCall { tool: Box::new(tool.clone()), is_reported: true, awaits_answer: false };
            self.running.insert(tool.id.clone(), call);
            return true;
        }
        self.running.shift_remove(&tool.id);
        if tool.kind == ToolKind::Edit && tool.status == ToolStatus::Done {
            self.edited.extend_from_slice(&tool.paths);
        }
        let has_run = tool.status == ToolStatus::Done || tool.exit_code.is_some();
        !self.refused.remove(&tool.id) || has_run
    }

    pub fn asked(&mut self, tool: &Tool) {
        let is_reported = self.running.get(&tool.id).is_some_and(|call| call.is_reported);
        self.running
            .insert(tool.id.clone(), RunningCall { tool: Box::new(tool.clone()), is_reported, awaits_answer: true });
    }

    /// The call's last event, if the agent will not give one.
    pub fn allow(&mut self, id: &str) -> Option<Box<Tool>> {
        let call = self.running.get_mut(id)?;
        call.awaits_answer = false;
        if call.is_reported {
            return None;
        }
        let note = words!("Allowed. The agent does not report its result.", "已允许。智能体不会报告其结果。");
        Some(end(self.running.shift_remove(id)?.tool, ToolStatus::Done, note))
    }

    /// The last event of the refused call `asked`, if the reader has been shown its start.
    pub fn refuse(&mut self, asked: Tool, refusal: Refusal) -> Option<Box<Tool>> {
        self.running.shift_remove(&asked.id)?;
        self.refused.insert(asked.id.clone());
        let note = match refusal {
            Refusal::Rejected => words!("The user rejected this, so it was not done.", "用户已拒绝，因此未执行。"),
            Refusal::Denied => words!("This was not allowed, so it was not done.", "未获允许，因此未执行。"),
        };
        Some(end(Box::new(Tool { refused: Some(refusal), output: None.into(), ..asked }), ToolStatus::Failed, note))
    }

    /// The last events of the calls that are still running when the turn ends.
    pub fn end_turn(&mut self, finish: &Finish) -> impl Iterator<Item = Box<Tool>> {
        std::mem::take(&mut self.running).into_values().map(move |RunningCall { tool, awaits_answer, .. }| {
            if *finish == Finish::Done && !awaits_answer {
                end(tool, ToolStatus::Done, words!("Still running when the turn ended.", "这一轮结束时它仍在运行。"))
            } else {
                end(tool, ToolStatus::Failed, words!("The turn ended before this did.", "它尚未完成，这一轮就结束了。"))
            }
        })
    }
}

fn end(mut tool: Box<Tool>, status: ToolStatus, note: Words) -> Box<Tool> {
    tool.status = status;
    tool.output.get_or_insert(ToolOutput::Note(note));
    tool
}
