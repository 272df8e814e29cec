//! A request as dsh's approval and question panels show it, and what comes back from them as its answer.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::common::describe::{Asker, harmless};
use crate::common::events::{Answer, Diff, Question, Subject, Tool};
use crate::common::words::{Words, words};

/// Of each side of a change, and of a tool's input.
const EXCERPT_CHARS: usize = 2000;
/// dsh's page knows a plan's review by these labels, and words them itself.
const APPROVE: &str = "Approve";
const KEEP_PLANNING: &str = "Keep planning";

#[derive(Debug, PartialEq, Serialize, TS)]
#[ts(export, export_to = "dialog.ts")]
pub struct Dialog {
    /// Set for a permission: all that a front end without our own panel shows.
    pub reason: Option<String>,
    /// Beside a `reason`, they are for a dsh that cannot show that approval.
    pub questions: Vec<PanelQuestion>,
}

#[derive(Debug, Default, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "dialog.ts", optional_fields)]
pub struct PanelQuestion {
    id: String,
    question: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    header: Option<String>,
    /// Markdown.
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<String>,
    options: Vec<PanelOption>,
    multi_select: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    intent: Option<Intent>,
}

#[derive(Debug, PartialEq, Serialize, TS)]
#[ts(export, export_to = "dialog.ts", optional_fields)]
struct PanelOption {
    label: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
}

#[derive(Debug, PartialEq, Serialize, TS)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[ts(export, export_to = "dialog.ts")]
enum Intent {
    PlanReview { approve: String },
}

/// What came of a dialog, in dsh's own words.
#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
#[ts(export, export_to = "dialog.ts")]
pub enum PanelReply {
    AllowedOnce,
    Rejected,
    /// The person closed the panel.
    Cancelled,
    Unavailable,
    Answers(Vec<PanelAnswer>),
}

#[derive(Debug, PartialEq, Serialize, Deserialize, TS)]
#[ts(export, export_to = "dialog.ts", optional_fields)]
pub struct PanelAnswer {
    pub id: String,
    pub selected: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub custom: Option<String>,
}

fn decisions() -> [(Words, Answer); 3] {
    [
        (words!("Allow once", "允许一次"), Answer::Allow),
        (words!("Allow for this conversation", "在本对话中允许"), Answer::AllowAlways),
        (words!("Reject", "拒绝"), Answer::Deny { message: None }),
    ]
}

fn options<T: Into<String>>(labels: impl IntoIterator<Item = T>) -> Vec<PanelOption> {
    labels.into_iter().map(|label| PanelOption { label: label.into(), description: None }).collect()
}

impl Dialog {
    /// `locale` is dsh's, such as `zh`.
    pub fn new(subject: &Subject, asker: &Asker, locale: &str) -> Self {
        let name = &asker.name;
        let who = if asker.is_subagent {
            words!("Subagent {name}", "子智能体 {name}").pick(locale)
        } else {
            name.clone()
        };
        let first = || PanelQuestion { id: "0".into(), ..PanelQuestion::default() };
        match subject {
            Subject::Permission { tool } => {
                let details = details(tool, locale);
                let offered = decisions().into_iter().filter(|(_, it)| asker.remembers || *it != Answer::AllowAlways);
                let question = PanelQuestion {
                    question: words!("{who} asks for your approval.", "{who} 请求你的批准。").pick(locale),
                    detail: Some(fenced(&details)),
                    options: options(offered.map(|(label, _)| label.pick(locale))),
                    ..first()
                };
                Self { reason: Some(format!("{who}: {details}")), questions: vec![question] }
            }
            Subject::Questions { questions } => {
                let who = asker.is_subagent.then_some(who.as_str());
                Self { reason: None, questions: questions.iter().enumerate().map(|it| asked(it, who)).collect() }
            }
            // dsh's own review does not say whose plan it is.
            Subject::Plan { plan, .. } => {
                let review = PanelQuestion {
                    question: words!("Carry out this plan of {who}?", "执行 {who} 的这个计划吗？").pick(locale),
                    detail: Some(plan.clone()),
                    options: options([APPROVE, KEEP_PLANNING]),
                    intent: (!asker.is_subagent).then(|| Intent::PlanReview { approve: APPROVE.into() }),
                    ..first()
                };
                Self { reason: None, questions: vec![review] }
            }
        }
    }
}

fn asked((at, question): (usize, &Question), subagent: Option<&str>) -> PanelQuestion {
    let header: Vec<_> = subagent.into_iter().chain(question.header.as_deref()).filter(|it| !it.is_empty()).collect();
    let options = question.options.iter().map(|choice| PanelOption {
        label: choice.label.clone(),
        description: choice.description.clone().filter(|text| !text.is_empty()),
    });
    PanelQuestion {
        id: at.to_string(),
        question: question.question.clone(),
        header: (!header.is_empty()).then(|| header.join(" · ")),
        options: options.collect(),
        multi_select: question.multi_select,
        ..PanelQuestion::default()
    }
}

fn details(tool: &Tool, locale: &str) -> String {
    let Tool { title, name, command, diffs, .. } = tool;
    let leaves = words!(
        "If you allow it, it will run unconfined, outside the sandbox.",
        "允许后，它将在沙箱之外不受限制地运行。"
    );
    let lines = [
        Some(if title.is_empty() { name } else { title }.clone()),
        command.clone().filter(|command| command != title),
        tool.input.as_ref().filter(|_| command.is_none() && diffs.is_empty()).map(|it| excerpt(&it.to_string(), "")),
        tool.folder.as_ref().map(|folder| words!("It runs in {folder}", "运行目录：{folder}").pick(locale)),
        tool.reason.clone(),
        tool.leaves_sandbox.then(|| leaves.pick(locale)),
    ];
    let lines = lines.into_iter().flatten().chain(diffs.iter().flat_map(changes)).filter(|line| !line.is_empty());
    harmless(&lines.collect::<Vec<_>>().join("\n")).into_owned()
}

