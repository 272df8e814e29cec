//! Every way in which a turn or a process ends.

use std::sync::Arc;

use tokio::sync::mpsc;
use tokio::time::Instant;

use super::state::{Job, Life, OpenTurn, Phase, Process, Progress};
use super::{AgentMessage, State};
use crate::actors::policy::admission::{Pressure, Use};
use crate::actors::policy::restart::Backoff;
use crate::actors::registry::RegistryMessage;
use crate::actors::shared::Key;
use crate::causes;
use crate::common::events::{Event, Finish, Notice, NoticeKind};
use crate::common::failure::{Cause, Exit, Failure, Stage};
use crate::common::reason::Reason;
use crate::common::secrets::Redacted;
use crate::common::status::{Happening, Released};
use crate::common::turn::Purpose;
use crate::common::words::{Words, words};
use crate::config::Route;
use crate::runtime::{aside, log};

impl State {
    pub(super) fn end_job(&mut self, job: Job, finish: Finish) {
        let tally = job.outbox.tally();
        self.record.add_usage(tally.usage);
        self.tell_store_error(&job);
        let finish = self.get_past_refusal(&job, finish);
        let route = self.route_of(&job);
        // Our own failures may quote a value of the route's `env` too, such as a folder.
        let secrets = route.map(|route| route.secrets().clone()).unwrap_or_default();
        let finish = match finish {
            Finish::Failed { failure } => {
                let failure = Failure { had_effects: failure.had_effects || tally.had_effects, ..*failure };
                let explained = secrets.redact(failure).map(|failure| self.explain(failure, &job));
                // A guest's failure is worded at home.
                if self.guest.is_some() { explained } else { explained.worded(&self.key.route) }.map(Finish::from)
            }
            other => secrets.redact(other),
        };
        log::turn_ended(job.id, &finish);
        job.outbox.end_recording(&finish);
        let has_summarized = job.request.purpose == Purpose::Summary && *finish == Finish::Done;
        let summary = job.outbox.take_kept_text().filter(|text| has_summarized && !text.trim().is_empty());
        if let Some(summary) = summary {
            let message =
                AgentMessage::Summarized { messages: job.request.messages.clone(), summary: summary.trim().to_owned() };
            self.registration.tell(RegistryMessage::Deliver(Key { throwaway: None, ..self.key.clone() }, message));
        }
        self.finish_or_fall_back(job, finish);
    }

    fn route_of<'a>(&'a self, job: &'a Job) -> Option<&'a Route> {
        job.prepared().or(self.life.process().map(Process::prepared)).map(|prepared| &*prepared.route)
    }

    /// Adds the end of stderr and the route's advice, where they help. A far end has done so already.
    fn explain(&self, mut failure: Failure, job: &Job) -> Failure {
        if let Some(route) = self.route_of(job).filter(|route| route.machine().is_none()) {
            let is_about_process = failure.exit.is_some() || matches!(failure.cause, Cause::Timeout | Cause::Crashed);
            if let Some(process) = self.life.process().filter(|_| is_about_process || failure.stage == Stage::Handshake)
            {
                failure.stderr = process.link().stderr().shown().map(Redacted::into_inner);
            }
            if let Some(policy) = job.prepared().and_then(|it| it.launch.sandbox.as_ref()).filter(|it| it.whole) {
                failure = route.blame_sandbox(failure, policy.writes);
            }
            failure.hint = failure.hint.take().or_else(|| route.advice(&failure).map(Box::new));
        }
        failure
    }

    pub(super) fn end_turn(&mut self, mut turn: OpenTurn, finish: Finish) {
        self.abandon(&mut turn);
        turn.tell_guarded_changes();
        let mut finish = turn.take_forced_finish().unwrap_or(finish);
        match &mut finish {
            Finish::Done | Finish::MaxTokens => {
                self.tell_missing_server(&turn);
                self.backoff = Backoff::default();
                self.registration.report_route_works();
            }
            Finish::Failed { failure } if failure.stage != Stage::Spawn => {
                self.recover(&turn, failure);
                // If it does not show its tools, any may have run.
                failure.had_effects |= !turn.prepared.launch.setup.wire.shows_tools();
            }
            Finish::Failed { .. } | Finish::Cancelled => {}
        }
        self.note_account(&finish);
        // If its plan was approved, an agent that takes the turn over carries that out.
        turn.job.request.settings.plan = turn.prepared.settings.plan;
        self.turns.unblock_steering();
        self.became_idle(turn.job.outbox.tally().ran_command);
        self.conclude(turn, finish);
    }

