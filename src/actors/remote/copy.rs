//! Keeps a conversation's folder here and its copy at the far end in step. The folder and the branch of unmerged work
//! are the truth: the copy is made from them, and all that changes in it is put on that branch.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::Start;
use super::bridge::Bridge;
use crate::actors::subagent::{Subagents, named};
use crate::common::events::NoticeKind;
use crate::common::failure::{Cause, Failure, Stage};
use crate::common::isolation::Copied;
use crate::common::words::{Words, listed, words};
use crate::machines::wire::{Filling, MAX_PACK_BYTES, Opening};
use crate::machines::{Closed, Connection};
use crate::runtime::unblock;
use crate::worktrees::{self, Delivery, Folder, Owner, Worktrees};

const MAX_EDITED: usize = 1000;

/// Why a bridge cannot go on.
pub enum Trouble {
    Link(Closed),
    Failed(Box<Failure>),
}

impl Trouble {
    pub(super) fn explained(self, explain: impl FnOnce(Failure) -> Failure) -> Self {
        match self {
            Self::Failed(failure) => explain(*failure).into(),
            lost @ Self::Link(_) => lost,
        }
    }
}

impl From<Closed> for Trouble {
    fn from(closed: Closed) -> Self {
        Self::Link(closed)
    }
}

impl From<Failure> for Trouble {
    fn from(failure: Failure) -> Self {
        Self::Failed(Box::new(failure))
    }
}

pub struct HomeCopy {
    pub(super) bridge: Arc<Bridge>,
    connection: Arc<Connection>,
    pub(super) worktrees: Worktrees,
    pub(super) folder: Folder,
    pub(super) owner: Owner,
    /// One transfer or merge at a time. It holds the changes that a person last refused to have merged.
    pub(super) turn: tokio::sync::Mutex<Option<String>>,
    /// From the top, the files that this turn's cards show as edited.
    edited: Mutex<BTreeSet<String>>,
}

pub struct Sent {
    pub top: PathBuf,
    pub cwd: PathBuf,
    /// Goes ahead of the prompt.
    pub news: String,
    /// For the user.
    pub warning: Option<Words>,
}

const SEND: fn() -> Words = || words!("the folder could not be sent", "无法发送文件夹");
pub(super) const FETCH: fn() -> Words = || words!("its work could not be fetched", "无法取回其工作");

const PREPARE: fn() -> Words = || words!("its copy could not be made ready", "无法准备其副本");

pub fn too_large() -> Words {
    let limit = MAX_PACK_BYTES >> 20;
    words!("it passes the limit of {limit} MiB", "它超过了 {limit} MiB 的上限")
}

pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> worktrees::Result<T> + Send + 'static,
) -> Result<T, Words> {
    unblock(work)
        .await
        .ok_or_else(|| words!("the supervisor panicked", "监管器发生了内部错误"))?
        .map_err(|it| it.words())
}

pub(super) fn failed(what: fn() -> Words) -> impl Fn(Words) -> Trouble {
    move |why| {
        let what = what();
        Failure::new(Stage::Spawn, Cause::Invalid, words!("{what}: {why}", "{what}：{why}", what, why)).into()
    }
}

/// The conversation's folder, and the name under which its work is kept there.
async fn locate(start: &Start) -> Result<(Worktrees, Folder, Owner), Words> {
    let none = || words!("this host keeps no worktrees", "此宿主不使用工作树");
    let worktrees = Subagents::new(&start.shared).workplaces().ok_or_else(none)?.worktrees.clone();
    let (finder, path) = (worktrees.clone(), start.prepared.launch.setup.cwd.clone());
    let folder = blocking(move || finder.folder(&path)).await?;
    let owner = Owner::of_copy(&start.key.session, &start.key.route);
    Ok((worktrees, folder, owner))
}

pub async fn unmerged_branch(start: &Start) -> Option<String> {
    let (_, folder, owner) = locate(start).await.ok()?;
    Some(blocking(move || folder.work_of(&owner)).await.ok()??.branch)
}

