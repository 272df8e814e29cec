//! The end of a task: what it changed, and what becomes of that.

use std::collections::BTreeSet;
use std::time::Duration;

use tokio::sync::oneshot;

use super::merge::Merge;
use super::notes::{described, elsewhere, not_saved, note_on_missed};
use super::placing::{Lease, Seat, Site};
use super::{Approval, Finished, Placing, Who, Worker, WorkplaceMessage, step};
use crate::actors::policy::placement::Wish;
use crate::actors::subagent::actor::CANCEL_LIMIT;
use crate::common::words::{Words, listed, words};
use crate::delegation::{ChangeState, Changes};
use crate::runtime::within;
use crate::worktrees::ignored::LeftOut;
use crate::worktrees::{Snapshot, Work};

/// How long a result waits for the merges ahead of it, and for subagents that are being cancelled.
const MERGES_LIMIT: Duration = Duration::from_secs(120);

impl Who {
    /// Its cancelled subagents get time to put their work on branches, so that its result can name those.
    pub(super) async fn wait_for_beneath(&self) {
        let mut tree = self.subagents.tree.clone();
        within(2 * CANCEL_LIMIT, async { tree.wait_for(|tree| !tree.has_unsettled(&self.id)).await.is_ok() }).await;
    }

    pub(super) fn report(&self, finished: Finished, reply: oneshot::Sender<Finished>) {
        if finished.changes.branch.is_some() {
            let changes = Box::new(finished.changes.clone());
            self.send(WorkplaceMessage::Left { id: self.id.clone(), parent: self.parent.clone(), changes });
        }
        // The actor may have stopped waiting.
        _ = reply.send(finished);
    }

    /// Work that came from another machine and was not merged is what the caller has to decide on, so it takes the
    /// place of `changes`.
    async fn with_held_back(&self, site: &Site, changes: Changes) -> Changes {
        let has_machines =
            self.subagents.shared().is_ok_and(|it| it.routes().all.values().any(|it| it.machine().is_some()));
        let Some((folder, id)) =
            site.folder.as_ref().ok().filter(|_| has_machines).map(|it| (it.clone(), self.id.clone()))
        else {
            return changes;
        };
        let find = move || {
            let work = folder.work()?.into_iter().find(|work| work.is_from_copy_of(&id));
            work.map(|work| Ok((folder.changes(&work)?, work.branch))).transpose()
        };
        let Ok(Some((files, branch))) = step(find).await else { return changes };
        let mut held = Changes { branch: Some(branch), notes: changes.notes, ..Changes::new(ChangeState::Kept, files) };
        held.note(
            (!changes.files.is_empty())
                .then(|| words!("Its earlier changes are in your folder.", "它此前的改动已在调用方的文件夹中。")),
        );
        held.kept(words!("they were held back on their way from its machine", "它们从其机器带回后未获合并"))
    }

    /// `found` is the work that git has for the subagent's own worktree, which includes that of earlier hosts.
    async fn note_on_beneath(&self, found: &[Work]) -> Option<Words> {
        let known = self.subagents.branches_beneath(&self.id).await;
        let branches = listed(BTreeSet::from_iter(known.iter().chain(found.iter().map(|work| &work.branch))));
        (!branches.is_empty()).then(|| {
            words!(
                "Work of its own subagents, or that was held back from another machine, is not part of its changes. It is unmerged on {branches}.",
                "它的改动不包含其下级子智能体的工作，也不包含从其他机器带回但未获合并的工作。那些工作尚未合并，位于 {branches}。"
            )
        })
    }
}

impl Worker {
    pub(super) async fn finish(&mut self, fate: Result<Approval, Words>) -> Finished {
        let mut changes = match self.seat.take() {
            None | Some(Seat::Reading(_)) => Changes::default(),
            Some(Seat::InPlace { site, ticket, before, note }) => {
                let mut changes = changed_in_place(&site, *before, note.is_some()).await;
                changes.note(note);
                changes = self.who.with_held_back(&site, changes).await;
                drop(ticket);
                // Its result tells of the merges that were waiting for it.
                within(MERGES_LIMIT, self.who.ticket(&site.top, Wish::Read).next()).await;
                changes
            }
            Some(Seat::Apart(site, missed)) => return self.bring_back(site, &missed, fate).await,
        };
        changes.note(self.who.note_on_beneath(&[]).await);
        changes.into()
    }

