//! Acts on what the protocol signals.

use std::sync::Arc;

use super::State;
use super::state::{Job, MAX_UNPROMPTED_BYTES, OpenTurn, Process, Progress};
use crate::actors::outbox::{Flow, Outbox, Writer};
use crate::common::events::{Event, Finish, Notice, NoticeKind};
use crate::common::failure::{Cause, Failure, Stage};
use crate::common::status::Happening;
use crate::common::turn::{Purpose, TurnRequest};
use crate::common::words::words;
use crate::machines::wire::Report;
use crate::protocols::Signal;

impl State {
    pub(super) fn hold_output(&self) {
        self.life.process().inspect(|process| process.link().hold());
    }

    pub(super) fn take_signals(&mut self) {
        while let Some(signal) = self.next_signal() {
            self.signal(signal);
        }
        let has_subagents = self.has_subagents();
        if let Some(turn) = self.turns.take_if(|turn| turn.has_run_out(has_subagents)) {
            self.end_turn(turn, Finish::Done);
            self.take_signals();
        }
    }

    fn has_subagents(&self) -> bool {
        self.life.process().is_some_and(Process::has_subagents)
    }

    fn next_signal(&self) -> Option<Signal> {
        self.life.process()?.link().next_signal(self.turns.output_target().map(|turn| &turn.job.outbox.0))
    }

    fn signal(&mut self, signal: Signal) {
        let Some(process) = self.life.process_mut() else { return };
        match signal {
            Signal::Event(Event::Finish(finish)) => self.finished(finish),
            Signal::Event(Event::Request(request)) => self.requested(*request),
            Signal::Event(Event::Withdrawn { id }) => self.withdraw(&id),
            Signal::Event(notice @ Event::Notice(_)) => {
                let outbox = self.turns.iter().map(|turn| &turn.job).chain(self.queue.first()).next();
                outbox.inspect(|job| job.outbox.push(notice));
            }
            // The link passes these on by itself.
            Signal::Event(
                Event::Text { .. }
                | Event::Reasoning { .. }
                | Event::Tool(_)
                | Event::Usage(_)
                | Event::Route(_)
                | Event::Structured { .. },
            )
            | Signal::Sessions(_)
            | Signal::Noise(_) => {}
            Signal::Ready { takes_images } => {
                if process.ready(takes_images) {
                    self.registration.report_route_works();
                }
            }
            Signal::Refused(failure) => self.abort(failure),
            Signal::SessionGone if process.remote.is_some() => self.remote_session_gone(),
            Signal::SessionGone => self.session_gone(false),
            Signal::SessionInUse => self.session_gone(true),
            Signal::Session(session) => {
                if process.set_session(session.clone()) {
                    self.tell_home(|| Report::Session(session.clone()));
                    self.record.set_session(session);
                }
            }
            Signal::Models(models) if self.guest.is_some() => self.tell_home(|| Report::Models(models)),
            Signal::Limits(limits) if self.guest.is_some() => self.tell_home(|| Report::Limits(limits)),
            Signal::Remind(text) if self.guest.is_some() => self.tell_home(|| Report::Remind(text)),
            Signal::Forgot if self.guest.is_some() => self.tell_home(|| Report::Forgot),
            Signal::Models(models) => {
                if self.shared.models.set(&self.key.route, models) {
                    (self.shared.on_happening)(Happening::Models { route: self.key.route.to_string() });
                }
            }
            Signal::Commands(commands) => {
                self.snapshot.send_modify(|snapshot| snapshot.commands = Some(commands.into()))
            }
            Signal::Deferred(context) => self.defer(&context),
            Signal::ServerFailed(name) => {
                if process.prepared().route.takes_mcp_server(&name) && process.failed_servers.insert(name.clone()) {
                    self.tell_failed_server(&name);
                }
            }
            Signal::Limits(limits) => self.shared.quotas.report(&self.key.route, limits),
            Signal::OwnTurn => self.own_turn_began(),
            Signal::Background { subagents, commands } => process.set_background(subagents, commands),
            Signal::Doomed(failure) => self.interrupt(&failure.into()),
            Signal::Retrying(failure) => self.retrying(failure),
            Signal::Denied(tool) => self.denied_by_cli(*tool),
            Signal::Memorizing { id } => self.memorizing(&id),
            Signal::Remind(text) => self.record.remind(&text),
            Signal::Forgot => {
                if let Some(handover) = self.turns.prompted().and_then(|turn| turn.job.handover()) {
                    self.record.repeat_prompt(handover);
                }
            }
        }
    }

