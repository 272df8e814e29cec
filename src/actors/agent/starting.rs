//! Brings the next turn to a process: the plan, the slot, the spawn and the prompt.

use std::sync::Arc;

use tokio::time::Instant;

use super::process::{Leftovers, Phase, PreparedLaunch, Process};
use super::turns::{Job, Progress, Running};
use super::{Life, State};
use crate::actors::link::Link;
use crate::actors::lookup::free_port;
use crate::actors::policy::admission::{MAX_WAITING, Pressure, Urgency};
use crate::actors::registry::{RegistryMessage, Slot};
use crate::actors::tail::Tail;
use crate::common::events::{Event, Finish, NoticeKind};
use crate::common::failure::{Cause, Failure, Stage};
use crate::common::turn::{Purpose, TurnRequest};
use crate::common::words::{Words, words};
use crate::history;
use crate::protocols::{Prompt, Resume};
use crate::runtime::aside;

const MAX_WAITING_TURNS: usize = 1024;

impl State {
    pub(super) fn accept(&mut self, job: Job) {
        if self.jobs.len() >= MAX_WAITING_TURNS {
            let message = format!("{MAX_WAITING_TURNS} turns of this conversation are waiting, which is the limit");
            return self.end_job(job, Failure::new(Stage::Spawn, Cause::Limit, message).into());
        }
        self.row.lock().parent.clone_from(&job.request.parent);
        match job.request.purpose {
            Purpose::Turn => job.outbox.extend(self.untold.drain(..).map(Event::Notice)),
            Purpose::Summary => job.outbox.keep_text(),
            Purpose::Compact => {}
        }
        self.jobs.push_back(job);
        self.own_turns.prompted();
        self.deny_unread_requests();
    }

    /// Takes one step towards the next turn. False when there is nothing more to do for now.
    pub(super) fn advance(&mut self) -> bool {
        if self.running().next().is_some() || self.process().is_some_and(Process::is_stopping) {
            return false;
        }
        let Some(mut job) = self.jobs.pop_front() else { return self.rest() };
        self.warming = None;
        match self.prepare(&mut job) {
            Ok(Next::Send(plan)) => self.send(job, plan),
            Ok(Next::Skip) => self.end_job(job, Finish::Done),
            Ok(Next::Replace) => {
                self.jobs.push_front(job);
                let retired = self.process().and_then(|process| process.retired.clone());
                self.replace_process(&retired.unwrap_or_else(|| words!("its settings changed", "其设置已更改")));
            }
            Ok(Next::Wait) => {
                self.jobs.push_front(job);
                return false;
            }
            Err(failure) => self.end_job(job, failure.into()),
        }
        true
    }

    fn prepare(&mut self, job: &mut Job) -> Result<Next, Failure> {
        let plan = self.plan(&job.request, job.plan.as_ref())?;
        job.plan = Some(Arc::clone(&plan));
        self.recover_record(job);
        let resume = self.resumable(&plan, job.starts_afresh);
        if self.process().is_some_and(|process| !serves(process, &plan, resume.as_ref())) {
            return Ok(Next::Replace);
        }
        let continues = resume.is_some() || self.process().is_some_and(|process| process.first_prompt.is_some());
        if job.request.purpose == Purpose::Compact {
            if !continues || !plan.is_resident() {
                return Ok(Next::Skip);
            }
        } else {
            match self.compose(job, &plan, continues)? {
                None => return Ok(Next::Wait),
                Some(handover) if handover.is_empty() => return Ok(Next::Skip),
                Some(_) => job.check_command(&plan),
            }
        }
        match &self.life {
            Life::Live(process) if process.phase == Phase::Ready => return Ok(Next::Send(plan)),
            Life::Live(_) | Life::Queued => {}
            Life::Parked => self.ask_for_slot(job)?,
        }
        Ok(Next::Wait)
    }

    fn plan(
        &self,
        request: &TurnRequest,
        earlier: Option<&Arc<PreparedLaunch>>,
    ) -> Result<Arc<PreparedLaunch>, Failure> {
        let routes = Arc::clone(&self.shared.routes.read());
        PreparedLaunch::of(
            request,
            routes.get(&self.key.route)?,
            earlier.or(self.process().map(|process| &process.plan)),
        )
    }

    fn pause(&self) -> Option<Failure> {
        self.shared.breakers.get(&*self.key.route)?.refusal(Instant::now())
    }

