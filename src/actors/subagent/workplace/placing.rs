//! Gives a task its folder: the caller's, or a worktree.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::oneshot;
use tokio::time::{Instant, sleep};

use super::merge::named;
use super::tickets::Ticket;
use super::{Place, RIVAL_LIMIT, RIVAL_POLL, Wanted, Who, Worker, WorkplaceMessage, step};
use crate::actors::policy::placement::{Decision, Wish};
use crate::actors::subagent::Update;
use crate::common::access::Access;
use crate::common::isolation::{Isolation, Worktree};
use crate::common::words::{Words, listed, words};
use crate::config::Route;
use crate::delegation::Refusal;
use crate::runtime::within;
use crate::store;
use crate::worktrees::ignored::LeftOut;
use crate::worktrees::{Checkout, Error, Folder, Owner, Snapshot};

/// Subagents that start within this time of a sibling in place begin from the state at which it began. A call that
/// has lasted longer may have returned, as one over MCP can after 50 s, and its caller gone on to edit.
const TOGETHER: Duration = Duration::from_secs(45);
/// A worktree that took this long to make costs more than an idle subagent's process.
const COSTLY: Duration = Duration::from_secs(1);
/// How long an earlier worker or a recovery gets to let go of the subagent's worktree.
const HANDOVER_LIMIT: Duration = Duration::from_secs(30);

pub struct Placing {
    pub wanted: Wanted,
    pub isolation: Isolation,
    /// False if its route or its tool filter keeps it from writing at any access.
    pub has_means: bool,
    /// Its agent's route, which may have a folder of its own.
    pub route: Option<Arc<Route>>,
    /// The worktree that its caller works in.
    pub callers: Option<Arc<Worktree>>,
}

/// The checkout that a task is for.
#[derive(Clone)]
pub(super) struct Site {
    /// The caller's folder. A change elsewhere needs approval.
    pub workspace: PathBuf,
    /// The task's folder, as the caller spells it.
    path: PathBuf,
    /// Or why git cannot be used there.
    pub folder: Result<Folder, String>,
    pub top: PathBuf,
}

pub(super) enum Seat {
    Reading(Box<Placing>),
    InPlace {
        site: Site,
        ticket: Ticket,
        before: Box<Result<Snapshot, String>>,
        note: Option<Words>,
    },
    /// With the files that changed in the caller's folder after the state that it began from.
    Apart(Site, Vec<String>),
}

/// The subagent's own worktree.
pub(super) struct Lease {
    pub checkout: Checkout,
    was_costly: bool,
}

impl Who {
    pub(super) async fn site(&self, placing: &Placing) -> Result<Site, Refusal> {
        let (worktrees, given) = (self.workplaces.worktrees.clone(), placing.wanted.folder.clone());
        let (route, callers) = (placing.route.clone(), placing.callers.clone());
        let find = move || {
            let callers_own = |folder: PathBuf| callers.as_ref().map_or(folder.clone(), |it| it.own_folder(&folder));
            let workspace = callers_own(given);
            if let Some(far) = route.as_ref().and_then(|route| route.far_folder()) {
                let folder = Err(format!("its route works in {far}, on another machine"));
                return Ok(Site { workspace, path: far.clone().into(), folder, top: far.into() });
            }
            let path = route.map_or_else(|| workspace.clone(), |route| callers_own(route.folder_for(&workspace)));
            let folder = worktrees.folder(&path).map_err(|error| error.to_string());
            let top =
                folder.as_ref().map_or_else(|_| path.canonicalize().unwrap_or(path.clone()), |it| it.top().into());
            Ok(Site { workspace: workspace.canonicalize().unwrap_or(workspace), path, folder, top })
        };
        step(find).await.map_err(|_| Refusal::NoAnswer("The disk"))
    }

    /// Waits until the task may write in place.
    async fn turn(&self, site: &Site) -> Result<Ticket, Refusal> {
        let waits = || self.subagents.update(&self.id, Update::Doing("waits for its turn to write".into()));
        let wait = async {
            let mut ticket = self.ticket(&site.top, Wish::Turn);
            while ticket.next().await? == Decision::Blocked {
                waits();
            }
            if !site.claim(&ticket).await {
                waits();
                while !site.claim(&ticket).await {
                    sleep(RIVAL_POLL).await;
                }
            }
            Ok(ticket)
        };
        within(RIVAL_LIMIT, wait).await.ok_or(Refusal::NoTurn(RIVAL_LIMIT.as_secs() / 60))?
    }

    /// A subagent keeps the path of its worktree for life, because a CLI ties its session to its folder.
    fn worktree_key(&self) -> uuid::Uuid {
        store::key(&["has a worktree", &self.id])
    }

    async fn has_had_worktree(&self) -> Result<bool, Refusal> {
        let (store, key) = (Arc::clone(&self.subagents.shared()?.store), self.worktree_key());
        Ok(step(move || Ok(store.load(key))).await.ok().flatten().unwrap_or(false))
    }
}

