//! Every way in which a turn or a process ends.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::time::Instant;

use super::process::{Leftovers, Phase, Process};
use super::turns::{Job, Progress, Running};
use super::{AgentMessage, Life, State};
use crate::actors::outbox::Flow;
use crate::actors::policy::admission::{Pressure, Use};
use crate::actors::policy::restart::Backoff;
use crate::actors::registry::RegistryMessage;
use crate::actors::shared::Key;
use crate::causes::{self};
use crate::common::events::{Event, Finish, Notice, NoticeKind};
use crate::common::failure::{Cause, Exit, Failure, Stage};
use crate::common::reason::Reason;
use crate::common::secrets::Redacted;
use crate::common::status::{Happening, Released};
use crate::common::words::{Words, words};
use crate::protocols::{Wire, one_shot};
use crate::runtime::{aside, log};

/// How long the protocol's own interrupt gets before SIGTERM.
const INTERRUPT_PATIENCE: Duration = Duration::from_secs(3);
/// dsh allows a whole shutdown 5 s.
const LONGEST_SHUTDOWN_GRACE: Duration = Duration::from_secs(4);
/// The keeper sends SIGKILL itself when the grace is over; ours is for a keeper that cannot.
const KEEPER_SLACK: Duration = Duration::from_millis(200);
const MAX_UNTOLD: usize = 8;
const MAX_COLLISIONS: u32 = 4;

impl State {
    pub(super) fn end_job(&mut self, job: Job, finish: Finish) {
        let tally = job.outbox.tally();
        self.record_usage(tally.usage);
        self.tell_store_error(&job);
        let finish = self.get_past_refusal(&job, finish);
        let route = job.plan.as_ref().or(self.process().map(|process| &process.plan)).map(|plan| &plan.route);
        // Our own failures may quote a value too, such as a folder.
        let finish = route.map(|route| route.secrets().clone()).unwrap_or_default().redact(finish);
        let finish = finish.map(|finish| match finish {
            Finish::Failed { failure } => {
                self.explain(Failure { had_effects: failure.had_effects || tally.had_effects, ..*failure }, &job).into()
            }
            other => other,
        });
        log::turn_ended(job.id, &finish);
        let summary = job.outbox.take_kept_text().filter(|text| *finish == Finish::Done && !text.trim().is_empty());
        if let Some(summary) = summary {
            let message =
                AgentMessage::Summarized { messages: job.request.messages, summary: summary.trim().to_owned() };
            self.tell_registry(RegistryMessage::Deliver(Key { throwaway: None, ..self.key.clone() }, message));
        }
        let is_resumable = self.record.native.is_some() && self.key.throwaway.is_none();
        job.outbox.finish(finish, is_resumable.then(|| self.record.for_log()));
    }

    fn explain(&self, mut failure: Failure, job: &Job) -> Failure {
        if let Some(route) = job.plan.as_ref().or(self.process().map(|process| &process.plan)).map(|plan| &plan.route) {
            let is_about_process = failure.exit.is_some() || matches!(failure.cause, Cause::Timeout | Cause::Crashed);
            if let Some(process) = self.process().filter(|_| is_about_process || failure.stage == Stage::Handshake) {
                failure.stderr = process.tail.shown().map(Redacted::into_inner);
            }
            failure.hint = failure.hint.take().or_else(|| route.advice(&failure).map(|hint| hint.en));
        }
        failure.worded(&self.key.route)
    }

    pub(super) fn end_turn(&mut self, mut turn: Running, finish: Finish) {
        self.abandon(&mut turn);
        turn.tell_guarded_changes();
        let mut finish = turn.verdict.take().unwrap_or(finish);
        match &mut finish {
            Finish::Done | Finish::MaxTokens => {
                self.backoff = Backoff::default();
                self.shared.breakers.remove(&*self.key.route);
            }
            // Plain text does not show tools, so any may have run.
            Finish::Failed { failure } if failure.stage != Stage::Spawn => {
                self.recover(&turn, failure);
                let wire = &turn.plan.launch.setup.wire;
                failure.had_effects |=
                    matches!(wire, Wire::OneShot(options) if options.output == one_shot::Format::Text);
            }
            Finish::Failed { .. } | Finish::Cancelled => {}
        }
        self.holds_back_message = false;
        self.became_idle(turn.job.outbox.tally().ran_command);
        self.end_job(turn.job, finish);
    }

