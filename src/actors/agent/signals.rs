//! Acts on what the protocol signals.

use std::sync::Arc;

use tokio::time::Instant;

use super::State;
use super::own_turns::MAX_UNPROMPTED_BYTES;
use super::process::Phase;
use super::turns::{Job, Progress, Running};
use crate::actors::handle::Turn;
use crate::actors::outbox::Flow;
use crate::common::events::{Event, Finish, Notice, NoticeKind};
use crate::common::failure::{Cause, Failure, Stage};
use crate::common::status::Happening;
use crate::common::turn::TurnRequest;
use crate::common::words::words;
use crate::protocols::Signal;

impl State {
    pub(super) fn hold_output(&self) {
        self.process().inspect(|process| process.link.hold());
    }

    pub(super) fn take_signals(&mut self) {
        while let Some(signal) = self.next_signal() {
            self.signal(signal);
        }
        let subagents = self.process().map_or(0, |process| process.background_subagents);
        let is_over = |turn: &mut Running| match turn.progress {
            Progress::Working => false,
            Progress::AwaitingSubagents => subagents == 0 && turn.verdict.is_none(),
            Progress::Asking => !turn.waits_for_person(),
        };
        if let Some(turn) = self.own.take_if(is_over).or_else(|| self.prompted.take_if(is_over)) {
            self.end_turn(turn, Finish::Done);
            self.take_signals();
        }
    }

    fn next_signal(&self) -> Option<Signal> {
        // A turn opened only to ask must not take the output of one that is at work.
        let turn = self.running().find(|turn| turn.progress != Progress::Asking).or(self.running().next());
        self.process()?.link.next_signal(turn.map(|turn| &turn.job.outbox.0))
    }

    fn signal(&mut self, signal: Signal) {
        let Some(process) = self.process_mut() else { return };
        match signal {
            Signal::Event(Event::Finish(finish)) => self.finished(finish),
            Signal::Event(Event::Request(request)) => self.requested(*request),
            Signal::Event(Event::Withdrawn { id }) => self.withdraw(&id),
            Signal::Event(notice @ Event::Notice(_)) => {
                let outbox = self.running().map(|turn| &turn.job).chain(self.jobs.front()).next();
                outbox.inspect(|job| job.outbox.push(notice));
            }
            // The link passes these on by itself.
            Signal::Event(Event::Text { .. } | Event::Reasoning { .. } | Event::Tool(_) | Event::Usage(_))
            | Signal::Noise(_) => {}
            Signal::Ready { takes_images } => {
                process.takes_images = takes_images;
                if process.phase == Phase::Starting {
                    (process.phase, process.idle_since) = (Phase::Ready, Instant::now());
                    self.shared.breakers.remove(&*self.key.route);
                }
            }
            Signal::Refused(failure) => self.abort(failure),
            Signal::SessionGone => self.session_gone(),
            Signal::Session(session) => self.record_session(session),
            Signal::Models(models) => self.shared.report_models(&self.key.route, models),
            Signal::OwnTurn => self.own_turn_began(),
            Signal::Background { subagents, commands } => {
                (process.background_subagents, process.background_commands) = (subagents, commands);
                process.idle_since = Instant::now();
            }
            Signal::Doomed(failure) => self.interrupt(&failure.into()),
            Signal::Retrying(failure) => self.retrying(failure),
            Signal::Denied(tool) => self.denied_by_cli(*tool),
            Signal::Memorizing { id } => self.memorizing(&id),
            Signal::Remind(text) => self.record_reminder(&text),
            Signal::Forgot => self.record_forgotten(),
        }
    }

