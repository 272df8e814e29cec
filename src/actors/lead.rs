//! An agent CLI as the caller of the delegation tools.

use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio::io::DuplexStream;
use tokio::sync::{Mutex, mpsc, oneshot};

use super::agent::AgentMessage;
use super::guest::Guest;
use super::registry::RegistryMessage;
use super::shared::{Key, Shared};
use super::subagent::Subagents;
use crate::common::turn::{Leading, TurnRequest};
use crate::delegation::{Caller, Offer};
use crate::runtime::unblock_within;

const PIPE_BYTES: usize = 64 << 10;
const CENSUS_LIMIT: Duration = Duration::from_secs(10);

/// Finds the agent behind a connection. It does not keep the supervisor alive.
#[derive(Clone)]
pub struct Leads(pub(super) Weak<Shared>);

/// One agent, for as long as its process is connected.
pub struct Lead {
    pub subagents: Subagents,
    key: Key,
    shared: Weak<Shared>,
}

/// Who an agent is at one moment.
pub struct Calling {
    pub caller: Caller,
    /// Gets a value if the agent's turn is interrupted, which not every CLI tells its servers.
    pub interrupted: oneshot::Receiver<()>,
}

/// The connections of agents on other machines, on their way to the server.
pub struct RemoteLeads {
    connected: mpsc::UnboundedSender<(Lead, DuplexStream)>,
    waiting: Arc<Mutex<mpsc::UnboundedReceiver<(Lead, DuplexStream)>>>,
}

impl Default for RemoteLeads {
    fn default() -> Self {
        let (connected, waiting) = mpsc::unbounded_channel();
        Self { connected, waiting: Arc::new(waiting.into()) }
    }
}

impl RemoteLeads {
    /// The agent's end of a new connection. `None` where no server runs.
    pub(super) fn connect(&self, shared: &Arc<Shared>, key: &Key) -> Option<DuplexStream> {
        shared.relay.borrow().as_ref()?;
        let (agents, servers) = tokio::io::duplex(PIPE_BYTES);
        let lead = Lead { subagents: Subagents::new(shared), key: key.clone(), shared: Arc::downgrade(shared) };
        self.connected.send((lead, servers)).ok().map(|()| agents)
    }
}

impl Leads {
    /// The next agent on another machine that connects. `None` once the supervisor is gone.
    pub async fn next_remote(&self) -> Option<(Lead, DuplexStream)> {
        let waiting = Arc::clone(&self.0.upgrade()?.remote_leads.waiting);
        waiting.lock().await.recv().await
    }

    /// The agent whose process tree holds the process `pid`.
    pub async fn with_process(&self, pid: u32) -> Option<Lead> {
        let shared = self.0.upgrade()?;
        let (subagents, agents) = (Subagents::new(&shared), shared.agents.borrow().clone());
        let census = unblock_within(CENSUS_LIMIT, move || agents.census(&*shared.spawner)).await?;
        let (key, _) = census.into_iter().find(|(_, members)| members.iter().any(|member| member.pid == pid))?;
        Some(Lead { subagents, key, shared: self.0.clone() })
    }

    pub async fn supervisor_gone(&self) {
        let Some(mut relay) = self.0.upgrade().map(|shared| shared.relay.clone()) else { return };
        while relay.changed().await.is_ok() {}
    }
}

impl Lead {
    /// Set if its conversation belongs to another machine.
    pub fn guest(&self) -> Option<Arc<Guest>> {
        self.shared.upgrade()?.guests.get(&self.key.session)
    }

    /// Asked for each call, since rights can change in mid-turn. Absent if the agent may not delegate, or is stopping.
    pub async fn calling(&self) -> Option<Calling> {
        let (reply, calling) = oneshot::channel();
        self.shared.upgrade()?.send(RegistryMessage::Tell(self.key.clone(), AgentMessage::Calling(reply)));
        calling.await.ok()
    }
}

/// What the agent of `request` is given to lead with. Nothing unless the user has a role or a default, or it
/// has subagents from when there was one.
pub(super) fn leading(shared: &Shared, request: &TurnRequest) -> Option<Leading> {
    let (relay, delegation) = (shared.relay.borrow().clone()?, shared.delegation.borrow().clone());
    let (settings, tree) = (delegation.role_set.settings(), shared.subagents.borrow());
    if !settings.is_set_up() && tree.children_of(&request.session).next().is_none() {
        return None;
    }
    let caller = Caller {
        depth: tree.get(&request.session).map_or(0, |node| node.depth),
        tool_filter: request.settings.tool_filter.clone(),
        ..Caller::default()
    };
    Offer::is_open_to(&caller, delegation.limits)
        .then(|| Leading { relay, instructions: Offer::instructions(settings) })
}
