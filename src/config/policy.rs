//! Decides the permission requests that a CLI passes on.

use std::path::{Component, Path, PathBuf};

use serde::Deserialize;

use super::preset::Preset;
use super::wishes::Access;
use crate::events::{Tool, ToolKind};
use crate::words::{Words, words};

/// Besides the CLIs' own files: what makes git, a shell, an editor or dsh run code later without being asked.
const RUN_LATER: &[&str] = &[
    ".git",
    ".gitconfig",
    ".gitmodules",
    ".githooks",
    ".husky",
    ".envrc",
    ".vscode",
    ".idea",
    ".dsh",
    "cordis.patch.yml",
    ".ssh",
    ".profile",
    ".bash_profile",
    ".bashrc",
    ".zprofile",
    ".zshenv",
    ".zshrc",
];

/// How much an agent may do unasked, from least to most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    Plan,
    ReadOnly,
    /// Reads, and what the user's own allow rules name.
    Ask,
    Write,
    Full,
}

impl Level {
    pub const OF_SESSION: [(&str, Self); 3] =
        [("read-only", Self::ReadOnly), ("workspace-write", Self::Write), ("danger-full-access", Self::Full)];
}

impl From<Access> for Level {
    fn from(access: Access) -> Self {
        match access {
            Access::ReadOnly => Self::ReadOnly,
            Access::WorkspaceWrite => Self::Write,
            Access::DangerFullAccess => Self::Full,
        }
    }
}

/// What set a policy's level.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Session,
    /// The session, which the route's `permissionMode` cannot override here.
    Cap,
    Route,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Policy {
    pub(super) route: String,
    pub(super) level: Level,
    pub(super) source: Source,
    pub(super) workspace: PathBuf,
    /// A throwaway session may do nothing.
    pub(super) denies_all: bool,
    /// A tool filter took away editing, which the CLI still offers.
    pub(super) denies_edits: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Allow,
    Ask,
    Deny,
}

impl Policy {
    pub fn judge(&self, tool: &Tool) -> Verdict {
        if self.denies_all || (self.denies_edits && tool.kind == ToolKind::Edit) {
            Verdict::Deny
        } else if self.level >= self.needed(tool) && !tool.needs_person {
            Verdict::Allow
        } else {
            Verdict::Ask
        }
    }

    /// One sentence that names the setting which would allow `tool`.
    pub fn how_to_allow(&self, tool: &Tool) -> Words {
        let name = &self.route;
        if self.judge(tool) == Verdict::Deny {
            return if self.denies_all {
                words!("This session has no tools.", "此会话没有任何工具。")
            } else {
                words!("The role's toolFilter denies it.", "角色的 toolFilter 禁用了它。")
            };
        }
        if tool.needs_person && self.level >= self.needed(tool) {
            return words!(
                "An `ask` rule or a hook of {name} asks for it; change that in the CLI's own settings.",
                "{name} 的 `ask` 规则或钩子要求确认；请在该 CLI 自身的设置中修改。"
            );
        }
        let access = if self.needed(tool) == Level::Full { "danger-full-access" } else { "workspace-write" };
        let session = words!("set the session's permissions to {access}", "将会话的权限设为 {access}");
        let route = words!(
            "set `permissionMode: {access}` on the route {name}",
            "在路由 {name} 上设置 `permissionMode: {access}`"
        );
        match self.source {
            Source::Cap if self.level == Level::Plan => words!(
                "To allow it, leave plan mode and {session}.",
                "如需允许，请退出计划模式，并{session}。",
                session
            ),
            Source::Cap => words!("To allow it, {session}.", "如需允许，请{session}。", session),
            Source::Session => {
                words!("To allow it, {session}, or {route}.", "如需允许，请{session}，或{route}。", session, route)
            }
            Source::Route => words!("To allow it, {route}.", "如需允许，请{route}。", route),
        }
    }

    /// The lowest level at which `tool` runs unasked.
    fn needed(&self, tool: &Tool) -> Level {
        let mut paths = tool.paths.iter().chain(tool.diffs.iter().map(|diff| &diff.path)).peekable();
        let named = paths.peek().is_some();
        match tool.kind {
            ToolKind::Read | ToolKind::Search if !paths.any(|path| holds_secrets(path)) => Level::Plan,
            ToolKind::Edit if named && paths.all(|path| self.may_edit(path)) => Level::Write,
            _ => Level::Full,
        }
    }

    fn may_edit(&self, path: &str) -> bool {
        // A CLI may expand these to a place that the text does not show.
        if path.trim() != path || path.starts_with(['~', '$', '%', '@']) || path.contains("://") {
            return false;
        }
        let Ok(workspace) = self.workspace.canonicalize() else { return false };
        let written = self.workspace.join(path);
        // Some CLIs fold `..` away before they open a file, and some leave it to the system, which follows links first.
        let folded = folded(&written);
        let inside = |path: &Path| {
            let target = resolved(path);
            target.is_some_and(|target| target.strip_prefix(&workspace).is_ok_and(is_ordinary))
        };
        inside(&written) && inside(&folded) && folded.strip_prefix(&self.workspace).ok().is_none_or(is_ordinary)
    }
}

/// The files and folders that an agent may not edit unasked, wherever they are in the workspace.
pub fn guarded_names() -> impl Iterator<Item = &'static str> {
    Preset::all().iter().flat_map(|preset| &preset.own_files).map(String::as_str).chain(RUN_LATER.iter().copied())
}

fn holds_secrets(path: &str) -> bool {
    let name = Path::new(path).file_name().unwrap_or_default().to_string_lossy();
    name == ".env" || (name.starts_with(".env.") && name != ".env.example")
}

/// Whether a path within the workspace names something whose content grants nothing and starts nothing.
fn is_ordinary(path: &Path) -> bool {
    let is_guarded = |part: Component| {
        let part = part.as_os_str().to_string_lossy();
        // Windows ignores a trailing dot or space and a stream's name, and knows `.git` as `GIT~1` too.
        let name = part.split(':').next().unwrap_or_default().trim_end_matches(['.', ' ']);
        (cfg!(windows) && name.contains('~')) || guarded_names().any(|guarded| guarded.eq_ignore_ascii_case(name))
    };
    path.components().next().is_some() && !path.components().any(is_guarded)
}

fn folded(path: &Path) -> PathBuf {
    let mut folded = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            folded.pop();
        } else {
            folded.push(part);
        }
    }
    folded
}

/// Where a write to `path` lands. `None` if that cannot be told: a dangling link, or `..` below a missing folder.
fn resolved(path: &Path) -> Option<PathBuf> {
    let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok())?;
    let missing = path.strip_prefix(existing).ok()?;
    let plain = missing.components().all(|part| matches!(part, Component::Normal(_)));
    Some(existing.canonicalize().ok()?.join(missing)).filter(|_| plain)
}
