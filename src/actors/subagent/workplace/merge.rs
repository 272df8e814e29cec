//! One merge of a subagent's work into its caller's folder. It is a task of its own, so that it can stay pending after
//! the subagent has been closed.

use std::path::PathBuf;
use std::pin::pin;
use std::time::Duration;

use tokio::sync::{oneshot, watch};
use tokio::time::{Instant, sleep};

use super::tickets::{PendingMerge, Ticket};
use super::{RIVAL_LIMIT, RIVAL_POLL, Who, WorkplaceMessage, step};
use crate::actors::policy::placement::{Decision, Wish};
use crate::actors::subagent::{Asking, Update};
use crate::common::access::Access;
use crate::common::events::{Answer, Request, Subject, Tool, ToolKind};
use crate::common::words::{Words, listed, words};
use crate::delegation::{ChangeState, Changes, Refusal, Tool as DelegationTool};
use crate::permissions::Policy;
use crate::runtime::within;
use crate::work::guarded;
use crate::worktrees::{self, Applied, Error, Folder, Work, Worktrees};

/// How long a lead that has nothing else to wait for is held for a pending merge.
const LEAD_LIMIT: Duration = Duration::from_secs(10 * 60);
/// Another host's merge looks like its writer, but is soon over.
const PATIENCE: Duration = Duration::from_secs(1);
const MAX_NAMED: usize = 10;

/// What a merge may write unasked is what an edit could at this access.
#[derive(Debug, Clone, Copy)]
pub struct Approval {
    pub access: Access,
    /// Whether the person is asked about the rest.
    pub asks: bool,
}

/// How a task's work stands at its end.
pub struct Finished {
    pub changes: Changes,
    /// Dropped once the result is delivered. A pending merge waits for that, so that its news comes second.
    pub delivery: Option<oneshot::Sender<()>>,
}

impl From<Changes> for Finished {
    fn from(changes: Changes) -> Self {
        Self { changes, delivery: None }
    }
}

pub(super) struct Merge {
    who: Who,
    folder: Folder,
    workspace: PathBuf,
    work: Work,
    approval: Approval,
    /// The files that a person has agreed to.
    approved: Vec<String>,
    stopping: watch::Receiver<bool>,
}

impl Merge {
    pub fn new(who: Who, folder: Folder, workspace: PathBuf, work: Work, approval: Approval) -> Self {
        let stopping = who.workplaces.stopping.subscribe();
        Self { who, folder, workspace, work, approval, approved: Vec::new(), stopping }
    }

    /// Returns when the merge has ended or is pending. `changes` describes the work, and `files` is all of it.
    pub async fn start(mut self, files: worktrees::Changes, changes: Changes) -> Finished {
        let (range, access, needs_approval) = (files.range.clone(), self.approval.access, self.guard());
        let found = step(move || Ok(needs_approval(&files, access.min(Access::WorkspaceWrite)))).await;
        let guarded = match found {
            Ok(guarded) => guarded,
            Err(error) => return changes.kept(error.words()).into(),
        };
        let needs = if guarded.is_empty() { access.min(Access::WorkspaceWrite) } else { access };
        if !guarded.is_empty() && access < Access::DangerFullAccess {
            if !self.approval.asks || !self.ask(&guarded, range).await {
                return unapproved(changes, guarded).into();
            }
            self.approved = guarded;
        }
        let mut ticket = self.who.ticket(self.folder.top(), Wish::Merge);
        if ticket.next().await == Ok(Decision::Go) {
            let began = Instant::now();
            while began.elapsed() < PATIENCE {
                if ticket.claim(&self.folder).await {
                    return self.apply(changes).await.into();
                }
                sleep(PATIENCE / 20).await;
            }
            ticket = self.who.ticket(self.folder.top(), Wish::Merge);
        }
        let (number, (forbid, forbidden), (delivery, delivered)) =
            (self.who.next_id(), oneshot::channel(), oneshot::channel());
        let pending = PendingMerge { number, parent: self.who.parent.clone(), needs, is_awaited: true, forbid };
        self.who.send(WorkplaceMessage::Pending(self.who.id.clone(), pending));
        let told = Changes { state: ChangeState::Pending, ..changes.clone() };
        tokio::spawn(async move {
            _ = delivered.await;
            self.wait(ticket, number, forbidden, changes).await;
        });
        Finished { changes: told, delivery: Some(delivery) }
    }

    async fn wait(self, ticket: Ticket, number: u32, forbidden: oneshot::Receiver<()>, changes: Changes) {
        let turn = async {
            let mut turn = pin!(self.turn(ticket));
            if let Some(ticket) = within(LEAD_LIMIT, &mut turn).await {
                return Some(ticket);
            }
            self.who.send(WorkplaceMessage::Overdue(self.who.id.clone()));
            within(RIVAL_LIMIT - LEAD_LIMIT, turn).await
        };
        let minutes = RIVAL_LIMIT.as_secs() / 60;
        let turn = tokio::select! {
            biased;
            forbidden = forbidden => Err(forbidden.ok().map(|()| words!("the session's permissions were lowered", "会话的权限被降低了"))),
            turn = turn => match turn {
                Some(turn) => turn.map_err(|_| Some(host_stopped())),
                None => Err(Some(words!("another subagent wrote there for {minutes} minutes", "另一个子智能体在那里持续写入了 {minutes} 分钟"))),
            },
        };
        // The ticket is held until the news is out, so that the result of the writer in place can bring it.
        let changes = match &turn {
            Ok(_) => Some(self.apply(changes).await),
            Err(reason) => reason.clone().map(|reason| changes.kept(reason)),
        };
        let Who { subagents, id, parent, .. } = &self.who;
        let told = changes.clone().map(Box::new);
        self.who.send(WorkplaceMessage::Ended { id: id.clone(), number, parent: parent.clone(), changes: told });
        drop(turn);
        if let Some(changes) = changes {
            subagents.runner().announce(parent);
            if subagents.tree.borrow().get(id).is_none() {
                subagents.runner().changed(id, &changes).await;
            }
        }
    }

