//! What a result says of the work in a worktree, beside its files.

use std::path::Path;

use super::merge::named;
use crate::common::words::{Words, words};
use crate::delegation::{ChangeState, Changes};
use crate::worktrees::{Error, Saved};

pub fn described(saved: Saved) -> Changes {
    let mut changes = match saved.work {
        Some(work) => Changes { branch: Some(work.branch), ..Changes::new(ChangeState::Kept, saved.changes) },
        None => Changes::default(),
    };
    let mut notes = Vec::new();
    if saved.has_made_repository {
        let kept = saved.kept_in.join(".git");
        let kept = kept.display();
        notes.push(words!(
            "It ran git init in its worktree, and your folder is still no git repository. Its repository, with its commits, is \
             kept in {kept}. To have it, move that into your folder.",
            "它在工作树中运行了 git init，但调用方的文件夹仍不是 git 仓库。它的仓库及提交保存在 {kept}，如需使用，请把它移入该文件夹。"
        ));
    } else if saved.commits > 0 && changes.is_unmerged() {
        notes.push(words!(
            "It made commits in its worktree. A merge brings their changes, uncommitted.",
            "它在工作树中做了提交。合并只带来这些提交的改动，不产生提交。"
        ));
    }
    if let Some((then, now)) = saved.switched.filter(|_| changes.is_unmerged()) {
        notes.push(words!(
            "It began on the branch {then}, and your folder is now on {now}.",
            "它开始时在分支 {then} 上，而调用方的文件夹现在在 {now} 上。"
        ));
    }
    if !saved.side_effects.put_back.is_empty() {
        let files = named(&saved.side_effects.put_back);
        notes.push(words!(
            "Its git reset or git stash also undid uncommitted edits of yours in {files}. That is not merged, so you still have them.",
            "它的 git reset 或 git stash 还撤销了调用方在 {files} 中未提交的修改。这部分不会合并，那些修改仍然保留。",
            files
        ));
    }
    for side in saved.side_work {
        let branch = side.branch;
        notes.push(if side.is_undone {
            words!(
                "Its changes remove uncommitted edits of yours. If that was not meant, `dsh-supervisor work take {branch}` \
                 puts them back after the merge.",
                "它的改动会移除调用方未提交的修改。如果这并非本意，可在合并后用 `dsh-supervisor work take {branch}` 恢复。"
            )
        } else {
            words!(
                "A branch or stash that it made is kept, unmerged, on the branch {branch}.",
                "它创建的分支或 stash 未合并，保存在分支 {branch} 上。"
            )
        });
    }
    changes.note(notes.into_iter().chain(saved.ignored.notes(&saved.kept_in)));
    changes
}

pub fn note_on_missed(files: &[String]) -> Option<Words> {
    let files = (!files.is_empty()).then(|| named(files))?;
    Some(words!(
        "It began from your folder as it was when another subagent began to write there, so it did not see the later changes \
         to {files}. A further message gives it those, once that subagent has finished.",
        "它的起点是另一个子智能体开始写入时的文件夹，因此没有看到此后对 {files} 的改动。那个子智能体结束后，再发一条消息即可让它看到。",
        files
    ))
}

pub fn elsewhere() -> Words {
    words!(
        "it made them on another branch or commit than yours, which it checked out in its worktree",
        "它在工作树中检出了另一个分支或提交，改动是在那里做的"
    )
}

pub fn not_saved(top: &Path, error: &Error) -> Changes {
    let (top, error) = (top.display(), error.words());
    Changes::default().kept(words!(
        "they could not be put on a branch ({error}). They are still in {top}",
        "无法把改动保存到分支（{error}）。它们仍在 {top} 中",
        error
    ))
}
