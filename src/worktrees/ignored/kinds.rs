//! Tells dependencies, caches and build folders from other ignored files.

use std::ffi::{OsStr, OsString};
use std::path::Path;

/// The folders that package managers fill. A Python environment is known by its content instead.
pub const DEPENDENCIES: &[&str] =
    &["node_modules", "vendor", "bower_components", "Pods", ".yarn", ".pnpm-store", ".terraform", "__pypackages__"];

/// What a tool makes again by itself when it is missing.
pub const CACHES: &[&str] = &[
    BYTECODE,
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".hypothesis",
    ".tox",
    ".nox",
    ".coverage",
    ".nyc_output",
    ".cache",
    ".eslintcache",
    ".parcel-cache",
    ".sass-cache",
    ".turbo",
    ".next",
    ".nx",
    ".angular",
    ".gradle",
    ".zig-cache",
    ".DS_Store",
];

/// Python takes these for current by the size and the second of a source file, which a relocated one can share.
pub const BYTECODE: &str = "__pycache__";
const CACHES_IN_NODE_MODULES: &[&str] = &[".cache", ".tmp", ".vite", ".vite-temp", ".vitest", ".astro"];
/// A copy of the first would name a process of the user's, and one of the second would hide that output is missing.
const CACHE_ENDINGS: &[&str] = &["pid", "tsbuildinfo"];
const ENVIRONMENT_MARKS: &[&str] = &["pyvenv.cfg", "conda-meta"];
/// Those of Cargo and others, CMake, Meson and Swift. Such a folder is bound to the path of its sources.
const BUILD_MARKS: &[&str] = &["CACHEDIR.TAG", "CMakeCache.txt", "meson-private", "workspace-state.json"];

fn is_among(name: &OsStr, names: &[&str]) -> bool {
    names.iter().any(|other| name == *other)
}

pub fn is_cache(path: &Path, in_dependency: bool) -> bool {
    let name = path.file_name().unwrap_or_default();
    if in_dependency {
        // A package may give its own files any name.
        return name == BYTECODE || (is_among(name, CACHES_IN_NODE_MODULES) && is_in(path, &["node_modules"]));
    }
    is_among(name, CACHES) || path.extension().is_some_and(|ending| is_among(ending, CACHE_ENDINGS))
}

pub fn has_dependency_name(path: &Path) -> bool {
    path.file_name().is_some_and(|name| is_among(name, DEPENDENCIES))
}

pub fn is_environment(content: &[OsString]) -> bool {
    content.iter().any(|name| is_among(name, ENVIRONMENT_MARKS))
}

pub fn is_build_folder(content: &[OsString]) -> bool {
    content.iter().any(|name| is_among(name, BUILD_MARKS))
}

/// Whether `folder` is another worktree of a repository, as those that Claude Code makes in `.claude/worktrees`.
pub fn is_linked_worktree(folder: &Path, content: &[OsString]) -> bool {
    let dot_git = || Some(folder.join(".git")).filter(|path| path.is_file());
    content.iter().any(|name| name == ".git")
        && dot_git().and_then(|path| std::fs::read_to_string(path).ok()).is_some_and(|it| it.contains("/worktrees/"))
}

/// Whether an installer may have written the checkout's path into this file of the folder `dependency`.
pub fn may_name_checkout(path: &Path, dependency: &Path) -> bool {
    let within = path.strip_prefix(dependency).unwrap_or(path);
    let depth = within.components().count();
    depth == 1
        || (depth == 2 && is_in(path, &["bin", "Scripts"]))
        || is_in(path, &[".bin", "site-packages"])
        || path.ends_with("direct_url.json")
}

/// `pnpm run` notes the time in a file, and `uv run` installs the project itself again. In a Python environment, every
/// other package or version brings new files.
pub fn is_rewritten_by_running(path: &Path, dependency: &Path) -> bool {
    !has_dependency_name(dependency)
        || path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".pnpm-workspace-state"))
}

fn is_in(path: &Path, folders: &[&str]) -> bool {
    path.parent().and_then(Path::file_name).is_some_and(|name| is_among(name, folders))
}