impl Site {
    async fn claim(&self, ticket: &Ticket) -> bool {
        let Ok(folder) = &self.folder else { return true };
        ticket.claim(folder).await
    }

    async fn start(&self, ticket: &Ticket) -> Result<Snapshot, String> {
        ticket.start(self.folder.as_ref().map_err(Clone::clone)?, TOGETHER).await
    }

    /// The files that differ from `start` now. Nothing tells a sibling's half-done edits from the caller's.
    async fn changed_since(&self, start: &Result<Snapshot, String>) -> Vec<String> {
        let (Ok(folder), Ok(start)) = (self.folder.clone(), start.clone()) else { return Vec::new() };
        step(move || folder.changes_since(&start)).await.unwrap_or_default().paths().cloned().collect()
    }

    /// The tops of the checkouts that a worktree for this site is a copy of.
    fn origins(&self, folder: &Folder, callers: Option<&Worktree>) -> Vec<PathBuf> {
        let depth = folder.path().strip_prefix(folder.top()).ok().filter(|within| self.path.ends_with(within));
        let spelled = depth.and_then(|within| self.path.ancestors().nth(within.iter().count()));
        let spelled = spelled.filter(|top| top.canonicalize().is_ok_and(|real| real == folder.top()));
        let above = callers.filter(|callers| callers.top == folder.top()).into_iter().flat_map(|it| &it.origins);
        let tops = spelled.into_iter().chain([folder.top()]).chain(above.map(PathBuf::as_path)).chain([folder.home()]);
        let mut origins: Vec<_> = tops.map(Path::to_owned).collect();
        origins.dedup();
        origins
    }
}

impl Worker {
    pub(super) async fn place(&mut self, placing: Placing) -> Result<Place, Refusal> {
        self.seat = None;
        let Wanted { access, can_move, is_waited_for, .. } = placing.wanted;
        let writes = access > Access::ReadOnly && placing.has_means;
        let is_explicit = placing.isolation == Isolation::Worktree;
        if !can_move {
            if is_explicit || (writes && placing.callers.is_some()) {
                return Err(if is_explicit { Refusal::NoWorktree(STAYS.into()) } else { Refusal::CannotFollow });
            }
            self.release().await;
        }
        let stays_apart = can_move && (is_explicit || self.lease.is_some() || self.who.has_had_worktree().await?);
        if !writes && !stays_apart {
            return self.read(placing).await;
        }
        let site = self.who.site(&placing).await?;
        let mut wish = match placing.isolation {
            _ if stays_apart => Wish::Copy,
            Isolation::Auto if can_move && is_waited_for => Wish::WriteOrCopy,
            Isolation::Auto if can_move => Wish::Copy,
            _ => Wish::Write,
        };
        let ticket = loop {
            let mut ticket = self.who.ticket(&site.top, wish);
            if self.inbox.unless_interrupted(ticket.next()).await? != Decision::Write {
                break ticket;
            } else if site.claim(&ticket).await || wish == Wish::Write {
                self.sit_in_place(site, ticket, None).await;
                return Ok(placing.in_callers_folder());
            }
            wish = Wish::Copy;
        };
        // Work that is still pending becomes part of this task's.
        self.who.send(WorkplaceMessage::Withdraw(self.who.id.clone()));
        let is_earlier = ticket.has_earlier_start();
        let from = site.start(&ticket).await;
        let missed = if is_earlier { site.changed_since(&from).await } else { Vec::new() };
        drop(ticket);
        match self.enter_worktree(&site, from, &placing).await {
            Ok(mut place) => {
                if !missed.is_empty() {
                    let news = place.news.iter().map(ToString::to_string).chain([news_of_missed(&missed)]);
                    place.news = Some(news.collect::<Vec<_>>().join("\n\n").into());
                }
                self.seat = Some(Seat::Apart(site, missed));
                Ok(place)
            }
            // Its earlier work is in that worktree, and would be missing anywhere else.
            Err(why) if is_explicit || self.lease.is_some() => Err(Refusal::NoWorktree(why)),
            Err(why) => {
                let ticket = self.inbox.unless_interrupted(self.who.turn(&site)).await?;
                let note = words!(
                    "It had no worktree, so it took turns with other writers in your folder: {why}.",
                    "它没有工作树，因此与其他写入者轮流使用调用方的文件夹：{why}。"
                );
                self.sit_in_place(site, ticket, Some(note)).await;
                Ok(placing.in_callers_folder())
            }
        }
    }

    async fn read(&mut self, placing: Placing) -> Result<Place, Refusal> {
        if !self.who.subagents.tree.borrow().has_no_tickets() {
            let top = self.who.site(&placing).await?.top;
            self.inbox.unless_interrupted(self.who.ticket(&top, Wish::Read).next()).await?;
        }
        let is_held = placing.wanted.can_move && placing.wanted.access == Access::ReadOnly;
        let place = Place { is_reading: true, is_held, ..placing.in_callers_folder() };
        self.seat = Some(Seat::Reading(Box::new(placing)));
        Ok(place)
    }

