//! One conversation with one CLI. Each message changes the state and returns; none waits for a turn.
//!
//! `state/` has the parts of the state. The other files have the handlers, which combine those parts.

mod commands;
mod continuity;
mod deadlines;
mod ending;
mod failover;
mod leading;
mod recovery;
mod remote;
mod requests;
mod rights;
mod signals;
mod starting;
mod state;
mod structured;
mod terminal;
mod whereabouts;

pub use state::{Failover, Job, Orders, PreparedLaunch, Transit};
pub use terminal::{Departed, Departure, Leaving, in_use};

use std::sync::Arc;
use std::time::Duration;

use ractor::{Actor, ActorProcessingErr, ActorRef};
use tokio::sync::{mpsc, oneshot, watch};

use self::state::{Life, OpenTurns, OwnTurns, PendingNotices, Phase, Registration, ResumeRecord, Timer, TurnQueue};
use super::guest::Guest;
use super::lead::Calling;
use super::link::LinkEvent;
use super::policy::admission::{Pressure, Urgency};
use super::policy::restart::Backoff;
use super::registry::{RegistryMessage, Slot};
use super::remote::News;
use super::shared::{Key, Shared};
use super::snapshot::AgentSnapshot;
use crate::common::access::Rights;
use crate::common::events::Answer;
use crate::common::failure::Failure;
use crate::common::status::{AgentState, Released};
use crate::common::turn::{Message, Purpose, TurnRequest};
use crate::common::words::Words;
use crate::machines::wire::{Order, Report};
use crate::process::Member;

pub enum AgentMessage {
    Prompt(Box<Job>),
    Warm(Box<TurnRequest>),
    /// The session has picked another agent, so a process that was started ahead of its first turn is of no use.
    PassedOver,
    /// The conversation has moved on to this fallback, or back.
    MovedTo(Option<String>),
    /// A throwaway agent has written `summary` about `messages`.
    Summarized {
        messages: Vec<Message>,
        summary: String,
    },
    History {
        turn: u32,
        messages: Vec<Message>,
    },
    Steer {
        turn: u32,
        messages: Vec<Message>,
        reply: oneshot::Sender<bool>,
    },
    Answer {
        request: String,
        answer: Answer,
    },
    /// Whether a subagent beneath the agent waits for a person.
    HeldUp {
        turn: u32,
        is_held_up: bool,
    },
    Cancel(u32),
    Stop,
    Close {
        reply: mpsc::UnboundedSender<Released>,
        is_final: bool,
    },
    ToTerminal(Departure<Leaving>),
    /// The conversation is to continue the CLI's session with this id.
    Import(String, Departure<Option<String>>),
    RoutesChanged,
    RightsChanged(Rights),
    /// Its CLI has connected to our MCP server, or calls a tool there.
    Calling(oneshot::Sender<Calling>),

    Granted(Slot),
    Waiting(Pressure),
    Refused(Urgency),
    /// No slot is given, because the route is paused after failed starts.
    Paused(Failure),
    Evict(Pressure),
    /// For an agent on another machine, where its slot is.
    Lends(bool),

    Link(LinkEvent),
    /// From the bridge to its machine, which goes on once this is handled.
    Remote(News, oneshot::Sender<()>),
    /// The live processes of the tree, as `count_leftovers` asked for.
    Counted {
        process: u32,
        members: Vec<Member>,
    },
    /// A deadline may have passed. It carries the time for which the host was paused, if it was.
    Tick(Option<Duration>),
}

pub struct Agent;

pub struct AgentArgs {
    pub key: Key,
    pub shared: Arc<Shared>,
    pub registry: ActorRef<RegistryMessage>,
    pub snapshot: watch::Sender<AgentSnapshot>,
}

