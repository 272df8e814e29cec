//! One conversation with one CLI. Each message changes the state and returns; none waits for a turn.

mod continuity;
mod deadlines;
mod ending;
mod own_turns;
mod process;
mod recovery;
mod requests;
mod rights;
mod signals;
mod starting;
mod turns;

pub use turns::Job;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use ractor::{Actor, ActorProcessingErr, ActorRef};
use tokio::sync::{mpsc, oneshot};

use self::deadlines::Timer;
use self::own_turns::OwnTurns;
use self::process::{Phase, Process};
use self::turns::Running;
use super::policy::admission::{Pressure, Urgency, Use};
use super::policy::restart::Backoff;
use super::registry::{RegistryMessage, Slot};
use super::shared::{Key, Row, Shared};
use crate::common::access::Rights;
use crate::common::events::{Answer, Notice};
use crate::common::failure::{Exit, Failure};
use crate::common::status::{AgentState, Released};
use crate::common::turn::{Message, TurnRequest};
use crate::process::Member;
use crate::store::Record;

pub enum AgentMessage {
    Prompt(Box<Job>),
    Warm(Box<TurnRequest>),
    /// The session has picked another agent, so a warm start is of no use.
    PassedOver,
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
    Cancel(u32),
    Stop,
    Close {
        reply: mpsc::UnboundedSender<Released>,
        is_final: bool,
    },
    RoutesChanged,
    RightsChanged(Rights),

    Granted(Slot),
    Waiting(Pressure),
    Refused(Urgency),
    Evict(Pressure),

    /// The link has signals, and reads on once they are handled.
    Signals(oneshot::Sender<()>),
    /// The process can no longer be spoken to.
    Broken(Failure),
    /// The CLI has ended, and its output has been read.
    Exited(Result<Exit, Failure>),
    /// The last message about a process: none of its tree is left.
    Gone,
    Counted {
        process: u32,
        members: Vec<Member>,
    },
    /// A deadline may have passed. With the time for which the host was paused, if it was.
    Tick(Option<Duration>),
}

pub struct Agent;

pub struct AgentArgs {
    pub key: Key,
    pub shared: Arc<Shared>,
    pub registry: ActorRef<RegistryMessage>,
    pub row: Arc<Mutex<Row>>,
}

enum Life {
    Parked,
    /// A slot has been asked for.
    Queued,
    Live(Box<Process>),
}

pub struct State {
    key: Key,
    shared: Arc<Shared>,
    registry: ActorRef<RegistryMessage>,
    myself: ActorRef<AgentMessage>,
    row: Arc<Mutex<Row>>,
    life: Life,
    record: Record,
    jobs: VecDeque<Job>,
    warming: Option<Box<TurnRequest>>,
    prompted: Option<Running>,
    /// A turn that the agent began by itself. While it is open, all output is its.
    own: Option<Running>,
    own_turns: OwnTurns,
    /// For the start of the next turn.
    untold: Vec<Notice>,
    /// A message typed during this turn could not be delivered, so no later one may overtake it.
    holds_back_message: bool,
    closers: Vec<(mpsc::UnboundedSender<Released>, Released)>,
    /// The messages of the last turn, if the model API rejected it for no known reason.
    rejected: Option<Vec<String>>,
    /// The user has heard that the record cannot be stored.
    told_store_error: bool,
    backoff: Backoff,
    timer: Timer,
    delivered: u64,
    reported_use: Option<Use>,
    reported_parked: Option<u64>,
}

impl Actor for Agent {
    type Msg = AgentMessage;
    type State = State;
    type Arguments = AgentArgs;

    async fn pre_start(&self, myself: ActorRef<AgentMessage>, args: AgentArgs) -> Result<State, ActorProcessingErr> {
        let AgentArgs { key, shared, registry, row } = args;
        Ok(State {
            record: Record::new(&key.session, &key.route),
            key,
            shared,
            registry,
            myself,
            row,
            life: Life::Parked,
            jobs: VecDeque::new(),
            warming: None,
            prompted: None,
            own: None,
            own_turns: OwnTurns::default(),
            untold: Vec::new(),
            holds_back_message: false,
            closers: Vec::new(),
            rejected: None,
            told_store_error: false,
            backoff: Backoff::default(),
            timer: Timer::default(),
            delivered: 0,
            reported_use: None,
            reported_parked: None,
        })
    }