    fn end_turns(&mut self, finish: &Finish) {
        while let Some(turn) = self.turns.take_if(|_| true) {
            self.end_turn(turn, finish.clone());
        }
    }

    pub(super) fn cancel(&mut self, is_meant: impl Fn(u32) -> bool) {
        self.drop_jobs(&is_meant);
        while let Some(asking) = self.turns.take_if(|turn| turn.progress() == Progress::Asking && is_meant(turn.job.id))
        {
            self.end_turn(asking, Finish::Cancelled);
        }
        if self.turns.iter().any(|turn| is_meant(turn.job.id)) {
            self.interrupt(&Finish::Cancelled);
        }
    }

    fn drop_jobs(&mut self, is_meant: impl Fn(u32) -> bool) -> usize {
        let dropped = self.queue.remove(is_meant);
        let count = dropped.len();
        dropped.into_iter().for_each(|job| self.end_job(job, Finish::Cancelled));
        count
    }

    /// The open turns end as `finish` once the agent has really stopped, so that no output of theirs reaches the next.
    pub(super) fn interrupt(&mut self, finish: &Finish) {
        if self.turns.iter().all(OpenTurn::is_interrupted) {
            return;
        }
        self.turns.iter_mut().for_each(|turn| turn.interrupt(finish));
        let Some(process) = self.life.usable_process() else { return };
        // Between turns an interrupt gets no `Finish`, so only the end of the process shows that subagents have stopped.
        let only_subagents_work = self.turns.iter().any(|turn| turn.progress() == Progress::AwaitingSubagents);
        if only_subagents_work || !process.speak(|protocol, out| protocol.interrupt(out)) {
            self.stop_process();
        }
    }

    /// Fails the open turns now, or the turn that waits for the handshake, and stops the process.
    pub(super) fn abort(&mut self, failure: Failure) {
        let Some(process) = self.life.usable_process() else { return };
        let is_starting = process.phase() == Phase::Starting;
        let has_crashed = matches!(failure.cause, Cause::Crashed | Cause::Internal);
        let has_collided = failure.reason == Some(Reason::Contention);
        let may_be_the_session = has_crashed
            && !has_collided
            && process.was_told_to_resume()
            && !self.record.is_away()
            && process.remote.is_none();
        if is_starting {
            let failure = Failure {
                stage: if failure.stage == Stage::Turn { Stage::Handshake } else { failure.stage },
                ..failure
            };
            let stderr = process.link().stderr().shown().map(Redacted::into_inner).or(failure.stderr.clone());
            if let Some(mut job) = self.queue.pop() {
                if has_collided && job.retry_after_collision() {
                    // The other process of this CLI is setting up the files that both need.
                    self.queue.put_back(job);
                } else if may_be_the_session {
                    // No prompt was sent, so it costs nothing to try once more without the resumed session.
                    job.start_afresh();
                    self.queue.put_back(job);
                } else {
                    self.registration.report_failed_start(Failure { stderr, ..failure.clone() });
                    self.end_job(job, failure.into());
                }
            } else {
                tracing::info!(cause = ?failure.cause, "a warm start failed");
            }
        } else {
            if failure.stage == Stage::Spawn {
                self.registration.report_failed_start(failure.clone());
            }
            if has_crashed {
                self.backoff.crashed(Instant::now());
            }
            self.end_turns(&failure.into());
        }
        self.stop_process();
    }

