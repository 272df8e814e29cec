//! How runners, calls and pages reach a subagent's folder and its unmerged work.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::sync::oneshot;

use super::actor::{Body, Message, Order};
use super::phases::Event;
use super::tree::{Reader, SubagentState};
use super::workplace::{Approval, Place, Wanted, WorkplaceMessage, Workplaces, host_stopped, step};
use super::{Record, Subagents, TreeMessage};
use crate::common::access::{Access, Rights};
use crate::delegation::{Caller, Ceiling, ChangeState, Changes, Refusal, Report, Status, SubagentChanges};
use crate::worktrees::{Work, Worktrees};

impl Subagents {
    pub(in crate::actors) fn workplaces(&self) -> Option<Arc<Workplaces>> {
        self.shared().ok()?.delegation.borrow().workplaces.clone()
    }

    pub fn worktrees(&self) -> Option<Worktrees> {
        Some(self.workplaces()?.worktrees.clone())
    }

    /// For work that the runner began, before its first step and after a hand-over. Gives its folder if that is in a
    /// worktree.
    pub fn place(&self, id: &str, wanted: Wanted) -> impl Future<Output = Result<Option<PathBuf>, Refusal>> + use<> {
        let (reply, placed) = oneshot::channel();
        self.tell(id, Order::Workplace(Event::Place(wanted, reply)));
        async { placed.await.unwrap_or(Err(Refusal::Cancelled)) }
    }

    /// A session that is no subagent has the default.
    pub fn place_of(&self, session: &str) -> Place {
        self.tree.borrow().get(session).map(|node| node.snapshot.place.clone()).unwrap_or_default()
    }

    /// The session's folder, if that is in a worktree.
    pub fn folder_of(&self, session: &str) -> Option<PathBuf> {
        self.place_of(session).folder
    }

    /// The session's rights have changed, which bears on where it may write and on the merges beneath it.
    pub fn set_rights(&self, session: &str, rights: Rights) {
        self.tell(session, Order::Workplace(Event::Rights(rights)));
        let access = if rights.plan { Access::ReadOnly } else { rights.access };
        self.send(TreeMessage::Workplace(WorkplaceMessage::Limit(session.into(), access)));
    }

    /// What `merge_subagent` does, for a caller that can wait as long as a person takes to answer.
    pub async fn merge_own(&self, id: &str, caller: &Caller) -> Result<SubagentChanges, Refusal> {
        let caller = self.complete(caller.clone());
        self.settle(id, &caller.session, caller.cwd.clone(), Body::merge_for(&caller)?).await
    }

    /// For the user. `folder` is that of the subagent's parent.
    pub async fn merge(&self, id: &str, folder: PathBuf, approves_guarded: bool) -> Result<SubagentChanges, Refusal> {
        let access = if approves_guarded { Access::DangerFullAccess } else { Access::WorkspaceWrite };
        self.settle_for_user(id, folder, Some(Approval { access, asks: false })).await
    }

    pub async fn discard(&self, id: &str, folder: PathBuf) -> Result<SubagentChanges, Refusal> {
        self.settle_for_user(id, folder, None).await
    }

    /// The lead last heard that the work is on a branch, so it is told. That wakes it only if it was promised news.
    async fn settle_for_user(
        &self,
        id: &str,
        folder: PathBuf,
        approval: Option<Approval>,
    ) -> Result<SubagentChanges, Refusal> {
        let (parent, was_pending) = (self.parent_of(id).await?, self.is_merge_pending(id));
        let settled = self.settle(id, &parent, folder, Body::Settle(approval)).await?;
        let told = match settled.changes.state {
            ChangeState::Merged | ChangeState::Discarded => settled.changes.clone().by_user(),
            ChangeState::Conflict | ChangeState::Kept if was_pending => settled.changes.clone(),
            _ => return Ok(settled),
        };
        let (id, number, changes) = (id.into(), self.shared()?.next_id(), Some(Box::new(told)));
        self.send(TreeMessage::Workplace(WorkplaceMessage::Ended { id, number, parent: parent.clone(), changes }));
        if was_pending {
            self.runner().announce(&parent);
        }
        Ok(settled)
    }

    async fn parent_of(&self, id: &str) -> Result<String, Refusal> {
        let known = self.tree.borrow().get(id).map(|node| node.parent.clone());
        match known {
            Some(parent) => Ok(parent),
            None => {
                self.restore(id).await?.map(|record| record.parent).ok_or_else(|| self.tree.borrow().unknown(id, ""))
            }
        }
    }

