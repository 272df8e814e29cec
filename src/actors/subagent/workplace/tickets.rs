//! The registry's part: it keeps each checkout's [`Placement`] and the merges that are pending.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{OnceCell, mpsc, oneshot};
use tokio::time::Instant;

use super::unmerged::AllLeft;
use super::{Who, step};
use crate::actors::policy::placement::{Decision, Placement, Request, Wish};
use crate::actors::subagent::actor::Order;
use crate::actors::subagent::phases::Event;
use crate::actors::subagent::tree::{Node, Reader, SubagentState, SubagentTree};
use crate::actors::subagent::{Subagents, TreeMessage};
use crate::common::access::Access;
use crate::delegation::{ChangeState, Changes, Refusal, Report, Status};
use crate::worktrees::{Folder, Lock, Snapshot};

pub enum WorkplaceMessage {
    Take {
        ticket: u32,
        checkout: PathBuf,
        request: Request,
        reply: mpsc::UnboundedSender<Grant>,
    },
    GiveBack {
        ticket: u32,
        checkout: PathBuf,
    },
    /// A task or a request to merge has ended, and left work on a branch.
    Left {
        id: String,
        parent: String,
        changes: Box<Changes>,
    },
    /// The user has merged or discarded this commit of such work. The reply is dropped once that is noted.
    Decided {
        commit: String,
        state: ChangeState,
        reply: oneshot::Sender<()>,
    },
    /// The merge of this subagent's work has to wait.
    Pending(String, PendingMerge),
    /// It has waited so long that the subagent's lead is no longer held for it.
    Overdue(String),
    /// It has ended, with these changes unless it was withdrawn.
    Ended {
        id: String,
        number: u32,
        parent: String,
        changes: Option<Box<Changes>>,
    },
    /// The subagent's next task or a call deals with its work instead.
    Withdraw(String),
    /// The session has this access now, which may be too little for a pending merge beneath it.
    Limit(String, Access),
    /// Asks an idle subagent to give back its worktree of this checkout. The reply is dropped when that is done.
    Vacate(PathBuf, oneshot::Sender<()>),
}

pub struct PendingMerge {
    pub(super) number: u32,
    pub(super) parent: String,
    pub(super) needs: Access,
    pub(super) is_awaited: bool,
    /// Gets a value if the work is to be kept. Dropping it withdraws the merge without a word.
    pub(super) forbid: oneshot::Sender<()>,
}

/// The lock that keeps other hosts out, which all of this host's writers and merges in one checkout share.
type Claim = Mutex<Option<Lock>>;
/// The state at which a writer in place began, and when.
type Start = OnceCell<(Instant, Result<Snapshot, String>)>;

#[derive(Clone)]
pub struct Grant {
    decision: Decision,
    claim: Option<Arc<Claim>>,
    start: Arc<Start>,
}

#[derive(Default)]
struct Checkout {
    placement: Placement,
    holders: HashMap<u32, Holder>,
}

struct Holder {
    wish: Wish,
    reply: mpsc::UnboundedSender<Grant>,
    grant: Option<Grant>,
}

impl Checkout {
    fn grant(&mut self, decisions: Vec<(u32, Decision)>) {
        for (ticket, decision) in decisions {
            let grant_of = |ticket: u32| self.holders.get(&ticket)?.grant.as_ref();
            let start = match decision {
                Decision::Copy { beside } => beside.and_then(grant_of).map(|grant| Arc::clone(&grant.start)),
                _ => None,
            };
            let claim = self.holders.values().find_map(|holder| holder.grant.as_ref()?.claim.clone());
            let Some(holder) = self.holders.get_mut(&ticket) else { continue };
            let writes = decision == Decision::Write || (holder.wish, decision) == (Wish::Merge, Decision::Go);
            let grant =
                Grant { decision, claim: writes.then(|| claim.unwrap_or_default()), start: start.unwrap_or_default() };
            // A holder that has gone is about to give its ticket back.
            _ = holder.reply.send(holder.grant.insert(grant).clone());
        }
    }
}

#[derive(Default)]
pub struct Checkouts {
    /// By their top folders, while anyone has a ticket.
    all: HashMap<PathBuf, Checkout>,
    /// By subagent.
    pending: HashMap<String, PendingMerge>,
    pub(super) left: AllLeft,
}

