//! Runs a CLI's commands in the sandbox. The CLI is given our binary in place of its shell, or for Codex in place of
//! `bwrap`. That stand-in reads two files of the agent's private folder, which no confined command can see.

#[cfg(unix)]
mod bwrap;
#[cfg(unix)]
mod relay;
#[cfg(unix)]
mod script;
#[cfg(unix)]
mod stand_in;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

#[cfg(unix)]
pub use self::stand_in::stand_in_if_asked;
use super::sandbox;

/// An agent puts this ahead of a command to ask that it run outside the sandbox. Every CLI takes it for an unknown program,
/// and so asks, while its rules still see the command that follows.
const WAY_OUT: &str = "unconfined";

/// The programs that the stand-in can take the place of.
pub const NAMES: [&str; 6] = ["bash", "zsh", "sh", "dash", "ksh", "bwrap"];

/// The name of a file that does not exist. While Codex's profile denies reading anything, no rule of the user's takes a
/// command out of its sandbox. An approval still lets it write anywhere.
pub const UNREADABLE: &str = "dsh-supervisor-unreadable";

/// For a CLI that runs on Node: loaded into its process, it puts the stand-in first on the `PATH` that the CLI really has.
pub const PRELOAD: (&str, &str) = ("preload.cjs", include_str!("preload.cjs"));
/// The preload moves each file whose name ends so over the file without that ending, and then makes a file of this name.
pub const PROVED: &str = ".proved";

/// Whose way of calling a shell the stand-in must understand.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Cli {
    Claude,
    Codex,
    Gemini,
    Qwen,
    /// Also Kilo, its fork.
    Opencode,
    Copilot,
    Vibe,
}

impl Cli {
    /// It takes the first `bash` on its `PATH`, which a launcher or a version manager may have changed.
    pub fn needs_preload(self) -> bool {
        matches!(self, Self::Gemini | Self::Qwen)
    }
}

/// What holds for the life of a process.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StandIn {
    pub cli: Cli,
    /// The name under which the CLI calls it.
    pub name: String,
    /// The shell that the CLI would have used. Codex names its own in each call.
    pub shell: PathBuf,
    /// The folders in which a command could plant a program, at any access below full.
    pub writable: Vec<PathBuf>,
    /// Variables with which a confined command could act through the CLI.
    pub withheld: Vec<String>,
    /// False for a one-shot command.
    pub can_ask: bool,
}

impl StandIn {
    const FILE: &str = "stand-in.json";

    pub fn file(&self) -> (String, String) {
        (Self::FILE.to_owned(), serde_json::to_string(self).unwrap_or_default())
    }

    /// Whether the CLI will find it in `folder`. If it were gone, most would take another shell in silence.
    pub fn is_in_place(&self, folder: &Path) -> bool {
        folder.join(&self.name).is_file() && (!self.cli.needs_preload() || folder.join(PROVED).exists())
    }
}

/// What holds for the next command.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Orders {
    /// Absent with full access.
    pub sandbox: Option<sandbox::Policy>,
    pub approvals: Vec<Approval>,
}

/// A person's leave for one run of one command outside the sandbox.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Approval {
    /// The stand-in spends it by making a file of this name.
    pub id: String,
    /// The CLI's id of the tool call.
    pub call: String,
    pub command: String,
    pub folder: PathBuf,
}

impl Orders {
    const FILE: &str = "orders.json";

    pub fn file(&self) -> (String, String) {
        (Self::FILE.to_owned(), serde_json::to_string(self).unwrap_or_default())
    }

    /// False while the keeper has yet to write the first orders, which would overwrite these. Without any, no command runs.
    pub fn give(&self, folder: &Path) -> io::Result<bool> {
        let (name, text) = self.file();
        let (file, draft) = (folder.join(name), folder.join("orders.draft"));
        if !file.metadata().is_ok_and(|file| file.len() > 0) {
            return Ok(false);
        }
        fs::write(&draft, text)?;
        fs::rename(draft, file).map(|()| true)
    }
}

pub fn asks_to_leave(command: &str) -> bool {
    let rest = command.trim_start().strip_prefix(WAY_OUT);
    rest.is_some_and(|rest| rest.trim_start_matches(' ').starts_with([';', '&', '\n']))
}
