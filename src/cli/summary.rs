//! What has come of one message of the user, over all the turns that it led to.

use dsh_supervisor::actors::subagent::Tally;
use dsh_supervisor::common::events::{Event, Finish, Notice, NoticeKind, Usage};
use serde::Serialize;
use serde_json::Value;

use super::changes::{Baseline, Changes};

#[derive(Default)]
pub struct Summary {
    /// The latest turn's text, from its last tool on.
    answer: String,
    /// More text would be a newer answer.
    is_superseded: bool,
    value: Option<Value>,
    /// The route of the latest turn, which is a fallback if one took over.
    route: String,
    /// The conversation's own agent's.
    pub own: Tally,
    pub ran_tools: bool,
    pub baseline: Option<Baseline>,
}

/// A `finish` event as `--json` prints it.
#[derive(Serialize)]
#[serde(tag = "type", rename = "finish")]
pub struct LastEvent<'a> {
    #[serde(flatten)]
    pub finish: &'a Finish,
    answer: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<&'a Value>,
    route: &'a str,
    session: &'a str,
    usage: Usage,
    denied: Vec<&'a String>,
    #[serde(flatten)]
    changes: Option<Changes>,
}

impl Summary {
    pub fn begin_turn(&mut self, route: &str) {
        route.clone_into(&mut self.route);
        (self.answer, self.value) = (String::new(), None);
    }

    /// Text is kept only `with_answer`, since a plain run may stream more than is worth holding.
    pub fn hear(&mut self, event: &Event, with_answer: bool) {
        self.is_superseded |= event.supersedes_answer();
        match event {
            Event::Text { text } if with_answer => {
                if std::mem::take(&mut self.is_superseded) {
                    self.answer.clear();
                }
                self.answer += text;
            }
            Event::Structured { value } => (self.answer, self.value) = (value.to_string(), Some(value.clone())),
            Event::Tool(_) => self.ran_tools = true,
            Event::Route(on) => self.route.clone_from(&on.route),
            Event::Usage(usage) => self.own.usage += *usage,
            Event::Notice(Notice { kind: NoticeKind::Denied, text }) => _ = self.own.denied.insert(text.en.clone()),
            _ => {}
        }
    }

    pub fn answer(&self) -> &str {
        self.answer.trim_start_matches('\n')
    }

    pub async fn last_event<'a>(&'a self, finish: &'a Finish, session: &'a str, subagents: &'a Tally) -> LastEvent<'a> {
        let mut usage = self.own.usage;
        usage += subagents.usage;
        let denied = self.own.denied.iter().chain(&subagents.denied).collect();
        let changes = match self.baseline.clone() {
            Some(baseline) => Some(baseline.changes().await),
            None => None,
        };
        LastEvent {
            changes,
            finish,
            answer: self.answer(),
            value: self.value.as_ref(),
            route: &self.route,
            session,
            usage,
            denied,
        }
    }
}