    async fn bring_back(&mut self, site: Site, missed: &[String], fate: Result<Approval, Words>) -> Finished {
        let Some(mut lease) = self.lease.take() else { return Changes::default().into() };
        let (top, left_out) = (lease.checkout.top().to_owned(), LeftOut::note(lease.checkout.left_out()));
        // The work of its own subagents is part of its own.
        let mut quiet = self.who.ticket(&top, Wish::Quiet);
        within(MERGES_LIMIT, quiet.next()).await;
        let saved = step(move || Ok((lease.checkout.save(), lease))).await.and_then(|(saved, lease)| {
            self.lease = Some(lease);
            saved
        });
        drop(quiet);
        let saved = match saved {
            Ok(saved) => saved,
            Err(error) => return not_saved(&top, &error).into(),
        };
        let (files, work) = (saved.changes.clone(), saved.work.clone());
        let fate = fate.and_then(|it| if saved.side_effects.is_elsewhere { Err(elsewhere()) } else { Ok(it) });
        let is_told_otherwise = |it: &Work| work.is_none() && it.is_from_copy_of(&self.who.id);
        let beneath: Vec<_> = saved.beneath.iter().filter(|it| !is_told_otherwise(it)).cloned().collect();
        let beneath = self.who.note_on_beneath(&beneath).await;
        let mut changes = described(saved);
        changes.note([beneath, note_on_missed(missed), site.note_on_paths(&changes), left_out].into_iter().flatten());
        match (work.zip(site.folder.clone().ok()), fate) {
            (None, _) => self.who.with_held_back(&site, changes).await.into(),
            (Some(_), Err(reason)) => changes.kept(reason).into(),
            (Some((work, folder)), Ok(approval)) => {
                Merge::new(self.who.clone(), folder, site.workspace, work, approval).start(files, changes).await
            }
        }
    }

    pub(super) async fn settle(&mut self, placing: Placing, approval: Option<Approval>) -> Finished {
        self.who.workplaces.recover().await;
        let site = match self.who.site(&placing).await {
            Ok(site) => site,
            Err(why) => return Changes::default().kept(why.to_string()).into(),
        };
        // Without git it never had a worktree.
        let Ok(folder) = site.folder else { return Changes::default().into() };
        self.who.send(WorkplaceMessage::Withdraw(self.who.id.clone()));
        within(MERGES_LIMIT, self.who.ticket(&site.top, Wish::Read).next()).await;
        let (id, home, mut lease) = (self.who.id.clone(), folder.clone(), self.lease.take());
        let find = move || {
            // Saving may have failed at the end of its task.
            let saved = lease.as_mut().map(|lease| lease.checkout.save()).transpose();
            let found = saved.and_then(|_| {
                let all = home.work()?;
                let own = all.iter().find(|work| work.subagent == id && !work.is_side);
                let work = own.or_else(|| all.iter().find(|work| work.is_from_copy_of(&id))).cloned();
                work.map(|work| Ok((home.changes(&work)?, work))).transpose()
            });
            Ok((found, lease))
        };
        let found = step(find).await.and_then(|(found, lease)| {
            self.lease = lease;
            found
        });
        let (files, work) = match found {
            Ok(Some(found)) => found,
            Ok(None) => return Changes::default().into(),
            Err(error) => return Changes::default().kept(error.words()).into(),
        };
        let changes = Changes { branch: Some(work.branch.clone()), ..Changes::new(ChangeState::Kept, files.clone()) };
        match approval {
            Some(approval) => {
                Merge::new(self.who.clone(), folder, site.workspace, work, approval).start(files, changes).await
            }
            None => match step(move || folder.discard(&work)).await {
                Ok(()) => Changes { state: ChangeState::Discarded, branch: None, ..changes }.into(),
                Err(error) => {
                    let error = error.words();
                    changes
                        .kept(words!("they could not be discarded: {error}", "无法丢弃这些改动：{error}", error))
                        .into()
                }
            },
        }
    }

    /// Gives the work that is not merged, if it had a worktree.
    pub(super) async fn release(&mut self) -> Option<Changes> {
        let Lease { checkout, .. } = self.lease.take()?;
        let top = checkout.top().to_owned();
        let released = step(move || checkout.release()).await;
        Some(released.map_or_else(|error| not_saved(&top, &error), described))
    }
}

impl Site {
    fn note_on_paths(&self, changes: &Changes) -> Option<Words> {
        let top = self.top.display();
        let is_unclear = !changes.files.is_empty() && self.workspace != self.top;
        is_unclear.then(|| words!("The paths count from {top}.", "路径均相对于 {top}。"))
    }
}

/// `is_explained` if the result says why there was no worktree, which is also why there is no list.
async fn changed_in_place(site: &Site, before: Result<Snapshot, String>, is_explained: bool) -> Changes {
    let found = async {
        let (folder, before) = (site.folder.clone()?, before?);
        step(move || folder.changes_since(&before)).await.map_err(|error| error.to_string())
    };
    match found.await {
        Ok(found) if found.files.is_empty() => Changes::default(),
        Ok(found) => {
            let mut changes = Changes::new(ChangeState::InPlace, found);
            changes.note(site.note_on_paths(&changes));
            changes
        }
        Err(why) => {
            let why = if is_explained { Words::default() } else { words!(": {why}", "：{why}") };
            let note =
                words!("The files that it may have changed are not listed{why}.", "未列出它可能改动的文件{why}。", why);
            Changes { state: ChangeState::InPlace, notes: vec![note.into()], ..Changes::default() }
        }
    }
}
