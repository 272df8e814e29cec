//! The variables that would lead a worktree's commands back to the caller's code.

use std::env::{join_paths, split_paths};
use std::io;
use std::path::{Path, PathBuf};

use super::Ignored;
use crate::process::{Env, variable};

const PYTHON_PATH: &str = "PYTHONPATH";
/// Each holds a path, or a list of them, at which a tool looks for a project's code or puts what it builds.
const PATHS: &[&str] = &[
    "PATH",
    "PWD",
    PYTHON_PATH,
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "UV_PROJECT",
    "UV_PROJECT_ENVIRONMENT",
    "NODE_PATH",
    "INIT_CWD",
    "npm_config_local_prefix",
    "GOPATH",
    "GOBIN",
    "GOWORK",
    "GEM_HOME",
    "GEM_PATH",
    "BUNDLE_GEMFILE",
    "BUNDLE_PATH",
    "RUBYLIB",
    "PERL5LIB",
    "CLASSPATH",
    "CARGO_TARGET_DIR",
];
/// Of those, the ones that name a folder which the tool makes.
const MADE: &[&str] = &["CARGO_TARGET_DIR", "UV_PROJECT_ENVIRONMENT", "GOBIN", "BUNDLE_PATH"];
const HOOK: &str = include_str!("sitecustomize.py");
/// Tells the hook the worktree and its origins, as a JSON list.
const CHECKOUTS: &str = "DSH_SUPERVISOR_CHECKOUTS";

impl Ignored<'_> {
    fn hook_folder(&self) -> PathBuf {
        self.state.join("python")
    }

    pub(super) fn write_python_hook(&self) -> io::Result<()> {
        let file = self.hook_folder().join("sitecustomize.py");
        if std::fs::read(&file).is_ok_and(|text| text == HOOK.as_bytes()) {
            return Ok(());
        }
        std::fs::create_dir_all(self.hook_folder())?;
        std::fs::write(file, HOOK)
    }

    /// The variables to set on top of `env`. `origins` are the checkouts that the worktree stands in for: the caller's, and the
    /// user's own if the caller is in a worktree too.
    pub fn environment(&self, origins: &[&Path], env: &Env) -> Env {
        let mut changes = Env::new();
        for name in PATHS {
            let given: Vec<_> = variable(env, name).map(split_paths).into_iter().flatten().collect();
            let moved = |path: &PathBuf| {
                let real = path.canonicalize().ok().filter(|_| path.is_absolute());
                let inside = [Some(path), real.as_ref()].into_iter().flatten().find_map(|path| {
                    origins.iter().find_map(|origin| path.strip_prefix(origin).ok()).filter(|it| !it.starts_with(".."))
                });
                let moved = inside.map(|inside| self.worktree.join(inside).components().collect::<PathBuf>());
                // An environment that was left out still works where it is, by way of the hook.
                moved.filter(|moved| MADE.contains(name) || moved.exists()).unwrap_or_else(|| path.clone())
            };
            let hook = (*name == PYTHON_PATH).then(|| self.hook_folder());
            let paths: Vec<_> = hook.into_iter().chain(given.iter().map(moved)).collect();
            let value = join_paths(&paths).ok().and_then(|value| value.into_string().ok()).filter(|_| paths != given);
            // Windows spells `PATH` as `Path`.
            let spelled = env.keys().find(|other| cfg!(windows) && other.eq_ignore_ascii_case(name));
            changes.extend(value.map(|value| (spelled.map_or(*name, String::as_str).to_owned(), value)));
        }
        let checkouts: Vec<_> = [self.worktree].into_iter().chain(origins.iter().copied()).collect();
        changes.extend(serde_json::to_string(&checkouts).ok().map(|value| (CHECKOUTS.to_owned(), value)));
        changes
    }
}
