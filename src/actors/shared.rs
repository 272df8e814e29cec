//! What every actor of one supervisor can reach: the services that it was given, and the reading ends of what the
//! owners of facts publish. A fact is changed by a message to its owner.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use ractor::ActorRef;
use tokio::sync::{mpsc, watch};

use super::agent::AgentMessage;
use super::guest::Guests;
use super::handle::{Options, gather};
use super::lead::RemoteLeads;
use super::registry::RegistryMessage;
use super::snapshot::Agents;
use super::subagent::{DelegationSettings, SubagentTree};
use crate::common::status::{Happening, Released};
use crate::common::turn::Relay;
use crate::config::{Limits, RouteInfo, Routes};
use crate::machines::Links;
use crate::process::Spawner;
use crate::runs::Recorder;
use crate::store::{ModelLists, Quotas, Store, files};

/// Names one agent.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Key {
    pub session: Arc<str>,
    pub route: Arc<str>,
    /// For a throwaway agent, which writes one summary in a session of its own: the id of that turn.
    pub throwaway: Option<u32>,
}

impl Key {
    pub fn new(session: &str, route: &str) -> Self {
        Self { session: session.into(), route: route.into(), throwaway: None }
    }
}

/// The writing ends of what the front end sets. The supervisor's handle owns them.
#[derive(Default)]
pub struct Configuration {
    pub routes: watch::Sender<Arc<Routes>>,
    pub limits: watch::Sender<Limits>,
    pub delegation: watch::Sender<DelegationSettings>,
    /// Without one, no agent CLI gets the delegation tools.
    pub relay: watch::Sender<Option<Relay>>,
}

/// The writing ends of what the registry publishes. The root lends them to each registry that it starts.
#[derive(Clone, Default)]
pub struct Directory {
    pub agents: watch::Sender<Agents>,
    pub subagents: watch::Sender<SubagentTree>,
}

pub struct Shared {
    pub spawner: Arc<dyn Spawner>,
    pub store: Arc<Store>,
    pub models: ModelLists,
    pub quotas: Quotas,
    pub recorder: Recorder,
    pub links: Links,
    pub guests: Guests,
    pub remote_leads: RemoteLeads,
    pub on_happening: Box<dyn Fn(Happening) + Send + Sync>,
    routes: watch::Receiver<Arc<Routes>>,
    limits: watch::Receiver<Limits>,
    pub delegation: watch::Receiver<DelegationSettings>,
    pub relay: watch::Receiver<Option<Relay>>,
    pub agents: watch::Receiver<Agents>,
    pub subagents: watch::Receiver<SubagentTree>,
    /// The root publishes the address of the present registry.
    registry: watch::Receiver<Option<ActorRef<RegistryMessage>>>,
    last_id: AtomicU32,
}

impl Shared {
    pub fn new(
        options: Options,
        configuration: &Configuration,
        directory: &Directory,
        registry: watch::Receiver<Option<ActorRef<RegistryMessage>>>,
    ) -> Self {
        // A sandbox can hide only a folder that exists when it starts. If this fails, the first write says why.
        options.state_dir.iter().for_each(|dir| drop(files::create_private_dir(dir)));
        let store = Store::new(options.state_dir);
        Self {
            spawner: options.spawner,
            models: ModelLists::new(Arc::clone(&store)),
            quotas: Quotas::new(Arc::clone(&store)),
            store,
            recorder: Recorder::default(),
            links: Links::default(),
            guests: Guests::default(),
            remote_leads: RemoteLeads::default(),
            on_happening: options.on_happening,
            routes: configuration.routes.subscribe(),
            limits: configuration.limits.subscribe(),
            delegation: configuration.delegation.subscribe(),
            relay: configuration.relay.subscribe(),
            agents: directory.agents.subscribe(),
            subagents: directory.subagents.subscribe(),
            registry,
            last_id: AtomicU32::new(0),
        }
    }

    /// After shutdown the message is dropped, which ends the turn or the wait that it carries.
    pub fn send(&self, message: RegistryMessage) {
        if let Some(registry) = &*self.registry.borrow() {
            let _ = registry.cast(message);
        }
    }

    pub fn routes(&self) -> Arc<Routes> {
        Arc::clone(&self.routes.borrow())
    }

    pub fn limits(&self) -> Limits {
        *self.limits.borrow()
    }

    pub fn describe(&self) -> Vec<RouteInfo> {
        self.routes().describe(&|route| self.models.get(route))
    }

    pub fn holds(&self, session: &str) -> bool {
        self.agents.borrow().holds(session)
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
}
