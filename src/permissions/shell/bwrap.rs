//! Codex starts each confined command through the first `bwrap` on its `PATH`. Its own sandbox can give neither a commit
//! nor the network without git's hooks and the host's sockets, so the stand-in takes the command out of that call.

use std::convert::Infallible;
use std::ffi::OsString;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::{fs, io};

use serde::Deserialize;

use super::UNREADABLE;
use crate::permissions::sandbox::Policy;

#[derive(Deserialize)]
struct Profile {
    file_system: FileSystem,
    network: String,
}

#[derive(Deserialize)]
struct FileSystem {
    entries: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    path: Place,
    access: String,
}

#[derive(Deserialize)]
struct Place {
    /// Absent for a pattern, and for a place that has a name, such as the workspace.
    path: Option<PathBuf>,
}

/// The program and arguments of the command in a call of `bwrap`, with Codex's writable folders added to `policy`.
/// `None` leaves the call to Codex's own sandbox: a probe, a file tool, or terms that `policy` cannot state.
pub fn command<'a>(args: &'a [OsString], policy: Option<&mut Policy>) -> Option<&'a [OsString]> {
    let inner = args.iter().position(|arg| arg == "--apply-seccomp-then-exec")?;
    let start = inner + args[inner..].iter().position(|arg| arg == "--")? + 1;
    let (options, command) = args.split_at(start);
    if command.get(1)?.to_string_lossy().starts_with("--codex-run-as") {
        return None;
    }
    let Some(policy) = policy else { return Some(command) };
    let profile = options.iter().skip_while(|arg| *arg != "--permission-profile").nth(1)?;
    let Profile { file_system: FileSystem { entries }, network } = serde_json::from_str(profile.to_str()?).ok()?;
    let is_ours = |entry: &Entry| entry.path.path.as_ref().is_some_and(|path| path.ends_with(UNREADABLE));
    let hides = entries.iter().any(|entry| !matches!(entry.access.as_str(), "read" | "write") && !is_ours(entry));
    let has_proxy = options.iter().any(|arg| arg == "--allow-network-for-proxy");
    let writable: Vec<_> = entries.into_iter().filter(|entry| entry.access == "write").collect();
    let was_granted_more = !policy.writes && (network != "restricted" || !writable.is_empty());
    if hides || has_proxy || was_granted_more {
        return None;
    }
    policy.writable.extend(writable.into_iter().filter_map(|entry| entry.path.path));
    Some(command)
}

/// The system's `bwrap`, or else the one that comes with Codex. `path` lacks the stand-in's folder.
pub fn real(path: &[PathBuf], writable: &[PathBuf]) -> Option<PathBuf> {
    let bundled = path.iter().filter(|folder| folder.ends_with("codex-path")).map(|it| it.join("../codex-resources"));
    // As Codex does, it passes over one that a command could have put there.
    let is_trusted = |folder: &&PathBuf| folder.is_absolute() && !writable.iter().any(|it| folder.starts_with(it));
    path.iter().filter(is_trusted).cloned().chain(bundled).map(|folder| folder.join("bwrap")).find(|it| it.is_file())
}

/// To guard a missing name, Codex has `bwrap` make an empty folder there. It leaves those while any other command of its own
/// runs, though ours do not use them.
pub fn run_real(mut bwrap: Command) -> io::Result<Infallible> {
    let args: Vec<_> = bwrap.get_args().take_while(|arg| *arg != "--").collect();
    let covered = args.windows(2).filter(|pair| pair[0] == "--tmpfs").map(|pair| Path::new(pair[1]));
    let missing: Vec<_> = covered.filter(|path| path.symlink_metadata().is_err()).map(Path::to_owned).collect();
    if missing.is_empty() {
        return Err(bwrap.exec());
    }
    // Codex gives it `--die-with-parent`, so it ends if this process is killed.
    let status = bwrap.status()?;
    missing.iter().for_each(|folder| _ = fs::remove_dir(folder));
    process::exit(status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or_default()))
}

/// Codex follows the link to our binary before it asks which options `bwrap` has, so only the caller shows who is meant.
pub fn is_asked_for_help(args: &[OsString]) -> bool {
    let caller = || fs::read(format!("/proc/{}/cmdline", nix::unistd::getppid())).unwrap_or_default();
    let is_codex = || caller().split(|byte| *byte == 0).nth(1) == Some(b"--sandbox-policy-cwd");
    args == ["--help"] && is_codex()
}
