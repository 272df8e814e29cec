//! What one of dsh's own models is told of a subagent's task.

use serde::Serialize;
use ts_rs::TS;

use crate::delegation::report::paragraphs;
use crate::delegation::{ChangeState, Changes, Closed, Report, Reports, RouteName, Status};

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
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub changes: Option<Changes>,
    /// What the model is told of those, and of merges that had been pending.
    pub account_of_changes: String,
    /// The same, for a parent that will not get this result.
    pub notice_of_changes: Option<SettledNotice>,
    pub over_budget: bool,
    /// Set unless it is done or a budget stopped it: the cause, with the output so far.
    pub error: Option<String>,
    /// Something ignored the cancel, so dsh may never let go of the child.
    pub is_stuck: bool,
}

impl Finished {
    /// `closed` is what releasing the subagent ended.
    pub fn new(mut report: Report, closed: &Closed, is_continuable: bool) -> Self {
        let over_budget = report.status == Status::OverBudget;
        let beneath = closed.released.iter().filter(|child| child.session != report.subagent_id);
        let cut = beneath.filter(|child| child.interrupted).count();
        if cut > 0 && !over_budget {
            report.note(format!("It ended with {cut} of its own subagents at work, which were stopped."));
        }
        let is_stuck = report.is_stuck() || closed.released.iter().any(|child| child.is_stuck);
        let has_failed = report.status != Status::Done && !over_budget;
        let account_of_changes = changes_of_one_shot(&report, is_continuable);
        let error =
            has_failed.then(|| result_text(&report.account("The subagent"), &account_of_changes, &report.notes));
        Self {
            notice_of_changes: SettledNotice::of_changes(&report, is_continuable),
            output: report.output,
            value: report.value,
            route: report.route,
            notices: report.notes,
            changes: report.changes,
            account_of_changes,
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
    /// For a child whose answer went to one of dsh's own tools, which has no room for its changes.
    pub fn of_changes(report: &Report, is_continuable: bool) -> Option<Self> {
        let (session, account) = (report.subagent_id.clone(), changes_of_one_shot(report, is_continuable));
        let summary = format!("The work of subagent {session}:");
        (!account.is_empty()).then(|| Self { session, text: format!("{summary}\n{account}"), summary })
    }

    /// For an agent CLI, of the results that no call of it has taken.
    pub fn of(subagents: Vec<Report>) -> Option<Self> {
        let session = subagents.first()?.subagent_id.clone();
        let text = Reports { subagents }.announcement();
        Some(Self { session, summary: text.lines().next()?.into(), text })
    }
}

/// dsh's result for a child that was waited for has no id, and before 0.2 dsh cannot continue such a child.
fn changes_of_one_shot(report: &Report, is_continuable: bool) -> String {
    let advice = match report.changes.as_ref().filter(|changes| changes.is_unmerged()).map(|changes| changes.state) {
        None => String::new(),
        Some(ChangeState::Conflict) if !is_continuable => format!(
            "But this dsh cannot continue that subagent ({}). Apply its changes from the branch yourself, or delegate the \
             task again.",
            report.subagent_id
        ),
        Some(_) => format!("Its subagent id is {}.", report.subagent_id),
    };
    let own = report.changes.iter().map(Changes::to_string).chain([advice]);
    paragraphs(&own.chain(report.later_merges.iter().map(ToString::to_string)).collect::<Vec<_>>())
}

pub fn result_text(output: &str, changes: &str, notes: &[String]) -> String {
    paragraphs(&[output, changes, &Report { notes: notes.to_vec(), ..Report::default() }.remarks()])
}

/// What to add to dsh's notice that a subagent has settled, which gives no cause and knows nothing of fallbacks,
/// budgets and merges.
pub fn addendum(report: &Report) -> Option<String> {
    let cause = report.error.iter().map(|error| format!("The cause: {error}"));
    let is_cut_short = report.error.is_some() || report.status == Status::OverBudget;
    let output = (is_cut_short && !report.output.is_empty()).then(|| format!("Its output so far:\n{}", report.output));
    let value = report.value.iter().map(|value| format!("Its answer, checked against the schema:\n{value}"));
    let changes = Some(report.account_of_changes()).filter(|account| !account.is_empty());
    let lines: Vec<_> = report.notes.iter().cloned().chain(cause).chain(output).chain(value).chain(changes).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}
