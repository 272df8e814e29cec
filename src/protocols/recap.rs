//! Words what an agent had done in a turn that was cut short, for one that keeps no memory of it.

use std::collections::VecDeque;

use super::{Output, Signal};
use crate::common::events::{Tool, ToolStatus};

const MAX_CALLS: usize = 100;
const MAX_CALL_BYTES: usize = 1000;
const MAX_TEXT_BYTES: usize = 32 << 10;

/// The latest calls of a turn.
#[derive(Default)]
pub struct Recap(VecDeque<String>);

impl Recap {
    pub fn add(&mut self, tool: &Tool) {
        if self.0.len() == MAX_CALLS {
            self.0.pop_front();
        }
        let outcome = if tool.status == ToolStatus::Done { "done" } else { "failed" };
        let call = end_of(tool.command.as_ref().unwrap_or(&tool.title), MAX_CALL_BYTES);
        let output = end_of(tool.output.text().unwrap_or_default(), MAX_CALL_BYTES);
        self.0.push_back(format!("[called {}: {call}] ({outcome})\n{output}", tool.name));
    }

    pub fn remind(self, out: &mut Output) {
        if !self.0.is_empty() {
            let lead = "Before it was interrupted, you had made these calls. Their effects remain.";
            out.signal(Signal::Remind(quoted(lead, &Vec::from(self.0).join("\n"))));
        }
    }
}

/// `said` is the message that the agent was writing.
pub fn remind_of_text(said: &str, out: &mut Output) {
    if !said.trim().is_empty() {
        let lead = "Your last reply was interrupted. The user has seen this much of it.";
        out.signal(Signal::Remind(quoted(lead, &end_of(said, MAX_TEXT_BYTES))));
    }
}

/// A tool's output must not be able to close the quote and go on as the user.
fn quoted(lead: &str, body: &str) -> String {
    format!("{lead}\n<earlier>\n{}\n</earlier>", body.replace("</earlier", "<\\/earlier"))
}

fn end_of(text: &str, bytes: usize) -> String {
    let start = text.ceil_char_boundary(text.len().saturating_sub(bytes));
    format!("{}{}", if start > 0 { "…" } else { "" }, &text[start..])
}
