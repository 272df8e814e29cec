//! Which files an agent may read and edit unasked.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

/// Besides the CLIs' own files: what makes git, a shell, an editor, a build tool or dsh run code later without being asked.
pub const RUN_LATER: &[&str] = &[
    ".git",
    ".gitconfig",
    ".gitmodules",
    ".githooks",
    ".husky",
    ".pre-commit-config.yaml",
    "lefthook.yml",
    ".lefthook.yml",
    ".envrc",
    ".vscode",
    ".idea",
    ".devcontainer",
    ".devcontainer.json",
    ".dsh",
    "cordis.patch.yml",
    ".ssh",
    ".profile",
    ".bash_profile",
    ".bashrc",
    ".zprofile",
    ".zshenv",
    ".zshrc",
    ".npmrc",
    ".yarnrc",
    ".yarnrc.yml",
    ".pnpmfile.cjs",
    "bunfig.toml",
    ".cargo",
];

pub(super) fn holds_secrets(path: &str) -> bool {
    let name = Path::new(path).file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name == ".env" || (name.starts_with(".env.") && name != ".env.example")
}

/// Whether a write to `path` lands inside `workspace`, and in nothing that has a `guarded` name.
pub fn may_edit(path: &str, workspace: &Path, guarded: &[&str]) -> bool {
    // A CLI may expand these to a place that the text does not show.
    if path.trim() != path || path.starts_with(['~', '$', '%', '@']) || path.contains("://") {
        return false;
    }
    let Ok(real_workspace) = workspace.canonicalize() else { return false };
    let written = workspace.join(path);
    // Some CLIs fold `..` away before they open a file, and some leave it to the system, which follows links first.
    let folded = folded(&written);
    let is_ordinary = |path: &Path| is_ordinary(path, guarded);
    let inside = |path: &Path| {
        let target = resolved(path);
        target.is_some_and(|target| target.strip_prefix(&real_workspace).is_ok_and(is_ordinary))
    };
    inside(&written) && inside(&folded) && folded.strip_prefix(workspace).ok().is_none_or(is_ordinary)
}

/// Whether a path within the workspace names something whose content grants nothing and starts nothing.
pub(super) fn is_ordinary(path: &Path, guarded: &[&str]) -> bool {
    let mut folder = PathBuf::new();
    let is_guarded = |part: Component| {
        let part = part.as_os_str().to_string_lossy();
        // Windows ignores a trailing dot or space and a stream's name, and knows `.git` as `GIT~1` too.
        let name = part.split(':').next().unwrap_or_default().trim_end_matches(['.', ' ']);
        let is_guarded = (cfg!(windows) && name.contains('~')) || has_guarded_name(&folder, name.as_ref(), guarded);
        folder = name.into();
        is_guarded
    };
    path.components().next().is_some() && !path.components().any(is_guarded)
}

/// Whether `name` is guarded in `folder`. A guarded name such as `.github/hooks` says in which folders it is.
pub(super) fn has_guarded_name(folder: &Path, name: &OsStr, guarded: &[impl AsRef<str>]) -> bool {
    let is_in = |parent: &str| folder.file_name().is_some_and(|folder| folder.eq_ignore_ascii_case(parent));
    guarded.iter().any(|guarded| {
        let guarded = guarded.as_ref();
        let parts = guarded.len().checked_sub(name.len()).and_then(|at| guarded.split_at_checked(at));
        parts.is_some_and(|(start, end)| {
            name.eq_ignore_ascii_case(end) && (start.is_empty() || start.strip_suffix('/').is_some_and(is_in))
        })
    })
}

/// Where a tool's `path` leads from `workspace`, through `..` and links.
pub(super) fn target(path: &str, workspace: &Path) -> PathBuf {
    let folded = folded(&workspace.join(path));
    resolved(&folded).unwrap_or(folded)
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
