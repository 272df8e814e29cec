//! All that is needed to continue a subagent after its actor or its host has gone.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::delegation::{Report, RouteName, Status, Terms, dsh};
use crate::roles::Choice;
use crate::runs;
use crate::runtime::unblock_within;
use crate::store::{self, Store};

/// An agent that has lost its session is handed no more history than this.
const MAX_TRANSCRIPT_BYTES: usize = 400 << 10;
pub(super) const DISK_LIMIT: Duration = Duration::from_secs(10);

/// Users have these stored, so a field keeps its name and a new one has a default.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub parent: String,
    /// A root's children are at depth 1.
    pub depth: u64,
    pub label: String,
    /// Absent for a subagent that one of dsh's own tools started.
    pub cwd: Option<PathBuf>,
    /// Whether it can take further messages. If not, it is released as soon as it has settled.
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
    #[serde(skip)]
    pub interest: Interest,
    /// Keeps other hosts from the subagent for as long as its actor lives.
    #[serde(skip)]
    pub lock: Option<store::Lock>,
}

/// Which results of the work that a runner began by itself are kept for the runner to take.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Interest {
    /// Only results that tell of changed files.
    #[default]
    Changes,
    /// Only results that say more than dsh's own notice of the subagent's end.
    Addendum,
    All,
}

impl Interest {
    pub(super) fn covers(self, report: &Report) -> bool {
        match self {
            Self::Changes => !report.account_of_changes().is_empty(),
            Self::Addendum => dsh::addendum(report).is_some(),
            Self::All => true,
        }
    }
}

/// What dsh says of a subagent that it has given work.
#[derive(Debug, Clone, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "subagent.ts", optional_fields)]
pub struct Begun {
    pub parent: String,
    pub depth: u64,
    pub label: Option<String>,
    pub continuable: bool,
    /// A call or a job of the delegation tool waits for it.
    pub is_awaited: bool,
    /// Its route, unless its terms have one, and whether that is an agent CLI.
    pub route: RouteName,
    pub is_external: bool,
    /// `route` names the transport that runs it in another process.
    pub runs_elsewhere: bool,
    pub notes: Vec<String>,
}

impl Begun {
    pub fn record(self, id: &str, child: &dsh::Child) -> Record {
        let Self { parent, depth, label, continuable, route, mut notes, .. } = self;
        let mut terms = child.terms.clone().unwrap_or_default();
        if self.runs_elsewhere {
            notes.extend(terms.leave_to(&route.provider));
        }
        let is_ours = child.terms.is_some() || child.is_lost || self.is_external;
        let interest = match (self.is_awaited, continuable && is_ours) {
            (true, _) => Interest::All,
            (false, true) => Interest::Addendum,
            (false, false) => Interest::Changes,
        };
        let route = terms.choices.get(child.choice).map_or(route, RouteName::from);
        let report = Report { subagent_id: id.into(), route, notes, ..Report::default() };
        let label = label.unwrap_or_default();
        Record { parent, depth, label, continuable, terms, choice: child.choice, report, interest, ..Record::default() }
    }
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

    pub(super) fn key(id: &str) -> uuid::Uuid {
        store::key(&["subagent", id])
    }

    pub(super) fn save(&self, store: &Arc<Store>) {
        store.save(Self::key(self.id()), self);
    }

    pub(super) fn load(store: &Arc<Store>, id: &str) -> impl Future<Output = Option<Self>> + use<> {
        let (store, key) = (Arc::clone(store), Self::key(id));
        async move { unblock_within(DISK_LIMIT, move || store.load(key)).await? }
    }

    pub fn route(&self) -> Option<&Choice> {
        self.terms.choices.get(self.choice)
    }

    /// Its latest task, for the history of runs.
    pub(super) fn task<'a>(&'a self, root: &'a str, prompt: Option<&'a str>) -> runs::Task<'a> {
        let Self { report, parent, label, choice, .. } = self;
        let (role, folder) = (self.terms.role.as_deref(), self.cwd.as_deref());
        runs::Task { report, root, parent, role, label, folder, prompt, choice: *choice }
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