impl SubagentTree {
    pub(in crate::actors::subagent) fn apply_to_workplaces(&mut self, message: WorkplaceMessage) {
        match message {
            WorkplaceMessage::Take { ticket, checkout, mut request, reply } => {
                let above: Vec<_> = request.ancestors.iter().flat_map(|it| self.upwards(it)).collect();
                request.ancestors.extend(above.into_iter().map(|node| node.parent.clone()));
                let checkout = self.checkouts.all.entry(checkout).or_default();
                checkout.holders.insert(ticket, Holder { wish: request.wish, reply, grant: None });
                let decisions = checkout.placement.take(ticket, request);
                checkout.grant(decisions);
            }
            WorkplaceMessage::GiveBack { ticket, checkout: top } => {
                let Some(checkout) = self.checkouts.all.get_mut(&top) else { return };
                checkout.holders.remove(&ticket);
                let decisions = checkout.placement.give_back(ticket);
                checkout.grant(decisions);
                if checkout.placement.is_empty() {
                    self.checkouts.all.remove(&top);
                }
            }
            WorkplaceMessage::Left { id, parent, changes } => self.note_work(&id, &parent, &changes),
            WorkplaceMessage::Decided { commit, state, reply: _reply } => self.note_decision(&commit, state),
            WorkplaceMessage::Pending(id, merge) => _ = self.checkouts.pending.insert(id, merge),
            WorkplaceMessage::Overdue(id) => {
                self.checkouts.pending.get_mut(&id).into_iter().for_each(|merge| merge.is_awaited = false);
            }
            WorkplaceMessage::Ended { id, number, parent, changes } => {
                self.checkouts.pending.retain(|_, merge| merge.number != number);
                if let Some(changes) = changes {
                    self.note_work(&id, &parent, &changes);
                    self.announce_merge(&id, &parent, *changes);
                }
            }
            WorkplaceMessage::Withdraw(id) => {
                self.checkouts.pending.remove(&id);
                self.checkouts.left.remove(&id);
            }
            WorkplaceMessage::Limit(session, access) => {
                let is_beneath =
                    |parent: &str| parent == session || self.upwards(parent).any(|it| it.parent == session);
                let pending = self.checkouts.pending.iter();
                let forbidden = pending.filter(|(_, merge)| access < merge.needs && is_beneath(&merge.parent));
                for id in forbidden.map(|(id, _)| id.clone()).collect::<Vec<_>>() {
                    self.checkouts.pending.remove(&id).into_iter().for_each(|merge| _ = merge.forbid.send(()));
                }
            }
            WorkplaceMessage::Vacate(home, reply) => {
                let is_free = |(id, node): &(&String, &mut Node)| {
                    node.state == SubagentState::Idle
                        && node.snapshot.place.reusable_for.as_ref() == Some(&home)
                        && node.snapshot.report.changes.as_ref().is_some_and(|changes| !changes.is_unmerged())
                        && !self.children.contains_key(*id)
                };
                if let Some((_, node)) = self.nodes.iter_mut().filter(is_free).min_by_key(|(_, node)| node.since) {
                    node.snapshot.place.reusable_for = None;
                    node.tell(Order::Workplace(Event::Vacate(reply)));
                }
            }
        }
    }

    /// A result that still says `pending` and that nobody has read is corrected instead.
    pub(super) fn announce_merge(&mut self, id: &str, parent: &str, changes: Changes) {
        // Its actor corrects the snapshot too, but a lead that has had the news may ask before then.
        let shown = self.nodes.get_mut(id).and_then(|node| node.snapshot.report.changes.as_mut());
        shown.filter(|it| it.state == ChangeState::Pending).into_iter().for_each(|it| it.clone_from(&changes));
        let node = self.get(id).inspect(|node| node.tell(Order::Workplace(Event::MergedLater(changes.clone()))));
        let route = node.map(|node| node.snapshot.report.route.clone()).unwrap_or_default();
        let unread = self.unread.values_mut().flatten().filter(|report| report.subagent_id == id);
        match unread.filter_map(|report| report.changes.as_mut()).filter(|it| it.state == ChangeState::Pending).last() {
            Some(told) => *told = changes,
            None => {
                let (subagent_id, changes, status) = (id.into(), Some(changes), Status::Done);
                let report = Report { subagent_id, status, route, changes, is_later_merge: true, ..Report::default() };
                self.keep_unread(Reader::Lead(parent.into()), report);
            }
        }
    }

