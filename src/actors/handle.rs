//! What callers hold: the supervisor, and each turn.

use std::path::PathBuf;
use std::sync::{Arc, Weak};

use ractor::ActorCell;
use tokio::sync::{mpsc, oneshot};

use super::agent::{AgentMessage, Failover, Job, Orders, Transit};
use super::lead::Leads;
use super::outbox::{Batch, Flow, Outbox, Writer};
use super::registry::RegistryMessage;
use super::root::Root;
use super::shared::{Configuration, Key, Shared};
use super::subagent::{Call, Requests, Runner, Subagents, Update, Workplaces};
use crate::common::access::Rights;
use crate::common::events::{Answer, Event, Notice, NoticeKind};
use crate::common::quota::Quota;
use crate::common::status::{AgentStatus, Happening, Released};
use crate::common::turn::{Message, Purpose, Relay, TurnRequest};
use crate::config::{HostEnv, Limits, RouteInfo, Routes};
use crate::delegation::{Caller, Offer, RouteName, TreeLimits};
use crate::process::Spawner;
use crate::roles::RoleSet;
use crate::runs::Recorder;
use crate::store::Store;
use crate::worktrees::Worktrees;

pub struct Options {
    pub spawner: Arc<dyn Spawner>,
    /// Where resume state is kept. Without it, that lasts as long as the supervisor.
    pub state_dir: Option<PathBuf>,
    /// Called from an actor, so it must not block.
    pub on_happening: Box<dyn Fn(Happening) + Send + Sync>,
}

/// Dropping the last clone ends every agent, without waiting.
#[derive(Clone)]
pub struct Supervisor {
    pub(super) shared: Arc<Shared>,
    configuration: Arc<Configuration>,
    root: Arc<RootGuard>,
}

struct RootGuard(ActorCell);

impl Drop for RootGuard {
    fn drop(&mut self) {
        self.0.stop(None);
    }
}

impl Supervisor {
    /// Must be called inside a tokio runtime.
    pub fn start(options: Options) -> Self {
        let configuration = Arc::<Configuration>::default();
        let (root, shared) = Root::start(options, &configuration);
        Self { shared, configuration, root: Arc::new(RootGuard(root)) }
    }

    /// The actor to link further children to.
    pub fn root(&self) -> ActorCell {
        self.root.0.clone()
    }

    /// Only agents whose route now starts another process are disturbed.
    pub fn set_routes(&self, mut routes: Routes) {
        let (old, mut changed) = (self.routes(), Vec::new());
        for (name, route) in &mut routes.all {
            match old.all.get(name).filter(|old| *old == route) {
                Some(same) => *route = Arc::clone(same),
                None => changed.push(name.clone()),
            }
        }
        self.configuration.routes.send_replace(Arc::new(routes));
        self.shared.send(RegistryMessage::RoutesChanged(changed));
    }

    pub fn set_limits(&self, limits: Limits) {
        self.configuration.limits.send_replace(limits);
        self.shared.send(RegistryMessage::LimitsChanged);
    }

    /// Applies to the subagents that start from now on.
    pub fn set_roles(&self, role_set: Arc<RoleSet>, limits: TreeLimits) {
        self.configuration
            .delegation
            .send_modify(|delegation| (delegation.role_set, delegation.limits) = (role_set, limits));
    }

    /// Has subagents run on `runner`, and not on agent actors.
    pub fn set_runner(&self, runner: Arc<dyn Runner>) {
        self.configuration.delegation.send_modify(|delegation| delegation.runner = Some(runner));
    }

    /// Gives subagents worktrees, in the folder that all of the user's hosts share.
    pub fn use_worktrees(&self, host: &HostEnv) {
        let workplaces = Arc::new(Workplaces::new(Worktrees::new(host.worktrees_dir(), &host.env)));
        self.configuration.delegation.send_modify(|delegation| delegation.workplaces = Some(workplaces));
    }

    /// Has the agents that may delegate start `relay` as an MCP server.
    pub fn set_relay(&self, relay: Relay) -> Leads {
        self.configuration.relay.send_replace(Some(relay));
        Leads(Arc::downgrade(&self.shared))
    }

    /// The delegation tools that `caller` may use, and what to tell it about them.
    pub fn offer(&self, caller: &Caller) -> Offer {
        self.subagents().offer(caller)
    }