pub struct State {
    key: Key,
    shared: Arc<Shared>,
    myself: ActorRef<AgentMessage>,
    registration: Registration,
    snapshot: watch::Sender<AgentSnapshot>,
    life: Life,
    record: ResumeRecord,
    queue: TurnQueue,
    turns: OpenTurns,
    own_turns: OwnTurns,
    notices: PendingNotices,
    /// The closes that wait for the process tree to be gone, each with its answer.
    closers: Vec<(mpsc::UnboundedSender<Released>, Released)>,
    backoff: Backoff,
    timer: Timer,
    /// Set if the conversation belongs to another machine.
    guest: Option<Arc<Guest>>,
}

impl Actor for Agent {
    type Msg = AgentMessage;
    type State = State;
    type Arguments = AgentArgs;

    async fn pre_start(&self, myself: ActorRef<AgentMessage>, args: AgentArgs) -> Result<State, ActorProcessingErr> {
        let AgentArgs { key, shared, registry, snapshot } = args;
        Ok(State {
            record: ResumeRecord::new(key.clone(), Arc::clone(&shared.store), snapshot.clone()),
            registration: Registration::new(key.clone(), registry),
            guest: shared.guests.get(&key.session),
            key,
            shared,
            myself,
            snapshot,
            life: Life::Parked,
            queue: TurnQueue::default(),
            turns: OpenTurns::default(),
            own_turns: OwnTurns::default(),
            notices: PendingNotices::default(),
            closers: Vec::new(),
            backoff: Backoff::default(),
            timer: Timer::default(),
        })
    }

    async fn handle(
        &self,
        _: ActorRef<AgentMessage>,
        message: AgentMessage,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        let _reader_paused = match state.life.process() {
            Some(process) => Some(process.link().pause_reader().await),
            None => None,
        };
        let _span = tracing::info_span!("agent", session = %state.key.session, route = %state.key.route).entered();
        // Signals that the process gave before this message arrived are handled first.
        state.take_signals();
        state.hold_output();
        state.handle(message);
        state.take_signals();
        while state.advance() {
            state.take_signals();
        }
        state.watch_subagents();
        state.arm_timer();
        state.publish();
        Ok(())
    }
}

impl State {
    fn handle(&mut self, mut message: AgentMessage) {
        self.relocate(&mut message);
        if matches!(
            message,
            AgentMessage::Prompt(_)
                | AgentMessage::Warm(_)
                | AgentMessage::Summarized { .. }
                | AgentMessage::ToTerminal(_)
                | AgentMessage::Import(..)
        ) {
            self.registration.count_delivery();
            if matches!(self.life, Life::Parked) && self.queue.is_empty() {
                // Another host on the same home may have gone on with the conversation while this agent was parked.
                self.record.reload();
            }
        }
        match message {
            AgentMessage::Prompt(job) if job.request.purpose == Purpose::Commands => self.accept_listing(*job),
            AgentMessage::Prompt(job) => {
                self.record_run(&job, &job.request, false);
                let Some(job) = self.catch_up(*job) else { return };
                self.take_rights_of(&job.request.settings);
                self.accept(job);
            }
            AgentMessage::Warm(request) => self.warm(request),
            AgentMessage::MovedTo(fallback) => self.record.set_fallback(fallback),
            AgentMessage::PassedOver => self.passed_over(),
            AgentMessage::Summarized { messages, summary } => self.record.summarized(&messages, summary),
            AgentMessage::History { turn, messages } => self.supply_history(turn, messages),
            AgentMessage::Steer { turn, messages, reply } if self.is_remote() => {
                self.steer_remote(turn, messages, reply)
            }
            AgentMessage::Steer { turn, messages, reply } => drop(reply.send(self.steer(turn, &messages))),
            AgentMessage::Answer { request, answer } => self.answer(&request, answer),
            AgentMessage::HeldUp { turn, is_held_up } => {
                self.turns.iter_mut().filter(|it| it.job.id == turn).for_each(|it| it.set_held_up(is_held_up));
                self.order_remote(Order::HeldUp(is_held_up));
            }
            AgentMessage::Cancel(turn) => self.cancel(|id| id == turn),
            AgentMessage::Stop => self.cancel(|_| true),
            AgentMessage::Close { reply, is_final } => self.close(reply, is_final),
            AgentMessage::ToTerminal(departure) => self.leave_for_terminal(departure),
            AgentMessage::Import(id, departure) => self.import(id, departure),
            AgentMessage::RoutesChanged => self.routes_changed(),
            AgentMessage::RightsChanged(rights) => self.set_rights(rights),
            AgentMessage::Calling(reply) => self.identify(reply),
            AgentMessage::Granted(slot) => self.granted(slot),
            AgentMessage::Waiting(pressure) => self.tell_waiting(pressure),
            AgentMessage::Refused(asked) => self.refused(asked),
            AgentMessage::Paused(failure) => self.paused(failure),
            AgentMessage::Evict(pressure) => self.evict(pressure),
            AgentMessage::Lends(lends) => self.order_remote(Order::Lends(lends)),
            AgentMessage::Remote(news, _handled) => self.hear(news),
            AgentMessage::Link(LinkEvent::Signals(done)) => drop(done.send(())),
            AgentMessage::Link(LinkEvent::Broken(failure)) => self.abort(failure),
            AgentMessage::Link(LinkEvent::Exited(exit)) => self.exited(exit),
            AgentMessage::Link(LinkEvent::Gone) => self.gone(),
            AgentMessage::Counted { process, members } => self.counted(process, members),
            AgentMessage::Tick(paused) => self.tick(paused),
        }
    }

