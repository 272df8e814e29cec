//! The turns that are under way: at most one that was prompted, and one that the agent began by itself.

use super::{OpenTurn, Progress};
use crate::common::events::Finish;

#[derive(Default)]
pub struct OpenTurns {
    /// While this one is open, all output belongs to it.
    own: Option<OpenTurn>,
    prompted: Option<OpenTurn>,
    /// A message that was typed in mid-turn could not be delivered, so no later one may overtake it.
    is_steering_blocked: bool,
}

impl OpenTurns {
    /// The turn that gets the output comes first.
    pub fn iter(&self) -> impl Iterator<Item = &OpenTurn> {
        self.own.iter().chain(&self.prompted)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut OpenTurn> {
        self.own.iter_mut().chain(&mut self.prompted)
    }

    pub fn current(&self) -> Option<&OpenTurn> {
        self.iter().next()
    }

    pub fn current_mut(&mut self) -> Option<&mut OpenTurn> {
        self.iter_mut().next()
    }

    pub fn is_empty(&self) -> bool {
        self.current().is_none()
    }

    pub fn own(&self) -> Option<&OpenTurn> {
        self.own.as_ref()
    }

    pub fn prompted(&self) -> Option<&OpenTurn> {
        self.prompted.as_ref()
    }

    pub fn open_own(&mut self, turn: OpenTurn) {
        self.own = Some(turn);
    }

    pub fn open_prompted(&mut self, turn: OpenTurn) {
        self.prompted = Some(turn);
    }

    pub fn is_interrupted(&self) -> bool {
        self.iter().any(OpenTurn::is_interrupted)
    }

    /// Where plain output goes. A turn that is open only to ask must not take the output of one that is at work.
    pub fn output_target(&self) -> Option<&OpenTurn> {
        self.iter().find(|turn| turn.progress() != Progress::Asking).or(self.current())
    }

    /// Takes out the first turn that is meant.
    pub fn take_if(&mut self, is_meant: impl Fn(&OpenTurn) -> bool) -> Option<OpenTurn> {
        self.own.take_if(|turn| is_meant(turn)).or_else(|| self.prompted.take_if(|turn| is_meant(turn)))
    }

    /// Takes out the prompted turn so that it can be sent again, unless it has been interrupted.
    pub fn take_for_resending(&mut self) -> Option<OpenTurn> {
        self.prompted.take_if(|turn| !turn.is_interrupted())
    }

    /// The agent has reported the end of a turn. Gives that turn, unless it stays open for background subagents.
    pub fn finish(&mut self, finish: &Finish, has_subagents: bool) -> Option<OpenTurn> {
        let is_working = |turn: &OpenTurn| turn.progress() == Progress::Working;
        let place = match (&self.own, &mut self.prompted) {
            (Some(own), waiting) if is_working(own) => {
                waiting.iter_mut().for_each(|waiting| waiting.discount_wait_behind(own));
                &mut self.own
            }
            _ => &mut self.prompted,
        };
        let goes_on = has_subagents && *finish == Finish::Done;
        place.take_if(|turn| is_working(turn) && !(goes_on && turn.stay_open_for_subagents()))
    }

    /// The agent has begun to work by itself. True if that continues a prompted turn that waited for its subagents.
    pub fn continue_prompted(&mut self) -> bool {
        let waiting = self.prompted.as_mut().filter(|turn| turn.progress() == Progress::AwaitingSubagents);
        waiting.map(OpenTurn::set_working).is_some()
    }

    pub fn set_own_working(&mut self) {
        self.own.iter_mut().for_each(OpenTurn::set_working);
    }

    /// Whether a message may be sent into the turn with this id.
    pub fn can_steer(&self, id: u32) -> bool {
        let is_open =
            |turn: &OpenTurn| turn.job.id == id && !turn.is_interrupted() && turn.progress() == Progress::Working;
        !self.is_steering_blocked && self.current().is_some_and(is_open)
    }

    /// Holds until [`Self::unblock_steering`]. With no open turn there is nothing to block.
    pub fn block_steering(&mut self) {
        self.is_steering_blocked = !self.is_empty();
    }

    pub fn unblock_steering(&mut self) {
        self.is_steering_blocked = false;
    }
}