    /// Calls a delegation tool. Every refusal arrives as the call's result. Must be called inside a tokio runtime.
    pub fn call(&self, caller: Caller, tool: &str, arguments: serde_json::Value) -> Call {
        self.subagents().call(caller, tool, arguments)
    }

    pub fn subagents(&self) -> Subagents {
        Subagents::new(&self.shared)
    }

    /// For a front end that has a person to put the subagents' requests to.
    pub fn requests(&self) -> Requests {
        Requests::new(self.subagents(), &self.configuration.delegation)
    }

    pub(super) fn store(&self) -> Arc<Store> {
        Arc::clone(&self.shared.store)
    }

    /// Runs are stored only once the front end has called [`Recorder::keep`].
    pub fn recorder(&self) -> &Recorder {
        &self.shared.recorder
    }

    pub fn routes(&self) -> Arc<Routes> {
        self.shared.routes()
    }

    pub fn describe(&self) -> Vec<RouteInfo> {
        self.shared.describe()
    }

    /// What is known of the account behind each enabled route. A route of which nothing is known is left out.
    pub fn quotas(&self) -> Vec<Quota> {
        let routes = self.routes();
        let known = routes.all.values().filter(|route| route.enabled).map(|route| self.shared.quotas.get(&route.name));
        known.filter(|quota| !quota.is_empty()).collect()
    }

    /// For a supervisor that has no state folder: what it learns of the accounts is stored in `dir` all the same.
    pub fn keep_quotas(&self, dir: PathBuf) {
        self.shared.quotas.keep_in(Store::new(Some(dir)));
    }

    /// Every failure arrives as the turn's `Finish`.
    pub fn prompt(&self, request: TurnRequest) -> Turn {
        Turn::start(&self.shared, request)
    }

    /// The turn that a [`Happening::OwnTurn`] announced, once.
    pub fn adopt(&self, id: u32) -> Option<Turn> {
        let (key, outbox) = self.shared.agents.borrow().own_turn(id).filter(|(_, outbox)| outbox.claim())?;
        outbox.set_flow(Flow::Bounded);
        Some(Turn { id, key, transit: None, outbox, shared: Arc::downgrade(&self.shared) })
    }

    /// Starts or resumes the process that `request` would need, if a slot is free. No prompt is sent.
    pub fn warm(&self, request: TurnRequest) {
        let key = Key::new(&request.session, &request.route);
        self.shared.send(RegistryMessage::Deliver(key, AgentMessage::Warm(Box::new(request))));
    }

    /// The last message that the agent was sent, if that is known without reading the disk.
    pub fn last_seen(&self, session: &str, route: &str) -> Option<String> {
        self.shared.agents.borrow().last_seen(&Key::new(session, route))
    }

    /// Whether the session has a process or a turn.
    pub fn holds(&self, session: &str) -> bool {
        self.shared.holds(session)
    }

    /// Applies at once to the session's running and waiting turns, and to those that its agents begin by themselves.
    pub fn set_rights(&self, session: &str, rights: Rights) {
        self.shared.send(RegistryMessage::RightsChanged(session.to_owned(), rights));
        self.subagents().set_rights(session, rights);
    }

    /// Cancels the session's turns, running or waiting.
    pub fn stop(&self, session: &str) {
        self.shared.send(RegistryMessage::Stop(session.to_owned()));
    }

    /// Cancels the session's turns and ends its trees. The future is ready when they are gone; a later turn resumes.
    pub fn close(&self, session: &str) -> impl Future<Output = Released> + Send + use<> {
        self.shared.close(session)
    }

    /// As [`Self::close`], for the session's agent on one route.
    pub fn close_route(&self, session: &str, route: &str) -> impl Future<Output = Released> + Send + use<> {
        self.shared.close_route(session, route)
    }

    /// Blocks while it measures the trees.
    pub fn status(&self) -> Vec<AgentStatus> {
        let agents = self.shared.agents.borrow().clone();
        agents.status(&*self.shared.spawner)
    }

    /// Ends all trees at once. Returns when they are gone, subagents' work is safe, and the resume state and the runs are on disk.
    pub async fn shutdown(&self) {
        let ((reply, replies), (empty, emptied)) = (mpsc::unbounded_channel(), oneshot::channel());
        self.shared.send(RegistryMessage::Shutdown(reply, empty));
        gather(replies).await;
        let _ = emptied.await;
        if let Some(workplaces) = self.subagents().workplaces() {
            workplaces.shut_down().await;
        }
        tokio::join!(self.shared.store.flush(), self.shared.quotas.flush(), self.shared.recorder.flush());
        let _ = self.root.0.stop_and_wait(None, None).await;
    }
}

