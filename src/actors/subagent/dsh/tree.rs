//! Who is beneath whom, and in what state. It is read without a message, so that a closing child admits nothing from
//! the moment its close is asked for.

use std::collections::HashMap;

use indexmap::IndexSet;
use ractor::{ActorId, ActorRef};
use tokio::sync::watch;
use tokio::time::Instant;

use super::actor::Order;
use super::{Budget, Subagent, SubagentState, SubagentStatus};
use crate::events::Usage;

struct Entry {
    child: Subagent,
    actor: ActorRef<Order>,
    state: SubagentState,
    since: Instant,
    usage: Usage,
    budget: Budget,
    /// Tokens since it last got work, its descendants' included.
    spent: u64,
    /// Never sent on: its receivers wake when the entry goes.
    presence: watch::Sender<()>,
}

impl Entry {
    fn enter(&mut self, state: SubagentState) {
        (self.state, self.since) = (state, Instant::now());
    }

    fn tell(&self, order: Order) {
        // An actor that has stopped is about to take this entry with it.
        let _ = self.actor.cast(order);
    }

    fn status(&self) -> SubagentStatus {
        let state_ms = self.since.elapsed().as_millis() as u64;
        SubagentStatus { child: self.child.clone(), state: self.state, state_ms, usage: self.usage }
    }
}

#[derive(Default)]
pub(super) struct Tree {
    entries: HashMap<String, Entry>,
    children: HashMap<String, IndexSet<String>>,
}

impl Tree {
    pub fn contains(&self, session: &str) -> bool {
        self.entries.contains_key(session)
    }

    /// `actor` is for a child that has no entry yet.
    pub fn begin(&mut self, child: Subagent, budget: Budget, actor: Option<ActorRef<Order>>) {
        let session = child.session.clone();
        if let Some(actor) = actor {
            self.children.entry(child.parent.clone()).or_default().insert(session.clone());
            let (state, since, presence) = (SubagentState::Idle, Instant::now(), watch::Sender::new(()));
            let entry = Entry {
                child: child.clone(),
                actor,
                state,
                since,
                usage: Usage::default(),
                budget,
                spent: 0,
                presence,
            };
            self.entries.insert(session.clone(), entry);
        }
        let too_late = self.closing(&child.parent).is_some();
        let Some(entry) = self.entries.get_mut(&session) else { return };
        entry.child = child;
        if entry.state == SubagentState::Idle {
            entry.enter(SubagentState::Running);
            (entry.budget, entry.spent) = (budget, 0);
            entry.tell(Order::Begin { timeout_ms: budget.timeout_ms });
            if too_late {
                self.close(&session, Order::Close { reason: None, reply: None });
            }
        }
    }

    pub fn end(&mut self, session: &str) {
        let Some(entry) = self.entries.get_mut(session).filter(|entry| entry.state == SubagentState::Running) else {
            return;
        };
        entry.enter(SubagentState::Idle);
        entry.tell(Order::End);
        if !entry.child.continuable && !self.children.contains_key(session) {
            self.close(session, Order::Close { reason: None, reply: None });
        }
    }

    pub fn spend(&mut self, session: &str, usage: Usage) {
        let Some(entry) = self.entries.get_mut(session) else { return };
        entry.usage += usage;
        let mut highest_over = None;
        let mut next = session.to_owned();
        while let Some(entry) = self.entries.get_mut(&next) {
            entry.spent = entry.spent.saturating_add(usage.total());
            if let Some(reason) = entry.budget.overspent(entry.spent).filter(|_| entry.state == SubagentState::Running)
            {
                highest_over = Some((next, reason));
            }
            next = entry.child.parent.clone();
        }
        if let Some((session, reason)) = highest_over {
            self.close(&session, Order::Close { reason: Some(reason), reply: None });
        }
    }

    /// Marks the child and all beneath it as closing, and passes `order` to its actor.
    pub fn close(&mut self, session: &str, order: Order) {
        let Some(entry) = self.entries.get(session) else { return };
        entry.tell(order);
        let mut unmarked = vec![session.to_owned()];
        while let Some(session) = unmarked.pop() {
            if let Some(entry) = self.entries.get_mut(&session).filter(|entry| entry.state != SubagentState::Closing) {
                entry.enter(SubagentState::Closing);
                unmarked.extend(self.children_of(&session));
            }
        }
    }

    pub fn closing(&self, session: &str) -> Option<watch::Receiver<()>> {
        let entry = self.entries.get(session).filter(|entry| entry.state == SubagentState::Closing)?;
        Some(entry.presence.subscribe())
    }

    pub fn children_of(&self, session: &str) -> Vec<String> {
        self.children.get(session).into_iter().flatten().cloned().collect()
    }

    /// Removes an idle child that has nothing beneath it.
    pub fn forget(&mut self, session: &str, actor: ActorId) -> bool {
        let idle = self.entries.get(session).is_some_and(|entry| entry.state == SubagentState::Idle);
        let unused = idle && !self.children.contains_key(session);
        if unused {
            self.remove(session, actor);
        }
        unused
    }

    /// Removes the entry of this actor, but not that of a later one for the same session.
    pub fn remove(&mut self, session: &str, actor: ActorId) {
        let Some(entry) = self.entries.get(session).filter(|entry| entry.actor.get_id() == actor) else { return };
        let parent = entry.child.parent.clone();
        if entry.state == SubagentState::Closing {
            // There are none, unless its actor failed in mid-drain.
            for child in self.children_of(session) {
                self.close(&child, Order::Close { reason: None, reply: None });
            }
        }
        self.entries.remove(session);
        if let Some(siblings) = self.children.get_mut(&parent) {
            siblings.swap_remove(session);
            if siblings.is_empty() {
                self.children.remove(&parent);
            }
        }
    }

    pub fn status_of(&self, session: &str) -> Option<SubagentStatus> {
        self.entries.get(session).map(Entry::status)
    }

    /// Siblings stay together.
    pub fn status(&self) -> Vec<SubagentStatus> {
        self.children.values().flatten().filter_map(|session| self.status_of(session)).collect()
    }
}
