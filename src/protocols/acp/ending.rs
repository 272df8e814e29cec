//! What follows the response to a prompt: its tokens, what the agent forgets, and any further prompt in the same turn.

use serde_json::Value;

use super::{Acp, Dialect, Turn, finish_of, usage};
use crate::common::events::{Finish, Usage};
use crate::protocols::{Found, Output, Prompt, Signal, recap, rpc};

pub struct Ending {
    finish: Finish,
    stated: Option<Usage>,
    is_error: bool,
}

impl Acp {
    pub(super) fn on_prompt_end(&mut self, result: Result<Value, rpc::Error>, out: &mut Output) {
        let ending = match &result {
            Ok(response) => {
                let failure = self.copilot.as_mut().and_then(|events| events.failure.take());
                // These two state the whole session's tokens, and the turn's have been counted.
                let is_counted = self.speaks(Dialect::Copilot) || self.speaks(Dialect::Vibe);
                Ending {
                    finish: failure.map_or_else(|| finish_of(&response["stopReason"]), Finish::from),
                    stated: usage::of_turn(response).filter(|_| !is_counted),
                    is_error: false,
                }
            }
            Err(error) => Ending { finish: self.failure_of_prompt(error).into(), stated: None, is_error: true },
        };
        // A turn without tools made one model request, whose tokens the response gives. Any other turn needs a lookup.
        out.lookup = self.meter.lookup(&self.session.id).filter(|_| self.tools.any_called() || ending.stated.is_none());
        if out.lookup.is_some() {
            self.turn = Some(Turn::Counting(ending));
        } else {
            self.end_prompt(ending, out);
        }
    }

    pub(super) fn on_totals(&mut self, found: Option<Found>, out: &mut Output) {
        let is_counted = self.meter.looked_up(found, out);
        if let Some(Turn::Counting(ending)) = self.turn.take_if(|turn| matches!(turn, Turn::Counting(_))) {
            self.end_prompt(Ending { stated: ending.stated.filter(|_| !is_counted), ..ending }, out);
        }
    }

    fn end_prompt(&mut self, Ending { finish, stated, is_error }: Ending, out: &mut Output) {
        self.turn = None;
        self.meter.end_turn(stated, out);
        if finish == Finish::Done && !self.cancelled {
            let denial = self.denial.take().filter(|_| self.reply.open_message().trim().is_empty());
            if let Some(message) = self.feedback.take().or(denial) {
                return self.go_on(&message, out);
            }
            let reply = self.reply.open_message();
            if self.tuning.plan && self.replies_with_plan && !reply.trim().is_empty() {
                self.turn = Some(Turn::InReview);
                return rpc::review_plan(reply.to_owned(), out);
            }
        }
        let dropped = match finish {
            Finish::Cancelled => !self.tools.were_interrupted(),
            _ => is_error && !self.tools.any_called(),
        };
        if self.options.forgets_unfinished && dropped {
            out.signal(Signal::Forgot);
            self.tools.take_recap().remind(out);
        }
        if finish == Finish::Cancelled && self.options.forgets_unfinished {
            recap::remind_of_text(self.reply.open_message(), out);
        }
        self.finish(finish, out);
    }

    /// Prompts the agent again within our turn.
    pub(super) fn go_on(&mut self, message: &str, out: &mut Output) {
        self.reply.end_message();
        self.turn = Some(Turn::Held(Prompt::plain(message)));
        self.advance(out);
    }
}
