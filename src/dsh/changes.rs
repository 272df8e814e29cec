//! A subagent's changes as the page shows them. What was last stored is checked against git's refs, since the command
//! line or another host may have taken the work, and a killed host stores nothing.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Once};
use std::time::Duration;

use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use ts_rs::TS;

use crate::actors::subagent::{SubagentState, Subagents, Wanted};
use crate::common::events::Diff;
use crate::common::words::{Words, words};
use crate::delegation::{ChangeState, Changes, Refusal, Remarks};
use crate::overview::one_line;
use crate::runtime::unblock_within;
use crate::store::{FactKind, Facts};
use crate::worktrees::{self, Range, Work, Worktrees};

const GIT_LIMIT: Duration = Duration::from_secs(60);

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "changes.ts")]
pub struct ShownChanges {
    #[serde(flatten)]
    changes: Changes,
    remarks: Remarks,
    /// They wait on a branch, or in a worktree that could not be saved.
    is_unmerged: bool,
    /// Their branch has gone without a merge of ours.
    is_gone: bool,
    /// The subagent has a task, so they are about to change.
    is_at_work: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "changes.ts")]
pub enum Decision {
    Merge,
    /// The user has been shown the guarded files, and wants those too.
    MergeGuarded,
    Discard,
}

#[derive(Debug, Serialize, TS)]
#[ts(export, export_to = "changes.ts")]
pub struct ListedWork {
    #[serde(flatten)]
    work: Work,
    state: ChangeState,
}

#[derive(Debug, Default, Serialize, TS)]
#[ts(export, export_to = "changes.ts")]
pub struct UnmergedWork {
    work: Vec<ListedWork>,
    /// For each folder that could not be looked at.
    problems: Vec<Words>,
}

impl UnmergedWork {
    /// The last paragraph of `/agents`. Empty if there is nothing to list.
    pub fn text(self, locale: &str) -> String {
        let work = self
            .work
            .iter()
            .map(|it| [&*it.work.label, &it.work.branch, &it.work.folder.to_string_lossy()].join(" · "));
        let lines = work.chain(self.problems.into_iter().map(|problem| problem.pick(locale)));
        let lines: String = lines.map(|line| format!("\n- {}", one_line(&line))).collect();
        if lines.is_empty() {
            lines
        } else {
            words!("\nUnmerged work{lines}", "\n未合并的工作{lines}").pick(locale)
        }
    }
}

#[derive(Clone)]
pub struct Review {
    subagents: Subagents,
    facts: Arc<Facts>,
    worktrees: Worktrees,
    recovery: Arc<Once>,
}

impl Review {
    pub fn new(subagents: Subagents, facts: Arc<Facts>) -> Result<Self, Refusal> {
        Ok(Self {
            worktrees: subagents.worktrees().ok_or(Refusal::Stopped)?,
            subagents,
            facts,
            recovery: Arc::new(Once::new()),
        })
    }

    /// As [`Subagents::place`], and notes where the work of a subagent in a worktree is to be found.
    pub fn place(&self, id: String, wanted: Wanted) -> impl Future<Output = Result<Option<PathBuf>, Refusal>> + use<> {
        let (review, folder) = (self.clone(), wanted.folder.to_string_lossy().into_owned());
        let placed = self.subagents.place(&id, wanted);
        async move {
            let Some(worktree) = placed.await? else { return Ok(None) };
            review.facts.put(FactKind::CallersFolder, &id, json!(folder));
            let note = move || review.facts.add_to_set(FactKind::FoldersWithWork, "", vec![folder]);
            unblock_within(GIT_LIMIT, note).await;
            Ok(Some(worktree))
        }
    }

    /// The latest changes of a subagent, if it has made any or is at work.
    pub async fn changes(&self, id: String) -> Result<Option<ShownChanges>, Refusal> {
        self.off_thread(move |review| review.look_up(&id)).await
    }

    /// Empty for a file that is binary or too large.
    pub async fn lines(&self, id: String, path: String) -> Result<Vec<Diff>, Refusal> {
        self.off_thread(move |review| match review.look_up(&id)?.and_then(|shown| shown.changes.range) {
            Some(range) => review.worktrees.diffs(&range, |changed| changed == path),
            None => Ok(Vec::new()),
        })
        .await
    }

    /// `seen` is what the user was shown. Gives the reason if nothing was tried; how a try ended is in the changes.
    pub async fn decide(&self, id: String, decision: Decision, seen: Option<Range>) -> Result<Option<Words>, Refusal> {
        let key = id.clone();
        let found = self.off_thread(move |review| Ok(review.look_up(&key)?.zip(review.callers_folder(&key)))).await?;
        let is_as_seen = |shown: &ShownChanges| shown.is_unmerged && !shown.is_at_work && shown.changes.range == seen;
        let Some((_, folder)) = found.filter(|(shown, _)| is_as_seen(shown)) else {
            return Ok(Some(words!(
                "Nothing was done, because the work has changed since it was shown.",
                "这项工作在显示之后发生了变化，因此未执行任何操作。"
            )));
        };
        match decision {
            Decision::Discard => self.subagents.discard(&id, folder).await?,
            merge => self.subagents.merge(&id, folder, merge == Decision::MergeGuarded).await?,
        };
        Ok(None)
    }

