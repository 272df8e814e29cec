//! All that is needed to continue a subagent after its actor or its host has gone.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::actors::subagent::delegation::{Report, RouteName, Status, Terms};
use crate::roles::Choice;

/// An agent that has lost its session is handed no more history than this.
const MAX_TRANSCRIPT_BYTES: usize = 400 << 10;

/// Users have these stored, so a field keeps its name and a new one has a default.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub parent: String,
    /// A root's children are at depth 1.
    pub depth: u64,
    pub label: String,
    /// Absent where dsh keeps the folder.
    pub cwd: Option<PathBuf>,
    /// If not, it is released as soon as it has settled.
    pub continuable: bool,
    pub terms: Terms,
    /// Which of the terms' choices it runs on.
    pub choice: usize,
    /// Whether any tool has run in its conversation.
    pub had_effects: bool,
    /// Empty where dsh keeps the conversation.
    pub transcript: VecDeque<Arc<Exchange>>,
    /// Its latest task.
    pub report: Report,
}

/// One message and the reply to it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Exchange {
    pub id: String,
    pub asked: String,
    pub route: String,
    pub reply: String,
}

impl Record {
    pub fn id(&self) -> &str {
        &self.report.subagent_id
    }

    pub fn route(&self) -> Option<&Choice> {
        self.terms.choices.get(self.choice)
    }

    /// Whether a fallback can still take over.
    pub fn is_replaceable(&self) -> bool {
        self.choice + 1 < self.terms.choices.len() && !self.had_effects
    }

    /// Begins the report on a new task.
    pub fn begin_task(&mut self, notes: Vec<String>) {
        let Report { subagent_id, route, .. } = std::mem::take(&mut self.report);
        let route = self.route().map_or(route, RouteName::from);
        self.report = Report { subagent_id, route, notes, ..Report::default() };
    }

    /// Keeps the first exchange, which holds the task, and the latest ones.
    pub(super) fn remember(&mut self, exchange: Arc<Exchange>) {
        let size = |exchange: &Arc<Exchange>| exchange.asked.len() + exchange.reply.len();
        self.transcript.push_back(exchange);
        let mut bytes: usize = self.transcript.iter().map(size).sum();
        while bytes > MAX_TRANSCRIPT_BYTES && self.transcript.len() > 2 {
            bytes -= self.transcript.remove(1).as_ref().map_or(0, size);
        }
    }

    /// As read back from storage. No actor has it, so a task that was running will never end.
    pub(super) fn restored(mut self) -> Self {
        if self.report.status == Status::Running {
            self.report.status = Status::Interrupted;
        }
        self
    }
}
