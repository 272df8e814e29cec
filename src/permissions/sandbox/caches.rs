//! Caches of our own for package managers, so that a command cannot poison those that the user's own commands trust.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use nix::fcntl::{OFlag, open};
use nix::sys::stat::Mode;
use nix::unistd::symlinkat;

const CARGO_HOME: &str = "CARGO_HOME";
const CARGO: &str = "cargo";
pub const PNPM_STORE: (&str, &str) = ("pnpm_config_store_dir", "pnpm-store");
const RUNTIME: &str = "run";
/// Each variable, and its folder among the caches.
const VARIABLES: [(&str, &str); 15] = [
    ("npm_config_cache", "npm"),
    ("npm_package_config_node_gyp_devdir", "node-gyp"),
    PNPM_STORE,
    ("pnpm_config_cache_dir", "pnpm-cache"),
    ("pnpm_config_state_dir", "pnpm-state"),
    // pnpm locks its store there.
    ("XDG_RUNTIME_DIR", RUNTIME),
    ("YARN_CACHE_FOLDER", "yarn"),
    ("YARN_GLOBAL_FOLDER", "yarn-berry"),
    ("BUN_INSTALL_CACHE_DIR", "bun"),
    ("PIP_CACHE_DIR", "pip"),
    ("UV_CACHE_DIR", "uv"),
    ("POETRY_CACHE_DIR", "poetry"),
    ("GOCACHE", "go-build"),
    ("GOMODCACHE", "go-mod"),
    (CARGO_HOME, CARGO),
];

/// The names of the variables that the sandbox may set for a command.
pub fn variables() -> impl Iterator<Item = &'static str> {
    VARIABLES.into_iter().map(|(name, _)| name).chain(["TMPDIR"])
}

/// The value that `command` would get, unless that is empty.
pub fn variable(command: &Command, name: &str) -> Option<PathBuf> {
    let given = command.get_envs().find(|(other, _)| *other == name).map(|(_, value)| value.map(Into::into));
    given.unwrap_or_else(|| std::env::var_os(name)).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub fn redirect(command: &mut Command, caches: &Path, home: Option<&Path>) {
    if let Some(users) = variable(command, CARGO_HOME).or_else(|| home.map(|home| home.join(".cargo"))) {
        link_cargo_settings(&users, &caches.join(CARGO));
    }
    _ = DirBuilder::new().mode(0o700).create(caches.join(RUNTIME));
    // npm reads its variables in either case.
    command.env_remove("NPM_CONFIG_CACHE").envs(VARIABLES.map(|(name, folder)| (name, caches.join(folder))));
}

/// Cargo keeps its settings, such as a registry's mirror, in the folder of its cache.
fn link_cargo_settings(users: &Path, ours: &Path) {
    for name in ["config.toml", "config", "credentials.toml"] {
        let (original, link) = (users.join(name), ours.join(name));
        if !original.exists() || link.symlink_metadata().is_ok() {
            continue;
        }
        _ = std::fs::create_dir(ours);
        // This runs unconfined, and an earlier command may have put a link in the folder's place.
        if let Ok(folder) = open(ours, OFlag::O_DIRECTORY | OFlag::O_NOFOLLOW | OFlag::O_CLOEXEC, Mode::empty()) {
            _ = symlinkat(&original, folder, name);
        }
    }
}
