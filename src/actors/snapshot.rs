//! What the agents publish about themselves, for the status and for callers that cannot wait for a message.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use tokio::sync::watch;
use tokio::time::Instant;

use super::outbox::Outbox;
use super::shared::Key;
use super::tail::Tail;
use crate::common::commands::AgentCommand;
use crate::common::events::Usage;
use crate::common::secrets::Redacted;
use crate::common::status::{AgentState, AgentStatus};
use crate::common::words::Words;
use crate::machines::Connection;
use crate::process::{Member, ProcessTree, Spawner};

/// Only the agent's own actor changes it.
#[derive(Clone)]
pub struct AgentSnapshot {
    pub parent: Option<String>,
    pub model: Option<String>,
    pub machine: Option<String>,
    /// The link on which its conversation was last opened, and its id at the far end.
    pub guest: Option<(Weak<Connection>, String)>,
    pub state: AgentState,
    pub reason: Option<Words>,
    /// When it entered that state.
    pub since: Instant,
    pub usage: Usage,
    /// The last message that it was sent.
    pub seen: Option<String>,
    /// What its process has listed, once it has.
    pub commands: Option<Arc<[AgentCommand]>>,
    pub tree: Option<Weak<dyn ProcessTree>>,
    pub stderr: Option<Arc<Tail>>,
    /// The turns that it began by itself, by id. Whoever first claims one's outbox reads it.
    pub own_turns: Vec<(u32, Arc<Outbox>)>,
}

impl Default for AgentSnapshot {
    fn default() -> Self {
        Self {
            parent: None,
            model: None,
            machine: None,
            guest: None,
            state: AgentState::Parked,
            reason: None,
            since: Instant::now(),
            usage: Usage::default(),
            seen: None,
            commands: None,
            tree: None,
            stderr: None,
            own_turns: Vec::new(),
        }
    }
}

/// The agents that exist. Only the registry adds and removes them.
#[derive(Clone, Default)]
pub struct Agents(HashMap<Key, watch::Receiver<AgentSnapshot>>);

impl Agents {
    pub fn add(&mut self, key: Key, snapshot: watch::Receiver<AgentSnapshot>) {
        self.0.insert(key, snapshot);
    }

    pub fn remove(&mut self, key: &Key) {
        self.0.remove(key);
    }

    pub fn watch(&self, key: &Key) -> Option<watch::Receiver<AgentSnapshot>> {
        self.0.get(key).cloned()
    }

    pub fn last_seen(&self, key: &Key) -> Option<String> {
        self.0.get(key)?.borrow().seen.clone()
    }

    pub fn holds(&self, session: &str) -> bool {
        self.0.iter().any(|(key, agent)| &*key.session == session && agent.borrow().state != AgentState::Parked)
    }

    pub fn own_turn(&self, id: u32) -> Option<(Key, Arc<Outbox>)> {
        self.0.iter().find_map(|(key, agent)| {
            agent.borrow().own_turns.iter().find(|turn| turn.0 == id).map(|turn| (key.clone(), Arc::clone(&turn.1)))
        })
    }

    /// Every live tree's processes. It blocks while it reads them, so call it on a clone of the published value.
    pub fn census(&self, spawner: &dyn Spawner) -> HashMap<Key, Vec<Member>> {
        let live =
            self.0.iter().filter_map(|(key, agent)| Some((key.clone(), agent.borrow().tree.as_ref()?.upgrade()?)));
        let (keys, trees): (Vec<_>, Vec<_>) = live.unzip();
        keys.into_iter().zip(spawner.census(&trees)).collect()
    }

    /// Blocks as [`Self::census`] does.
    pub fn status(&self, spawner: &dyn Spawner) -> Vec<AgentStatus> {
        let census = self.census(spawner);
        let describe = |(key, agent): (&Key, &watch::Receiver<AgentSnapshot>)| {
            let (agent, members) = (agent.borrow().clone(), census.get(key).map_or(&[][..], Vec::as_slice));
            AgentStatus {
                session: key.session.to_string(),
                parent: agent.parent,
                route: key.route.to_string(),
                model: agent.model,
                machine: agent.machine,
                state: agent.state,
                reason: agent.reason,
                state_ms: agent.since.elapsed().as_millis().try_into().unwrap_or(u64::MAX),
                pid: agent.tree.and_then(|tree| tree.upgrade()?.pid()),
                processes: members.len(),
                memory_bytes: memory_of(members),
                usage: agent.usage,
                stderr: agent.stderr.and_then(|tail| tail.shown()).map(Redacted::into_inner).unwrap_or_default(),
            }
        };
        let mut agents: Vec<_> = self.0.iter().map(describe).collect();
        agents.sort_by(|a, b| (&a.session, &a.route).cmp(&(&b.session, &b.route)));
        agents
    }
}

pub fn memory_of(members: &[Member]) -> u64 {
    members.iter().map(|member| member.memory_bytes).sum()
}
