//! The ways into the sandbox: in place of this process, or as the keeper's child.

use std::fs;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use super::home::Lease;
#[cfg(target_os = "linux")]
use super::linux as backend;
#[cfg(target_os = "macos")]
use super::seatbelt as backend;
use super::tracked::{Outcome, Tracked};
use super::{Policy, TEMP, caches, pnpm, proof};

/// `dsh-supervisor confine FOLDER POLICY PROGRAM ARGUMENT...`, with the policy as JSON.
pub(super) const CONFINE: &str = "confine";
/// The exit codes with which a shell says that a command could not be run, and that it was not found.
const NOT_RUN: i32 = 126;
const NOT_FOUND: i32 = 127;

/// If this process was started to confine a command, or as the proof's command, does that and exits.
pub fn exec_if_asked() {
    let mut args = std::env::args_os().skip(1);
    match (args.next(), args.next(), args.next(), args.next()) {
        (Some(verb), Some(folder), Some(policy), Some(program)) if verb == CONFINE => {
            let policy =
                serde_json::from_slice(policy.as_encoded_bytes()).unwrap_or_else(|error| refuse(&error.into()));
            let mut command = Command::new(program);
            command.args(args);
            exec(&policy, folder.as_ref(), command)
        }
        (Some(verb), Some(scratch), Some(host), None) if verb == proof::ATTEMPT => {
            proof::attempt(scratch.as_ref(), &host)
        }
        _ => {}
    }
}

/// Runs `command` in the sandbox in place of this process, which must have one thread. Where that cannot be done, it says
/// why and exits. `folder` holds the agent's private files, and its parent those of every agent.
pub fn exec(policy: &Policy, folder: &Path, command: Command) -> ! {
    let mut command = confined(policy, folder, command).unwrap_or_else(|error| refuse(&error));
    let error = command.exec();
    eprintln!("dsh-supervisor: {}: {error}", command.get_program().display());
    std::process::exit(if error.kind() == io::ErrorKind::NotFound { NOT_FOUND } else { NOT_RUN })
}

/// For the keeper: `command` as it starts under `policy`, which is JSON, and what to hold until its tree is gone.
pub fn confine_agent(policy: &str, folder: &Path, command: Command) -> io::Result<(Command, Vec<Lease>)> {
    let policy: Policy = serde_json::from_str(policy)?;
    let leases = policy.agent_folders.iter().filter_map(|path| Lease::take(path)).collect();
    let (binary, private_folder) = (std::env::current_exe()?, folder.parent().unwrap_or(folder));
    Tracked::of(&policy, private_folder, &binary).before_command(&mut Outcome::default());
    Ok((confined(&policy, folder, command)?, leases))
}

fn confined(policy: &Policy, folder: &Path, mut command: Command) -> io::Result<Command> {
    let temp = folder.join(TEMP);
    fs::create_dir_all(&temp)?;
    if !policy.writes {
        command.env("TMPDIR", &temp);
    }
    let shared = policy.caches.as_deref().filter(|caches| policy.writes && fs::create_dir_all(caches).is_ok());
    // Only Linux can show one folder in the place of another.
    let swap = shared.zip(policy.home.as_deref()).filter(|_| cfg!(target_os = "linux"));
    let swap = swap.and_then(|(caches, home)| pnpm::swap(&command, &policy.workspace, caches, home));
    // A command without the network can only use what the user's own caches hold already.
    if policy.writes || policy.whole {
        caches::redirect(&mut command, shared.unwrap_or(&temp), policy.home.as_deref());
    }
    command.envs(swap.iter().map(|swap| (caches::PNPM_STORE.0, &swap.seen_at)));
    backend::confined(policy, folder, swap, command)
}

/// Ends the process that was to become the command.
pub(super) fn refuse(error: &io::Error) -> ! {
    eprintln!("{}{error}", proof::REFUSAL);
    std::process::exit(NOT_RUN)
}
