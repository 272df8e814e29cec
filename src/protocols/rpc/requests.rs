//! The agent's requests that wait for an answer.

use indexmap::IndexMap;
use serde_json::Value;

use super::{list, respond, text};
use crate::common::events::{Choice, Event, Question, Request, Subject};
use crate::protocols::Output;

/// The id of a plan's review, for an agent that does not ask for one but ends its turn with the plan.
pub const PLAN_REVIEW: &str = "plan";
pub const PLAN_APPROVED: &str = "The plan is approved. Implement it.";

pub fn review_plan(plan: String, out: &mut Output) {
    let subject = Subject::Plan { plan, in_reply: true };
    out.emit(Event::Request(Box::new(Request { id: PLAN_REVIEW.to_owned(), subject })));
}

/// A `Form` is what it takes to word the response.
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

/// Codex and Qwen Code give a question the same shape.
pub fn question(question: &Value) -> Question {
    let choice =
        |option: &Value| Some(Choice { label: text(&option["label"])?, description: text(&option["description"]) });
    Question {
        question: text(&question["question"]).unwrap_or_default(),
        header: text(&question["header"]),
        options: list(&question["options"]).filter_map(choice).collect(),
        multi_select: question["multiSelect"] == true,
    }
}