    async fn settle(&self, id: &str, parent: &str, folder: PathBuf, body: Body) -> Result<SubagentChanges, Refusal> {
        let record = self.record_to_settle(id, parent).await?;
        let (had_actor, (reply, result)) = (record.is_none(), oneshot::channel());
        let number = self.shared()?.next_id();
        let message = Message { id: number, body, folder, rights: Ceiling::default(), notes: Vec::new(), reply };
        self.deliver(id, parent, record, message).await?;
        let report = result.await.map_err(|_| Refusal::Stopped)?;
        if !had_actor {
            self.send(TreeMessage::Unused(id.into()));
        }
        report.into_merge()
    }

    /// The stored record of a subagent whose work is to be merged or discarded, unless it has an actor.
    pub(super) async fn record_to_settle(&self, id: &str, parent: &str) -> Result<Option<Record>, Refusal> {
        let state = self.tree.borrow().get(id).map(|node| (node.state, node.snapshot.report.status));
        match state {
            Some((SubagentState::Running, Status::Running)) => Err(Refusal::AtWork(id.into())),
            Some(_) => Ok(None),
            None => self.restore_own(id, parent).await.map(Some),
        }
    }

    /// The unmerged work in the repository of `folder`, with that which dead hosts have left.
    pub(super) async fn unmerged_in(&self, folder: &Path) -> Vec<Work> {
        let Some(workplaces) = self.workplaces() else { return Vec::new() };
        workplaces.recover().await;
        let folder = folder.to_owned();
        let work = step(move || workplaces.worktrees.folder(&folder)?.work()).await;
        work.unwrap_or_default().into_iter().filter(|work| !work.is_side).collect()
    }

    /// A stored report knows nothing of what has become of its work since: only git does.
    pub(super) async fn with_present_changes(&self, mut report: Report, folder: &Path) -> Report {
        let told = report.changes.clone().filter(Changes::is_unmerged);
        let is_settled = report.changes.is_some() && told.is_none();
        let Some(worktrees) = self.worktrees().filter(|_| !is_settled) else { return report };
        let (id, folder) = (&report.subagent_id, folder.to_owned());
        let Some(work) = self.unmerged_in(&folder).await.into_iter().find(|work| work.subagent == *id) else {
            let gone = |branch| {
                vec![format!("Its work is no longer on {branch}: it has been merged or discarded since.").into()]
            };
            let notes = told.and_then(|told| told.branch).map(gone);
            report.changes = notes.map(|notes| Changes { notes, ..Changes::default() }).or(report.changes);
            return report;
        };
        let is_cut_off =
            |told: &Changes| told.state == ChangeState::Pending && !self.tree.borrow().is_merge_pending(id);
        if told.is_none_or(|told| told.branch.is_none() || is_cut_off(&told)) {
            let branch = Some(work.branch.clone());
            let files = step(move || worktrees.folder(&folder)?.changes(&work)).await.unwrap_or_default();
            let changes = Changes::new(ChangeState::Kept, files).kept(host_stopped());
            report.changes = Some(Changes { branch, ..changes });
        }
        report
    }

    /// Adds the merges that have ended since the parent's last result.
    pub(super) async fn add_later_merges(&self, report: Option<&mut Report>, parent: &str) {
        self.hear_of_decisions(parent).await;
        let has_any = self.tree.borrow().unread_by(parent).any(|unread| unread.is_later_merge);
        let Some(report) = report.filter(|_| has_any) else { return };
        let taken = self.take_unread(Reader::Lead(parent.into()), |unread| unread.is_later_merge).await;
        for merge in taken.unwrap_or_default().into_iter().filter_map(|unread| unread.into_merge().ok()) {
            let is_own = merge.subagent_id == report.subagent_id;
            match report.changes.as_mut().filter(|told| is_own && told.state == ChangeState::Pending) {
                Some(told) => *told = merge.changes,
                None => report.later_merges.push(merge),
            }
        }
    }
}

impl Body {
    pub(super) fn merge_for(caller: &Caller) -> Result<Self, Refusal> {
        match caller.rights().access {
            Access::ReadOnly => Err(Refusal::ReadOnlyMerge),
            access => Ok(Self::Settle(Some(Approval { access, asks: true }))),
        }
    }
}
