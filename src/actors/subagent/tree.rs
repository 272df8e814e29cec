//! Who is beneath whom, and in what state. The registry alone changes it, and publishes it for all to read.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use indexmap::IndexSet;
use ractor::ActorRef;
use serde::Serialize;
use tokio::time::Instant;
use ts_rs::TS;

use super::Tally;
use super::actor::Order;
use super::requests::OpenRequest;
use super::workplace::{Checkouts, Place};
use crate::common::access::Access;
use crate::common::events::Usage;
use crate::delegation::{Ceiling, Report, RouteName};

const NAME_CHARS: usize = 60;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "subagent.ts")]
pub enum SubagentState {
    Running,
    Idle,
    Closing,
}

/// A subagent as the live view shows it.
#[derive(Debug, Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "subagent.ts")]
pub struct SubagentStatus {
    pub session: String,
    pub parent: String,
    pub role: Option<String>,
    pub label: Option<String>,
    #[serde(flatten)]
    pub route: RouteName,
    pub state: SubagentState,
    /// Time in this state.
    pub state_ms: u64,
    /// What it has spent over its whole life, without its descendants.
    pub usage: Usage,
    /// It waits for a person.
    pub is_asking: bool,
}

/// What a subagent's actor shows of itself.
#[derive(Debug, Clone, Default)]
pub struct Snapshot {
    pub report: Report,
    /// The rights that came with its last message, if that came through a call.
    pub rights: Option<Ceiling>,
    pub place: Place,
    pub usage: Usage,
    pub doing: Option<String>,
    /// What it waits for a person to answer.
    pub requests: Vec<Arc<OpenRequest>>,
}

pub struct Node {
    pub parent: String,
    pub depth: u64,
    pub role: Option<String>,
    pub role_access: Option<Access>,
    pub label: String,
    pub state: SubagentState,
    pub since: Instant,
    pub snapshot: Snapshot,
    pub(super) actor: ActorRef<Order>,
    /// How many messages its actor has been sent, and how many of them it has finished with.
    pub(super) delivered: u64,
    pub(super) finished: u64,
}

/// Who is to take a result that waits in the tree. A text is the id of the subagent's parent.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Reader {
    Lead(String),
    /// For work that the runner began by itself, and of which it tells the parent.
    Runner(String),
    /// The call that sent this message, while it waits for the merge of the result.
    Call(u32),
}

#[derive(Default)]
pub struct SubagentTree {
    pub(super) nodes: HashMap<String, Node>,
    pub(super) children: HashMap<String, IndexSet<String>>,
    /// Those that wait for a person, longest first.
    pub(super) asking: IndexSet<String>,
    /// The results that no call was waiting for, oldest first.
    pub(super) unread: HashMap<Reader, VecDeque<Report>>,
    pub(super) checkouts: Checkouts,
    /// By root, for those that keep one.
    pub(super) tallies: HashMap<String, Tally>,
}

impl SubagentTree {
    pub fn get(&self, id: &str) -> Option<&Node> {
        self.nodes.get(id)
    }

    pub fn children_of<'a>(&'a self, parent: &str) -> impl Iterator<Item = (&'a String, &'a Node)> + use<'a> {
        self.children.get(parent).into_iter().flatten().filter_map(|id| self.nodes.get_key_value(id))
    }

    /// All beneath `id`, each before its own children.
    pub fn beneath(&self, id: &str) -> Vec<(&String, &Node)> {
        let mut found: Vec<_> = self.children_of(id).collect();
        let mut next = 0;
        while let Some((id, _)) = found.get(next) {
            found.extend(self.children_of(id));
            next += 1;
        }
        found
    }

    /// `id`, if it is a subagent, and then each subagent above it.
    pub fn upwards<'a>(&'a self, id: &str) -> impl Iterator<Item = &'a Node> + use<'a> {
        std::iter::successors(self.get(id), |node| self.get(&node.parent))
    }

    /// The session at the top of the tree that holds `id`.
    pub fn root_of<'a>(&'a self, id: &'a str) -> &'a str {
        self.upwards(id).last().map_or(id, |top| &top.parent)
    }

    pub fn is_in(&self, id: &str, state: SubagentState) -> bool {
        self.get(id).is_some_and(|node| node.state == state)
    }

    /// Whether a child of `parent` has work, or is being closed.
    pub fn has_unsettled(&self, parent: &str) -> bool {
        self.children_of(parent).any(|(_, node)| node.state != SubagentState::Idle)
    }

    /// Whether `parent` waits for a subagent that writes in its folder.
    pub(super) fn waits_for_writer(&self, parent: &str) -> bool {
        self.children_of(parent).any(|(_, Node { state, snapshot: Snapshot { place, .. }, .. })| {
            *state != SubagentState::Idle && place.is_waited_for && !place.is_own && !place.is_reading
        })
    }

    /// Whether a result for `parent` is yet to come: of a task, or of a pending merge.
    pub(super) fn has_more_for(&self, parent: &str) -> bool {
        self.has_unsettled(parent) || self.awaited_merges(parent).next().is_some()
    }

    /// Each open request, with its subagent.
    pub(super) fn requests(&self) -> impl Iterator<Item = (&String, &Arc<OpenRequest>)> {
        let asking = self.asking.iter().filter_map(|id| self.nodes.get_key_value(id));
        asking.flat_map(|(id, node)| node.snapshot.requests.iter().map(move |request| (id, request)))
    }

    pub(super) fn has_request(&self, id: &str) -> bool {
        self.requests().any(|(_, request)| request.id == id)
    }

    /// Whether the session, or a subagent beneath it, waits for a person.
    pub fn is_held_up(&self, session: &str) -> bool {
        self.asking.iter().any(|id| id == session || self.upwards(id).any(|node| node.parent == session))
    }

    /// A subagent for a person to read: the labels from the top down, and then its role and route.
    pub(super) fn name_of(&self, id: &str) -> String {
        // A model writes the label, and must not push the rest out of view.
        let label = |node: &Node| match node.label.split_whitespace().collect::<Vec<_>>().join(" ") {
            label if label.is_empty() => "subagent".to_owned(),
            label => label.chars().take(NAME_CHARS).collect(),
        };
        let mut labels: Vec<_> = self.upwards(id).map(label).collect();
        labels.reverse();
        let about = self
            .get(id)
            .into_iter()
            .flat_map(|node| node.role.clone().into_iter().chain([node.snapshot.report.route.to_string()]));
        format!("{} ({})", labels.join(" › "), about.collect::<Vec<_>>().join(", "))
    }

    pub fn unread_by<'a>(&'a self, parent: &str) -> impl Iterator<Item = &'a Report> + use<'a> {
        self.kept_for(&Reader::Lead(parent.into()))
    }

    pub(super) fn kept_for<'a>(&'a self, reader: &Reader) -> impl Iterator<Item = &'a Report> + use<'a> {
        self.unread.get(reader).into_iter().flatten()
    }

    /// Every subagent, with siblings next to each other.
    pub fn status(&self) -> Vec<SubagentStatus> {
        let describe = |(id, node): (&String, &Node)| SubagentStatus {
            session: id.clone(),
            parent: node.parent.clone(),
            role: node.role.clone(),
            label: Some(node.label.clone()).filter(|label| !label.is_empty()),
            route: node.snapshot.report.route.clone(),
            state: node.state,
            state_ms: node.since.elapsed().as_millis().try_into().unwrap_or(u64::MAX),
            usage: node.snapshot.usage,
            is_asking: self.asking.contains(id),
        };
        self.children.keys().flat_map(|parent| self.children_of(parent)).map(describe).collect()
    }
}