    fn end_turns(&mut self, finish: &Finish) {
        for turn in [self.own.take(), self.prompted.take()].into_iter().flatten() {
            self.end_turn(turn, finish.clone());
        }
    }

    pub(super) fn cancel(&mut self, is_meant: impl Fn(u32) -> bool) {
        self.drop_jobs(&is_meant);
        let is_asking = |turn: &mut Running| turn.progress == Progress::Asking && is_meant(turn.job.id);
        for asking in [self.own.take_if(is_asking), self.prompted.take_if(is_asking)].into_iter().flatten() {
            self.end_turn(asking, Finish::Cancelled);
        }
        if self.running().any(|turn| is_meant(turn.job.id)) {
            self.interrupt(&Finish::Cancelled);
        }
    }

    fn drop_jobs(&mut self, is_meant: impl Fn(u32) -> bool) -> usize {
        let (dropped, kept): (Vec<_>, Vec<_>) = self.jobs.drain(..).partition(|job| is_meant(job.id));
        self.jobs = kept.into();
        let count = dropped.len();
        dropped.into_iter().for_each(|job| self.end_job(job, Finish::Cancelled));
        count
    }

    /// The turns end as `verdict` once the agent has really stopped, so that none of it reaches the next turn.
    pub(super) fn interrupt(&mut self, verdict: &Finish) {
        if self.running().all(|turn| turn.verdict.is_some()) {
            return;
        }
        let deadline = Instant::now() + INTERRUPT_PATIENCE;
        for turn in self.running_mut() {
            turn.verdict.get_or_insert_with(|| verdict.clone());
            turn.interrupt_deadline.get_or_insert(deadline);
            turn.job.outbox.set_flow(Flow::Draining);
        }
        let Some(process) = self.process().filter(|process| !process.is_stopping()) else { return };
        // Between turns an interrupt gets no `Finish`, so only the end of the process shows that subagents have stopped.
        let only_subagents_work = self.running().any(|turn| turn.progress == Progress::AwaitingSubagents);
        if only_subagents_work || !process.link.speak(|protocol, out| protocol.interrupt(out)) {
            self.stop_process();
        }
    }

    /// Fails the open turns now, or the turn that waits for the handshake, and stops the process.
    pub(super) fn abort(&mut self, failure: Failure) {
        let Some(process) = self.process().filter(|process| !process.is_stopping()) else { return };
        let is_starting = process.phase == Phase::Starting;
        let has_crashed = matches!(failure.cause, Cause::Crashed | Cause::Internal);
        let has_collided = failure.reason == Some(Reason::Contention);
        let may_be_the_session = has_crashed && !has_collided && process.resumed.is_some();
        if is_starting {
            let failure = Failure {
                stage: if failure.stage == Stage::Turn { Stage::Handshake } else { failure.stage },
                ..failure
            };
            let stderr = process.tail.shown().map(Redacted::into_inner);
            match self.jobs.pop_front() {
                // The process that won sets the files up for all.
                Some(job) if has_collided && job.collisions < MAX_COLLISIONS => {
                    self.jobs.push_front(Job { collisions: job.collisions + 1, ..job });
                }
                // No prompt was sent, so one start without the session costs nothing if the session was not the cause.
                Some(job) if may_be_the_session => self.jobs.push_front(Job { starts_afresh: true, ..job }),
                Some(job) => {
                    self.note_failed_start(&Failure { stderr, ..failure.clone() });
                    self.end_job(job, failure.into());
                }
                None => tracing::info!(cause = ?failure.cause, "a warm start failed"),
            }
        } else {
            if failure.stage == Stage::Spawn {
                self.note_failed_start(&failure);
            }
            if has_crashed {
                self.backoff.crashed(Instant::now());
            }
            self.end_turns(&failure.into());
        }
        self.stop_process();
    }

