//! What the user can do with the work that subagents have left: for `dsh-supervisor work` and the Node API. It all blocks.

use std::path::Path;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::common::failure::{Cause, Failure, Stage, invalid};
use crate::config::GUARDED;
use crate::permissions::may_edit;
use crate::worktrees::{self, Applied, Changes, FileChange, Folder, Unmerged, Work, Worktrees};

/// Those files of a checkout that an agent in `workspace` could not change unasked.
pub fn guarded(changes: &Changes, top: &Path, workspace: &Path) -> Vec<String> {
    let is_free = |path: &str| may_edit(&top.join(path).to_string_lossy(), workspace, &GUARDED);
    changes.paths().filter(|path| !is_free(path)).cloned().collect()
}

#[derive(Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(export, export_to = "worktrees.ts")]
pub struct TakeOptions {
    /// Also merges changes to files that can make a tool run code, such as hooks and an agent's settings.
    #[ts(as = "Option<bool>", optional)]
    pub allow_guarded: bool,
}

/// How a merge ended. Only `merged` has written anything.
#[derive(Debug, Serialize, TS)]
#[serde(tag = "state", rename_all = "lowercase")]
#[ts(export, export_to = "worktrees.ts")]
pub enum Taken {
    Merged { files: Vec<FileChange> },
    Conflict { conflicts: Vec<String> },
    Guarded { guarded: Vec<String> },
}

impl From<Applied> for Taken {
    fn from(applied: Applied) -> Self {
        match applied {
            Applied::Merged(Changes { files, .. }) => Self::Merged { files },
            Applied::Conflict(conflicts) => Self::Conflict { conflicts },
            Applied::Guarded(guarded, _) => Self::Guarded { guarded },
        }
    }
}

/// Has `folder` be the one whose work is meant there, and lists that, with what dead hosts have left.
pub fn list(worktrees: &Worktrees, folder: &mut Folder) -> Result<Vec<Unmerged>, Failure> {
    folder.adopt_worktrees().map_err(failed)?;
    let recovered = worktrees.recover();
    *folder = folder.nearest_with_work().map_err(failed)?;
    Ok(folder.unmerged().map_err(failed)?.into_iter().chain(folder.unsaved(recovered)).collect())
}

/// `name` is a name from the list, a part that only one has, or a subagent's id.
pub fn find<'a>(all: &'a [Unmerged], name: &str) -> Result<&'a Unmerged, Failure> {
    let wanted = name.trim().to_lowercase();
    let is_main = |it: &Unmerged| !it.work.as_ref().is_some_and(|work| work.is_side);
    let is_exact = |it: &&Unmerged| {
        it.name == wanted || it.name.rsplit('/').next() == Some(&wanted) || (it.subagent == wanted && is_main(it))
    };
    let is_part = |it: &&Unmerged| it.name.contains(&wanted) || it.subagent.starts_with(&wanted);
    let all = if wanted.is_empty() { &[] } else { all };
    let found: Vec<_> = all.iter().find(is_exact).map_or_else(|| all.iter().filter(is_part).collect(), |it| vec![it]);
    match found[..] {
        [one] => Ok(one),
        [] => Err(invalid(format!("this repository has no unmerged work named `{name}`"))
            .hint("`dsh-supervisor work list` shows what there is.")),
        _ => {
            let names: Vec<_> = found.iter().map(|it| it.name.as_str()).collect();
            Err(invalid(format!("`{name}` could mean any of: {}", names.join(", "))))
        }
    }
}

/// Empty if it has no branch.
pub fn patch(worktrees: &Worktrees, folder: &Folder, unmerged: &Unmerged) -> Result<Vec<u8>, Failure> {
    let patch = |work: &Work| worktrees.patch(&folder.changes(work)?.range, &[]);
    unmerged.work.as_ref().map_or(Ok(Vec::new()), patch).map_err(failed)
}

pub fn take(folder: &Folder, unmerged: &Unmerged, is_approved: impl Fn(&String) -> bool) -> Result<Applied, Failure> {
    let (top, name) = (folder.top(), &unmerged.name);
    let Some(work) = &unmerged.work else {
        let files = unmerged.unsaved.as_ref().map(|it| &it.worktree).or(unmerged.ignored_files.as_ref());
        let hint =
            files.map(|files| format!("Its files are in {}. Copy those that you want from there.", files.display()));
        return Err(invalid(format!("{name} has no branch to merge")).hint(hint.unwrap_or_default()));
    };
    let Some(_writing) = folder.try_write().map_err(failed)? else {
        let message = format!("a subagent is writing in {}, so nothing was merged", top.display());
        return Err(refused(message).hint("Try again when it has finished."));
    };
    let unapproved = |changes: &Changes| guarded(changes, top, top).into_iter().filter(|it| !is_approved(it)).collect();
    folder.take_unless(work, unapproved).map_err(failed)
}

pub fn refused(message: String) -> Failure {
    Failure::new(Stage::Turn, Cause::Internal, message)
}

pub fn failed(error: worktrees::Error) -> Failure {
    refused(error.to_string())
}
