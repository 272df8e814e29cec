//! Moves a subagent's turns to where its task has been placed. Its runner asks for them in the caller's folder.

use std::borrow::Cow;

use super::{AgentMessage, State};
use crate::actors::subagent::{Place, Subagents};
use crate::common::access::Access;
use crate::common::turn::{Message, Part, Purpose, TurnRequest};

impl State {
    pub(super) fn relocate(&self, message: &mut AgentMessage) {
        let place = || Subagents::new(&self.shared).place_of(&self.key.session);
        match message {
            AgentMessage::Prompt(job) => relocate(&mut job.request, place()),
            AgentMessage::Warm(request) => relocate(request, place()),
            AgentMessage::History { messages, .. }
            | AgentMessage::Steer { messages, .. }
            | AgentMessage::Summarized { messages, .. } => point_inward(messages, None, &place()),
            _ => {}
        }
    }
}

fn relocate(request: &mut TurnRequest, place: Place) {
    if place.is_held {
        request.settings.access = Access::ReadOnly;
    }
    point_inward(&mut request.messages, request.system.as_mut(), &place);
    if let Some(worktree) = place.worktree {
        request.cwd = request.cwd.as_ref().map(|cwd| worktree.own_folder(cwd));
        request.settings.worktree = Some(worktree);
        request.news = place.news.filter(|_| request.purpose == Purpose::Turn);
    }
}

fn point_inward(messages: &mut [Message], system: Option<&mut String>, place: &Place) {
    let Some(worktree) = &place.worktree else { return };
    let texts = messages.iter_mut().flat_map(|message| &mut message.parts).filter_map(|part| match part {
        Part::Text { text } | Part::ToolResult { text } | Part::ToolCall { arguments: text, .. } => Some(text),
        Part::Image(_) => None,
    });
    for text in texts.chain(system) {
        if let Cow::Owned(pointed) = worktree.inward(text) {
            *text = pointed;
        }
    }
}