impl HomeCopy {
    pub async fn new(bridge: &Arc<Bridge>, connection: &Arc<Connection>) -> Result<Self, Trouble> {
        let (worktrees, folder, owner) = locate(&bridge.start).await.map_err(failed(SEND))?;
        let (bridge, connection) = (Arc::clone(bridge), Arc::clone(connection));
        Ok(Self { bridge, connection, worktrees, folder, owner, turn: Default::default(), edited: Default::default() })
    }

    pub(super) fn machine(&self) -> &str {
        self.bridge.start.prepared.route.machine().map_or("", |machine| &machine.name)
    }

    /// The top of the checkout, first as the session names it.
    pub fn spellings(&self) -> Vec<PathBuf> {
        let (named, within) =
            (&self.bridge.start.prepared.launch.setup.cwd, self.folder.path().strip_prefix(self.folder.top()));
        let named =
            within.ok().filter(|it| named.ends_with(it)).and_then(|it| named.ancestors().nth(it.iter().count()));
        named.into_iter().chain([self.folder.top()]).map(Path::to_owned).collect()
    }

    /// How far the CLI trusts the user's folder here, for the copy at `top`.
    pub async fn trust(&self, top: &Path) -> Result<Copied, Trouble> {
        let (route, folder, top) = (Arc::clone(&self.bridge.start.prepared.route), self.folder.clone(), top.to_owned());
        let trust = move || {
            let within = folder.path().strip_prefix(folder.top()).unwrap_or("".as_ref());
            Ok(route.trust_for_copy(folder.home(), within, top))
        };
        blocking(trust).await.map_err(failed(SEND))
    }

    /// Gives the copy what has changed here. Work that a lost link left there is fetched first.
    pub async fn send(&self) -> Result<Sent, Trouble> {
        let _turn = self.turn.lock().await;
        match self.fetch().await {
            Err(Trouble::Failed(failure)) => self.leave_as_it_is(failure.message).await,
            Err(lost) => Err(lost),
            Ok(()) => self.fill().await,
        }
    }

    /// Only the agent can put right what keeps its work from coming home, so its turn must still run.
    async fn leave_as_it_is(&self, why: Words) -> Result<Sent, Trouble> {
        let (_sender, mut receiver) =
            self.connection.channel(&Opening::Locate(self.folder.copy_name(&self.owner))).await?;
        let top = receiver.receive::<Result<PathBuf, Words>>().await?;
        let top = top.map_err(|why| failed(PREPARE)(why).explained(|it| self.on_machine(it)))?;
        let news = format!(
            "None of your changes can reach the user, because {}. Put that right first, for example by adding what was \
             generated to .gitignore.\n\n",
            why.en
        );
        let warning = words!(
            "The agent's copy lacks your latest changes, because {why}. It has been asked to put that right.",
            "智能体的副本缺少你最新的更改，因为{why}。已要求它解决此问题。",
            why
        );
        Ok(Sent { news, warning: Some(warning), ..self.sent_to(top) })
    }

    fn sent_to(&self, top: PathBuf) -> Sent {
        let cwd = [top.to_string_lossy().as_ref(), &self.folder.far_subfolder()].join("/").trim_end_matches('/').into();
        Sent { top, cwd, news: String::new(), warning: None }
    }

    fn on_machine(&self, failure: Failure) -> Failure {
        self.bridge
            .start
            .prepared
            .route
            .machine()
            .into_iter()
            .fold(failure, |it, machine| super::on_machine(it, machine))
    }

