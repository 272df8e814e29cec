//! What is done about a failure, so that a task is handed over in time and the next message works.

use std::time::Duration;

use tokio::time::Instant;

use super::State;
use super::turns::Running;
use crate::causes::Reason;
use crate::failure::{Cause, Failure};
use crate::words::words;

/// How long an outage may last before a fallback takes the task. One failed request is often just that.
const OUTAGE_PATIENCE: Duration = Duration::from_secs(5);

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
        let failure = if failure.cause == Cause::Agent { failure.because(Reason::Unavailable) } else { failure };
        let since = turn.open_retry().map_or_else(Instant::now, |retry| retry.since);
        turn.retry = Some(Retry { failure, since, progress: turn.job.outbox.tally().progress });
    }

    /// Prepares the next turn after this one has failed.
    pub(super) fn recover(&mut self, turn: &Running, failure: &Failure) {
        // The CLIs read their login once. The process stays until the next message, by when the user may have a new one.
        if failure.reason.is_some_and(Reason::is_about_account)
            && let Some(process) = self.process_mut()
        {
            process.retired = Some(words!("it has to read its login again", "它需要重新读取登录信息"));
        }
        // Nothing shows that it had stored the prompt. One that comes with an earlier one is not kept, lest it be the cause.
        let died_unheard = failure.cause == Cause::Crashed && turn.job.outbox.tally().progress == 0;
        if let Some((_, handover)) = turn.job.handover.as_ref().filter(|_| died_unheard && !turn.recalls) {
            self.record.forgotten = Some(handover.kept_text()).filter(|_| turn.plan.route.keeps_session);
            self.save_record();
        }
    }
}