    pub(in crate::actors::subagent) fn is_merge_pending(&self, id: &str) -> bool {
        self.checkouts.pending.contains_key(id)
    }

    /// Whether the subagent's merge waits for a sibling whose result `parent` will read together with its own.
    pub(in crate::actors::subagent) fn is_about_to_merge(&self, id: &str, parent: &str) -> bool {
        self.is_merge_pending(id) && self.waits_for_writer(parent)
    }

    /// The subagents whose pending merges their lead waits for. A lead that is a subagent waits for none: it may be
    /// the very writer that holds up its rival's merge, while the rival waits for one that it holds up.
    pub(in crate::actors::subagent) fn awaited_merges<'a>(&'a self, lead: &'a str) -> impl Iterator<Item = &'a String> {
        let pending = self.checkouts.pending.iter().filter(move |_| self.get(lead).is_none());
        pending.filter(move |(_, merge)| merge.is_awaited && merge.parent == lead).map(|(id, _)| id)
    }

    /// Whether nobody writes, copies or merges anywhere.
    pub(super) fn has_no_tickets(&self) -> bool {
        self.checkouts.all.is_empty()
    }
}

/// A place in a checkout's [`Placement`]. Dropping it gives it back.
pub(super) struct Ticket {
    id: u32,
    checkout: PathBuf,
    subagents: Subagents,
    grants: mpsc::UnboundedReceiver<Grant>,
    grant: Option<Grant>,
}

impl Who {
    pub(super) fn send(&self, message: WorkplaceMessage) {
        self.subagents.send(TreeMessage::Workplace(message));
    }

    pub(super) fn next_id(&self) -> u32 {
        self.subagents.shared().map(|shared| shared.next_id()).unwrap_or_default()
    }

    pub(super) fn ticket(&self, checkout: &Path, wish: Wish) -> Ticket {
        let (id, (reply, grants)) = (self.next_id(), mpsc::unbounded_channel());
        let request = Request { wish, subagent: self.id.clone(), ancestors: vec![self.parent.clone()] };
        self.send(WorkplaceMessage::Take { ticket: id, checkout: checkout.into(), request, reply });
        Ticket { id, checkout: checkout.into(), subagents: self.subagents.clone(), grants, grant: None }
    }
}

impl Ticket {
    /// Safe to cancel.
    pub async fn next(&mut self) -> Result<Decision, Refusal> {
        Ok(self.grant.insert(self.grants.recv().await.ok_or(Refusal::Stopped)?).decision)
    }

    /// Takes the checkout for this host. False if a writer or a merge of another host has it.
    pub async fn claim(&self, folder: &Folder) -> bool {
        let Some(claim) = self.grant.as_ref().and_then(|grant| grant.claim.clone()) else { return false };
        let folder = folder.clone();
        let take = move || {
            let mut lock = claim.lock();
            if lock.is_none() {
                *lock = folder.try_write()?;
            }
            Ok(lock.is_some())
        };
        // Where nothing can be locked, no other host has locked it either.
        step(take).await.unwrap_or(true)
    }

    /// Whether [`Self::start`] may give a state that was read before now.
    pub fn has_earlier_start(&self) -> bool {
        self.grant.as_ref().is_some_and(|grant| grant.start.initialized())
    }

    /// The checkout as it is, or as it was when the sibling in place began, if that is less than `max_age` ago.
    pub async fn start(&self, folder: &Folder, max_age: std::time::Duration) -> Result<Snapshot, String> {
        let take = || async {
            let folder = folder.clone();
            let snapshot = step(move || folder.snapshot()).await.map_err(|error| error.to_string());
            (Instant::now(), snapshot)
        };
        let start = self.grant.as_ref().map(|grant| Arc::clone(&grant.start)).unwrap_or_default();
        match start.get_or_init(take).await {
            (taken, snapshot) if taken.elapsed() < max_age => snapshot.clone(),
            _ => take().await.1,
        }
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        // The registry must hold the last share of the claim, so that it is free before the next ticket is granted.
        self.grant = None;
        self.grants.close();
        while self.grants.try_recv().is_ok() {}
        let (ticket, checkout) = (self.id, std::mem::take(&mut self.checkout));
        self.subagents.send(TreeMessage::Workplace(WorkplaceMessage::GiveBack { ticket, checkout }));
    }
}
