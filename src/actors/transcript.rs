//! A conversation's texts and calls, for a caller that keeps no history of its own. They rebuild a session that an agent has lost.

use std::sync::Arc;

use parking_lot::Mutex;

use super::{Supervisor, Turn};
use crate::common::events::{Event, Finish, ToolStatus};
use crate::common::turn::{Message, Part, TurnRequest};
use crate::history::call_in_brief;

const UNFINISHED: &str = "[This turn did not finish. Its work may be partly done, and not all of it is recorded here.]";

#[derive(Clone, Default)]
pub struct Transcript(Arc<Mutex<Vec<Message>>>);

/// The place of one turn's reply in a transcript.
pub struct ReplyRecorder {
    transcript: Transcript,
    index: usize,
    /// A fallback that takes over in mid-reply writes a message of its own.
    latest: Mutex<usize>,
}

impl From<Vec<Message>> for Transcript {
    fn from(messages: Vec<Message>) -> Self {
        Self(Arc::new(Mutex::new(messages)))
    }
}

impl Transcript {
    /// Starts a turn with `message` and whatever else its agent has not seen.
    pub fn ask(&self, supervisor: &Supervisor, request: TurnRequest, message: Message) -> (Turn, ReplyRecorder) {
        let end = self.add(message) + 1;
        let seen = supervisor.last_seen(&request.session, &request.route);
        let (messages, start) = {
            let all = &self.0.lock()[..end];
            let start = seen.and_then(|seen| all.iter().rposition(|it| it.id.as_ref() == Some(&seen))).unwrap_or(0);
            (all[start..].to_vec(), start)
        };
        let reply = self.reply(&request.route);
        (supervisor.prompt(TurnRequest { messages, partial: start > 0, ..request }), reply)
    }

    /// Adds an empty reply, as for a turn that the agent began by itself.
    pub fn reply(&self, route: &str) -> ReplyRecorder {
        let index = self.add(Message { source: "model".into(), route: Some(route.into()), ..Message::default() });
        ReplyRecorder { transcript: self.clone(), index, latest: Mutex::new(index) }
    }

    /// The route that wrote the last reply.
    pub fn last_route(&self) -> Option<String> {
        self.0.lock().iter().rev().find_map(|message| message.route.clone())
    }

    /// The first message, which sets the task, and the latest ones, up to the one that passes `bytes`.
    pub(super) fn first_and_latest(&self, bytes: usize) -> Vec<Message> {
        let (messages, mut kept) = (self.0.lock(), 0);
        let start = messages.iter().rposition(|message| {
            kept += message.bytes();
            kept > bytes
        });
        messages.iter().take(1).chain(messages.iter().skip(start.unwrap_or(0).max(1))).cloned().collect()
    }

    /// For a conversation whose process ended during its last turn.
    pub(super) fn mark_unfinished(&self) {
        self.0.lock().last_mut().into_iter().for_each(mark_unfinished);
    }

    /// Its id is unlike those of any earlier process, which the resume state may name.
    fn add(&self, message: Message) -> usize {
        let mut messages = self.0.lock();
        messages.push(Message { id: Some(uuid::Uuid::new_v4().to_string()), ..message });
        messages.len() - 1
    }
}

fn mark_unfinished(reply: &mut Message) {
    reply.parts.push(Part::Text { text: UNFINISHED.into() });
}

impl ReplyRecorder {
    /// Keeps the turn's text and its calls, under the route that made them.
    pub fn hear(&self, event: &Event) {
        let mut latest = self.latest.lock();
        match event {
            Event::Text { text: more } => {
                let parts = &mut self.transcript.0.lock()[*latest].parts;
                match parts.last_mut() {
                    Some(Part::Text { text }) => text.push_str(more),
                    _ => parts.push(Part::Text { text: more.clone() }),
                }
            }
            Event::Tool(tool) if tool.status != ToolStatus::Running => {
                self.transcript.0.lock()[*latest].parts.extend(call_in_brief(tool));
            }
            Event::Finish(Finish::Cancelled | Finish::Failed { .. }) => {
                mark_unfinished(&mut self.transcript.0.lock()[*latest]);
            }
            Event::Route(on) if self.transcript.0.lock()[*latest].bytes() > 0 => {
                *latest = self.transcript.reply(&on.route).index;
            }
            Event::Route(on) => self.transcript.0.lock()[*latest].route = Some(on.route.clone()),
            _ => {}
        }
    }

    /// All that came before the reply.
    pub fn history(&self) -> Vec<Message> {
        self.transcript.0.lock()[..self.index].to_vec()
    }
}