    /// The work on branches, in each repository where a subagent of dsh has had a worktree.
    pub async fn unmerged(&self) -> Result<UnmergedWork, Refusal> {
        self.off_thread(|review| {
            let folders: Vec<PathBuf> = review.load(FactKind::FoldersWithWork, "").unwrap_or_default();
            let (mut found, mut problems) = (IndexMap::new(), Vec::new());
            for folder in folders {
                match review.work_in(&folder) {
                    Ok(all) => found.extend(all.into_iter().map(|it| (it.commit.clone(), (it, folder.clone())))),
                    Err(error) => problems.push(error.words()),
                }
            }
            let at_rest = found.into_values().filter(|(work, _)| !review.is_at_work(&work.subagent));
            Ok(UnmergedWork { work: at_rest.map(|(work, folder)| review.listed(work, &folder)).collect(), problems })
        })
        .await
    }

    fn listed(&self, work: Work, found_in: &Path) -> ListedWork {
        // The subagent of another front end can be reviewed from here on.
        if self.callers_folder(&work.subagent).is_none() {
            let folder = if work.folder.is_dir() { &work.folder } else { found_in };
            self.facts.put(FactKind::CallersFolder, &work.subagent, json!(folder.to_string_lossy()));
        }
        let stored = self.stored(&work.subagent).filter(Changes::is_unmerged);
        ListedWork { state: stored.map_or(ChangeState::Kept, |changes| changes.state), work }
    }

    fn look_up(&self, id: &str) -> worktrees::Result<Option<ShownChanges>> {
        // Read first: the changes are stored before the subagent comes to rest.
        let is_at_work = self.is_at_work(id);
        let (mut changes, mut is_gone) = (self.stored(id).unwrap_or_default(), false);
        if let Some(folder) = self.callers_folder(id).filter(|_| !is_at_work) {
            match self.work_in(&folder)?.into_iter().find(|work| work.subagent == id && !work.is_side) {
                Some(work) => {
                    let found = Changes::new(ChangeState::Kept, self.worktrees.folder(&folder)?.changes(&work)?);
                    // Work that could not be saved is newer than its branch.
                    if !changes.is_unmerged() || (changes.branch.is_some() && changes.range != found.range) {
                        changes = Changes { branch: Some(work.branch), ..found };
                    }
                }
                None if changes.is_unmerged() && changes.branch.is_some() => {
                    is_gone = !changes.range.as_ref().is_some_and(|range| self.worktrees.was_merged(range.after()));
                    let state = if is_gone { ChangeState::Discarded } else { ChangeState::Merged };
                    let Changes { files, more_files, notes, range, .. } = changes;
                    changes = Changes { state, files, more_files, notes, range, ..Changes::default() };
                }
                None => {}
            }
        }
        let is_shown = is_at_work || changes.state != ChangeState::Unchanged;
        let (is_unmerged, remarks) = (changes.is_unmerged(), changes.remarks());
        Ok(is_shown.then_some(ShownChanges { changes, remarks, is_unmerged, is_gone, is_at_work }))
    }

    fn work_in(&self, folder: &Path) -> worktrees::Result<Vec<Work>> {
        self.recovery.call_once(|| drop(self.worktrees.recover()));
        if folder.is_dir() { self.worktrees.folder(folder)?.work() } else { Ok(Vec::new()) }
    }

    fn is_at_work(&self, id: &str) -> bool {
        self.subagents.status().iter().any(|it| it.session == id && it.state != SubagentState::Idle)
    }

    fn stored(&self, id: &str) -> Option<Changes> {
        let changes = Changes::from_fact(&self.facts.load(FactKind::Changes, id)?)?;
        // A pending merge ends with its host.
        let is_cut_off = changes.state == ChangeState::Pending && !self.subagents.is_merge_pending(id);
        Some(if is_cut_off { Changes { state: ChangeState::Kept, ..changes } } else { changes })
    }

    fn callers_folder(&self, id: &str) -> Option<PathBuf> {
        self.load(FactKind::CallersFolder, id)
    }

    fn load<T: DeserializeOwned>(&self, kind: FactKind, id: &str) -> Option<T> {
        serde_json::from_value(self.facts.load(kind, id)?).ok()
    }

    async fn off_thread<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> worktrees::Result<T> + Send + 'static,
    ) -> Result<T, Refusal> {
        let review = self.clone();
        let outcome = unblock_within(GIT_LIMIT, move || work(&review)).await.ok_or(Refusal::NoAnswer("git"))?;
        outcome.map_err(|error| Refusal::CannotRun(error.words()))
    }
}
