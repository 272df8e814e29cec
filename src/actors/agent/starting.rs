//! Brings the next turn to a process: the launch, the slot, the spawn and the prompt.

use std::sync::Arc;

use tokio::time::Instant;

use super::commands::check_command;
use super::state::{Job, Life, MAX_WAITING_TURNS, OpenTurn, Phase, PreparedLaunch, Process, Progress, check_images};
use super::{AgentMessage, State};
use crate::actors::lead::leading;
use crate::actors::link::Link;
use crate::actors::policy::admission::{MAX_WAITING, Pressure, Urgency};
use crate::actors::registry::Slot;
use crate::actors::remote::{Remote, Start};
use crate::common::events::{Event, Finish, NoticeKind};
use crate::common::failure::{Cause, Failure, Stage};
use crate::common::turn::{Purpose, TurnRequest, TurnSettings};
use crate::common::words::{Words, words};
use crate::config::{Machine, Route};
use crate::history::{self, Handover};
use crate::machines::wire::Report;
use crate::protocols::{Opening, Prompt, Resume};

impl State {
    pub(super) fn accept(&mut self, job: Job) {
        if self.queue.is_full() {
            let message = format!("{MAX_WAITING_TURNS} turns of this conversation are waiting, which is the limit");
            return self.end_job(job, Failure::new(Stage::Spawn, Cause::Limit, message).into());
        }
        self.snapshot.send_modify(|snapshot| snapshot.parent.clone_from(&job.request.parent));
        match job.request.purpose {
            Purpose::Turn => job.outbox.extend(self.notices.take().map(Event::Notice)),
            Purpose::Summary | Purpose::Compact | Purpose::Commands => {}
        }
        self.queue.push(job);
        self.own_turns.prompted();
        self.deny_unread_requests();
    }

    /// Takes one step towards the next turn. False when there is nothing more to do for now.
    pub(super) fn advance(&mut self) -> bool {
        if !self.turns.is_empty() || self.life.process().is_some_and(Process::is_stopping) {
            return false;
        }
        let Some(job) = self.queue.pop() else { return self.rest() };
        self.queue.cancel_warm_start();
        let Some(mut job) = self.keep_or_pass_on(job) else { return true };
        match self.prepare(&mut job) {
            Ok(Next::Send(_)) if job.request.purpose == Purpose::Commands => self.list_commands(job),
            Ok(Next::Send(prepared)) => self.send(job, prepared),
            Ok(Next::Skip) => self.end_job(job, Finish::Done),
            Ok(Next::Replace) => {
                self.queue.put_back(job);
                let retired = self.life.process().and_then(|process| process.why_retired().cloned());
                self.replace_process(&retired.unwrap_or_else(|| words!("its settings changed", "其设置已更改")));
            }
            Ok(Next::Wait) => {
                self.queue.put_back(job);
                return false;
            }
            Err(failure) => self.end_job(job, failure.into()),
        }
        true
    }

    fn prepare(&mut self, job: &mut Job) -> Result<Next, Failure> {
        let prepared = self.launch_for(&job.request, job.prepared())?;
        job.set_prepared(Arc::clone(&prepared));
        let was_prompted = self.life.process().is_some_and(Process::was_prompted);
        if !was_prompted {
            self.record.recover_from_log(&job.request.messages);
        }
        if job.request.purpose == Purpose::Compact && prepared.route.runs_in_pods() && !was_prompted {
            // The session has gone with its pod, so a new pod would find nothing to compact.
            self.record.drop_session();
        }
        let resume = self.resumable(job, &prepared);
        if self.life.process().is_some_and(|process| !process.serves(&prepared, resume.as_ref())) {
            return Ok(Next::Replace);
        }
        let continues = resume.is_some() || (was_prompted && prepared.route.is_resident());
        if matches!(job.request.purpose, Purpose::Compact | Purpose::Commands) {
            if !prepared.route.is_resident() || (!continues && job.request.purpose == Purpose::Compact) {
                return Ok(Next::Skip);
            }
        } else if !self.compose(job, &prepared, continues)? {
            return Ok(Next::Wait);
        } else if job.handover().is_some_and(Handover::is_empty) {
            return Ok(Next::Skip);
        } else {
            check_command(job, &prepared);
        }
        match &self.life {
            Life::Live(process) if process.phase() == Phase::Ready => return Ok(Next::Send(prepared)),
            Life::Live(_) | Life::Queued => {}
            Life::Parked => match self.backoff.until(Instant::now()) {
                Some(until) => job.tell_backoff(until),
                None => self.ask_for_slot(&job.request, job.urgency()),
            },
        }
        Ok(Next::Wait)
    }

