//! The agent's requests that wait for an answer.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

use super::respond;
use crate::common::events::{Choice, Event, Question, Request, Subject};
use crate::protocols::Output;
use crate::protocols::lenient::{self, apply, nonempty, or_default};

/// The id of a plan's review, for an agent that does not ask for one but ends its turn with the plan.
pub const PLAN_REVIEW: &str = "plan";
pub const PLAN_APPROVED: &str = "The plan is approved. Implement it.";

pub fn review_plan(plan: String, out: &mut Output) {
    let subject = Subject::Plan { plan, in_reply: true };
    out.emit(Event::Request(Box::new(Request { id: PLAN_REVIEW.to_owned(), subject })));
}

/// `Form` is what a protocol keeps of a request in order to word its response.
pub struct Requests<Form> {
    /// By the JSON of their JSON-RPC id.
    open: IndexMap<String, (Value, Form)>,
}

impl<Form> Requests<Form> {
    pub fn new() -> Self {
        Self { open: IndexMap::new() }
    }

    pub fn ask(&mut self, id: Value, form: Form, subject: Subject, out: &mut Output) {
        out.emit(Event::Request(Box::new(Request { id: id.to_string(), subject })));
        self.open.insert(id.to_string(), (id, form));
    }

    /// `None` if the request is not open.
    pub fn answer(&mut self, id: &str, result: impl FnOnce(&Form) -> Value, out: &mut Output) -> Option<Form> {
        let (id, form) = self.open.shift_remove(id)?;
        respond(&id, &result(&form), out);
        Some(form)
    }

    /// The agent itself has stopped waiting.
    pub fn withdraw(&mut self, id: &Value, out: &mut Output) {
        if self.open.shift_remove(&id.to_string()).is_some() {
            out.emit(Event::Withdrawn { id: id.to_string() });
        }
    }

    /// Responds to each, since an agent may not end its turn before that.
    pub fn cancel_all(&mut self, result: impl Fn(&Form) -> Value, out: &mut Output) {
        for (key, (id, form)) in self.open.drain(..) {
            respond(&id, &result(&form), out);
            out.emit(Event::Withdrawn { id: key });
        }
    }
}

#[apply(_ => #[serde(default, deserialize_with = "or_default")])]
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct AskedQuestion<'a> {
    question: &'a str,
    header: &'a str,
    #[serde(borrow)]
    options: Vec<AskedOption<'a>>,
    multi_select: bool,
}

#[apply(_ => #[serde(default, deserialize_with = "or_default")])]
#[derive(Default, Deserialize)]
struct AskedOption<'a> {
    label: &'a str,
    description: &'a str,
}

/// Claude Code, Codex and Qwen Code give a question the same shape.
pub fn question(question: &Value) -> Question {
    let AskedQuestion { question, header, options, multi_select } = lenient::read(question);
    let choice = |AskedOption { label, description }| {
        Some(Choice { label: nonempty(label)?, description: nonempty(description) })
    };
    let options = options.into_iter().filter_map(choice).collect();
    Question { question: question.to_owned(), header: nonempty(header), options, multi_select }
}