    pub(super) fn exited(&mut self, exit: Result<Exit, Failure>) {
        let Some(process) = self.process() else { return };
        tracing::info!(exit = ?exit.as_ref().ok(), "exited");
        if !process.plan.is_resident() && exit.is_ok() && self.running().next().is_none() {
            return self.stop_process();
        }
        let stage = if process.phase == Phase::Starting { Stage::Handshake } else { Stage::Turn };
        let failure = exit.map_or_else(|failure| failure, |exit| causes::crash(stage, exit, &process.tail.text()));
        if !self.has_work() {
            self.tell_collateral(&words!("its process ended", "其进程已结束"));
        }
        self.abort(failure);
    }

    pub(super) fn gone(&mut self) {
        self.end_turns(&Finish::Cancelled);
        self.life = Life::Parked;
        self.row.lock().tree = None;
        self.closers.drain(..).for_each(|(reply, released)| drop(reply.send(released)));
    }

    pub(super) fn stop_process(&mut self) {
        self.running_mut().for_each(|turn| {
            turn.verdict.get_or_insert(Finish::Cancelled);
            turn.job.outbox.set_flow(Flow::Draining);
        });
        if let Some(process) = self.process_mut().filter(|process| !process.is_stopping()) {
            let kill_at = Instant::now().checked_add(process.plan.route.grace.saturating_add(KEEPER_SLACK));
            process.phase = Phase::Stopping { kill_at };
            process.link.close_stdin();
            process.tree.terminate();
        }
    }

    /// Stops a process that no turn is using, and says so if that ends more than the CLI.
    pub(super) fn replace_process(&mut self, why: &Words) {
        self.tell_collateral(why);
        self.stop_process();
    }

    fn tell_collateral(&mut self, why: &Words) {
        // The census that is under way would come too late, and a guess would alarm the user for nothing.
        if let Some(process) = self.process().filter(|process| process.leftovers == Leftovers::Unknown) {
            self.counted(process.id, aside(|| self.shared.spawner.census(&[Arc::clone(&process.tree)])).concat());
        }
        let Some(what) = self.process().filter(|process| !process.is_stopping()).and_then(Process::collateral) else {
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
        match self.jobs.front() {
            Some(job) => job.outbox.push(Event::Notice(notice)),
            None => self.tell_between_turns(notice),
        }
    }

    /// Tells the host now, and the next turn when it starts.
    pub(super) fn tell_between_turns(&mut self, notice: Notice) {
        if self.untold.contains(&notice) {
            return;
        }
        if self.untold.len() < MAX_UNTOLD {
            self.untold.push(notice.clone());
        }
        let (session, route) = (self.key.session.to_string(), self.key.route.to_string());
        (self.shared.on_happening)(Happening::Notice { session, route, notice });
    }

    pub(super) fn evict(&mut self, pressure: Pressure) {
        // The registry counts this agent as leaving, and must hear again if it stays.
        self.reported_use = None;
        if !self.has_work() {
            self.replace_process(&self.describe(pressure));
        }
    }

    pub(super) fn passed_over(&mut self) {
        if self.process().is_some_and(|process| process.doing(self.has_work()) == Use::Warm) {
            self.stop_process();
        }
    }

    pub(super) fn close(&mut self, reply: mpsc::UnboundedSender<Released>, is_final: bool) {
        self.warming = None;
        let mut released = Released { dropped_turns: self.drop_jobs(|_| true), ..Released::default() };
        let Some(process) = self.process() else { return drop(reply.send(released)) };
        if !process.is_stopping() {
            released.routes.push(self.key.route.to_string());
        }
        if !is_final {
            self.tell_collateral(&words!("it was released", "它已被释放"));
        }
        self.interrupt(&Finish::Cancelled);
        self.stop_process();
        if let Some(Phase::Stopping { kill_at: Some(kill_at) }) = self.process_mut().map(|process| &mut process.phase)
            && is_final
        {
            *kill_at = (*kill_at).min(Instant::now() + LONGEST_SHUTDOWN_GRACE);
        }
        self.closers.push((reply, released));
    }

    /// A turn on a changed route runs to its end, unless the route is gone.
    pub(super) fn routes_changed(&mut self) {
        self.jobs.iter_mut().for_each(|job| job.handover = None);
        let refusal = self.shared.routes.read().get(&self.key.route).err();
        if let Some(refusal) = refusal.filter(|_| self.running().next().is_some()) {
            self.abort(refusal);
        }
        self.rejudge(None);
    }
}
