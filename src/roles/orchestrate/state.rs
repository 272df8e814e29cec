//! Whether a session is in orchestrate mode. It follows from events that dsh logs by itself, so it outlasts a restart.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::trigger::asks_for_orchestration;
use super::{COMMAND, Obstacle, Request};
use crate::common::words::Words;

/// The event in which Subagent Director kept the mode.
pub const OLD_EVENT: &str = "orchestrate/change";

/// The types of [`Logged`].
pub const EVENTS: [&str; 5] = ["command/run", "command/done", "user/message", "turn/end", OLD_EVENT];

#[derive(Debug, Clone, Deserialize)]
#[serde(tag = "type", rename_all_fields = "camelCase")]
pub enum Logged {
    #[serde(rename = "command/run")]
    CommandRun { command_id: String, name: String, args: Option<String> },
    #[serde(rename = "command/done")]
    CommandDone { command_id: String, kind: String },
    #[serde(rename = "user/message")]
    Message { source: Source },
    #[serde(rename = "turn/end")]
    TurnEnd,
    #[serde(rename = "orchestrate/change")]
    OldChange { mode: String },
}

#[derive(Debug, Clone, Deserialize)]
pub struct Source {
    pub kind: String,
}

/// How long the mode lasts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "commands.ts")]
pub enum Span {
    Lasting,
    ThisTurn,
    NextMessage,
}

/// What the page shows of a mode that is on.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[ts(export, export_to = "commands.ts")]
pub struct Standing {
    pub span: Span,
    pub obstacle: Option<Words>,
}

#[derive(Debug, Default)]
pub struct Mode {
    lasting: bool,
    coming_turn: bool,
    this_turn: bool,
    /// Commands that have not finished. Only one that succeeds counts.
    running: Vec<(String, Request)>,
    /// `/orchestrate` has been given a task in this session, so a message may be that task.
    has_had_task: bool,
    /// What the user knows to be in the way.
    told: Option<Obstacle>,
}

impl Mode {
    pub fn is_on(&self) -> bool {
        self.lasting || self.this_turn
    }

    pub fn has_had_task(&self) -> bool {
        self.has_had_task
    }

    pub fn standing(&self, obstacle: Option<Obstacle>) -> Option<Standing> {
        let spans =
            [(self.lasting, Span::Lasting), (self.this_turn, Span::ThisTurn), (self.coming_turn, Span::NextMessage)];
        let (_, span) = spans.into_iter().find(|(is_on, _)| *is_on)?;
        Some(Standing { span, obstacle: obstacle.as_ref().map(Obstacle::words) })
    }

    pub fn observe(&mut self, event: Logged) {
        match event {
            Logged::CommandRun { command_id, name, args } if name == COMMAND => {
                self.running.retain(|(id, _)| *id != command_id);
                let request = Request::parse(&args.unwrap_or_default());
                self.has_had_task |= matches!(request, Request::Task(_));
                self.running.push((command_id, request));
            }
            Logged::CommandDone { command_id, kind } => {
                let done = self.running.extract_if(.., |(id, _)| *id == command_id).last();
                match done.filter(|_| kind == "success") {
                    Some((_, Request::On)) => self.lasting = true,
                    Some((_, Request::Off)) => {
                        (self.lasting, self.coming_turn, self.this_turn, self.told) = (false, false, false, None);
                    }
                    Some((_, Request::ComingTurn)) => self.coming_turn = true,
                    Some((_, Request::Task(_))) | None => {}
                }
            }
            Logged::Message { source } if source.kind == "user" => self.coming_turn = false,
            Logged::TurnEnd => self.this_turn = false,
            Logged::OldChange { mode } => self.lasting = mode == "on",
            Logged::CommandRun { .. } | Logged::Message { .. } => {}
        }
    }

    /// A turn takes up a message of the user's. `is_task` marks one that `/orchestrate` queued.
    pub fn claim(&mut self, text: &str, is_task: bool) {
        let by_phrase = asks_for_orchestration(text);
        if by_phrase {
            self.told = None;
        }
        self.this_turn |= std::mem::take(&mut self.coming_turn) || is_task || by_phrase;
    }

    /// What to tell the user about a step that should be orchestrated, unless it has been said.
    pub fn news(&mut self, obstacle: Option<Obstacle>) -> Option<Words> {
        let known = std::mem::replace(&mut self.told, obstacle.clone());
        obstacle.filter(|obstacle| Some(obstacle) != known.as_ref()).map(|obstacle| obstacle.words())
    }
}
