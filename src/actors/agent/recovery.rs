//! What is done about a failure, so that a task is handed over in time and the next message works.

use std::time::Duration;

use tokio::time::Instant;

use super::State;
use super::turns::{Job, Running};
use crate::causes::explained;
use crate::common::events::{Event, Finish};
use crate::common::failure::{Cause, Failure, Stage};
use crate::common::reason::Reason;
use crate::common::turn::Purpose;
use crate::common::words::{Words, words};
use crate::history;

/// How long an outage may last before a fallback takes the task. One failed request is often just that.
const OUTAGE_PATIENCE: Duration = Duration::from_secs(5);
/// A shorter message is not what made a request too long.
const LONG_MESSAGE_BYTES: usize = 4000;
const MAX_REFUSED: usize = 256;

/// A failed model request that the CLI is trying again.
pub struct Retry {
    failure: Failure,
    since: Instant,
    /// The turn's progress at that time.
    progress: usize,
}

impl Running {
    /// The retry that the CLI is still in, as far as its output tells.
    fn open_retry(&self) -> Option<&Retry> {
        self.retry.as_ref().filter(|retry| retry.progress == self.job.outbox.tally().progress)
    }

    /// Why the turn has stalled, if it is over a failed request.
    pub fn retried_failure(&self) -> Option<Failure> {
        self.open_retry().map(|retry| retry.failure.clone())
    }

    /// When the retry is given up, for another agent to take the task.
    pub fn hand_over_at(&self) -> Option<Instant> {
        let retry =
            self.open_retry().filter(|_| self.job.request.replaceable && !self.job.outbox.tally().had_effects)?;
        Some(if retry.failure.cause == Cause::RateLimit { retry.since } else { retry.since + OUTAGE_PATIENCE })
    }
}

impl State {
    pub(super) fn retrying(&mut self, failure: Failure) {
        if failure.reason.is_some_and(Reason::is_about_account) {
            return self.interrupt(&failure.into());
        }
        let Some(turn) = self.running_mut().next() else { return };
        // A CLI retries only what it takes for a passing fault of the service.
        let failure = if failure.cause == Cause::Agent { explained(failure, Reason::Unavailable) } else { failure };
        let since = turn.open_retry().map_or_else(Instant::now, |retry| retry.since);
        turn.retry = Some(Retry { failure, since, progress: turn.job.outbox.tally().progress });
    }

    /// Whatever was refused would go out again with every later message, from our history or from the agent's session.
    /// So it is left out of the one, and the other is rebuilt. Gives the turn's end.
    pub(super) fn get_past_refusal(&mut self, job: &Job, finish: Finish) -> Finish {
        let Finish::Failed { failure } = &finish else {
            self.rejected = None;
            if finish == Finish::Done && job.plan.as_ref().is_some_and(|plan| plan.route.keeps_session) {
                // The session holds its history now, and may be on a larger model by the next rebuild.
                self.record.max_history_bytes = None;
            }
            return finish;
        };
        if job.request.purpose == Purpose::Summary && failure.reason == Some(Reason::TooLong) {
            job.outbox.push(Event::Text { text: history::digest(&job.request.messages) });
            return Finish::Done;
        }
        let Some((_, handover)) = &job.handover else { return finish };
        // A message that the model has begun to work on was not the trouble.
        let asked = if job.outbox.tally().had_effects { Vec::new() } else { handover.asked.clone() };
        let asked_bytes = handover.bytes() - handover.history_bytes;
        let refused = match (failure.reason, self.rejected.take()) {
            (Some(Reason::TooLong), _) if asked_bytes > handover.history_bytes.max(LONG_MESSAGE_BYTES) => asked,
            (Some(Reason::TooLong), _) => {
                let shorter = (handover.history_bytes > LONG_MESSAGE_BYTES).then_some(handover.history_bytes / 4);
                self.record.max_history_bytes = shorter.or(self.record.max_history_bytes);
                Vec::new()
            }
            (Some(Reason::Content), _) => asked,
            (Some(Reason::Session), _) => Vec::new(),
            // Twice in a row, it may be the first message that the session keeps sending.
            (Some(Reason::Rejected), Some(first)) => first,
            (Some(Reason::Rejected), None) => {
                self.rejected = Some(asked);
                return finish;
            }
            _ => return finish,
        };
        self.record.refused.extend(refused);
        self.record.refused.drain(..self.record.refused.len().saturating_sub(MAX_REFUSED));
        if failure.stage == Stage::Turn {
            (self.record.native, self.record.forgotten) = (None, None);
            self.retire(words!("its model refused its session", "其会话被模型拒绝"));
        }
        self.save_record();
        finish
    }

    /// The process stays until the next message, so that what it has running is not ended before it must be.
    pub(super) fn retire(&mut self, why: Words) {
        if let Some(process) = self.process_mut() {
            process.retired = Some(why);
        }
    }

    /// Prepares the next turn after this one has failed.
    pub(super) fn recover(&mut self, turn: &Running, failure: &Failure) {
        if failure.reason.is_some_and(Reason::is_about_account) {
            self.retire(words!("it has to read its login again", "它需要重新读取登录信息"));
        }
        // Nothing shows that it had stored the prompt. One that comes with an earlier one is not kept, lest it be the cause.
        let died_unheard = failure.cause == Cause::Crashed && turn.job.outbox.tally().progress == 0;
        if let Some((_, handover)) = turn.job.handover.as_ref().filter(|_| died_unheard && !turn.recalls) {
            self.record.forgotten = Some(handover.kept_text()).filter(|_| turn.plan.route.keeps_session);
            self.save_record();
        }
    }
}
