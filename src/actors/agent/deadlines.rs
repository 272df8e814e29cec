//! Every time limit of an agent. They are worked out from its state, and one timer waits for the earliest.

use std::sync::Arc;
use std::time::Duration;

use tokio::task::AbortHandle;
use tokio::time::Instant;

use super::process::{Leftovers, Phase, Process};
use super::turns::{Progress, Running};
use super::{AgentMessage, State};
use crate::actors::policy::admission::Use;
use crate::common::events::{Event, NoticeKind};
use crate::common::failure::{Cause, Failure, Stage};
use crate::common::words::{Words, words};
use crate::process::Member;
use crate::runtime::{sleep_or_pause, unblock};

const HANDSHAKE_LIMIT: Duration = Duration::from_secs(120);
/// After this much of a handshake, the user hears what it may be waiting for.
const SLOW_HANDSHAKE: Duration = Duration::from_secs(20);
/// For a route with no `timeoutMs`.
const SILENCE_LIMIT: Duration = Duration::from_secs(600);
const SHORTEST_RECOUNT: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Copy)]
enum Due {
    Kill,
    SlowHandshake,
    Handshake,
    /// A fallback is to take over from a CLI that retries.
    HandOver,
    IgnoredInterrupt,
    TurnLimit(Duration),
    Silence,
    Idle,
    /// Time to see whether what the tools left is still there.
    Recount,
    BackoffOver,
}

#[derive(Default)]
pub struct Timer(Option<Armed>);

struct Armed {
    at: Instant,
    /// It watches for a pause of the host.
    is_limit: bool,
    task: AbortHandle,
}

impl Drop for Timer {
    fn drop(&mut self) {
        self.0.iter().for_each(|armed| armed.task.abort());
    }
}

impl State {
    /// A timer that is set too early is left alone: its tick finds nothing due and sets the next.
    pub(super) fn arm_timer(&mut self) {
        let Some((at, _)) = self.next_deadline() else { return self.timer = Timer::default() };
        // Watching for a pause costs wake-ups, which an idle agent is spared.
        let is_limit = self.has_work();
        if self.timer.0.as_ref().is_none_or(|armed| at < armed.at || is_limit != armed.is_limit) {
            let myself = self.myself.clone();
            let task = tokio::spawn(async move {
                let paused = if is_limit {
                    sleep_or_pause(at).await
                } else {
                    tokio::time::sleep_until(at).await;
                    None
                };
                let _ = myself.cast(AgentMessage::Tick(paused));
            });
            self.timer = Timer(Some(Armed { at, is_limit, task: task.abort_handle() }));
        }
    }

    fn next_deadline(&self) -> Option<(Instant, Due)> {
        let Some(process) = self.process() else {
            return self.backoff.until(Instant::now()).filter(|_| self.has_work()).map(|at| (at, Due::BackoffOver));
        };
        let after = |start: Instant, time: Duration, due: Due| Some((start.checked_add(time)?, due));
        match (process.phase, self.running().next()) {
            (Phase::Stopping { kill_at }, _) => kill_at.map(|at| (at, Due::Kill)),
            (Phase::Starting, _) => {
                let limit = match process.plan.route.timeout.filter(|limit| *limit < HANDSHAKE_LIMIT) {
                    Some(limit) => after(process.started, limit, Due::TurnLimit(limit)),
                    None => after(process.started, HANDSHAKE_LIMIT, Due::Handshake),
                };
                let is_untold = !process.told_holdup && self.has_work();
                earlier(limit, after(process.started, SLOW_HANDSHAKE, Due::SlowHandshake).filter(|_| is_untold))
            }
            (Phase::Ready, Some(turn)) => {
                let limit = match (turn.interrupt_deadline, turn.plan.route.timeout) {
                    (Some(at), _) => return Some((at, Due::IgnoredInterrupt)),
                    _ if turn.waits_for_person() => return None,
                    (None, Some(limit)) => after(turn.started, limit, Due::TurnLimit(limit)),
                    (None, None) => after(quiet_since(process, turn), SILENCE_LIMIT, Due::Silence),
                };
                earlier(limit, turn.hand_over_at().map(|at| (at, Due::HandOver)))
            }
            (Phase::Ready, None) => {
                let idle = self.shared.limits.read().idle;
                match (process.doing(self.has_work()), &process.leftovers) {
                    (Use::Idle | Use::Warm, _) => after(process.idle_since, idle, Due::Idle),
                    (Use::Spared, Leftovers::Some(_)) => {
                        after(process.idle_since, idle.max(SHORTEST_RECOUNT), Due::Recount)
                    }
                    _ => None,
                }
            }
        }
    }

