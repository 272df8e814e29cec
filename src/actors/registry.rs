//! Maps conversations to their agents, keeps the tree of subagents, hands out process slots, and pauses
//! routes that keep failing to start.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Weak};
use std::time::Duration;

use indexmap::IndexSet;
use ractor::{Actor, ActorProcessingErr, ActorRef, ActorRuntime, SupervisionEvent};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::Instant;

use super::agent::{Agent, AgentArgs, AgentMessage, Orders, Transit};
use super::policy::admission::{Decision, Urgency, Use};
use super::policy::pools::{Pools, would_wait_for_ever};
use super::policy::restart::Breaker;
use super::root::UNNAMED;
use super::shared::{Directory, Key, Shared};
use super::snapshot::{AgentSnapshot, Agents, memory_of};
use super::subagent::{SubagentState, Subagents, TreeMessage, TreeOwner};
use crate::common::access::{Access, Rights};
use crate::common::failure::{Cause, Failure, Stage};
use crate::common::status::Released;
use crate::common::words::words;
use crate::config::Machine;
use crate::runtime::unblock;

/// How many parked agents keep their actor and their row in the status. An older one reads its record again when it is
/// next used.
const MAX_PARKED: usize = 256;
const MEMORY_CHECK: Duration = Duration::from_secs(5);

pub enum RegistryMessage {
    /// For an agent, which is created if need be.
    Deliver(Key, AgentMessage),
    /// For an agent, if it exists.
    Tell(Key, AgentMessage),
    /// A turn begins that may move from one agent to another.
    Follow(Weak<Transit>),
    Stop(String),
    /// Each agent of the session answers once its tree is gone.
    Close(String, mpsc::UnboundedSender<Released>),
    /// As `Close` for all, and nothing starts any more. The second channel closes when no slot is held.
    Shutdown(mpsc::UnboundedSender<Released>, oneshot::Sender<()>),
    RightsChanged(String, Rights),
    /// Names the routes that are new or different.
    RoutesChanged(Vec<String>),
    LimitsChanged,
    Want {
        key: Key,
        root: String,
        urgency: Urgency,
        machine: Option<Arc<Machine>>,
    },
    Withdraw(Key),
    /// A process of this route failed before it could take a turn.
    StartFailed(Arc<str>, Box<Failure>),
    /// A process of this route has finished a handshake or a turn.
    RouteWorks(Arc<str>),
    Uses(Key, Use),
    Release(Key),
    /// The agent has nothing to do after this many deliveries.
    Parked(Key, u64),
    Measured(Vec<(Key, u64)>),
    Subagents(TreeMessage),
}

/// The right to have one process tree. Dropping it gives it back, so no path can leak it.
pub struct Slot {
    key: Key,
    registry: ActorRef<RegistryMessage>,
}

impl Drop for Slot {
    fn drop(&mut self) {
        let _ = self.registry.cast(RegistryMessage::Release(self.key.clone()));
    }
}

pub struct Registry;

struct Child {
    actor: ActorRef<AgentMessage>,
    delivered: u64,
}

pub struct State {
    shared: Arc<Shared>,
    myself: ActorRef<RegistryMessage>,
    children: HashMap<Key, Child>,
    published: watch::Sender<Agents>,
    parked: IndexSet<Key>,
    transits: Vec<Weak<Transit>>,
    /// By route.
    breakers: HashMap<Arc<str>, Breaker>,
    admission: Pools<Key>,
    /// The agents on other machines whose far ends have been told that they lend their slots.
    remote_lenders: HashSet<Key>,
    subagents: TreeOwner,
    is_measuring: bool,
    is_shut_down: bool,
    awaiting_empty: Vec<oneshot::Sender<()>>,
}

impl Actor for Registry {
    type Msg = RegistryMessage;
    type State = State;
    type Arguments = (Arc<Shared>, Directory);

    async fn pre_start(
        &self,
        myself: ActorRef<Self::Msg>,
        (shared, directory): Self::Arguments,
    ) -> Result<State, ActorProcessingErr> {
        let admission = Pools::new(shared.limits());
        // The agents of an earlier registry ended with it.
        directory.agents.send_replace(Agents::default());
        let subagents = TreeOwner::new(directory.subagents, Subagents::new(&shared), myself.get_cell());
        Ok(State {
            subagents,
            shared,
            myself,
            children: HashMap::new(),
            published: directory.agents,
            parked: IndexSet::new(),
            transits: Vec::new(),
            breakers: HashMap::new(),
            admission,
            remote_lenders: HashSet::new(),
            is_measuring: false,
            is_shut_down: false,
            awaiting_empty: Vec::new(),
        })
    }

