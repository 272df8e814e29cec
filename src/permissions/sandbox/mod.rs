//! Runs a command where the kernel keeps it to its session's access. `docs/sandbox.md` has the rules.
//!
//! A [`Policy`] becomes a layout of paths when a command starts, and each system's backend enforces that layout.

#[cfg(unix)]
mod caches;
#[cfg(unix)]
mod child;
#[cfg(unix)]
mod enter;
mod git;
#[cfg(unix)]
mod home;
#[cfg(unix)]
mod layout;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(unix)]
mod made;
mod notes;
#[cfg(unix)]
mod pnpm;
#[cfg(unix)]
mod proof;
#[cfg(any(target_os = "macos", all(unix, test)))]
mod seatbelt;
mod survey;
#[cfg(unix)]
pub mod tracked;
mod watch;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[cfg(unix)]
pub use self::caches::variables;
#[cfg(unix)]
pub use self::enter::{confine_agent, exec, exec_if_asked};
#[cfg(unix)]
pub use self::made::note_run;
pub use self::notes::Note;
#[cfg(unix)]
pub use self::proof::proof;
pub use self::watch::Watch;
pub use crate::process::TEMP;

/// What a confined process may do. All paths are absolute.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// False under `read-only` and in plan mode.
    pub writes: bool,
    /// The process is the agent itself and not one of its commands, so it always has the network.
    pub whole: bool,
    pub workspace: PathBuf,
    /// The top of the subagent's worktree, if the workspace is in one. It can commit there from any subfolder.
    pub worktree: Option<PathBuf>,
    /// The checkouts that the worktree is a copy of. No temporary or further folder opens any part of them.
    pub origins: Vec<PathBuf>,
    /// The route's further folders and files. A missing one is made, as a folder, if it ends in a slash.
    pub writable: Vec<PathBuf>,
    /// The system's temporary folders.
    pub temporary: Vec<PathBuf>,
    /// Where package managers keep their caches instead of the user's.
    pub caches: Option<PathBuf>,
    /// The user's home, which stays read-only even if it is in a temporary folder.
    pub home: Option<PathBuf>,
    /// The folders of an agent that is confined whole, which it may write to at any access.
    pub agent_folders: Vec<PathBuf>,
    /// The names that stay read-only in the workspace and the other writable folders.
    pub guarded: Vec<String>,
    /// Paths that are never written.
    pub protected: Vec<PathBuf>,
    /// Folders that are not even read.
    pub hidden: Vec<PathBuf>,
    /// Files in those folders that can be read all the same.
    pub shown: Vec<PathBuf>,
}

#[cfg(windows)]
pub fn proof(_binary: &std::path::Path) -> Result<(), crate::common::words::Words> {
    Err(crate::common::words::words!("there is no sandbox for Windows", "Windows 上没有沙箱"))
}

/// Whether a program's output holds one of the errors with which the sandbox refuses a write.
pub fn looks_refused(output: &str) -> bool {
    const ERRORS: [&str; 5] =
        ["read-only file system", "permission denied", "operation not permitted", "resource busy", "erofs"];
    let output = output.to_lowercase();
    ERRORS.iter().any(|error| output.contains(error))
}
