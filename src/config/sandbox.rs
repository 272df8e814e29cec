//! A route's sandbox: its `writable` and `sandbox` fields, and the places on this machine that matter to it.

use std::path::{Path, PathBuf};

use super::HostEnv;
use super::fields::Fields;
use super::file::dsh_home;
use super::preset::GUARDED;
use super::route::Route;
use crate::common::isolation::Worktree;
use crate::common::words::{Words, words};
use crate::permissions::sandbox::{self, Policy};
use crate::process::{nonempty_variable, with_homes};

#[derive(Clone, PartialEq)]
pub(super) struct Sandbox {
    is_on: bool,
    pub(super) binary: PathBuf,
    /// Lacks the workspace, from which a relative `writable` counts.
    policy: Policy,
    config_file: PathBuf,
}

impl Sandbox {
    pub(super) fn read(fields: &mut Fields, host: &HostEnv) -> Self {
        let listed: Vec<_> = fields.list("writable").unwrap_or_default().into_iter().map(with_tilde).collect();
        if let Some(path) = listed.iter().find(|path| path.split('/').any(|part| part.starts_with('$'))) {
            let problem = words!(
                "has a variable in {path}, but only a leading ~ or $HOME is expanded",
                "的 {path} 中含有变量，但只有开头的 ~ 或 $HOME 会被展开"
            );
            fields.report("writable", problem);
        }
        let writable = with_homes(&listed, &host.env);
        if writable.iter().any(|path| path.trim().is_empty() || path.contains('\0')) {
            fields.report("writable", words!("takes a list of folders", "应填写文件夹的列表"));
        }
        let (home, dsh_home) = (host.home(), dsh_home(&host.env));
        let named = nonempty_variable(&host.env, "TMPDIR").map(PathBuf::from).filter(|path| path.is_absolute());
        let config_file = host.config_file();
        let own_settings = config_file.parent().map(Path::to_owned);
        let own_paths = host.own_paths.iter().filter_map(|path| std::path::absolute(path).ok());
        // A config file may be part of the repository, so it stays readable.
        let (own_files, own_folders): (Vec<_>, Vec<_>) = own_paths.partition(|path| path.is_file());
        let own_files = own_files.into_iter().filter(|file| !own_settings.iter().any(|it| file.starts_with(it)));
        let policy = Policy {
            writes: true,
            writable: writable.into_iter().map(PathBuf::from).collect(),
            temporary: [PathBuf::from("/tmp")].into_iter().chain(named).collect(),
            caches: Some(host.cache_dir()),
            hidden: [host.state_dir(), dsh_home.join("supervisor")]
                .into_iter()
                .chain(own_settings.clone())
                .chain(own_folders)
                .collect(),
            protected: [dsh_home, home.join(".config/git"), host.worktrees_dir()]
                .into_iter()
                .chain(own_files)
                .collect(),
            home: Some(home),
            ..Policy::default()
        };
        Self { is_on: fields.flag("sandbox").unwrap_or(true), binary: host.binary.clone(), policy, config_file }
    }

    /// Leaves open only what `other` leaves open too.
    pub(super) fn narrow_to(&mut self, other: &Self) {
        self.is_on |= other.is_on;
        let is_within = |path: &PathBuf, outer: &PathBuf| {
            path.strip_prefix(outer).is_ok_and(|rest| rest.iter().all(|part| part != ".."))
        };
        let (own, others) = (std::mem::take(&mut self.policy.writable), &other.policy.writable);
        let shared = own.iter().filter(|path| others.iter().any(|outer| is_within(path, outer)));
        let inner = others.iter().filter(|path| !own.contains(path) && own.iter().any(|outer| is_within(path, outer)));
        self.policy.writable = shared.chain(inner).cloned().collect();
    }

    /// Whether `path` is a file of the user's in the hidden folder of the config file, and not that file itself.
    pub(super) fn is_beside_config(&self, path: &Path) -> bool {
        let is_inside = self.config_file.parent().is_some_and(|folder| path.starts_with(folder));
        is_inside && *path != self.config_file && path.iter().all(|part| part != "..") && path.is_file()
    }
}

fn with_tilde(path: String) -> String {
    let rest = ["$HOME", "${HOME}"].iter().find_map(|home| path.strip_prefix(home));
    rest.filter(|rest| rest.is_empty() || rest.starts_with('/')).map(|rest| format!("~{rest}")).unwrap_or(path)
}

impl Route {
    /// Our binary, which sets the sandbox up.
    pub fn sandbox_binary(&self) -> &Path {
        &self.sandbox.binary
    }

    /// What a command of this route may do in `cwd` under `workspace-write`.
    pub fn sandbox_policy(&self, cwd: &Path) -> Policy {
        let policy = self.sandbox.policy.clone();
        Policy {
            workspace: cwd.to_owned(),
            writable: policy.writable.iter().map(|path| cwd.join(path)).collect(),
            guarded: GUARDED.iter().map(|name| (*name).to_owned()).collect(),
            ..policy
        }
    }

    /// The same in a worktree, where what `writable` names in the user's checkout stands for its copy.
    pub fn sandbox_policy_in(&self, cwd: &Path, worktree: Option<&Worktree>) -> Policy {
        let Some(worktree) = worktree else { return self.sandbox_policy(cwd) };
        let users = self.sandbox_policy(&worktree.users_path(cwd));
        let own = |path: &PathBuf| match worktree.own_folder(path) {
            // A slash at the end asks for the folder to be made.
            own if path.as_os_str().as_encoded_bytes().ends_with(b"/") => own.join(""),
            own => own,
        };
        Policy {
            workspace: cwd.to_owned(),
            writable: users.writable.iter().map(own).collect(),
            worktree: Some(worktree.top.clone()),
            origins: worktree.origins.clone(),
            ..users
        }
    }

    /// Why this route has no sandbox, if it has none. The first call in a process blocks for some milliseconds.
    pub fn sandbox_works(&self) -> Result<(), Words> {
        let name = &self.name;
        if self.sandbox.is_on {
            sandbox::proof(&self.sandbox.binary)
        } else {
            Err(words!("agents.{name}.sandbox is false", "agents.{name}.sandbox 为 false"))
        }
    }
}
