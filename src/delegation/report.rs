//! What a caller is told: text for its model, and the same as data.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use super::{ChangeState, Changes, Refusal, SubagentChanges};
use crate::common::events::Usage;
use crate::common::schema::Schema;
use crate::roles::Choice;

const LONG_OUTPUT_BYTES: usize = 2_000;

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolResult {
    pub text: String,
    /// Null for a refused call.
    pub structured: Value,
    pub is_error: bool,
}

impl ToolResult {
    pub fn of(result: &(impl Serialize + fmt::Display)) -> Self {
        let structured = serde_json::to_value(result).expect("results have only string keys");
        Self { text: result.to_string(), structured, is_error: false }
    }
}

impl From<Refusal> for ToolResult {
    fn from(refusal: Refusal) -> Self {
        Self { text: refusal.to_string(), structured: Value::Null, is_error: true }
    }
}

impl From<Report> for ToolResult {
    fn from(report: Report) -> Self {
        Self { is_error: !matches!(report.status, Status::Done | Status::Running), ..Self::of(&report) }
    }
}

/// Only a task that ran to its end is `done`. `interrupted` means that its host stopped.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "snake_case")]
#[ts(export, export_to = "subagent.ts")]
pub enum Status {
    #[default]
    Running,
    Done,
    Failed,
    Cancelled,
    Declined,
    OutputLimit,
    OverBudget,
    Interrupted,
}

impl Status {
    /// Words that follow the subagent's name.
    pub(super) fn wording(self) -> &'static str {
        match self {
            Self::Running => "is running",
            Self::Done => "is done",
            Self::Failed => "failed",
            Self::Cancelled => "was cancelled",
            Self::Declined => "declined the task",
            Self::OutputLimit => "reached its model's output limit",
            Self::OverBudget => "was stopped by a budget",
            Self::Interrupted => "was cut off when its host stopped, so its task may be half done",
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[ts(export, export_to = "subagent.ts")]
pub struct RouteName {
    pub provider: String,
    pub model: String,
}

impl From<&Choice> for RouteName {
    fn from(choice: &Choice) -> Self {
        Self { provider: choice.provider.clone(), model: choice.model.clone() }
    }
}

impl fmt::Display for RouteName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.provider, self.model)
    }
}

/// How a subagent's latest task stands.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub subagent_id: String,
    pub status: Status,
    /// The answer if it is done, and otherwise what it had written.
    pub output: String,
    /// The answer as data, if the call gave a schema and it is done. `output` is then its text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<Value>,
    /// Why it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    pub route: RouteName,
    /// Such as a fallback that took over.
    pub notes: Vec<String>,
    /// What it asked to do and was not allowed to.
    pub denied: Vec<String>,
    /// The files that it changed, and whether they are in your folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changes: Option<Changes>,
    /// The merges of other subagents that were pending, and have ended since your last result.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub later_merges: Vec<SubagentChanges>,
    /// It tells only of a merge. The caller has had the task's result before.
    #[serde(skip)]
    pub is_later_merge: bool,
    /// Tokens and cost of this task, with those of its own subagents.
    #[schemars(with = "BTreeMap<String, f64>")]
    pub usage: Usage,
}

impl Report {
    /// Holds a task that has ended as done to its schema. `checked` is the value that its last turn found, if any.
    pub fn hold_to(&mut self, schema: &Schema, checked: Option<Value>) {
        match checked.map_or_else(|| schema.read(&self.output), Ok) {
            Ok(value) => (self.output, self.value) = (value.to_string(), Some(value)),
            Err(mismatch) => (self.status, self.error) = (Status::Failed, Some(mismatch.to_string())),
        }
    }

    pub fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// The paragraphs on its own changes and on later merges. Empty if there are none.
    pub fn account_of_changes(&self) -> String {
        let own = self.changes.iter().map(Changes::to_string);
        paragraphs(&own.chain(self.later_merges.iter().map(SubagentChanges::to_string)).collect::<Vec<_>>())
    }