    async fn handle(
        &self,
        _: ActorRef<Self::Msg>,
        message: Self::Msg,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        state.handle(message);
        let tree = state.shared.subagents.borrow();
        let leads = |key: &Key| tree.beneath(&key.session).iter().any(|(_, node)| node.state != SubagentState::Idle);
        let lends = |key: &Key| leads(key) || tree.is_held_up(&key.session) || state.shared.guests.lends(&key.session);
        state.admission.here.set_lenders(lends);
        let lenders: HashSet<_> = state.admission.counted_elsewhere().filter(|key| lends(key)).cloned().collect();
        drop(tree);
        for key in lenders.symmetric_difference(&state.remote_lenders) {
            state.tell(key, AgentMessage::Lends(lenders.contains(key)));
        }
        state.remote_lenders = lenders;
        let decisions = state.admission.decide();
        state.carry_out(decisions);
        if state.admission.is_empty() {
            state.awaiting_empty.clear();
        }
        Ok(())
    }

    /// An agent's failure is that conversation's alone; its next message makes a new agent.
    async fn handle_supervisor_evt(
        &self,
        _: ActorRef<Self::Msg>,
        event: SupervisionEvent,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        if let SupervisionEvent::ActorFailed(failed, error) = event {
            let key = state.children.iter().find(|(_, child)| child.actor.get_id() == failed.get_id());
            if let Some(key) = key.map(|(key, _)| key.clone()) {
                tracing::error!(session = %key.session, route = %key.route, %error, "an agent's actor failed");
                state.remove(&key);
            }
        }
        Ok(())
    }
}

impl State {
    fn handle(&mut self, message: RegistryMessage) {
        match message {
            RegistryMessage::Deliver(key, message) => self.deliver(key, message),
            RegistryMessage::Tell(key, message) => self.tell(&key, message),
            RegistryMessage::Follow(transit) => {
                self.transits.retain(|earlier| earlier.strong_count() > 0);
                self.transits.push(transit);
            }
            RegistryMessage::Stop(session) => {
                self.tell_transits(Some(&session), Orders::cancel);
                self.tell_all(Some(&session), || AgentMessage::Stop);
            }
            RegistryMessage::Close(session, reply) => {
                self.tell_transits(Some(&session), Orders::cancel);
                self.tell_all(Some(&session), || AgentMessage::Close { reply: reply.clone(), is_final: false });
            }
            RegistryMessage::Shutdown(reply, empty) => {
                self.is_shut_down = true;
                self.tell_transits(None, Orders::cancel);
                self.awaiting_empty.push(empty);
                self.tell_all(None, || AgentMessage::Close { reply: reply.clone(), is_final: true });
            }
            RegistryMessage::RightsChanged(session, mut rights) => {
                if Subagents::new(&self.shared).place_of(&session).is_held {
                    rights.access = Access::ReadOnly;
                }
                self.tell_transits(Some(&session), |orders| orders.rights = Some(rights));
                self.tell_all(Some(&session), || AgentMessage::RightsChanged(rights))
            }
            RegistryMessage::RoutesChanged(changed) => {
                changed.iter().for_each(|route| drop(self.breakers.remove(route.as_str())));
                self.tell_all(None, || AgentMessage::RoutesChanged);
            }
            RegistryMessage::LimitsChanged => {
                self.admission.here.limits = self.shared.limits();
                self.tell_all(None, || AgentMessage::Tick(None));
                self.measure_later();
            }
            RegistryMessage::Want { key, root, urgency, machine } => {
                if let Some(refusal) = self.breakers.get(&key.route).and_then(|breaker| breaker.refusal(Instant::now()))
                {
                    return self.tell(&key, AgentMessage::Paused(refusal));
                }
                let pods = machine.as_deref().filter(|it| it.max_pods().is_some() && urgency == Urgency::Turn);
                if let Some(refusal) = pods.and_then(|machine| self.held_by_leads(&key, machine)) {
                    return self.tell(&key, AgentMessage::Paused(refusal));
                }
                let decisions = self.admission.want(&key, &root, urgency, machine.as_deref());
                if pods.is_some() {
                    // A pod that comes free lets a lead finish, before it goes to one more lead.
                    let tree = self.shared.subagents.borrow();
                    self.admission.of(pods).rank(&root, |key| tree.upwards(&key.session).count());
                }
                self.carry_out(decisions);
            }
            RegistryMessage::Withdraw(key) => self.admission.withdraw(&key),
            RegistryMessage::StartFailed(route, failure) => {
                self.breakers.entry(route).or_default().failed(&failure, Instant::now())
            }
            RegistryMessage::RouteWorks(route) => drop(self.breakers.remove(&route)),
            RegistryMessage::Uses(key, doing) => {
                self.admission.uses(&key, doing);
                self.measure_later();
            }
            RegistryMessage::Release(key) => self.admission.release(&key),
            RegistryMessage::Parked(key, delivered) => self.park(key, delivered),
            RegistryMessage::Subagents(message) => self.subagents.handle(message),
            RegistryMessage::Measured(trees) => {
                self.is_measuring = false;
                trees.iter().for_each(|(key, bytes)| self.admission.here.measured(key, *bytes));
                // Idle agents hardly grow, so memory is not measured again while all are idle. That spares an idle host
                // any wake-up.
                if self.admission.here.holders().any(|(_, doing)| matches!(doing, Use::Busy | Use::Spared)) {
                    self.measure_later();
                }
            }
        }
    }