    fn ask_for_slot(&mut self, job: &mut Job) -> Result<(), Failure> {
        if let Some(refusal) = self.pause() {
            return Err(refusal);
        }
        let now = Instant::now();
        if let Some(until) = self.backoff.until(now) {
            if !std::mem::replace(&mut job.told_backoff, true) {
                let (route, seconds) = (&self.key.route, (until - now).as_secs_f32());
                let text = words!(
                    "{route} has crashed more than once. It restarts in {seconds:.1} s.",
                    "{route} 已多次崩溃，将在 {seconds:.1} 秒后重启。"
                );
                job.outbox.push(Event::notice(NoticeKind::Queued, text));
            }
            return Ok(());
        }
        self.want(&job.request, job.urgency());
        Ok(())
    }

    fn want(&mut self, request: &TurnRequest, urgency: Urgency) {
        self.life = Life::Queued;
        self.tell_registry(RegistryMessage::Want { key: self.key.clone(), root: request.root().to_owned(), urgency });
    }

    /// With no turn to run: warms up, gives up its place in the queue, or stops a process that has served.
    fn rest(&mut self) -> bool {
        if let Some(request) = self.warming.take() {
            // Planning reads the CLI's settings, so it is left out where there is a process already.
            let is_resident = || self.plan(&request, None).is_ok_and(|plan| plan.is_resident());
            let may_start = self.pause().is_none() && self.backoff.until(Instant::now()).is_none();
            match &self.life {
                Life::Parked if may_start && is_resident() => self.want(&request, Urgency::Spare),
                Life::Queued if is_resident() => {}
                _ => return true,
            }
            self.warming = Some(request);
            return false;
        }
        match &self.life {
            Life::Queued => {
                self.life = Life::Parked;
                self.tell_registry(RegistryMessage::Withdraw(self.key.clone()));
            }
            Life::Live(process) if self.key.throwaway.is_some() || !process.plan.is_resident() => self.stop_process(),
            Life::Live(process) => {
                let old = Arc::clone(&process.plan);
                let route = self.shared.routes.read().get(&self.key.route).cloned();
                if !route.as_ref().is_ok_and(|route| Arc::ptr_eq(route, &old.route)) {
                    let new =
                        route.and_then(|route| PreparedLaunch::new(&route, old.cwd.clone(), old.settings.clone()));
                    match (new, self.process_mut()) {
                        (Ok(new), Some(process)) if new.shares_process_with(&old) => process.plan = new,
                        _ => self.replace_process(&words!("its route changed", "其路由已更改")),
                    }
                }
            }
            Life::Parked => {}
        }
        false
    }

    pub(super) fn tell_waiting(&self, pressure: Pressure) {
        if let Some(job) = self.jobs.front() {
            let why = self.describe(pressure);
            let text = words!("Waiting for another agent to finish: {why}.", "正在等待其他智能体完成：{why}。", why);
            job.outbox.push(Event::notice(NoticeKind::Queued, text));
        }
    }

    pub(super) fn describe(&self, pressure: Pressure) -> Words {
        let limits = *self.shared.limits.read();
        let (name, limit) = match pressure {
            Pressure::Processes => ("maxProcesses", limits.max_processes as u64),
            Pressure::Memory => ("maxMemoryMb", limits.max_memory_bytes >> 20),
        };
        words!("{name} ({limit}) was reached", "已达到 {name} 上限（{limit}）")
    }

    /// `asked` may be stale: the turn or warm start that asked can have given way to another.
    pub(super) fn refused(&mut self, asked: Urgency) {
        if !matches!(self.life, Life::Queued) {
            return;
        }
        self.life = Life::Parked;
        self.warming = None;
        self.tell_registry(RegistryMessage::Withdraw(self.key.clone()));
        let Some(job) = self.jobs.pop_front_if(|job| job.urgency() == asked) else { return };
        match job.request.purpose {
            Purpose::Turn => {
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
                job.outbox.push(Event::notice(NoticeKind::Other, text));
            }
        }
        self.end_job(job, Finish::Done);
    }

    /// A slot that is not used here is dropped, and asked for again if there is still a need.
    pub(super) fn granted(&mut self, slot: Slot) {
        if !matches!(self.life, Life::Queued) {
            return;
        }
        // A grant can cross a withdrawal and a new request, which must not be granted as well.
        self.tell_registry(RegistryMessage::Withdraw(self.key.clone()));
        let warming = self.warming.take();
        let Some(mut job) = self.jobs.pop_front() else {
            self.life = Life::Parked;
            if let Some((plan, parent)) =
                warming.and_then(|request| Some((self.plan(&request, None).ok()?, request.parent)))
                && plan.is_resident()
            {
                self.row.lock().parent = parent;
                // A warm start that fails is silent: the turn that follows meets the same failure.
                let _ = self.spawn(&plan, self.resumable(&plan, false), None, slot);
            }
            return;
        };
        let prepared = self.prepare(&mut job);
        self.life = Life::Parked;
        let (Ok(Next::Wait), Some(plan), false) = (prepared, job.plan.clone(), job.awaits_history) else {
            return self.jobs.push_front(job);
        };
        job.started = Some(Instant::now());
        let prompt = job.handover.as_ref().filter(|_| !plan.is_resident()).map(|(_, handover)| &handover.prompt);
        match self.spawn(&plan, self.resumable(&plan, job.starts_afresh), prompt, slot) {
            Ok(()) if plan.is_resident() => self.jobs.push_front(job),
            Ok(()) => self.begin(job, plan),
            Err(failure) => {
                self.note_failed_start(&failure);
                self.end_job(job, failure.into());
            }
        }
    }

