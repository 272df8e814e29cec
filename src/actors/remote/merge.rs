//! Merges a copy's work into the conversation's folder. It may write unasked only what an edit here could.

use tokio::sync::oneshot;

use super::Stop;
use super::copy::{FETCH, HomeCopy, Trouble, blocking, failed};
use crate::actors::subagent::{merge_as_edit, named};
use crate::common::events::{Answer, Event, NoticeKind, Refusal, Request, Subject, Tool, ToolStatus};
use crate::common::failure::{Failure, Stage};
use crate::common::words::{Words, words};
use crate::permissions::Level;
use crate::protocols::Signal;
use crate::work::guarded;
use crate::worktrees::{Applied, Changes, Folder, Range, Work, Worktrees};

impl HomeCopy {
    /// Work that cannot be merged stays on its branch. The user is told so.
    pub async fn merge(&self) -> Result<(), Trouble> {
        let mut refused = self.turn.lock().await;
        self.fetch().await.map_err(|trouble| trouble.explained(|failure| self.left_there(failure)))?;
        let (folder, owner) = (self.folder.clone(), self.owner.clone());
        let work = blocking(move || folder.work_of(&owner)).await.map_err(failed(FETCH))?;
        let Some(work) = work else { return Ok(()) };
        match self.take(&work, &mut refused).await {
            // The copy's later work then counts from what has been merged. The next turn does this again if it fails.
            Ok(()) => drop(self.fill().await),
            Err(why) => self.tell_kept(&work, why).await,
        }
        Ok(())
    }

    fn left_there(&self, failure: Failure) -> Failure {
        let machine = self.machine();
        let hint = if self.bridge.start.prepared.route.runs_in_pods() {
            words!(
                "What followed its last checkpoint has gone with its pod.",
                "最近一个检查点之后的工作已随其 Pod 一起消失。"
            )
        } else {
            words!(
                "The work is still in its copy on {machine}. Send a message, and the agent is asked to put this right.",
                "这些工作仍在 {machine} 上的副本中。发送一条消息，智能体就会被要求解决此问题。"
            )
        };
        Failure { stage: Stage::Turn, had_effects: true, ..failure }.hint(hint)
    }

    async fn tell_kept(&self, Work { branch, .. }: &Work, why: Words) {
        let machine = self.machine();
        let text = words!(
            "The changes made on {machine} are not in your folder: {why}. They are kept on the branch {branch}.",
            "在 {machine} 上所做的更改未合并到你的文件夹：{why}。它们保存在分支 {branch} 上。",
            why
        );
        self.bridge.notify(NoticeKind::Other, text).await;
    }

    async fn take(&self, work: &Work, refused: &mut Option<String>) -> Result<(), Words> {
        let mut approved = Vec::new();
        // The folder and the rights may change while a person thinks, so each approval is followed by a new plan.
        loop {
            let (folder, worktrees, taken) = (self.folder.clone(), self.worktrees.clone(), work.clone());
            let (level, free) = (*self.bridge.controls.level.lock(), approved.clone());
            let take = move || {
                folder.take_unless(&taken, |changes| {
                    let mut guarded = needs_approval(changes, level, &folder, &worktrees);
                    guarded.retain(|path| !free.contains(path));
                    guarded
                })
            };
            let (guarded, range) = match blocking(take).await? {
                Applied::Merged(_) => return Ok(()),
                Applied::Guarded(guarded, range) => (guarded, range),
                Applied::Conflict(files) => {
                    let files = named(&files);
                    return Err(words!(
                        "they conflict with yours in {files}, which the agent resolves at your next message",
                        "它们与你在 {files} 中的更改冲突，智能体会在你发送下一条消息时解决",
                        files
                    ));
                }
            };
            let may_ask = refused.as_deref() != Some(work.files());
            let answer = if may_ask { self.ask(&guarded, range).await } else { None };
            if !matches!(answer, Some(Answer::Allow | Answer::AllowAlways)) {
                *refused = answer.map(|_| work.files().to_owned()).or(refused.take());
                let files = named(&guarded);
                return Err(words!("no person approved the change to {files}", "没有人批准对 {files} 的改动", files));
            }
            approved.extend(guarded);
        }
    }

    /// `None` if the turn was stopped first.
    async fn ask(&self, files: &[String], range: Range) -> Option<Answer> {
        // The far end cannot guess this id, so it cannot put a request of its own in this one's place.
        let id = uuid::Uuid::new_v4().to_string();
        let tool = Box::new(Tool {
            id: id.clone(),
            name: "merge".into(),
            title: format!("Merge the changes from {} to {}", self.machine(), named(files).en),
            ..merge_as_edit(self.worktrees.clone(), files, range).await
        });
        let (bridge, (reply, answer)) = (&self.bridge, oneshot::channel());
        *bridge.controls.asked.lock() = Some((id.clone(), reply));
        let request = Request { id, subject: Subject::Permission { tool: tool.clone() } };
        let what = request.subject.refused();
        bridge.signal(Signal::Event(Event::Request(Box::new(request)))).await;
        let answer = tokio::select! {
            answer = answer => answer.ok()?,
            () = bridge.stopped(Stop::Orderly) => return None,
        };
        let (status, refused) = match answer {
            Answer::Allow | Answer::AllowAlways => (ToolStatus::Done, None),
            Answer::Unavailable => {
                let text = words!(
                    "{what}\nNo person could be asked, or none answered.",
                    "{what}\n无人可以询问，或无人回答。",
                    what
                );
                bridge.notify(NoticeKind::Denied, text).await;
                (ToolStatus::Failed, Some(Refusal::Denied))
            }
            _ => (ToolStatus::Failed, Some(Refusal::Rejected)),
        };
        bridge.signal(Signal::Event(Event::Tool(Box::new(Tool { status, refused, ..*tool })))).await;
        Some(answer)
    }
}

/// The files that a merge may not change unasked at `level`.
fn needs_approval(changes: &Changes, level: Level, folder: &Folder, worktrees: &Worktrees) -> Vec<String> {
    let guarded = guarded(changes, folder.top(), folder.path());
    let is_free = |path: &String| match level {
        Level::Full => true,
        Level::Write => !guarded.contains(path) && !may_uncover(path, changes, worktrees),
        Level::Plan | Level::ReadOnly | Level::Ask => false,
    };
    changes.paths().filter(|path| !is_free(path)).cloned().collect()
}

/// A `.gitignore` that loses a line or gains an exception could have a file such as `.env` sent with the next turn.
fn may_uncover(path: &str, changes: &Changes, worktrees: &Worktrees) -> bool {
    if !path.rsplit('/').next().is_some_and(|name| name.eq_ignore_ascii_case(".gitignore")) {
        return false;
    }
    let patch = worktrees.patch(&changes.range, &[path]).unwrap_or_default();
    let patch = String::from_utf8_lossy(&patch).replace('\u{feff}', "");
    let uncovers = |line: &str| line.starts_with('-') || line.starts_with("+!");
    patch.split_once("\n@@").is_none_or(|(_, hunks)| hunks.lines().any(uncovers))
}
