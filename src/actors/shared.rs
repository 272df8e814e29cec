//! What all actors of one supervisor, and its handle, can read without a message.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Weak};

use dashmap::DashMap;
use parking_lot::{Mutex, RwLock};
use ractor::ActorRef;
use tokio::sync::{mpsc, watch};
use tokio::time::Instant;

use super::agent::AgentMessage;
use super::handle::{Turn, gather};
use super::policy::restart::Breaker;
use super::registry::RegistryMessage;
use super::subagent::{Delegation, SubagentTree};
use super::tail::Tail;
use crate::common::events::{ReportedModel, Usage};
use crate::common::secrets::Redacted;
use crate::common::status::{AgentState, AgentStatus, Happening, Released};
use crate::config::{Limits, RouteInfo, Routes};
use crate::process::{Member, ProcessTree, Spawner};
use crate::runtime::aside;
use crate::store::{self, Store};

/// Names one agent.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Key {
    pub session: Arc<str>,
    pub route: Arc<str>,
    /// The one turn that a throwaway agent serves.
    pub throwaway: Option<u32>,
}

impl Key {
    pub fn new(session: &str, route: &str) -> Self {
        Self { session: session.into(), route: route.into(), throwaway: None }
    }
}

/// An agent's row in the status table.
pub struct Row {
    pub parent: Option<String>,
    pub model: Option<String>,
    pub state: AgentState,
    pub since: Instant,
    pub usage: Usage,
    pub seen: Option<String>,
    pub tree: Option<Weak<dyn ProcessTree>>,
    pub stderr: Option<Arc<Tail>>,
}

impl Default for Row {
    fn default() -> Self {
        let (state, since, usage) = (AgentState::Parked, Instant::now(), Usage::default());
        Self { parent: None, model: None, state, since, usage, seen: None, tree: None, stderr: None }
    }
}

pub struct Shared {
    pub spawner: Arc<dyn Spawner>,
    pub store: Arc<Store>,
    pub on_happening: Box<dyn Fn(Happening) + Send + Sync>,
    pub registry: RwLock<Option<ActorRef<RegistryMessage>>>,
    pub routes: RwLock<Arc<Routes>>,
    pub limits: RwLock<Limits>,
    /// The registry adds and removes rows; each agent fills in its own.
    pub table: DashMap<Key, Arc<Mutex<Row>>>,
    pub breakers: DashMap<String, Breaker>,
    /// Turns that agents began by themselves, until somebody reads them.
    pub unadopted: DashMap<u32, Turn>,
    /// Published by the registry.
    pub subagents: watch::Sender<SubagentTree>,
    /// Published by the handle.
    pub delegation: watch::Sender<Delegation>,
    models: DashMap<String, Vec<ReportedModel>>,
    last_id: AtomicU32,
}

impl Shared {
    pub fn new(options: super::Options) -> Self {
        Self {
            spawner: options.spawner,
            store: Store::new(options.state_dir),
            on_happening: options.on_happening,
            registry: RwLock::default(),
            routes: RwLock::default(),
            limits: RwLock::default(),
            table: DashMap::new(),
            breakers: DashMap::new(),
            unadopted: DashMap::new(),
            subagents: watch::Sender::default(),
            delegation: watch::Sender::default(),
            models: DashMap::new(),
            last_id: AtomicU32::new(0),
        }
    }

    /// After shutdown the message is dropped, which ends the turn or the wait that it carries.
    pub fn send(&self, message: RegistryMessage) {
        if let Some(registry) = &*self.registry.read() {
            let _ = registry.cast(message);
        }
    }

    pub fn routes(&self) -> Arc<Routes> {
        Arc::clone(&self.routes.read())
    }

    pub fn describe(&self) -> Vec<RouteInfo> {
        self.routes().describe(&|route| self.models(route))
    }

    pub fn holds(&self, session: &str) -> bool {
        self.table.iter().any(|row| &*row.key().session == session && row.lock().state != AgentState::Parked)
    }

    pub fn close(&self, session: &str) -> impl Future<Output = Released> + Send + use<> {
        let (reply, replies) = mpsc::unbounded_channel();
        self.send(RegistryMessage::Close(session.to_owned(), reply));
        gather(replies)
    }

    pub fn close_route(&self, session: &str, route: &str) -> impl Future<Output = Released> + Send + use<> {
        let (reply, replies) = mpsc::unbounded_channel();
        self.send(RegistryMessage::Tell(Key::new(session, route), AgentMessage::Close { reply, is_final: false }));
        gather(replies)
    }

    pub fn next_id(&self) -> u32 {
        self.last_id.fetch_add(1, Ordering::Relaxed).wrapping_add(1)
    }

    /// The models that the route's agent reported when it last ran.
    pub fn models(&self, route: &str) -> Vec<ReportedModel> {
        if let Some(known) = self.models.get(route) {
            return known.clone();
        }
        let stored = aside(|| self.store.load(store::key(&["models", route]))).unwrap_or_default();
        self.models.entry(route.to_owned()).or_insert(stored).clone()
    }

    pub fn report_models(&self, route: &str, models: Vec<ReportedModel>) {
        if self.models(route) != models {
            self.store.save(store::key(&["models", route]), &models);
            self.models.insert(route.to_owned(), models);
            (self.on_happening)(Happening::Models { route: route.to_owned() });
        }
    }

    /// Every live tree's processes. It blocks while it reads them.
    pub fn census(&self) -> Vec<(Key, Vec<Member>)> {
        let live = self.table.iter().filter_map(|row| Some((row.key().clone(), row.lock().tree.as_ref()?.upgrade()?)));
        let (keys, trees): (Vec<_>, Vec<_>) = live.unzip();
        keys.into_iter().zip(self.spawner.census(&trees)).collect()
    }

    pub fn status(&self) -> Vec<AgentStatus> {
        let census: std::collections::HashMap<_, _> = self.census().into_iter().collect();
        let describe = |key: &Key, row: &Row| {
            let members = census.get(key).map_or(&[][..], Vec::as_slice);
            AgentStatus {
                session: key.session.to_string(),
                parent: row.parent.clone(),
                route: key.route.to_string(),
                model: row.model.clone(),
                state: row.state,
                state_ms: row.since.elapsed().as_millis().try_into().unwrap_or(u64::MAX),
                pid: row.tree.as_ref().and_then(Weak::upgrade).and_then(|tree| tree.pid()),
                processes: members.len(),
                memory_bytes: memory_of(members),
                usage: row.usage,
                stderr: row.stderr.as_ref().and_then(|tail| tail.shown()).map(Redacted::into_inner).unwrap_or_default(),
            }
        };
        let mut agents: Vec<_> = self.table.iter().map(|row| describe(row.key(), &row.lock())).collect();
        agents.sort_by(|a, b| (&a.session, &a.route).cmp(&(&b.session, &b.route)));
        agents
    }
}

pub fn memory_of(members: &[Member]) -> u64 {
    members.iter().map(|member| member.memory_bytes).sum()
}