    /// `earlier`, or else the process's own launch, is used again if nothing has changed.
    fn launch_for(
        &self,
        request: &TurnRequest,
        earlier: Option<&Arc<PreparedLaunch>>,
    ) -> Result<Arc<PreparedLaunch>, Failure> {
        let last = earlier.or(self.life.process().map(Process::prepared));
        let leading =
            if self.guest.is_some() { request.settings.leading.clone() } else { leading(&self.shared, request) };
        PreparedLaunch::of(request, leading, &self.route_for(&request.settings)?, last)
    }

    /// The agent's route as it is now, for a turn with these settings.
    pub(super) fn route_for(&self, settings: &TurnSettings) -> Result<Arc<Route>, Failure> {
        match &self.guest {
            Some(guest) => Ok(guest.route()),
            None => self.shared.routes().for_turn(&self.key.route, settings).cloned(),
        }
    }

    fn machine(&self) -> Option<Arc<Machine>> {
        self.shared.routes().all.get(&*self.key.route)?.machine().cloned()
    }

    fn ask_for_slot(&mut self, request: &TurnRequest, urgency: Urgency) {
        self.life = Life::Queued;
        let machine = self.machine();
        self.snapshot.send_modify(|snapshot| snapshot.machine = machine.as_ref().map(|it| it.name.clone()));
        self.registration.ask_for_slot(request.root(), urgency, machine);
    }

    /// With no turn to run: begins a warm start, gives up its place in the queue for a slot, or stops a process that
    /// cannot be used again.
    fn rest(&mut self) -> bool {
        if let Some(request) = self.queue.take_warm_start().filter(|_| !self.record.is_away()) {
            // Preparing a launch reads the CLI's settings, so it is not done where there is a process already.
            // No code leaves for another machine before a message is sent.
            let is_resident = || {
                self.machine().is_none() && self.launch_for(&request, None).is_ok_and(|prepared| prepared.is_resident())
            };
            let may_start = self.backoff.until(Instant::now()).is_none();
            match &self.life {
                Life::Parked if may_start && is_resident() => self.ask_for_slot(&request, Urgency::Spare),
                Life::Queued if is_resident() => {}
                _ => return true,
            }
            self.queue.set_warm_start(request);
            return false;
        }
        match &self.life {
            Life::Queued => {
                self.life = Life::Parked;
                self.registration.stop_asking();
            }
            // Nobody wants the pod any more, which could stay pending for long.
            Life::Live(process) if process.remote.as_ref().is_some_and(|remote| remote.queued.is_some()) => {
                self.stop_process()
            }
            // The turn that it was started for has not begun, and the user may go on in the terminal.
            Life::Live(process) if self.record.is_away() && process.was_told_to_resume() => self.stop_process(),
            Life::Live(process) if self.key.throwaway.is_some() || !process.prepared().is_resident() => {
                self.stop_process()
            }
            Life::Live(process) => {
                let old = Arc::clone(process.prepared());
                let route = self.route_for(&old.settings);
                if !route.as_ref().is_ok_and(|route| Arc::ptr_eq(route, &old.route)) {
                    let new =
                        route.and_then(|route| PreparedLaunch::new(&route, old.cwd.clone(), old.settings.clone()));
                    if !new.ok().zip(self.life.process_mut()).is_some_and(|(new, process)| process.take_up(new)) {
                        self.replace_process(&words!("its route changed", "其路由已更改"));
                    }
                }
            }
            Life::Parked => {}
        }
        false
    }