    /// `paths` are as a card names them here.
    pub fn note_edits(&self, paths: &[String]) {
        let (tops, mut edited) = (self.spellings(), self.edited.lock());
        for path in paths.iter().take(MAX_EDITED.saturating_sub(edited.len())).map(|it| self.folder.path().join(it)) {
            let within = tops.iter().find_map(|top| path.strip_prefix(top).ok());
            let within = within.filter(|it| it.components().all(|part| matches!(part, Component::Normal(_))));
            edited.extend(within.map(|it| it.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")));
        }
    }

    /// A card shows an edit under the file's path here, so the user would take one of an ignored file as made here.
    pub async fn tell_ignored_edits(&self) -> Result<(), Closed> {
        let paths = Vec::from_iter(std::mem::take(&mut *self.edited.lock()));
        if paths.is_empty() {
            return Ok(());
        }
        let opening = Opening::Unknown { copy: self.folder.copy_name(&self.owner), paths };
        let ignored: Vec<String> = self.connection.channel(&opening).await?.1.receive().await?;
        if !ignored.is_empty() {
            let (files, machine) = (named(&ignored), self.machine());
            let text = words!(
                "Ignored files stay on {machine}, so the changes to {files} are not in your folder.",
                "被忽略的文件会留在 {machine} 上，因此对 {files} 的更改不在你的文件夹中。",
                files
            );
            self.bridge.notify(NoticeKind::Other, text).await;
        }
        Ok(())
    }

    pub async fn checkpoint(&self) -> Result<(), Trouble> {
        let _turn = self.turn.lock().await;
        self.fetch().await
    }

    pub(super) async fn fill(&self) -> Result<Sent, Trouble> {
        let (folder, owner, prepared) = (self.folder.clone(), self.owner.clone(), &self.bridge.start.prepared);
        let shipment = blocking(move || folder.shipment(&owner)).await.map_err(failed(SEND))?;
        let setup = prepared.route.machine().map(|machine| machine.setup.clone()).unwrap_or_default();
        let (copy, route) = (self.folder.copy_name(&self.owner), prepared.route.to_send(&prepared.settings));
        let opening = Opening::Send { copy, shipment: Box::new(shipment.clone()), setup: setup.clone(), route };
        let (mut sender, mut receiver) = self.connection.channel(&opening).await?;
        let top = loop {
            match receiver.receive().await? {
                Filling::Has(known) => {
                    let (folder, shipment) = (self.folder.clone(), shipment.clone());
                    let pack = blocking(move || folder.pack(&shipment, &known)).await.map_err(failed(SEND))?;
                    if pack.len() > MAX_PACK_BYTES {
                        return Err(failed(SEND)(too_large()));
                    }
                    tracing::info!(bytes = pack.len(), "sending code");
                    sender.send_bytes(&pack).await?;
                }
                Filling::SettingUp => {
                    let (line, machine) = (setup.join(" "), self.machine());
                    let text = words!("Running `{line}` on {machine}.", "正在 {machine} 上运行 `{line}`。");
                    self.bridge.notify(NoticeKind::Queued, text).await;
                }
                Filling::Done(top) => break top,
                Filling::Failed(why) => return Err(failed(PREPARE)(why).explained(|it| self.on_machine(it))),
            }
        };
        let news = match listed(&shipment.conflicts) {
            files if files.is_empty() => files,
            files => format!(
                "Your earlier changes conflict with the user's in: {files}. Both versions are there now, between conflict \
                 markers or as NAME~caller and NAME~subagent. Resolve that first, or none of your changes can be merged.\n\n"
            ),
        };
        Ok(Sent { news, ..self.sent_to(top) })
    }

    pub(super) async fn fetch(&self) -> Result<(), Trouble> {
        let opening = Opening::Fetch(self.folder.copy_name(&self.owner));
        let (mut sender, mut receiver) = self.connection.channel(&opening).await?;
        let delivery: Result<Option<Delivery>, Words> = receiver.receive().await?;
        let Some(delivery) = delivery.map_err(failed(FETCH))? else { return Ok(()) };
        let pack = receiver.receive_bytes(MAX_PACK_BYTES).await?;
        let (folder, owner) = (self.folder.clone(), self.owner.clone());
        let undone = blocking(move || folder.receive(&owner, &delivery, pack)).await.map_err(failed(FETCH))?;
        if let Some(branch) = undone {
            let text = words!(
                "The agent undid uncommitted edits of yours. `dsh-supervisor work take {branch}` puts them back.",
                "智能体撤销了你未提交的修改。运行 `dsh-supervisor work take {branch}` 可将其恢复。"
            );
            self.bridge.notify(NoticeKind::Other, text).await;
        }
        sender.send(&()).await?;
        // The next transfer must find the far end's record up to date.
        Ok(receiver.receive().await?)
    }
}
