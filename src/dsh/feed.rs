//! What an agent's turn has produced and dsh has not shown yet, in the order in which it is to be shown.

use std::collections::{HashMap, HashSet, VecDeque};

use super::chunks::Prose;
use crate::common::events::{Notice, RunsOn, Tool, ToolStatus, Usage};

#[derive(Debug)]
pub enum Item {
    Prose(Prose, String),
    Card {
        /// dsh's id for the call. The agent's own may repeat across turns, or hold characters that a provider refuses.
        call_id: String,
        /// An earlier card announced this call, and was closed before its result came.
        is_late: bool,
    },
    Notice(Notice),
    /// The route of all that follows, and what the one before it had spent.
    Route(RunsOn, Usage),
}

/// Counts the items of a turn, so that a request can wait until those before it have been shown.
pub type Position = usize;

#[derive(Debug, Default)]
pub struct Feed {
    items: VecDeque<Item>,
    shown: Position,
    /// By call id, the latest state of each card's tool.
    tools: HashMap<String, Tool>,
    /// By the agent's id for a running tool, the call id of the card that is to get its result.
    running: HashMap<String, String>,
    /// The agent's ids of running tools whose cards have been closed.
    detached: HashSet<String>,
}

impl Feed {
    pub fn items(&self) -> &VecDeque<Item> {
        &self.items
    }

    pub fn end(&self) -> Position {
        self.shown + self.items.len()
    }

    pub fn has_shown(&self, position: Position) -> bool {
        self.shown >= position
    }

    pub fn pop(&mut self) -> Option<Item> {
        self.items.pop_front().inspect(|_| self.shown += 1)
    }

    pub fn tool(&self, call_id: &str) -> &Tool {
        &self.tools[call_id]
    }

    pub fn add_prose(&mut self, kind: Prose, more: String) {
        match self.items.back_mut() {
            Some(Item::Prose(last, text)) if *last == kind => text.push_str(&more),
            _ if more.is_empty() => {}
            _ => self.items.push_back(Item::Prose(kind, more)),
        }
    }

    pub fn add_notice(&mut self, notice: Notice) {
        self.items.push_back(Item::Notice(notice));
    }

    pub fn add_route(&mut self, route: RunsOn, spent_before: Usage) {
        self.items.push_back(Item::Route(route, spent_before));
    }

    /// Updates the tool's open card or adds one. Gives the card's call id, and the position just after it.
    pub fn add_tool(&mut self, tool: Tool) -> (String, Position) {
        let is_running = tool.status == ToolStatus::Running;
        let call_id = self.running.remove(&tool.id).unwrap_or_else(|| {
            let call_id = format!("call_{}", uuid::Uuid::new_v4().simple());
            let is_late = self.detached.remove(&tool.id) && !is_running;
            self.items.push_back(Item::Card { call_id: call_id.clone(), is_late });
            call_id
        });
        if is_running {
            self.running.insert(tool.id.clone(), call_id.clone());
        }
        self.tools.insert(call_id.clone(), tool);
        let place =
            self.items.iter().rposition(|item| matches!(item, Item::Card { call_id: id, .. } if *id == call_id));
        (call_id, place.map_or(0, |place| self.shown + place + 1))
    }

    /// Gives up waiting on a card. If its tool still runs, the result will get a card of its own.
    pub fn detach(&mut self, call_id: &str) {
        let id = &self.tools[call_id].id;
        if self.running.get(id).is_some_and(|open| open == call_id) {
            self.running.remove(id);
            self.detached.insert(id.clone());
        }
    }

    /// Frees a card whose step is over.
    pub fn forget(&mut self, call_id: &str) {
        self.detach(call_id);
        self.tools.remove(call_id);
    }
}