    fn record_run(&self, job: &Job, request: &TurnRequest, is_own: bool) {
        let route = self.shared.routes().all.get(&*self.key.route).cloned();
        job.outbox.record(request, route.as_deref(), || self.shared.recorder.begin_turn(request, is_own));
    }

    fn is_remote(&self) -> bool {
        self.life.process().is_some_and(|process| process.remote.is_some())
    }

    /// What a guest learns for its record is of use only at home.
    fn tell_home(&self, report: impl FnOnce() -> Report) {
        if let Some(guest) = &self.guest {
            guest.report(report());
        }
    }

    fn has_work(&self) -> bool {
        !self.turns.is_empty() || !self.queue.is_empty()
    }

    /// What its link to another machine waits for.
    fn queued_for(&self) -> Option<&Words> {
        self.life.process().filter(|process| process.phase() == Phase::Starting)?.remote.as_ref()?.queued.as_ref()
    }

    fn state(&self) -> AgentState {
        let Some(process) = self.life.process() else {
            return if self.has_work() { AgentState::Queued } else { AgentState::Parked };
        };
        match process.phase() {
            Phase::Starting if self.queued_for().is_some() => AgentState::Queued,
            Phase::Starting => AgentState::Starting,
            Phase::Stopping { .. } => AgentState::Stopping,
            Phase::Ready if self.turns.is_interrupted() => AgentState::Cancelling,
            Phase::Ready if self.turns.iter().any(|turn| !turn.approvals.is_empty()) => AgentState::Waiting,
            Phase::Ready if self.has_work() => AgentState::InTurn,
            Phase::Ready => AgentState::Idle,
        }
    }

    /// Brings the snapshot and the registry up to date.
    fn publish(&mut self) {
        let (before, state) = (self.snapshot.borrow().state, self.state());
        if before != state {
            tracing::debug!(from = %before, to = %state, "state");
            self.snapshot
                .send_modify(|snapshot| (snapshot.state, snapshot.since) = (state, tokio::time::Instant::now()));
        }
        if self.snapshot.borrow().reason.as_ref() != self.queued_for() {
            self.snapshot.send_modify(|snapshot| snapshot.reason = self.queued_for().cloned());
        }
        self.guest
            .iter()
            .for_each(|guest| guest.set_leftovers(self.life.process().is_some_and(|it| it.collateral().is_some())));
        self.registration.report_use(self.life.process().map(|process| process.doing(self.has_work())));
        if state == AgentState::Parked && matches!(self.life, Life::Parked) {
            self.registration.report_parked();
        }
    }
}