    fn finished(&mut self, finish: Finish) {
        let has_subagents = self.process().is_some_and(|process| process.background_subagents > 0);
        let is_working = |turn: &Running| turn.progress == Progress::Working;
        let place = match (&self.own, &mut self.prompted) {
            (Some(own), waiting) if is_working(own) => {
                // A prompt that waited behind it has only now begun.
                waiting.iter_mut().for_each(|waiting| waiting.skip(waiting.started.max(own.started).elapsed()));
                &mut self.own
            }
            _ => &mut self.prompted,
        };
        let Some(turn) = place.as_mut().filter(|turn| is_working(turn)) else { return };
        let goes_on = has_subagents && finish == Finish::Done && turn.verdict.is_none();
        if goes_on && turn.job.request.await_background {
            turn.progress = Progress::AwaitingSubagents;
        } else if goes_on && turn.waits_for_person() {
            turn.progress = Progress::Asking;
        } else if let Some(turn) = place.take() {
            self.end_turn(turn, finish);
        }
    }

    fn own_turn_began(&mut self) {
        if let Some(turn) = self.prompted.as_mut().filter(|turn| turn.progress == Progress::AwaitingSubagents) {
            turn.progress = Progress::Working;
            let route = &self.key.route;
            let text = words!("{route}'s background work has reported back.", "{route} 的后台任务已返回结果。");
            return turn.job.outbox.push(Event::notice(NoticeKind::Background, text));
        }
        self.open_own_turn(Progress::Working);
        self.own.iter_mut().for_each(|turn| turn.progress = Progress::Working);
    }

    pub(super) fn open_own_turn(&mut self, progress: Progress) {
        if self.own.is_some() {
            return;
        }
        if self.process().is_some_and(|process| !process.is_stopping()) && !self.own_turns.admit() {
            let (route, limit) = (&self.key.route, MAX_UNPROMPTED_BYTES >> 20);
            let text = words!(
                "{route} was stopped: the turns that it began by itself passed {limit} MiB. The conversation is kept.",
                "{route} 已停止：它自行开始的各轮输出已超过 {limit} MiB。对话已保留。"
            );
            self.tell_between_turns(Notice::new(NoticeKind::Evicted, text));
            self.stop_process();
        }
        let Some(process) = self.process() else { return };
        let id = self.shared.next_id();
        let (reader, outbox) = Turn::new(id, self.key.clone(), &self.shared);
        outbox.set_flow(Flow::Unread);
        let is_stopping = process.is_stopping();
        let (attended, max_output_bytes) = (process.attended, process.max_output_bytes);
        let job = Job::new(id, TurnRequest { attended, max_output_bytes, ..TurnRequest::default() }, outbox);
        let turn = self.own.insert(Running::new(job, Arc::clone(&process.plan), progress));
        if is_stopping {
            turn.verdict = Some(Finish::Cancelled);
            return;
        }
        self.shared.unadopted.insert(id, reader);
        if self.own_turns.offer(id, Arc::clone(&turn.job.outbox), &self.shared.unadopted) {
            let route = &self.key.route;
            let text = words!(
                "{route} began turns by itself faster than they were read, and the oldest were dropped.",
                "{route} 自行开始新一轮的速度超过了读取速度，最早的几轮已被丢弃。"
            );
            self.tell_between_turns(Notice::new(NoticeKind::Other, text));
        }
        let (session, route) = (self.key.session.to_string(), self.key.route.to_string());
        (self.shared.on_happening)(Happening::OwnTurn { session, route, id });
    }

    /// Nothing has had an effect, so the turn starts over, once, from the history.
    fn session_gone(&mut self) {
        if self.process().is_none_or(|process| process.resumed.is_none()) {
            return self.abort(Failure::new(Stage::Handshake, Cause::Agent, "it could not open a session"));
        }
        tracing::info!("the session to resume is gone");
        if let Some(turn) = self.prompted.take_if(|turn| turn.verdict.is_none()) {
            self.record.seen = turn.seen_before;
            self.jobs.push_front(turn.job);
        }
        self.record.native = None;
        self.save_record();
        self.jobs.front_mut().into_iter().for_each(|job| job.starts_afresh = true);
        self.stop_process();
    }
}