    /// A task cannot move while it runs, so one that is to write after all takes its turn in place.
    pub(super) async fn raise(&mut self, at_once: bool) -> Result<(), Refusal> {
        let Some(Seat::Reading(placing)) = &self.seat else { return Ok(()) };
        let site = self.who.site(placing).await?;
        let ticket = if at_once || !placing.wanted.can_move || placing.isolation == Isolation::None {
            let mut ticket = self.who.ticket(&site.top, Wish::Write);
            ticket.next().await?;
            site.claim(&ticket).await;
            ticket
        } else {
            self.inbox.unless_interrupted(self.who.turn(&site)).await?
        };
        self.sit_in_place(site, ticket, None).await;
        Ok(())
    }

    async fn sit_in_place(&mut self, site: Site, ticket: Ticket, note: Option<Words>) {
        self.seat = Some(Seat::InPlace { before: site.start(&ticket).await.into(), site, ticket, note });
    }

    async fn enter_worktree(
        &mut self,
        site: &Site,
        from: Result<Snapshot, String>,
        placing: &Placing,
    ) -> Result<Place, String> {
        let (folder, from) = (site.folder.clone()?, from?);
        let is_refreshed = self.lease.is_some();
        let lease = match self.lease.take() {
            None => self.lease_new(&folder, from).await.map_err(|error| error.to_string())?,
            Some(mut lease) => {
                let refreshed = step(move || Ok((lease.checkout.refresh(&from), lease))).await;
                match refreshed.map_err(|error| error.to_string())? {
                    (Ok(()), lease) => lease,
                    (Err(error), lease) => {
                        self.lease = Some(lease);
                        return Err(error.to_string());
                    }
                }
            }
        };
        let Lease { checkout, was_costly } = self.lease.insert(lease);
        let (site, callers, home) = (site.clone(), placing.callers.clone(), folder.home().to_owned());
        let origins = step(move || Ok(site.origins(&folder, callers.as_deref()))).await.map_err(|it| it.to_string())?;
        Ok(Place {
            worktree: Some(Arc::new(Worktree { top: checkout.top().into(), origins, state: checkout.ignored_state() })),
            is_own: true,
            folder: Some(checkout.path().into()),
            news: news(checkout, is_refreshed).map(Into::into),
            reusable_for: was_costly.then_some(home),
            ..Place::default()
        })
    }

    async fn lease_new(&self, folder: &Folder, from: Snapshot) -> Result<Lease, Error> {
        self.who.workplaces.recover_once().await;
        let looked_at = folder.clone();
        let had_spare = step(move || Ok(looked_at.has_spare())).await?;
        let (reply, vacated) = oneshot::channel();
        let mut is_taken_over = false;
        if !had_spare {
            self.who.send(WorkplaceMessage::Vacate(folder.home().into(), reply));
            is_taken_over = within(HANDOVER_LIMIT, vacated).await == Some(Ok(()));
        }
        let began = Instant::now();
        let checkout = loop {
            let (folder, from) = (folder.clone(), from.clone());
            let owner = Owner { subagent: self.who.id.clone(), label: self.label.clone() };
            match step(move || folder.checkout(&owner, &from)).await {
                Err(Error::Busy) if began.elapsed() < HANDOVER_LIMIT => sleep(RIVAL_POLL).await,
                checkout => break checkout?,
            }
        };
        self.who.subagents.shared().iter().for_each(|shared| shared.store.save(self.who.worktree_key(), &true));
        Ok(Lease { checkout, was_costly: is_taken_over || began.elapsed() >= COSTLY })
    }
}

const STAYS: &str = "dsh runs it in the session's own folder";

impl Placing {
    fn in_callers_folder(&self) -> Place {
        let folder = self.callers.as_ref().map(|callers| callers.own_folder(&self.wanted.folder));
        Place { worktree: self.callers.clone(), folder, ..Place::default() }
    }
}

fn news_of_missed(files: &[String]) -> String {
    format!(
        "Your worktree is your caller's folder as it was when another subagent began to write there. It lacks what that one or \
         your caller has since changed in {}. If your task depends on those changes, say so in your answer.",
        named(files).en
    )
}

fn news(checkout: &Checkout, is_refreshed: bool) -> Option<String> {
    let conflicts = Some(checkout.conflicts()).filter(|files| !files.is_empty()).map(|files| {
        format!(
            "Your changes conflict with your caller's in {}, so none of your work is merged until that is resolved. \
             Both versions are in your worktree now. Edit each file so that it keeps what both sides meant, and remove \
             the markers <<<<<<<, ======= and >>>>>>>. Where a file has a copy whose name ends in ~caller or ~subagent, \
             choose between the two and delete the copy. If only the copy is there, the other side deleted the file: \
             delete the copy to agree, or rename it back. You need no git command for this.",
            listed(files)
        )
    });
    let refreshed = "Your worktree has been brought up to date with your caller's folder, so files may have changed.";
    let left_out = || LeftOut::note(checkout.left_out()).map(|note| note.en);
    conflicts.or_else(|| is_refreshed.then(|| refreshed.into())).or_else(left_out)
}