    fn tell_failed_server(&mut self, name: &str) {
        let route = &self.key.route;
        let text = words!(
            "{route} could not connect to the MCP server {name}, and works without its tools.",
            "{route} 无法连接 MCP 服务器 {name}，将在没有其工具的情况下工作。"
        );
        let next = self.queue.first().filter(|job| job.request.purpose == Purpose::Turn);
        match self.turns.current().map(|turn| &turn.job).or(next) {
            Some(job) => job.notify(NoticeKind::Other, text),
            None => _ = self.notices.add(&Notice::new(NoticeKind::Other, text)),
        }
    }

    pub(super) fn finished(&mut self, finish: Finish) {
        if let Some(turn) = self.turns.finish(&finish, self.has_subagents()) {
            self.end_turn(turn, finish);
        }
    }

    fn own_turn_began(&mut self) {
        if self.turns.continue_prompted() {
            let route = &self.key.route;
            let text = words!("{route}'s background work has reported back.", "{route} 的后台任务已返回结果。");
            return self
                .turns
                .prompted()
                .into_iter()
                .for_each(|turn| turn.job.notify(NoticeKind::Background, text.clone()));
        }
        self.open_own_turn(Progress::Working);
        self.turns.set_own_working();
    }

    pub(super) fn open_own_turn(&mut self, progress: Progress) {
        if self.turns.own().is_some() {
            return;
        }
        if self.life.usable_process().is_some() && !self.own_turns.admit() {
            let (route, limit) = (&self.key.route, MAX_UNPROMPTED_BYTES >> 20);
            let text = words!(
                "{route} was stopped: the turns that it began by itself passed {limit} MiB. The conversation is kept.",
                "{route} 已停止：它自行开始的各轮输出已超过 {limit} MiB。对话已保留。"
            );
            self.tell_between_turns(Notice::new(NoticeKind::Evicted, text));
            self.stop_process();
        }
        let Some(process) = self.life.process() else { return };
        let (id, outbox) = (self.shared.next_id(), Arc::<Outbox>::default());
        outbox.set_flow(Flow::Unread);
        let job = Job::new(id, process.own_turn_request(), Writer(Arc::clone(&outbox)), None);
        let (prepared, parent) = (process.prepared(), self.snapshot.borrow().parent.clone());
        let described = TurnRequest {
            session: self.key.session.to_string(),
            route: self.key.route.to_string(),
            root: parent.as_ref().map(|parent| self.shared.subagents.borrow().root_of(parent).to_owned()),
            parent,
            cwd: Some(prepared.cwd.clone()),
            settings: prepared.settings.clone(),
            ..TurnRequest::default()
        };
        self.record_run(&job, &described, true);
        let mut turn = OpenTurn::new(job, Arc::clone(process.prepared()), progress);
        if process.is_stopping() {
            turn.force_finish(&Finish::Cancelled);
            return self.turns.open_own(turn);
        }
        self.turns.open_own(turn);
        let has_dropped_older = self.own_turns.offer(id, outbox);
        self.snapshot.send_modify(|snapshot| snapshot.own_turns = self.own_turns.offered());
        if has_dropped_older {
            let route = &self.key.route;
            let text = words!(
                "{route} began turns by itself faster than they were read, and the oldest were dropped.",
                "{route} 自行开始新一轮的速度超过了读取速度，最早的几轮已被丢弃。"
            );
            self.tell_between_turns(Notice::new(NoticeKind::Other, text));
        }
        self.guest.iter().for_each(|guest| guest.began_own_turn(id));
        let (session, route) = (self.key.session.to_string(), self.key.route.to_string());
        (self.shared.on_happening)(Happening::OwnTurn { session, route, id });
    }

    /// The agent cannot find the session to resume. No tool has run yet, so the turn starts over from the history.
    fn session_gone(&mut self, is_in_use: bool) {
        if self.life.process().is_none_or(|process| !process.was_told_to_resume()) {
            return self.abort(Failure::new(Stage::Handshake, Cause::Agent, "it could not open a session"));
        }
        // Claude Code says so twice, and by the second time the process is being stopped.
        if self.life.usable_process().is_none() && self.record.outside().is_some() || self.keep_outside_turns(is_in_use)
        {
            return;
        }
        tracing::info!("the session to resume is gone");
        let sent = self.turns.take_for_resending();
        self.record.lose_session(sent.is_some());
        if let Some(mut job) = sent.map(|turn| turn.job).or_else(|| self.queue.pop()) {
            job.start_afresh();
            self.queue.put_back(job);
        }
        self.stop_process();
    }
}
