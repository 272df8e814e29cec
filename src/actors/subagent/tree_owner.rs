//! The registry's part in delegation: it makes the subagents' actors, passes messages to them, and keeps the tree.

use ractor::{ActorCell, ActorId, ActorRuntime};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::Instant;

use super::actor::{Message, Order, SubagentActor};
use super::tree::{Node, Reader, Snapshot, SubagentState, SubagentTree};
use super::workplace::WorkplaceMessage;
use super::{Record, Subagents, Tally, Update};
use crate::actors::root::UNNAMED;
use crate::common::events::Usage;
use crate::delegation::{Closed, Refusal, Report};

const MAX_QUEUED: usize = 100;
/// How many unread results a parent keeps. An older one is dropped, but a subagent's latest can still be had by its id.
const MAX_UNREAD: usize = 256;

pub enum TreeMessage {
    /// A caller's message. `record` is for a subagent that may have no actor.
    Deliver {
        id: String,
        caller: String,
        record: Option<Box<Record>>,
        message: Box<Message>,
        max_working: usize,
        accepted: oneshot::Sender<Result<(), Refusal>>,
    },
    /// The runner has given the subagent work by itself, as dsh does for its own tools.
    Begin(Box<Record>),
    Tell(String, Order),
    /// Tokens that count against the budgets of the subagent and of all above it.
    Spend(String, Usage),
    /// A denial, for the results of the subagent and all above it.
    Deny(String, String),
    StartTally(String, oneshot::Sender<()>),
    /// The subagent and each above it says, once it has read its mail, whether it is about to be closed.
    Probe(String, mpsc::UnboundedSender<bool>),
    /// Cancels the work of all beneath the subagent.
    CancelBeneath(String),
    /// `reason` is the budget that ran out, if that is the cause.
    Close {
        id: String,
        reason: Option<String>,
        reply: Option<oneshot::Sender<Closed>>,
    },
    /// Hands over the reader's unread results that are wanted.
    Take {
        reader: Reader,
        is_wanted: Box<dyn Fn(&Report) -> bool + Send>,
        reply: oneshot::Sender<Vec<Report>>,
    },
    /// A result that no call was waiting for.
    Unread {
        reader: Reader,
        report: Box<Report>,
    },
    /// An actor's new snapshot, and how many messages it has finished with.
    Publish {
        id: String,
        actor: ActorId,
        snapshot: Box<Snapshot>,
        finished: u64,
    },
    Workplace(WorkplaceMessage),
    /// From an actor that has long been idle and holds no process.
    Unused(String),
    /// From an actor that has ended, in whatever way.
    Gone(String, ActorId),
}

pub struct TreeOwner {
    published: watch::Sender<SubagentTree>,
    subagents: Subagents,
    registry: ActorCell,
}

impl TreeOwner {
    /// Empties the tree: the subagents of an earlier registry ended with it.
    pub fn new(published: watch::Sender<SubagentTree>, subagents: Subagents, registry: ActorCell) -> Self {
        published.send_replace(SubagentTree::default());
        Self { published, subagents, registry }
    }

    pub fn handle(&self, message: TreeMessage) {
        self.published.send_modify(|tree| self.apply(tree, message));
    }

    // A reply that cannot be sent is to a caller that has stopped waiting.
    fn apply(&self, tree: &mut SubagentTree, message: TreeMessage) {
        match message {
            TreeMessage::Deliver { id, caller, record, message, max_working, accepted } => {
                let admitted = tree.admit(&id, &caller, record.is_some(), max_working);
                if admitted.is_ok() {
                    record.into_iter().for_each(|record| self.add(tree, &record));
                    tree.deliver(&id, Order::Message(message));
                }
                let _ = accepted.send(admitted);
            }
            TreeMessage::Begin(record) => {
                self.add(tree, &record);
                let (id, is_too_late) = (record.id().to_owned(), tree.is_in(&record.parent, SubagentState::Closing));
                tree.deliver(&id, Order::Begin(record));
                if is_too_late {
                    tree.close(&id, None, None);
                }
            }
            TreeMessage::Tell(id, order) => {
                tree.get(&id).into_iter().zip([order]).for_each(|(node, order)| node.tell(order))
            }
            TreeMessage::Spend(id, usage) => {
                tree.tally_above(&id).into_iter().for_each(|tally| tally.usage += usage);
                tree.upwards(&id).enumerate().for_each(|(up, node)| node.tell(Order::Spent { usage, is_own: up == 0 }));
            }
            TreeMessage::Deny(id, denial) => {
                let named = format!("{denial}\nThat was the subagent {}.", tree.name_of(&id));
                tree.tally_above(&id).into_iter().for_each(|tally| _ = tally.denied.insert(named.clone()));
                let denials = std::iter::once(denial).chain(std::iter::repeat(named));
                tree.upwards(&id).zip(denials).for_each(|(node, it)| node.tell(Order::Update(Update::Denied(it))));
            }
            TreeMessage::StartTally(root, started) => {
                tree.tallies.insert(root, Tally::default());
                _ = started.send(());
            }
            TreeMessage::Probe(id, reply) => {
                let probe = |up: usize| Order::Probe { reply: reply.clone(), is_own: up == 0 };
                tree.upwards(&id).enumerate().for_each(|(up, node)| node.tell(probe(up)));
            }
            TreeMessage::Workplace(message) => tree.apply_to_workplaces(message),
            TreeMessage::CancelBeneath(id) => {
                tree.children_of(&id).for_each(|(_, node)| node.tell(Order::Cancel(None)))
            }
            TreeMessage::Close { id, reason, reply } => tree.close(&id, reason, reply),
            TreeMessage::Take { reader, is_wanted, reply } => {
                let (taken, left): (Vec<_>, Vec<_>) =
                    tree.unread.remove(&reader).into_iter().flatten().partition(is_wanted);
                let refused = reply.send(taken).err().into_iter().flatten();
                refused.chain(left).for_each(|report| tree.keep_unread(reader.clone(), report));
            }
            TreeMessage::Unread { reader, report } => tree.keep_unread(reader, *report),
            TreeMessage::Publish { id, actor, snapshot, finished } => {
                let Some(node) = tree.nodes.get_mut(&id).filter(|node| node.actor.get_id() == actor) else { return };
                (node.snapshot, node.finished) = (*snapshot, finished);
                // With a message still on its way, the subagent is about to have work.
                if node.state == SubagentState::Running && finished == node.delivered {
                    node.enter(SubagentState::Idle);
                }
                if node.snapshot.requests.is_empty() {
                    tree.asking.shift_remove(&id);
                } else {
                    tree.asking.insert(id);
                }
            }
            TreeMessage::Unused(id) => {
                if tree.is_in(&id, SubagentState::Idle) && !tree.children.contains_key(&id) {
                    tree.remove(&id);
                }
            }
            TreeMessage::Gone(id, actor) => {
                // A later actor may serve the same subagent by now.
                if tree.get(&id).is_some_and(|node| node.actor.get_id() == actor) {
                    // Only an actor that failed leaves children behind. They are closed, since nothing would hold them
                    // to its budget.
                    let orphans: Vec<_> = tree.children_of(&id).map(|(id, _)| id.clone()).collect();
                    orphans.iter().for_each(|orphan| tree.close(orphan, None, None));
                    tree.remove(&id);
                }
            }
        }
    }

