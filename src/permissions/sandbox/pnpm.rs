//! pnpm refuses a `node_modules` that came from a store at another path. So a command sees our store at the path of the
//! user's, and the two can take turns.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;

use super::caches::{PNPM_STORE, variable};

/// A folder of ours, and the path at which a command sees it.
pub struct Swap {
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    pub ours: PathBuf,
    pub seen_at: PathBuf,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Settings {
    store_dir: PathBuf,
}

/// `None` where pnpm is not in use.
pub fn swap(command: &Command, workspace: &Path, caches: &Path, home: &Path) -> Option<Swap> {
    let users = of_installed(workspace).or_else(|| configured(command, home))?;
    let names_pnpm = |arg: &OsStr| memchr::memmem::find(arg.as_encoded_bytes(), b"pnpm ").is_some();
    // Only a folder that exists can be mounted on.
    if !users.exists() && (command.get_args().any(names_pnpm) || workspace.join("pnpm-lock.yaml").exists()) {
        _ = fs::create_dir_all(&users);
    }
    users
        .canonicalize()
        .ok()
        .filter(|real| real.is_dir() && !real.starts_with(caches) && !workspace.starts_with(real))?;
    let ours = caches.join(PNPM_STORE.1);
    _ = fs::create_dir(&ours);
    ours.symlink_metadata().ok()?.is_dir().then_some(Swap { ours, seen_at: users })
}

/// A command can write the file that says this, so it only counts if it names a store that exists.
fn of_installed(workspace: &Path) -> Option<PathBuf> {
    let mut files = workspace.ancestors().map(|folder| folder.join("node_modules/.modules.yaml"));
    let text = super::git::text(&files.find(|file| file.exists())?)?;
    // The file lists every package, and parsing all of it would take milliseconds. It is YAML or indented JSON.
    let line = text.lines().find(|line| line.trim_start_matches([' ', '"']).starts_with("storeDir"))?;
    let versioned = yaml_serde::from_str::<Settings>(line.trim_end_matches(',')).ok()?.store_dir;
    let version = versioned.file_name()?.to_str()?.strip_prefix('v')?;
    let store = versioned.parent().filter(|store| store.is_absolute() && store.is_dir())?;
    let is_store = store.file_name()?.to_str()?.contains("store") || versioned.join("files").is_dir();
    (is_store && version.parse::<u8>().is_ok()).then(|| store.to_owned())
}

fn configured(command: &Command, home: &Path) -> Option<PathBuf> {
    let base = |name, usual| variable(command, name).unwrap_or_else(|| home.join(usual));
    let in_file = || {
        let text = fs::read_to_string(base("XDG_CONFIG_HOME", ".config").join("pnpm/config.yaml")).ok()?;
        Some(yaml_serde::from_str::<Settings>(&text).ok()?.store_dir)
    };
    let usual = || {
        variable(command, "PNPM_HOME")
            .unwrap_or_else(|| base("XDG_DATA_HOME", ".local/share").join("pnpm"))
            .join("store")
    };
    let store = variable(command, PNPM_STORE.0).or_else(in_file).unwrap_or_else(usual);
    Some(store.strip_prefix("~").map_or_else(|_| store.clone(), |rest| home.join(rest))).filter(|it| it.is_absolute())
}