pub(super) async fn gather(mut replies: mpsc::UnboundedReceiver<Released>) -> Released {
    let mut all = Released::default();
    while let Some(released) = replies.recv().await {
        all.routes.extend(released.routes);
        all.dropped_turns += released.dropped_turns;
    }
    all
}

/// The reading end of a turn. Dropping it cancels the turn.
pub struct Turn {
    id: u32,
    key: Key,
    /// Set if the turn may move to a fallback. It then names the agent that has the turn.
    transit: Option<Arc<Transit>>,
    outbox: Arc<Outbox>,
    shared: Weak<Shared>,
}

impl Turn {
    pub(super) fn start(shared: &Arc<Shared>, request: TurnRequest) -> Self {
        let id = shared.next_id();
        let throwaway = (request.purpose == Purpose::Summary).then_some(id);
        let key = Key { throwaway, ..Key::new(&request.session, &request.route) };
        let outbox = Arc::<Outbox>::default();
        let failover = Failover::of(&request, &key, &shared.routes());
        let transit = failover.as_ref().map(|failover| Arc::clone(&failover.transit));
        transit.iter().for_each(|transit| shared.send(RegistryMessage::Follow(Arc::downgrade(transit))));
        let job = Job::new(id, request, Writer(Arc::clone(&outbox)), failover);
        shared.send(RegistryMessage::Deliver(key.clone(), AgentMessage::Prompt(Box::new(job))));
        Self { id, key, transit, outbox, shared: Arc::downgrade(shared) }
    }

    /// Waits for the next batch. One caller at a time; after `Finish`, batches are empty. A subagent's notices also
    /// go into its result.
    pub async fn next(&self) -> Batch {
        let batch = self.outbox.next().await;
        for event in &batch.events {
            let update = match event {
                Event::Notice(Notice { kind, text, .. }) => match kind {
                    NoticeKind::Denied => Update::Denied(text.en.clone()),
                    NoticeKind::Retry | NoticeKind::Queued => Update::Doing(text.en.clone()),
                    NoticeKind::Failover => Update::Note(text.en.clone()),
                    NoticeKind::Background => continue,
                    _ => Update::Remark(text.en.clone()),
                },
                Event::Route(on) => Update::RunsOn(RouteName { provider: on.route.clone(), model: on.model.clone() }),
                _ => continue,
            };
            if let Some(shared) = self.shared.upgrade() {
                Subagents::new(&shared).update(&self.key.session, update);
            }
        }
        batch
    }

    pub fn cancel(&self) {
        if !self.outbox.is_finished() {
            self.transit.iter().for_each(|transit| transit.change(Orders::cancel));
            self.tell(AgentMessage::Cancel(self.id));
        }
    }

    pub fn answer(&self, request: impl Into<String>, answer: Answer) {
        self.tell(AgentMessage::Answer { request: request.into(), answer });
    }

    /// Delivers what is new in `messages` into the running turn. If that gives false, the next prompt delivers it.
    pub fn steer(&self, messages: Vec<Message>) -> impl Future<Output = bool> + Send + use<> {
        let (reply, delivered) = oneshot::channel();
        self.tell(AgentMessage::Steer { turn: self.id, messages, reply });
        async { delivered.await.unwrap_or(false) }
    }

    /// Gives the whole conversation, after a batch with `history_needed`.
    pub fn supply_history(&self, messages: Vec<Message>) {
        self.tell(AgentMessage::History { turn: self.id, messages });
    }

    /// After `Finish`, what to store with the reply and to pass back as [`Message::resume`].
    pub fn resume_state(&self) -> Option<serde_json::Value> {
        serde_json::to_value(self.outbox.resume()?).ok()
    }

    pub(super) fn set_held_up(&self, is_held_up: bool) {
        self.tell(AgentMessage::HeldUp { turn: self.id, is_held_up });
    }

    pub(super) fn tell(&self, message: AgentMessage) {
        if let Some(shared) = self.shared.upgrade() {
            let holder = self.transit.as_ref().map_or_else(|| self.key.clone(), |transit| transit.orders().holder);
            shared.send(RegistryMessage::Tell(holder, message));
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.outbox.set_flow(Flow::Draining);
        self.cancel();
    }
}
