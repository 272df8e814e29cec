//! The files that changed in the agent's folder while it worked on a message. Only `--json` reports them.

use std::path::Path;

use dsh_supervisor::runtime::unblock;
use dsh_supervisor::worktrees::{FileChange, Folder, Snapshot, Worktrees};
use serde::Serialize;

/// The folder before the work, or why that is not known.
#[derive(Clone)]
pub struct Baseline(Result<(Folder, Snapshot), String>);

#[derive(Serialize)]
pub enum Changes {
    #[serde(rename = "changes")]
    Files(Vec<FileChange>),
    #[serde(rename = "changesUnknown")]
    Unknown(String),
}

const NO_THREAD: &str = "the files could not be compared";

impl Baseline {
    pub async fn take(worktrees: &Worktrees, folder: &Path) -> Self {
        let (worktrees, path) = (worktrees.clone(), folder.to_owned());
        let taken = unblock(move || worktrees.folder(&path).and_then(|it| it.snapshot().map(|before| (it, before))));
        Self(taken.await.ok_or(NO_THREAD.into()).and_then(|taken| taken.map_err(|error| error.to_string())))
    }

    pub async fn changes(self) -> Changes {
        let compare = move || {
            let (folder, before) = self.0?;
            folder.changes_since(&before).map(|changes| changes.files).map_err(|error| error.to_string())
        };
        unblock(compare).await.unwrap_or(Err(NO_THREAD.into())).map_or_else(Changes::Unknown, Changes::Files)
    }
}