    async fn handle(
        &self,
        _: ActorRef<AgentMessage>,
        message: AgentMessage,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        let _floor = match state.process() {
            Some(process) => Some(process.link.take_floor().await),
            None => None,
        };
        let _span = tracing::info_span!("agent", session = %state.key.session, route = %state.key.route).entered();
        // What the process has already said comes before what anybody says about it.
        state.take_signals();
        state.hold_output();
        state.handle(message);
        state.take_signals();
        while state.advance() {
            state.take_signals();
        }
        state.arm_timer();
        state.publish();
        Ok(())
    }
}

impl State {
    fn handle(&mut self, message: AgentMessage) {
        if matches!(message, AgentMessage::Prompt(_) | AgentMessage::Warm(_) | AgentMessage::Summarized { .. }) {
            self.delivered += 1;
            self.refresh_record();
        }
        match message {
            AgentMessage::Prompt(job) => {
                self.take_rights_of(&job.request.settings);
                self.accept(*job);
            }
            AgentMessage::Warm(request) => self.warming = Some(request),
            AgentMessage::PassedOver => self.passed_over(),
            AgentMessage::Summarized { messages, summary } => self.summarized(&messages, summary),
            AgentMessage::History { turn, messages } => self.supply_history(turn, messages),
            AgentMessage::Steer { turn, messages, reply } => drop(reply.send(self.steer(turn, &messages))),
            AgentMessage::Answer { request, answer } => self.answer(&request, answer),
            AgentMessage::Cancel(turn) => self.cancel(|id| id == turn),
            AgentMessage::Stop => self.cancel(|_| true),
            AgentMessage::Close { reply, is_final } => self.close(reply, is_final),
            AgentMessage::RoutesChanged => self.routes_changed(),
            AgentMessage::RightsChanged(rights) => self.set_rights(rights),
            AgentMessage::Granted(slot) => self.granted(slot),
            AgentMessage::Waiting(pressure) => self.tell_waiting(pressure),
            AgentMessage::Refused(asked) => self.refused(asked),
            AgentMessage::Evict(pressure) => self.evict(pressure),
            AgentMessage::Signals(done) => drop(done.send(())),
            AgentMessage::Broken(failure) => self.abort(failure),
            AgentMessage::Exited(exit) => self.exited(exit),
            AgentMessage::Gone => self.gone(),
            AgentMessage::Counted { process, members } => self.counted(process, members),
            AgentMessage::Tick(paused) => self.tick(paused),
        }
    }

    fn process(&self) -> Option<&Process> {
        match &self.life {
            Life::Live(process) => Some(process),
            Life::Parked | Life::Queued => None,
        }
    }

    fn process_mut(&mut self) -> Option<&mut Process> {
        match &mut self.life {
            Life::Live(process) => Some(process),
            Life::Parked | Life::Queued => None,
        }
    }

    /// The open turns, the one that gets the output first.
    fn running(&self) -> impl Iterator<Item = &Running> {
        self.own.iter().chain(&self.prompted)
    }

    fn running_mut(&mut self) -> impl Iterator<Item = &mut Running> {
        self.own.iter_mut().chain(&mut self.prompted)
    }

    fn has_work(&self) -> bool {
        self.running().next().is_some() || !self.jobs.is_empty()
    }

    fn tell_registry(&self, message: RegistryMessage) {
        // Without a registry this actor is being stopped too.
        let _ = self.registry.cast(message);
    }

    fn state(&self) -> AgentState {
        let Some(process) = self.process() else {
            return if self.has_work() { AgentState::Queued } else { AgentState::Parked };
        };
        match process.phase {
            Phase::Starting => AgentState::Starting,
            Phase::Stopping { .. } => AgentState::Stopping,
            Phase::Ready if self.running().any(|turn| turn.verdict.is_some()) => AgentState::Cancelling,
            Phase::Ready if self.has_work() => AgentState::InTurn,
            Phase::Ready => AgentState::Idle,
        }
    }

    /// Brings the status table and the registry up to date.
    fn publish(&mut self) {
        let state = self.state();
        let mut row = self.row.lock();
        if row.state != state {
            tracing::debug!(from = %row.state, to = %state, "state");
            (row.state, row.since) = (state, tokio::time::Instant::now());
        }
        drop(row);
        let doing = self.process().map(|process| process.doing(self.has_work()));
        if std::mem::replace(&mut self.reported_use, doing) != doing
            && let Some(doing) = doing
        {
            self.tell_registry(RegistryMessage::Uses(self.key.clone(), doing));
        }
        if matches!(self.life, Life::Parked)
            && !self.has_work()
            && self.reported_parked.replace(self.delivered) != Some(self.delivered)
        {
            self.tell_registry(RegistryMessage::Parked(self.key.clone(), self.delivered));
        }
    }
}

impl Drop for State {
    fn drop(&mut self) {
        self.own_turns.withdraw_all(&self.shared.unadopted);
    }
}