    /// Makes an actor for the subagent, unless it has one.
    fn add(&self, tree: &mut SubagentTree, record: &Record) {
        if tree.nodes.contains_key(record.id()) {
            return;
        }
        let arguments = (self.subagents.clone(), record.clone());
        let (actor, _) =
            ActorRuntime::spawn_linked_instant(None, SubagentActor, arguments, self.registry.clone()).expect(UNNAMED);
        let node = Node {
            parent: record.parent.clone(),
            depth: record.depth,
            role: record.terms.role.clone(),
            role_access: record.terms.access,
            label: record.label.clone(),
            state: SubagentState::Idle,
            since: Instant::now(),
            snapshot: Snapshot { report: record.report.clone(), ..Snapshot::default() },
            actor,
            delivered: 0,
            finished: 0,
        };
        tree.children.entry(record.parent.clone()).or_default().insert(record.id().to_owned());
        tree.nodes.insert(record.id().to_owned(), node);
    }
}

impl Node {
    fn enter(&mut self, state: SubagentState) {
        (self.state, self.since) = (state, Instant::now());
    }

    pub(super) fn tell(&self, order: Order) {
        // An actor that has stopped is about to be removed.
        let _ = self.actor.cast(order);
    }
}

impl SubagentTree {
    fn admit(&self, id: &str, caller: &str, has_record: bool, max_working: usize) -> Result<(), Refusal> {
        if self.is_in(caller, SubagentState::Closing) {
            return Err(Refusal::CallerClosing);
        }
        match self.get(id) {
            None if !has_record => return Err(self.unknown(id, caller)),
            Some(node) if node.parent != caller => return Err(Refusal::NotYours(id.into())),
            Some(node) if node.state == SubagentState::Closing => return Err(Refusal::Closing),
            Some(node) if node.delivered - node.finished > MAX_QUEUED as u64 => {
                return Err(Refusal::QueueFull(MAX_QUEUED));
            }
            Some(node) if node.state == SubagentState::Running => return Ok(()),
            _ => {}
        }
        let all = self.beneath(self.root_of(caller));
        let working = all.iter().filter(|(_, node)| node.state != SubagentState::Idle).count();
        if working < max_working { Ok(()) } else { Err(Refusal::TreeFull(max_working)) }
    }

    pub(super) fn unknown(&self, id: &str, caller: &str) -> Refusal {
        Refusal::UnknownSubagent { id: id.into(), valid: self.children_of(caller).map(|(id, _)| id.clone()).collect() }
    }

    fn deliver(&mut self, id: &str, order: Order) {
        let Some(node) = self.nodes.get_mut(id) else { return };
        if node.state == SubagentState::Idle {
            node.enter(SubagentState::Running);
        }
        node.delivered += 1;
        node.tell(order);
    }

    /// From here on the subagent and all beneath it admit nothing. Each actor closes its own children.
    fn close(&mut self, id: &str, reason: Option<String>, reply: Option<oneshot::Sender<Closed>>) {
        let Some(node) = self.get(id) else { return };
        node.tell(Order::Close { reason, reply });
        let beneath: Vec<_> = self.beneath(id).into_iter().map(|(id, _)| id.clone()).collect();
        for id in beneath.iter().map(String::as_str).chain([id]) {
            if let Some(node) = self.nodes.get_mut(id).filter(|node| node.state != SubagentState::Closing) {
                node.enter(SubagentState::Closing);
            }
        }
    }

    pub(super) fn keep_unread(&mut self, reader: Reader, report: Report) {
        let unread = self.unread.entry(reader).or_default();
        if unread.len() == MAX_UNREAD {
            unread.pop_front();
        }
        unread.push_back(report);
    }

    fn remove(&mut self, id: &str) {
        let Some(node) = self.nodes.remove(id) else { return };
        node.actor.stop(None);
        self.asking.shift_remove(id);
        for reader in [Reader::Lead, Reader::Runner] {
            self.unread.remove(&reader(id.into()));
        }
        if let Some(siblings) = self.children.get_mut(&node.parent) {
            siblings.shift_remove(id);
            if siblings.is_empty() {
                self.children.remove(&node.parent);
            }
        }
    }
}