    /// A one-shot process gets its `prompt` here, because that may go into its arguments.
    fn spawn(
        &mut self,
        plan: &Arc<PreparedLaunch>,
        resume: Option<Resume>,
        prompt: Option<&Prompt>,
        slot: Slot,
    ) -> Result<(), Failure> {
        let launch = &plan.launch;
        let secrets = plan.route.secrets();
        let (tail, resumed) = (Arc::new(Tail::new(&plan.route)), resume.as_ref().map(|resume| resume.id.clone()));
        let (link, unattached) = Link::new(
            launch.setup.protocol(resume, &launch.tuning),
            Arc::clone(&tail),
            secrets.clone(),
            launch.setup.cwd.clone(),
        );
        link.hold();
        let mut command = launch.command.clone();
        command.args.extend(link.speak(|protocol, out| {
            protocol.listen(free_port);
            protocol.open(out);
            prompt.inspect(|prompt| protocol.prompt(prompt, &launch.tuning, out));
            protocol.arguments()
        })?);
        let spawned = aside(|| self.shared.spawner.spawn(&command))?;
        tracing::info!(program = *secrets.redact(command.program), resumes = resumed.is_some(), "spawned");
        let (tree, now) = (Arc::clone(&spawned.tree), Instant::now());
        let mut row = self.row.lock();
        row.tree = Some(Arc::downgrade(&tree));
        row.stderr = Some(Arc::clone(&tail));
        drop(row);
        link.attach(unattached, spawned, plan.is_resident(), slot, self.myself.clone());
        self.life = Life::Live(Box::new(Process {
            id: self.shared.next_id(),
            phase: if plan.is_resident() { Phase::Starting } else { Phase::Ready },
            plan: Arc::clone(plan),
            link,
            tree,
            tail,
            started: now,
            idle_since: now,
            takes_images: true,
            resumed,
            session: None,
            first_prompt: None,
            attended: false,
            max_output_bytes: None,
            retired: None,
            told_holdup: false,
            background_subagents: 0,
            background_commands: 0,
            leftovers: Leftovers::None,
        }));
        Ok(())
    }

    fn send(&mut self, job: Job, plan: Arc<PreparedLaunch>) {
        let Some(process) = self.process() else { return self.jobs.push_front(job) };
        process.link.hold();
        match &job.handover {
            Some((_, handover)) if !process.takes_images && !handover.prompt.images.is_empty() => {
                return self.end_job(job, super::continuity::no_images().into());
            }
            Some((_, handover)) => {
                process.link.speak(|protocol, out| protocol.prompt(&handover.prompt, &plan.launch.tuning, out));
            }
            None if process.link.speak(|protocol, out| protocol.compact(out)) => {}
            None => {
                self.drop_session();
                return self.end_job(job, Finish::Done);
            }
        }
        self.begin(job, plan);
    }

    /// The prompt is on its way, and from here on is never sent again.
    fn begin(&mut self, job: Job, plan: Arc<PreparedLaunch>) {
        tracing::info!(turn = job.id, purpose = ?job.request.purpose, "turn began");
        let Some(process) = self.process_mut() else { return };
        process.plan = Arc::clone(&plan);
        process.attended = job.request.attended;
        process.max_output_bytes = job.request.max_output_bytes;
        process.first_prompt.get_or_insert_with(Instant::now);
        self.row.lock().model.clone_from(&plan.settings.model);
        let mut turn = Running::new(job, plan, Progress::Working);
        self.record_delivery(&mut turn);
        self.prompted = Some(turn);
    }

    pub(super) fn note_failed_start(&self, failure: &Failure) {
        self.shared.breakers.entry(self.key.route.to_string()).or_default().failed(failure, Instant::now());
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

fn serves(process: &Process, plan: &PreparedLaunch, resume: Option<&Resume>) -> bool {
    let is_same_session = process.first_prompt.is_some() || process.resumed.as_ref() == resume.map(|resume| &resume.id);
    process.retired.is_none() && process.plan.is_resident() && process.plan.shares_process_with(plan) && is_same_session
}
