//! The end of a task: what it changed, and what becomes of that.

use std::time::Duration;

use super::merge::{Merge, named};
use super::placing::{Lease, Seat, Site};
use super::{Approval, Finished, Placing, Worker, WorkplaceMessage, step};
use crate::actors::policy::placement::Wish;
use crate::common::words::listed;
use crate::delegation::{ChangeState, Changes};
use crate::runtime::within;
use crate::worktrees::ignored::LeftOut;
use crate::worktrees::{Saved, Snapshot};

/// How long a result waits for the merges ahead of it, and for subagents that are being cancelled.
const MERGES_LIMIT: Duration = Duration::from_secs(120);
const ELSEWHERE: &str = "it made them on another branch or commit than yours, which it checked out in its worktree";

impl Worker {
    pub(super) async fn finish(&mut self, fate: Result<Approval, String>) -> Finished {
        match self.seat.take() {
            None | Some(Seat::Reading(_)) => Changes::default().into(),
            Some(Seat::InPlace { site, ticket, before, note }) => {
                let mut changes = changed_in_place(&site, *before, note.is_some()).await;
                changes.notes.extend(note);
                drop(ticket);
                // Its result tells of the merges that were waiting for it.
                within(MERGES_LIMIT, self.who.ticket(&site.top, Wish::Read).next()).await;
                changes.into()
            }
            Some(Seat::Apart(site)) => self.bring_back(site, fate).await,
        }
    }

    async fn bring_back(&mut self, site: Site, fate: Result<Approval, String>) -> Finished {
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
        let fate = fate.and_then(|it| if saved.side_effects.is_elsewhere { Err(ELSEWHERE.into()) } else { Ok(it) });
        let mut changes = described(saved);
        changes.notes.extend(site.note_on_paths(&changes).into_iter().chain(left_out.map(|note| note.en)));
        match (work.zip(site.folder.ok()), fate) {
            (None, _) => changes.into(),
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
            Err(why) => return Changes::default().kept(why).into(),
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
                let work = home.work()?.into_iter().find(|work| work.subagent == id && !work.is_side);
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
            Err(error) => return Changes::default().kept(error).into(),
        };
        let changes = Changes { branch: Some(work.branch.clone()), ..Changes::new(ChangeState::Kept, files.clone()) };
        match approval {
            Some(approval) => {
                Merge::new(self.who.clone(), folder, site.workspace, work, approval).start(files, changes).await
            }
            None => match step(move || folder.discard(&work)).await {
                Ok(()) => Changes { state: ChangeState::Discarded, branch: None, ..changes }.into(),
                Err(error) => changes.kept(format!("they could not be discarded: {error}")).into(),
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
    fn note_on_paths(&self, changes: &Changes) -> Option<String> {
        let is_unclear = !changes.files.is_empty() && self.workspace != self.top;
        is_unclear.then(|| format!("The paths count from {}.", self.top.display()))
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
            let changes = Changes::new(ChangeState::InPlace, found);
            Changes { notes: Vec::from_iter(site.note_on_paths(&changes)), ..changes }
        }
        Err(why) => {
            let why = if is_explained { String::new() } else { format!(": {why}") };
            let notes = vec![format!("The files that it may have changed are not listed{why}.")];
            Changes { state: ChangeState::InPlace, notes, ..Changes::default() }
        }
    }
}

fn described(saved: Saved) -> Changes {
    let mut changes = match saved.work {
        Some(work) => Changes { branch: Some(work.branch), ..Changes::new(ChangeState::Kept, saved.changes) },
        None => Changes::default(),
    };
    if saved.commits > 0 && changes.is_unmerged() {
        changes.notes.push("It made commits in its worktree. A merge brings their changes, uncommitted.".into());
    }
    if let Some((then, now)) = saved.switched.filter(|_| changes.is_unmerged()) {
        changes.notes.push(format!("It began on the branch {then}, and your folder is now on {now}."));
    }
    if !saved.side_effects.put_back.is_empty() {
        changes.notes.push(format!(
            "Its git reset or git stash also undid uncommitted edits of yours in {}. That is not merged, so you still have them.",
            named(&saved.side_effects.put_back)
        ));
    }
    if !saved.beneath.is_empty() {
        let branches = listed(saved.beneath.iter().map(|work| &work.branch));
        changes
            .notes
            .push(format!("Work of its own subagents is not part of its changes. It is unmerged on {branches}."));
    }
    for side in saved.side_work {
        let branch = side.branch;
        changes.notes.push(if side.is_undone {
            format!(
                "Its changes remove uncommitted edits of yours. If that was not meant, `dsh-supervisor work take {branch}` \
                 puts them back after the merge."
            )
        } else {
            format!("A branch or stash that it made is kept, unmerged, on the branch {branch}.")
        });
    }
    changes.notes.extend(saved.ignored.notes(&saved.kept_in).into_iter().map(|note| note.en));
    changes
}

fn not_saved(top: &std::path::Path, error: &crate::worktrees::Error) -> Changes {
    Changes::default().kept(format!("they could not be put on a branch ({error}). They are still in {}", top.display()))
}
