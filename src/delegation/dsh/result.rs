//! What one of dsh's own models is told of a subagent's task.

use serde::Serialize;
use ts_rs::TS;

use crate::delegation::report::paragraphs;
use crate::delegation::{Closed, Report, Reports, RouteName, Status};

/// The end of a one-shot delegation.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "subagent.ts")]
pub struct Finished {
    pub output: String,
    /// The answer as data, if the call gave a schema.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(type = "unknown", optional)]
    pub value: Option<serde_json::Value>,
    #[serde(flatten)]
    pub route: RouteName,
    pub notices: Vec<String>,
    pub over_budget: bool,
    /// Set unless it is done or a budget stopped it: the cause, with the output so far.
    pub error: Option<String>,
    /// Something ignored the cancel, so dsh may never let go of the child.
    pub is_stuck: bool,
}

impl Finished {
    /// `closed` is what releasing the subagent ended.
    pub fn new(mut report: Report, closed: &Closed) -> Self {
        let over_budget = report.status == Status::OverBudget;
        let beneath = closed.released.iter().filter(|child| child.session != report.subagent_id);
        let cut = beneath.filter(|child| child.interrupted).count();
        if cut > 0 && !over_budget {
            report.note(format!("It ended with {cut} of its own subagents at work, which were stopped."));
        }
        let is_stuck = report.is_stuck() || closed.released.iter().any(|child| child.is_stuck);
        let has_failed = report.status != Status::Done && !over_budget;
        let error = has_failed.then(|| with_notes(&report.account("The subagent"), &report.notes));
        Self {
            output: report.output,
            value: report.value,
            route: report.route,
            notices: report.notes,
            over_budget,
            error,
            is_stuck,
        }
    }
}

/// A message to a parent, in the place of dsh's own that a subagent has settled.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[ts(export, export_to = "subagent.ts")]
pub struct SettledNotice {
    pub session: String,
    /// What the page shows while the message is folded.
    pub summary: String,
    pub text: String,
}

impl SettledNotice {
    /// For an agent CLI, of the results that no call of it has taken.
    pub fn of(subagents: Vec<Report>) -> Option<Self> {
        let session = subagents.first()?.subagent_id.clone();
        let text = Reports { subagents }.announcement();
        Some(Self { session, summary: text.lines().next()?.into(), text })
    }
}

pub fn with_notes(text: &str, notes: &[String]) -> String {
    paragraphs(&[text, &Report { notes: notes.to_vec(), ..Report::default() }.remarks()])
}

/// What to add to dsh's notice that a subagent has settled, which gives no cause and knows nothing of fallbacks and
/// budgets.
pub fn addendum(report: &Report) -> Option<String> {
    let cause = report.error.iter().map(|error| format!("The cause: {error}"));
    let is_cut_short = report.error.is_some() || report.status == Status::OverBudget;
    let output = (is_cut_short && !report.output.is_empty()).then(|| format!("Its output so far:\n{}", report.output));
    let value = report.value.iter().map(|value| format!("Its answer, checked against the schema:\n{value}"));
    let lines: Vec<_> = report.notes.iter().cloned().chain(cause).chain(output).chain(value).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}