    fn held_by_leads(&mut self, key: &Key, machine: &Machine) -> Option<Failure> {
        let (most, name, tree) = (machine.max_pods()?, &machine.name, self.shared.subagents.borrow());
        let is_above = |lead: &Key, other: &Key| {
            lead.throwaway.is_none() && tree.upwards(&other.session).any(|node| *node.parent == *lead.session)
        };
        let message = words!(
            "every pod on {name} is held by an agent that waits for subagents, and maxPods is {most}",
            "{name} 上的每个 Pod 都被正在等待子智能体的智能体占用，而 maxPods 为 {most}"
        );
        let hint = words!(
            "Do this task without a subagent, or raise machines.{name}.kubernetes.maxPods.",
            "请不借助子智能体完成此任务，或调高 machines.{name}.kubernetes.maxPods。"
        );
        would_wait_for_ever(self.admission.of(Some(machine)), key, is_above)
            .then(|| Failure::new(Stage::Spawn, Cause::Limit, message).hint(hint))
    }

    fn deliver(&mut self, key: Key, message: AgentMessage) {
        if self.is_shut_down {
            return;
        }
        if matches!(message, AgentMessage::Warm(_)) {
            let is_passed_over =
                |(other, doing): &(&Key, Use)| *doing == Use::Warm && other.session == key.session && **other != key;
            self.admission
                .here
                .holders()
                .filter(is_passed_over)
                .for_each(|(other, _)| self.tell(other, AgentMessage::PassedOver));
        }
        self.parked.shift_remove(&key);
        let child = self.children.entry(key).or_insert_with_key(|key| {
            let (snapshot, readable) = watch::channel(AgentSnapshot::default());
            self.published.send_modify(|agents| agents.add(key.clone(), readable));
            let args = AgentArgs {
                key: key.clone(),
                shared: Arc::clone(&self.shared),
                registry: self.myself.clone(),
                snapshot,
            };
            let (actor, _) =
                ActorRuntime::spawn_linked_instant(None, Agent, args, self.myself.get_cell()).expect(UNNAMED);
            Child { actor, delivered: 0 }
        });
        child.delivered += 1;
        let _ = child.actor.cast(message);
    }

    fn tell(&self, key: &Key, message: AgentMessage) {
        if let Some(child) = self.children.get(key) {
            let _ = child.actor.cast(message);
        }
    }

    fn tell_all(&self, session: Option<&str>, message: impl Fn() -> AgentMessage) {
        let addressed = self.children.iter().filter(|(key, _)| session.is_none_or(|session| session == &*key.session));
        for (_, child) in addressed {
            let _ = child.actor.cast(message());
        }
    }

    fn tell_transits(&self, session: Option<&str>, change: impl Fn(&mut Orders)) {
        let is_meant =
            |transit: &Arc<Transit>| session.is_none_or(|session| session == &*transit.orders().holder.session);
        self.transits.iter().filter_map(Weak::upgrade).filter(is_meant).for_each(|transit| transit.change(&change));
    }

    fn carry_out(&self, decisions: Vec<(Key, Decision)>) {
        for (key, decision) in decisions {
            tracing::debug!(session = %key.session, route = %key.route, ?decision, "admission");
            let message = match decision {
                Decision::Grant => AgentMessage::Granted(Slot { key: key.clone(), registry: self.myself.clone() }),
                Decision::Wait(pressure) => AgentMessage::Waiting(pressure),
                Decision::Refuse(asked) => AgentMessage::Refused(asked),
                Decision::Evict(pressure) => AgentMessage::Evict(pressure),
            };
            self.tell(&key, message);
        }
    }

    fn park(&mut self, key: Key, delivered: u64) {
        // With a delivery still on its way, the agent is about to have work.
        if self.children.get(&key).is_none_or(|child| child.delivered != delivered) {
            return;
        }
        if key.throwaway.is_some() {
            return self.remove(&key);
        }
        self.parked.insert(key);
        if self.parked.len() > MAX_PARKED
            && let Some(oldest) = self.parked.first().cloned()
        {
            self.remove(&oldest);
        }
    }

    fn remove(&mut self, key: &Key) {
        self.parked.shift_remove(key);
        self.admission.withdraw(key);
        self.published.send_modify(|agents| agents.remove(key));
        if let Some(child) = self.children.remove(key) {
            child.actor.stop(None);
        }
    }

    fn measure_later(&mut self) {
        if std::mem::replace(&mut self.is_measuring, true) {
            return;
        }
        let (shared, myself) = (Arc::downgrade(&self.shared), self.myself.clone());
        tokio::spawn(async move {
            tokio::time::sleep(MEMORY_CHECK).await;
            let Some(shared) = shared.upgrade() else { return };
            let agents = shared.agents.borrow().clone();
            let census = unblock(move || agents.census(&*shared.spawner)).await.unwrap_or_default();
            let memory = census.into_iter().map(|(key, members)| (key, memory_of(&members)));
            let _ = myself.cast(RegistryMessage::Measured(memory.collect()));
        });
    }
}