    /// As the answer to a request to merge or discard.
    pub fn into_merge(self) -> Result<SubagentChanges, Refusal> {
        match self.changes {
            None if self.status == Status::Running => Err(Refusal::MergeGoesOn),
            None => Err(Refusal::Cancelled),
            Some(changes) if changes.state == ChangeState::Unchanged && changes.notes.is_empty() => {
                Err(Refusal::NothingToMerge(self.subagent_id))
            }
            Some(changes) => Ok(SubagentChanges { subagent_id: self.subagent_id, changes }),
        }
    }

    pub(super) fn is_stuck(&self) -> bool {
        self.notes.iter().any(|note| note == super::ReleasedChild::STUCK)
    }

    /// What became of the task, and the output if it did not reach its end.
    pub(super) fn account(&self, subject: &str) -> String {
        let Self { status, route, output, error, .. } = self;
        let end = error.as_ref().map_or_else(|| ".".into(), |error| format!(": {error}"));
        let account = format!("{subject} on {route} {}{end}", status.wording());
        if *status == Status::Done || output.is_empty() {
            account
        } else {
            format!("{account}\nIts output so far:\n{output}")
        }
    }

    pub(super) fn remarks(&self) -> String {
        self.notes.iter().map(|note| format!("Note: {note}")).collect::<Vec<_>>().join("\n")
    }

    /// For one of dsh's own models, whose results have no other place for denials than the notes. An agent CLI's last
    /// reply in dsh ends with its own, and these are not repeated.
    #[must_use]
    pub fn with_denials_noted(mut self) -> Self {
        self.denied.retain(|denial| !self.output.contains(denial));
        if !self.denied.is_empty() {
            self.notes.insert(0, self.denials());
        }
        self
    }

    /// Empty if nothing was denied.
    fn denials(&self) -> String {
        let count = match self.denied.len() {
            0 => return String::new(),
            1 => "1 request was".into(),
            count => format!("{count} requests were"),
        };
        format!("{count} denied, so part of the task may be undone:\n{}", self.denied.join("\n"))
    }
}

/// The parts that are not empty, a blank line apart.
pub(super) fn paragraphs<T: AsRef<str>>(parts: &[T]) -> String {
    parts.iter().map(AsRef::as_ref).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

/// Many clients show the model only the text, so it names the subagent too. The denials come first, since a client may
/// cut a long result off.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_later_merge {
            return write!(f, "The work of subagent {}:\n{}", self.subagent_id, self.account_of_changes());
        }
        let account = self.account(&format!("Subagent {}", self.subagent_id));
        let remarks = paragraphs(&[self.account_of_changes(), self.remarks()]);
        let rest = match self.status {
            // Some clients cut off the end of a long result.
            Status::Done if self.output.len() > LONG_OUTPUT_BYTES => paragraphs(&[&account, &remarks, &self.output]),
            Status::Done => paragraphs(&[&self.output, &remarks, &account]),
            Status::Running => paragraphs(&[account + " Call wait_subagents for its result.", remarks]),
            _ => paragraphs(&[account, remarks]),
        };
        f.write_str(&paragraphs(&[self.denials(), rest]))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, JsonSchema)]
pub struct Reports {
    pub subagents: Vec<Report>,
}

impl Reports {
    /// A message for a lead that ended its turn while these were at work.
    pub fn announcement(&self) -> String {
        let news = if self.subagents.iter().all(|report| report.is_later_merge) {
            "There is news of work that had not been merged."
        } else {
            "Subagents that you left at work have settled."
        };
        format!(
            "{news} If you work for another agent, only your next reply is passed on to it, so give your whole answer \
             there.\n\n{self}"
        )
    }
}

impl fmt::Display for Reports {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.subagents.is_empty() {
            return f.write_str("None of your subagents is at work, and you have had all their results.");
        }
        f.write_str(&self.subagents.iter().map(Report::to_string).collect::<Vec<_>>().join("\n\n---\n\n"))
    }
}
