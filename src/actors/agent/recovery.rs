//! What is done about a failure, so that a task is handed over in time and the next message works.

use super::State;
use super::state::{Job, OpenTurn};
use crate::causes::explained;
use crate::common::events::{Event, Finish};
use crate::common::failure::{Cause, Failure};
use crate::common::reason::Reason;
use crate::common::turn::Purpose;
use crate::common::words::{Words, words};
use crate::history;
use crate::machines::wire::Report;

impl State {
    pub(super) fn retrying(&mut self, failure: Failure) {
        if failure.reason.is_some_and(Reason::is_about_account) {
            return self.interrupt(&failure.into());
        }
        self.tell_home(|| Report::Retrying(Box::new(failure.clone())));
        let Some(turn) = self.turns.current_mut() else { return };
        // A CLI retries only what it takes for a passing fault of the service.
        turn.note_retry(if failure.cause == Cause::Agent { explained(failure, Reason::Unavailable) } else { failure });
    }

    /// Keeps what the model API refused from failing every later turn too. Gives the turn's end.
    pub(super) fn get_past_refusal(&mut self, job: &Job, finish: Finish) -> Finish {
        let Finish::Failed { failure } = &finish else {
            let keeps_session = job.prepared().is_some_and(|prepared| prepared.route.keeps_session);
            self.record.note_no_refusal(finish == Finish::Done && keeps_session);
            return finish;
        };
        if job.request.purpose == Purpose::Summary && failure.reason == Some(Reason::TooLong) {
            job.outbox.push(Event::Text { text: history::digest(&job.request.messages) });
            return Finish::Done;
        }
        if self.record.note_refusal(job, failure) {
            self.retire(words!("its model refused its session", "其会话被模型拒绝"));
        }
        finish
    }

    pub(super) fn retire(&mut self, why: Words) {
        if let Some(process) = self.life.process_mut() {
            process.retire(why);
        }
    }

    /// Prepares the next turn after this one has failed.
    pub(super) fn recover(&mut self, turn: &OpenTurn, failure: &Failure) {
        if failure.reason.is_some_and(Reason::is_about_account) {
            self.retire(words!("it has to read its login again", "它需要重新读取登录信息"));
        }
        let crashed_before_output =
            failure.cause == Cause::Crashed && !failure.had_effects && turn.job.outbox.tally().progress == 0;
        if let Some(handover) = turn.job.handover().filter(|_| crashed_before_output) {
            self.record.repeat_prompt_after_crash(handover, turn.prepared.route.keeps_session);
        }
    }
}
