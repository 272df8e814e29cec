//! Every time limit of an agent. They are worked out from its state, and one timer waits for the earliest.

use std::sync::Arc;
use std::time::Duration;

use tokio::task::AbortHandle;
use tokio::time::Instant;

use super::process::{Leftovers, Phase, Process};
use super::turns::{Progress, Running};
use super::{AgentMessage, State};
use crate::actors::policy::admission::Use;
use crate::failure::{Cause, Failure, Stage};
use crate::process::Member;

const HANDSHAKE_LIMIT: Duration = Duration::from_secs(120);
/// For a route with no `timeoutMs`.
const SILENCE_LIMIT: Duration = Duration::from_secs(600);
const SHORTEST_RECOUNT: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Copy)]
enum Due {
    Kill,
    Handshake,
    IgnoredInterrupt,
    TurnLimit(Duration),
    Silence,
    Idle,
    /// Time to see whether what the tools left is still there.
    Recount,
    BackoffOver,
}

#[derive(Default)]
pub struct Timer(Option<(Instant, AbortHandle)>);

impl Drop for Timer {
    fn drop(&mut self) {
        self.0.iter().for_each(|(_, task)| task.abort());
    }
}

impl State {
    /// A timer that is set too early is left alone: its tick finds nothing due and sets the next.
    pub(super) fn arm_timer(&mut self) {
        let Some((at, _)) = self.next_deadline() else { return self.timer = Timer::default() };
        if self.timer.0.as_ref().is_none_or(|(armed, _)| at < *armed) {
            let myself = self.myself.clone();
            let task = tokio::spawn(async move {
                tokio::time::sleep_until(at).await;
                let _ = myself.cast(AgentMessage::Tick);
            });
            self.timer = Timer(Some((at, task.abort_handle())));
        }
    }

    fn next_deadline(&self) -> Option<(Instant, Due)> {
        let Some(process) = self.process() else {
            return self.backoff.until(Instant::now()).filter(|_| self.has_work()).map(|at| (at, Due::BackoffOver));
        };
        let after = |start: Instant, time: Duration, due: Due| Some((start.checked_add(time)?, due));
        match (process.phase, self.running().next()) {
            (Phase::Stopping { kill_at }, _) => kill_at.map(|at| (at, Due::Kill)),
            (Phase::Starting, _) => match process.plan.route.timeout.filter(|limit| *limit < HANDSHAKE_LIMIT) {
                Some(limit) => after(process.started, limit, Due::TurnLimit(limit)),
                None => after(process.started, HANDSHAKE_LIMIT, Due::Handshake),
            },
            (Phase::Ready, Some(turn)) => match (turn.interrupt_deadline, turn.plan.route.timeout) {
                (Some(at), _) => Some((at, Due::IgnoredInterrupt)),
                _ if turn.waits_for_person() => None,
                (None, Some(limit)) => after(turn.started, limit, Due::TurnLimit(limit)),
                (None, None) => after(quiet_since(process, turn), SILENCE_LIMIT, Due::Silence),
            },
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

    pub(super) fn tick(&mut self) {
        self.timer = Timer::default();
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
            Due::Silence if is_at_work => self.running_mut().for_each(|turn| turn.skip(Duration::ZERO)),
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

    fn time_out(&mut self, what: &str, hint: &str) {
        let Some(process) = self.process() else { return };
        let message = match process.link.last_output() {
            last if last > process.started => {
                format!("{what}; its last output came {:.1} s ago", last.elapsed().as_secs_f32())
            }
            _ => format!("{what}; there was no output since it started"),
        };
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
        tokio::task::spawn_blocking(move || {
            let _ = myself.cast(AgentMessage::Counted { process: id, members: spawner.census(&[tree]).concat() });
        });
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

fn quiet_since(process: &Process, turn: &Running) -> Instant {
    process.link.last_output().max(turn.quiet_since)
}