    /// Waits until no writer of this host or another is in the way.
    async fn turn(&self, mut ticket: Ticket) -> Result<Ticket, Refusal> {
        loop {
            while ticket.next().await? == Decision::Blocked {}
            if ticket.claim(&self.folder).await {
                return Ok(ticket);
            }
            drop(ticket);
            if *self.stopping.borrow() {
                return Err(Refusal::Stopped);
            }
            sleep(RIVAL_POLL).await;
            ticket = self.who.ticket(self.folder.top(), Wish::Merge);
        }
    }

    /// Finds the files that an edit at some access could not have changed unasked. It blocks.
    fn guard(&self) -> impl Fn(&worktrees::Changes, Access) -> Vec<String> + Send + use<> {
        let (top, workspace) = (self.folder.top().to_owned(), self.workspace.clone());
        move |changes, access| match access {
            Access::ReadOnly => changes.paths().cloned().collect(),
            Access::WorkspaceWrite => guarded(changes, &top, &workspace),
            Access::DangerFullAccess => Vec::new(),
        }
    }

    async fn ask(&self, files: &[String], range: worktrees::Range) -> bool {
        let tool = Tool {
            name: DelegationTool::MergeSubagent.name().into(),
            title: format!("Merge its changes to {}", named(files).en),
            ..merge_as_edit(self.who.workplaces.worktrees.clone(), files, range).await
        };
        let request = Request { id: self.work.commit.clone(), subject: Subject::Permission { tool: tool.into() } };
        let (refused, (reply, answer)) = (request.subject.refused().en, oneshot::channel());
        let reply = Box::new(move |answer| _ = reply.send(answer));
        let (Who { subagents, id, .. }, mut stopping) = (&self.who, self.stopping.clone());
        subagents.update(id, Update::Asks(Asking { request, remembers: false, reply }));
        let answer = tokio::select! {
            answer = answer => answer.ok(),
            _ = stopping.wait_for(|is_stopping| *is_stopping) => None,
        };
        if answer == Some(Answer::Unavailable) {
            subagents.update(id, Update::Denied(format!("{refused}\nNo person could be asked, or none answered.")));
        }
        matches!(answer, Some(Answer::Allow | Answer::AllowAlways))
    }

    async fn apply(&self, changes: Changes) -> Changes {
        let (folder, work, needs_approval) = (self.folder.clone(), self.work.clone(), self.guard());
        let (access, approved) = (self.approval.access, self.approved.clone());
        let guarded = move |planned: &worktrees::Changes| {
            needs_approval(planned, access).into_iter().filter(|file| !approved.contains(file)).collect()
        };
        match step(move || folder.take_unless(&work, guarded)).await {
            Ok(Applied::Merged(files)) => Changes { notes: changes.notes, ..Changes::new(ChangeState::Merged, files) },
            Ok(Applied::Conflict(conflicts)) => Changes { state: ChangeState::Conflict, conflicts, ..changes },
            Ok(Applied::Guarded(guarded, _)) => unapproved(changes, guarded),
            Err(Error::Gone(branch)) => {
                let note = words!("The user has taken or discarded {branch}.", "用户已合并或丢弃 {branch}。");
                Changes { notes: vec![note.into()], ..Changes::default() }
            }
            Err(error) => {
                let error = error.words();
                changes.kept(words!("the merge failed ({error})", "合并失败（{error}）", error))
            }
        }
    }
}

/// What a person is shown of the `files` that a merge needs approval for.
pub async fn merge_as_edit(worktrees: Worktrees, files: &[String], range: worktrees::Range) -> Tool {
    let shown = files.to_vec();
    let is_shown = move |path: &str| shown.iter().any(|it| it == path) && !Policy::holds_secrets(path);
    let diffs = step(move || worktrees.diffs(&range, is_shown)).await.unwrap_or_default();
    Tool { kind: ToolKind::Edit, paths: files.to_vec(), diffs, ..Tool::default() }
}

pub fn host_stopped() -> Words {
    words!("its host stopped before they could be merged", "宿主进程在合并之前停止了")
}

fn unapproved(changes: Changes, guarded: Vec<String>) -> Changes {
    let files = named(&guarded);
    Changes {
        guarded,
        ..changes.kept(words!("no person approved the change to {files}", "没有人批准对 {files} 的改动", files))
    }
}

pub fn named(files: &[String]) -> Words {
    let (first, more) = (listed(files.iter().take(MAX_NAMED)), files.len().saturating_sub(MAX_NAMED));
    if more == 0 { first.into() } else { words!("{first} and {more} more files", "{first} 及另外 {more} 个文件") }
}