fn changes(Diff { path, old_text, new_text, moved_from, deleted, .. }: &Diff) -> [String; 3] {
    let heading = match moved_from {
        _ if *deleted => format!("{path} → /dev/null"),
        Some(source) => format!("{source} → {path}"),
        None => path.clone(),
    };
    [heading, excerpt(old_text.as_deref().unwrap_or_default(), "- "), excerpt(new_text, "+ ")]
}

/// The start of `text`, with `mark` before each line.
fn excerpt(text: &str, mark: &str) -> String {
    let start: String = text.chars().take(EXCERPT_CHARS).collect();
    let lines: Vec<_> = start.lines().map(|line| format!("{mark}{line}")).collect();
    lines.join("\n") + if start.len() < text.len() { "…" } else { "" }
}

/// Markdown that shows `text` as it is.
fn fenced(text: &str) -> String {
    let longest = text.split(|it| it != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{text}\n{fence}")
}

impl PanelReply {
    pub fn answer_to(self, subject: &Subject) -> Answer {
        let given = match self {
            Self::AllowedOnce => return Answer::Allow,
            Self::Unavailable => return Answer::Unavailable,
            Self::Cancelled if !matches!(subject, Subject::Permission { .. }) => {
                let message = "The user closed this without answering. Stop and wait for their message.";
                return Answer::Deny { message: Some(message.into()) };
            }
            Self::Rejected | Self::Cancelled => return Answer::Deny { message: None },
            Self::Answers(given) => given,
        };
        // The chosen labels, and then any typed text.
        let said = |at: usize| -> Vec<String> {
            let own = given.iter().filter(|answer| answer.id == at.to_string());
            own.flat_map(|it| it.selected.iter().chain(&it.custom)).filter(|it| !it.is_empty()).cloned().collect()
        };
        match subject {
            Subject::Questions { questions } => Answer::Chosen { answers: (0..questions.len()).map(said).collect() },
            Subject::Permission { .. } => decision(&said(0)),
            Subject::Plan { .. } => review(said(0)),
        }
    }
}

fn decision(said: &[String]) -> Answer {
    let is_picked = |label: &Words| matches!(said, [only] if *only == label.en || *only == label.zh);
    match (decisions().into_iter().find(|(label, _)| is_picked(label)), said.last()) {
        (Some((_, answer)), _) => answer,
        (None, Some(text)) => Answer::Feedback { text: text.clone() },
        (None, None) => Answer::Deny { message: None },
    }
}

fn review(mut said: Vec<String>) -> Answer {
    const GO_ON: &str = "The user wants you to keep planning.";
    if said == [APPROVE] {
        return Answer::Allow;
    }
    said.retain(|text| text != APPROVE && text != KEEP_PLANNING);
    if said.is_empty() {
        Answer::Deny { message: Some(GO_ON.into()) }
    } else {
        Answer::Feedback { text: format!("{GO_ON}\n{}", said.join("\n")) }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn answered(subject: &Subject, selected: &[&str], custom: Option<&str>) -> Answer {
        let reply = json!({ "answers": [{ "id": "0", "selected": selected, "custom": custom }] });
        serde_json::from_value::<PanelReply>(reply).unwrap().answer_to(subject)
    }

    #[test]
    fn a_permission_names_its_subagent_and_stays_text() {
        let command = "echo ```\n# ok\u{202e}".to_owned();
        let subject = Subject::Permission { tool: Box::new(Tool { title: command, ..Tool::default() }) };
        let asker = Asker { name: "deep (codex/default)".into(), is_subagent: true, remembers: false };
        let dialog = json!(Dialog::new(&subject, &asker, "zh"));
        assert_eq!(dialog["reason"], "子智能体 deep (codex/default): echo ```\n# ok\\u{202e}");
        assert_eq!(dialog["questions"][0]["detail"], "````\necho ```\n# ok\\u{202e}\n````");
        assert_eq!(dialog["questions"][0]["options"], json!([{ "label": "允许一次" }, { "label": "拒绝" }]));
        assert_eq!(dialog["questions"][0]["intent"], Value::Null);
    }

    #[test]
    fn only_a_lone_yes_allows() {
        let permission = Subject::Permission { tool: Box::default() };
        assert_eq!(answered(&permission, &["允许一次"], None), Answer::Allow);
        assert_eq!(answered(&permission, &["Allow for this conversation"], Some("")), Answer::AllowAlways);
        assert_eq!(answered(&permission, &[], None), Answer::Deny { message: None });
        assert_eq!(answered(&permission, &["Allow once"], Some("later")), Answer::Feedback { text: "later".into() });
        let plan = Subject::Plan { plan: "x".into(), in_reply: true };
        assert_eq!(answered(&plan, &[APPROVE], None), Answer::Allow);
        assert!(matches!(answered(&plan, &[APPROVE], Some("shorter")), Answer::Feedback { .. }));
        assert!(matches!(answered(&plan, &[KEEP_PLANNING], None), Answer::Deny { .. }));
    }
}