    pub(super) fn exited(&mut self, exit: Result<Exit, Failure>) {
        if exit.as_ref().is_err_and(|failure| self.go_on_in_new_pod(failure)) {
            return;
        }
        let Some(process) = self.life.process() else { return };
        tracing::info!(exit = ?exit.as_ref().ok(), "exited");
        if !process.prepared().is_resident() && exit.is_ok() && self.turns.is_empty() {
            return self.stop_process();
        }
        let stage = if process.phase() == Phase::Starting { Stage::Handshake } else { Stage::Turn };
        let failure =
            exit.map_or_else(|failure| failure, |exit| causes::crash(stage, exit, &process.link().stderr().text()));
        if !self.has_work() {
            self.tell_collateral(&words!("its process ended", "其进程已结束"));
        }
        self.abort(failure);
    }

    pub(super) fn gone(&mut self) {
        self.end_turns(&Finish::Cancelled);
        self.life = Life::Parked;
        self.snapshot.send_modify(|snapshot| snapshot.tree = None);
        self.closers.drain(..).for_each(|(reply, released)| drop(reply.send(released)));
    }

    pub(super) fn stop_process(&mut self) {
        self.turns.iter_mut().for_each(|turn| turn.force_finish(&Finish::Cancelled));
        self.life.process_mut().into_iter().for_each(Process::stop);
    }

    /// Stops a process that no turn is using, and says so if that ends more than the CLI.
    pub(super) fn replace_process(&mut self, why: &Words) {
        self.tell_collateral(why);
        self.stop_process();
    }

    fn tell_collateral(&mut self, why: &Words) {
        // The count that is under way would come too late, and a guess would alarm the user for nothing.
        if let Some(process) = self.life.process_mut().filter(|process| process.is_counting()) {
            process.counted(aside(|| self.shared.spawner.census(&[Arc::clone(process.tree())])).concat());
        }
        let Some(what) = self.life.usable_process().and_then(Process::collateral) else {
            return;
        };
        let route = &self.key.route;
        let text = words!(
            "{route} was stopped, and with it {what}, because {why}. The conversation is kept.",
            "{route} 已停止，因为{why}；{what}也一并结束。对话已保留。",
            what,
            why
        );
        let notice = Notice::new(NoticeKind::Evicted, text);
        match self.queue.first() {
            Some(job) => job.outbox.push(Event::Notice(notice)),
            None => self.tell_between_turns(notice),
        }
    }

    /// Tells the host now, and the next turn when it starts.
    pub(super) fn tell_between_turns(&mut self, notice: Notice) {
        if !self.notices.add(&notice) {
            return;
        }
        let (session, route) = (self.key.session.to_string(), self.key.route.to_string());
        (self.shared.on_happening)(Happening::Notice { session, route, notice });
    }

    pub(super) fn evict(&mut self, pressure: Pressure) {
        // The registry counts this agent as leaving, and must hear again if it stays.
        self.registration.forget_reported_use();
        if !self.has_work() {
            self.replace_process(&self.describe(pressure));
        }
    }

    pub(super) fn passed_over(&mut self) {
        if self.life.process().is_some_and(|process| process.doing(self.has_work()) == Use::Warm) {
            self.stop_process();
        }
    }

    pub(super) fn close(&mut self, reply: mpsc::UnboundedSender<Released>, is_final: bool) {
        self.queue.cancel_warm_start();
        let mut released = Released { dropped_turns: self.drop_jobs(|_| true), ..Released::default() };
        let Some(process) = self.life.process() else { return drop(reply.send(released)) };
        if !process.is_stopping() {
            released.routes.push(self.key.route.to_string());
        }
        if !is_final {
            self.tell_collateral(&words!("it was released", "它已被释放"));
        }
        self.interrupt(&Finish::Cancelled);
        self.stop_process();
        self.life.process_mut().filter(|_| is_final).into_iter().for_each(Process::hurry);
        self.closers.push((reply, released));
    }

    /// A turn on a changed route runs to its end, unless the route is gone.
    pub(super) fn routes_changed(&mut self) {
        self.queue.iter_mut().for_each(Job::discard_handover);
        if let Some(refusal) = self.turns.current().and_then(|turn| self.route_for(&turn.prepared.settings).err()) {
            self.abort(refusal);
        }
        self.rejudge(None);
    }
}