    pub(super) fn tick(&mut self, paused: Option<Duration>) {
        self.timer = Timer::default();
        if let Some(time) = paused {
            self.skip_pause(time);
        }
        let retried = self.running().next().and_then(Running::retried_failure);
        let Some((_, due)) = self.next_deadline().filter(|(at, _)| *at <= Instant::now()) else { return };
        tracing::debug!(?due, "deadline");
        let is_at_work = self.running().next().is_some_and(|turn| {
            let tally = turn.job.outbox.tally();
            tally.tools_running > 0 || tally.is_full || turn.progress == Progress::AwaitingSubagents
        });
        let Some(process) = self.process_mut() else { return };
        match due {
            Due::Kill => {
                process.phase = Phase::Stopping { kill_at: None };
                process.tree.kill();
            }
            Due::IgnoredInterrupt | Due::Idle => self.stop_process(),
            Due::Recount => self.count_leftovers(),
            Due::BackoffOver => {}
            Due::SlowHandshake => self.tell_holdup(),
            Due::HandOver => retried.into_iter().for_each(|failure| self.interrupt(&failure.into())),
            Due::Silence if is_at_work => self.running_mut().for_each(|turn| turn.skip(Duration::ZERO)),
            Due::Silence if let Some(failure) = retried => self.interrupt(&failure.into()),
            Due::Silence => self.time_out(
                &format!("it was silent for {} minutes with no tool running", SILENCE_LIMIT.as_secs() / 60),
                "Set timeoutMs on the route to limit the whole turn instead.",
            ),
            Due::TurnLimit(limit) => {
                self.time_out(
                    &format!("the turn passed its limit of {} ms", limit.as_millis()),
                    "Raise timeoutMs on the route.",
                );
            }
            Due::Handshake => self.time_out(
                &format!("it did not answer the handshake within {} s", HANDSHAKE_LIMIT.as_secs()),
                "Check the route's command and protocol with `dsh-supervisor doctor`.",
            ),
        }
    }

    fn skip_pause(&mut self, time: Duration) {
        let later = |at: Instant| (at + time).min(Instant::now());
        if let Some(process) = self.process_mut().filter(|process| process.phase == Phase::Starting) {
            process.started = later(process.started);
        }
        self.jobs.iter_mut().for_each(|job| job.started = job.started.map(later));
        for turn in self.running_mut() {
            (turn.started, turn.quiet_since) = (later(turn.started), Instant::now());
            turn.interrupt_deadline = turn.interrupt_deadline.map(|at| at + time);
        }
    }

    fn holdup(&self) -> Option<Words> {
        self.process()?.link.speak(|protocol, _| protocol.holdup())
    }

    fn tell_holdup(&mut self) {
        self.process_mut().into_iter().for_each(|process| process.told_holdup = true);
        if let Some((job, holdup)) = self.jobs.front().zip(self.holdup()) {
            let route = &self.key.route;
            let text = words!("{route} is slow to start. {holdup}", "{route} 启动缓慢。{holdup}", holdup);
            job.outbox.push(Event::notice(NoticeKind::Queued, text));
        }
    }

    fn time_out(&mut self, what: &str, hint: &str) {
        let Some(process) = self.process() else { return };
        let message = match process.link.last_output() {
            last if last > process.started => {
                format!("{what}; its last output came {:.1} s ago", last.elapsed().as_secs_f32())
            }
            _ => format!("{what}; there was no output since it started"),
        };
        let message = match self.running().next().and_then(Running::retried_failure) {
            Some(failure) => format!("{message}. It was waiting to retry, because {}", failure.message),
            None => message,
        };
        let hint = self.holdup().unwrap_or_else(|| hint.into());
        self.abort(Failure::new(Stage::Turn, Cause::Timeout, message).hint(hint));
    }

    pub(super) fn became_idle(&mut self, ran_command: bool) {
        let Some(process) = self.process_mut() else { return };
        process.idle_since = Instant::now();
        if ran_command && process.plan.is_resident() && !process.is_stopping() {
            self.count_leftovers();
        }
    }

    fn count_leftovers(&mut self) {
        let (spawner, myself) = (Arc::clone(&self.shared.spawner), self.myself.clone());
        let Some(process) = self.process_mut() else { return };
        process.leftovers = Leftovers::Unknown;
        let (id, tree) = (process.id, Arc::clone(&process.tree));
        drop(unblock(move || {
            let _ = myself.cast(AgentMessage::Counted { process: id, members: spawner.census(&[tree]).concat() });
        }));
    }

    pub(super) fn counted(&mut self, id: u32, members: Vec<Member>) {
        let Some(process) = self.process_mut().filter(|process| process.id == id) else { return };
        // What is older than the first prompt is the CLI's own, such as an MCP server. Ages are coarse.
        let oldest = process.first_prompt.map_or(Duration::ZERO, |at| at.elapsed() + Duration::from_millis(50));
        let left = members.into_iter().filter(|member| member.from_tool && member.age <= oldest);
        let names: std::collections::BTreeSet<String> = left.map(|member| member.name).collect();
        process.leftovers =
            if names.is_empty() { Leftovers::None } else { Leftovers::Some(names.into_iter().collect()) };
        process.idle_since = Instant::now();
    }
}

fn earlier(one: Option<(Instant, Due)>, other: Option<(Instant, Due)>) -> Option<(Instant, Due)> {
    one.into_iter().chain(other).min_by_key(|(at, _)| *at)
}

fn quiet_since(process: &Process, turn: &Running) -> Instant {
    process.link.last_output().max(turn.quiet_since)
}
