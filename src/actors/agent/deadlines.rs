//! Every time limit of an agent. They are worked out from its state, and one timer waits for the earliest.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::state::{OpenTurn, Phase, ProcessDeadline, TurnDeadline};
use super::{AgentMessage, State};
use crate::actors::subagent::Subagents;
use crate::common::events::NoticeKind;
use crate::common::failure::{Cause, Failure, Stage};
use crate::common::words::{Words, words};
use crate::process::Member;
use crate::runtime::unblock;

#[derive(Debug, Clone, Copy)]
enum Due {
    Process(ProcessDeadline),
    Turn(TurnDeadline),
    BackoffOver,
}

impl State {
    /// The limit of a turn stands still while a subagent beneath it waits for a person.
    pub(super) fn watch_subagents(&mut self) {
        let Some(turn) = self.turns.current_mut() else { return };
        turn.watch_subagents(|turn| {
            let (subagents, agent) = (Subagents::new(&self.shared), self.myself.clone());
            let session = Arc::clone(&self.key.session);
            async move {
                for is_held_up in [true, false].into_iter().cycle() {
                    subagents.until_held_up(&session, is_held_up).await;
                    let _ = agent.cast(AgentMessage::HeldUp { turn, is_held_up });
                }
            }
        });
    }

    pub(super) fn arm_timer(&mut self) {
        match self.next_deadline() {
            Some((at, _)) => self.timer.set(at, self.has_work(), &self.myself),
            None => self.timer.clear(),
        }
    }

    fn next_deadline(&self) -> Option<(Instant, Due)> {
        let Some(process) = self.life.process() else {
            return self.backoff.until(Instant::now()).filter(|_| self.has_work()).map(|at| (at, Due::BackoffOver));
        };
        if let Some(turn) = self.turns.current().filter(|_| process.phase() == Phase::Ready) {
            return turn.next_deadline(process.link().last_output()).map(|(at, due)| (at, Due::Turn(due)));
        }
        process.next_deadline(self.has_work(), self.shared.limits().idle).map(|(at, due)| (at, Due::Process(due)))
    }

    pub(super) fn tick(&mut self, paused: Option<Duration>) {
        self.timer.clear();
        if let Some(time) = paused {
            self.discount_pause(time);
        }
        let Some((_, due)) = self.next_deadline().filter(|(at, _)| *at <= Instant::now()) else { return };
        tracing::debug!(?due, "deadline");
        match due {
            Due::Process(due) => self.process_deadline(due),
            Due::Turn(due) => self.turn_deadline(due),
            Due::BackoffOver => {}
        }
    }

    fn process_deadline(&mut self, due: ProcessDeadline) {
        let Some(process) = self.life.process_mut() else { return };
        match due {
            ProcessDeadline::Kill => process.kill(),
            ProcessDeadline::Idle => self.stop_process(),
            ProcessDeadline::Recount => self.count_leftovers(),
            ProcessDeadline::SlowHandshake => {
                process.set_told_slow_start();
                self.tell_slow_start();
            }
            ProcessDeadline::TurnLimit(limit) => self.turn_deadline(TurnDeadline::Limit(limit)),
            ProcessDeadline::Handshake(limit) => self.time_out(
                &format!("it did not answer the handshake within {} s", limit.as_secs()),
                "Check the route's command and protocol with `dsh-supervisor doctor`.",
            ),
        }
    }

    fn turn_deadline(&mut self, due: TurnDeadline) {
        let retried = self.turns.current().and_then(OpenTurn::retried_failure);
        match due {
            TurnDeadline::IgnoredInterrupt => self.stop_process(),
            TurnDeadline::Fallback => retried.into_iter().for_each(|failure| self.interrupt(&failure.into())),
            TurnDeadline::Silence(_) if self.turns.current().is_some_and(OpenTurn::may_be_silent) => {
                self.turns.iter_mut().for_each(OpenTurn::restart_silence);
            }
            TurnDeadline::Silence(_) if let Some(failure) = retried => self.interrupt(&failure.into()),
            TurnDeadline::Silence(limit) => self.time_out(
                &format!("it was silent for {} minutes with no tool running", limit.as_secs() / 60),
                "Set timeoutMs on the route to limit the whole turn instead.",
            ),
            TurnDeadline::Limit(limit) => self.time_out(
                &format!("the turn passed its limit of {} ms", limit.as_millis()),
                "Raise timeoutMs on the route.",
            ),
        }
    }

    fn discount_pause(&mut self, time: Duration) {
        self.life.process_mut().into_iter().for_each(|process| process.discount_pause(time));
        self.turns.iter_mut().for_each(|turn| turn.discount_pause(time));
        for job in self.queue.iter_mut() {
            job.spawned_at().inspect(|at| job.set_spawned_at((*at + time).min(Instant::now())));
        }
    }

    /// What the handshake may be waiting for, if the protocol knows.
    fn holdup(&self) -> Option<Words> {
        self.life.process()?.speak(|protocol, _| protocol.holdup())
    }

    fn tell_slow_start(&self) {
        if let Some((job, holdup)) = self.queue.first().zip(self.holdup()) {
            let route = &self.key.route;
            let text = words!("{route} is slow to start. {holdup}", "{route} 启动缓慢。{holdup}", holdup);
            job.notify(NoticeKind::Queued, text);
        }
    }

    fn time_out(&mut self, what: &str, hint: &str) {
        let Some(process) = self.life.process() else { return };
        let message = match process.silence() {
            Some(time) => format!("{what}; its last output came {:.1} s ago", time.as_secs_f32()),
            None => format!("{what}; there was no output since it started"),
        };
        let message = match self.turns.current().and_then(OpenTurn::retried_failure) {
            Some(failure) => format!("{message}. It was waiting to retry, because {failure}"),
            None => message,
        };
        let hint = self.holdup().unwrap_or_else(|| hint.into());
        self.abort(Failure::new(Stage::Turn, Cause::Timeout, message).hint(hint));
    }

    pub(super) fn became_idle(&mut self, ran_command: bool) {
        let Some(process) = self.life.process_mut() else { return };
        process.restart_idle_time();
        if ran_command && process.prepared().is_resident() && process.remote.is_none() && !process.is_stopping() {
            self.count_leftovers();
        }
    }

    /// Looks for processes that the agent's tools have left running. The answer comes as a message.
    fn count_leftovers(&mut self) {
        let Some(process) = self.life.process_mut() else { return };
        process.begin_count();
        let (spawner, myself) = (Arc::clone(&self.shared.spawner), self.myself.clone());
        let (id, tree) = (process.id(), Arc::clone(process.tree()));
        drop(unblock(move || {
            let _ = myself.cast(AgentMessage::Counted { process: id, members: spawner.census(&[tree]).concat() });
        }));
    }

    pub(super) fn counted(&mut self, id: u32, members: Vec<Member>) {
        if let Some(process) = self.life.process_mut().filter(|process| process.id() == id) {
            process.counted(members);
        }
    }
}