    pub(super) fn tell_waiting(&self, pressure: Pressure) {
        if let Some(job) = self.queue.first() {
            let why = self.describe(pressure);
            let text = words!("Waiting for another agent to finish: {why}.", "正在等待其他智能体完成：{why}。", why);
            job.notify(NoticeKind::Queued, text);
        }
    }

    pub(super) fn describe(&self, pressure: Pressure) -> Words {
        let limits = self.shared.limits();
        let (name, limit) = match pressure {
            _ if let Some(most) = self.machine().and_then(|machine| machine.max_pods()) => ("maxPods", most as u64),
            Pressure::Processes => ("maxProcesses", limits.max_processes as u64),
            Pressure::Memory => ("maxMemoryMb", limits.max_memory_bytes >> 20),
        };
        words!("{name} ({limit}) was reached", "已达到 {name} 上限（{limit}）")
    }

    /// The registry gives no slot. False if the agent had stopped asking for one.
    fn leave_queue(&mut self) -> bool {
        let was_queued = matches!(self.life, Life::Queued);
        if was_queued {
            self.life = Life::Parked;
            self.queue.cancel_warm_start();
            self.registration.stop_asking();
        }
        was_queued
    }

    pub(super) fn paused(&mut self, failure: Failure) {
        if self.leave_queue()
            && let Some(job) = self.queue.pop()
        {
            self.end_job(job, failure.into());
        }
    }

    /// `asked` is the urgency of the request that was refused. The turn that made it may have given way to another.
    pub(super) fn refused(&mut self, asked: Urgency) {
        if !self.leave_queue() {
            return;
        }
        let Some(job) = self.queue.pop_if(|job| job.urgency() == asked) else { return };
        match job.request.purpose {
            Purpose::Turn | Purpose::Commands => {
                let message = format!("{MAX_WAITING} conversations are waiting for a process, which is the limit");
                let failure = Failure::new(Stage::Spawn, Cause::Limit, message);
                return self.end_job(
                    job,
                    failure.hint("Try again later, or raise maxProcesses on the supervisor row.").into(),
                );
            }
            Purpose::Summary => job.outbox.push(Event::Text { text: history::digest(&job.request.messages) }),
            Purpose::Compact => {
                let route = &self.key.route;
                let text = words!(
                    "No process slot was free, so {route} did not compact its own session.",
                    "没有空闲的进程名额，{route} 未压缩自己的会话。"
                );
                job.notify(NoticeKind::Other, text);
            }
        }
        self.end_job(job, Finish::Done);
    }

    /// A slot that is not used here is dropped, and asked for again if there is still a need.
    pub(super) fn granted(&mut self, slot: Slot) {
        if !matches!(self.life, Life::Queued) {
            return;
        }
        // This grant may answer an older request. If so, the newer one must not get a second slot.
        self.registration.stop_asking();
        let warming = self.queue.take_warm_start();
        let Some(mut job) = self.queue.pop() else {
            self.life = Life::Parked;
            if let Some((prepared, parent)) =
                warming.and_then(|request| Some((self.launch_for(&request, None).ok()?, request.parent)))
                && prepared.is_resident()
            {
                self.snapshot.send_modify(|snapshot| snapshot.parent = parent);
                // A warm start that fails is silent: the turn that follows meets the same failure.
                let _ = self.spawn(&prepared, self.record.resumable(&prepared), None, slot);
            }
            return;
        };
        let next = self.prepare(&mut job);
        self.life = Life::Parked;
        let (Ok(Next::Wait), Some(prepared), false) = (next, job.prepared().cloned(), job.awaits_history()) else {
            return self.queue.put_back(job);
        };
        job.set_spawned_at(Instant::now());
        let prompt = job.handover().filter(|_| !prepared.is_resident()).map(|handover| &handover.prompt);
        match self.spawn(&prepared, self.resumable(&job, &prepared), prompt, slot) {
            Ok(()) if prepared.is_resident() => self.queue.put_back(job),
            Ok(()) => self.begin(job, prepared),
            Err(failure) => {
                self.registration.report_failed_start(failure.clone());
                self.end_job(job, failure.into());
            }
        }
    }

