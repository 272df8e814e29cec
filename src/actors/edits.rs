//! Gives each edit of one process its true diff, before anybody judges or sees it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use crate::common::events::{Basis, Diff, Event, Subject, Tool, ToolStatus};
use crate::common::secrets::{Audience, Secrets, redact_each};
use crate::diffs::{self, Files, Moment};
use crate::protocols::Signal;
use crate::runtime::{aside, unblock_within};

const READ_LIMIT: Duration = Duration::from_secs(2);

pub struct Edits {
    cwd: PathBuf,
    secrets: Secrets,
    /// The diffs of the running calls. They are kept because, after the edit, the files no longer show what it changed.
    running: HashMap<String, Vec<Diff>>,
}

impl Edits {
    pub fn new(cwd: PathBuf, secrets: Secrets) -> Self {
        Self { cwd, secrets, running: HashMap::new() }
    }

    pub async fn settle(&mut self, signals: &mut [Signal]) {
        for signal in signals {
            match signal {
                Signal::Event(Event::Tool(tool)) => self.settle_tool(tool, Moment::During).await,
                Signal::Event(Event::Request(request)) => {
                    if let Subject::Permission { tool } = &mut request.subject {
                        self.settle_tool(tool, Moment::Before).await;
                    }
                }
                Signal::Event(Event::Finish(_)) => self.running.clear(),
                _ => {}
            }
        }
    }

    async fn settle_tool(&mut self, tool: &mut Tool, moment: Moment) {
        let (earlier, has_ended) = (self.running.remove(&tool.id), tool.status != ToolStatus::Running);
        let is_exact = tool.diffs.iter().all(|diff| diff.basis == Basis::Exact);
        if let Some(earlier) = earlier.filter(|_| has_ended && !is_exact) {
            tool.diffs = earlier;
        } else if !is_exact || tool.diffs.iter().map(Diff::bytes).sum::<usize>() > diffs::WHOLE_BYTES {
            let (cwd, paths) = (self.cwd.clone(), diffs::paths_to_read(&tool.diffs));
            let files = unblock_within(READ_LIMIT, move || Files::read(&cwd, paths)).await.unwrap_or_default();
            aside(|| {
                let mut settled = diffs::settle(std::mem::take(&mut tool.diffs), &files, moment);
                // Redact before abridging: a credential that has been cut in two would not be recognised.
                for Diff { old_text, new_text, .. } in &mut settled {
                    redact_each!(&self.secrets, Audience::Content; old_text, new_text);
                }
                tool.diffs = diffs::abridge(settled);
            });
        }
        if !has_ended && !tool.diffs.is_empty() {
            self.running.insert(tool.id.clone(), tool.diffs.clone());
        }
    }
}