    /// A one-shot process gets its `prompt` here, because that may go into its arguments.
    fn spawn(
        &mut self,
        prepared: &Arc<PreparedLaunch>,
        resume: Option<Resume>,
        prompt: Option<&Prompt>,
        slot: Slot,
    ) -> Result<(), Failure> {
        let (resumed, myself) = (resume.as_ref().map(|resume| resume.id.clone()), self.myself.clone());
        if prepared.route.machine().is_some() {
            let (shared, key, allowed) = (Arc::clone(&self.shared), self.key.clone(), self.record.allowed());
            let start = Start { shared, key, agent: myself, prepared: Arc::clone(prepared), resume, allowed };
            let (remote, started) = Remote::start(start, slot);
            let mut process = Process::new(self.shared.next_id(), Arc::clone(prepared), started, resumed);
            process.remote = Some(remote);
            self.life = Life::Live(Box::new(process));
            return Ok(());
        }
        let notify = move |event| drop(myself.cast(AgentMessage::Link(event)));
        let opening = Opening::Session(resume);
        let started =
            Link::start(&prepared.route, &prepared.launch, opening, prompt, &*self.shared.spawner, slot, notify)?;
        self.snapshot.send_modify(|snapshot| {
            snapshot.commands = None;
            snapshot.tree = Some(Arc::downgrade(&started.tree));
            snapshot.stderr = Some(Arc::clone(started.link.stderr()));
        });
        self.life = Life::Live(Box::new(Process::new(self.shared.next_id(), Arc::clone(prepared), started, resumed)));
        Ok(())
    }

    fn send(&mut self, job: Job, prepared: Arc<PreparedLaunch>) {
        self.order_shell(|shell| shell.follow(&prepared.launch));
        self.announce(&job, &prepared);
        let Some(process) = self.life.usable_process() else { return self.queue.put_back(job) };
        process.link().hold();
        match job.handover() {
            Some(handover) if let Err(refusal) = check_images(handover, process.takes_images()) => {
                return self.end_job(job, refusal.into());
            }
            Some(handover) => {
                process.speak(|protocol, out| protocol.prompt(&handover.prompt, &prepared.launch.tuning, out))
            }
            None if process.speak(|protocol, out| protocol.compact(out)) => {}
            // The agent cannot compact its session, so the next turn starts a new one from the host's summary.
            None => {
                self.record.drop_session();
                self.retire(words!("it can be compacted only by a new session", "它只能通过新会话来压缩"));
                return self.end_job(job, Finish::Done);
            }
        }
        self.begin(job, prepared);
    }

    /// The prompt is on its way, and from here on is never sent again.
    fn begin(&mut self, job: Job, prepared: Arc<PreparedLaunch>) {
        tracing::info!(turn = job.id, purpose = ?job.request.purpose, "turn began");
        let Some(process) = self.life.process_mut() else { return };
        let warning = prepared.launch.warning.clone().filter(|_| !process.was_prompted());
        warning.into_iter().for_each(|warning| job.notify(NoticeKind::Other, warning));
        process.prompted(&job.request, Arc::clone(&prepared));
        self.snapshot.send_modify(|snapshot| snapshot.model.clone_from(&prepared.settings.model));
        self.record.prompted(&job, &prepared, process.session().cloned());
        if let Some(guest) = &self.guest {
            guest.began();
            process.session().into_iter().for_each(|session| guest.report(Report::Session(session.clone())));
        }
        self.tell_handover(&job, &prepared);
        self.come_back(&job);
        self.turns.open_prompted(OpenTurn::new(job, prepared, Progress::Working));
    }
}

enum Next {
    Send(Arc<PreparedLaunch>),
    /// There is nothing to send.
    Skip,
    /// The live process cannot serve it.
    Replace,
    Wait,
}
