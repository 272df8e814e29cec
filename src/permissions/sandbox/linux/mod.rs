//! Linux: a mount namespace gives each path its right, Landlock backs that up and closes the ways to other processes, and
//! seccomp closes what neither can.
//!
//! ```text
//! waiter ── command ── …      in the PID namespace of the agent's commands
//! init ── orphans             in the same, for as long as it has a process
//! ```

mod filter;
mod mounts;
mod namespaces;
mod ruleset;
mod waiter;

use std::fmt::Display;
use std::io;
use std::os::fd::RawFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use nix::errno::Errno;
use nix::libc;
use nix::sched::{CloneFlags, unshare};
use nix::sys::prctl;
use nix::sys::signal::Signal;

use self::ruleset::Landlock;
use super::enter::refuse;
use super::layout::Layout;
use super::pnpm::Swap;
use super::{Note, Policy};

/// With these root can still work on files that others own, and on its own processes: CAP_CHOWN, CAP_DAC_OVERRIDE, CAP_FOWNER,
/// CAP_FSETID, CAP_KILL, CAP_SETGID and CAP_SETUID.
const KEPT_CAPABILITIES: [libc::c_ulong; 7] = [0, 1, 3, 4, 5, 6, 7];

/// The process that starts `command` must have one thread.
pub fn confined(policy: &Policy, folder: &Path, swap: Option<Swap>, mut command: Command) -> io::Result<Command> {
    let (landlock, policy, folder) = (Landlock::of_kernel()?, policy.clone(), folder.to_owned());
    let enter = move || {
        enter(landlock, &policy, &folder, swap.as_ref()).unwrap_or_else(|error| refuse(&error));
        Ok(())
    };
    // SAFETY: with one thread, no lock is held at a fork, so the child may do anything.
    unsafe { command.pre_exec(enter) };
    Ok(command)
}

/// Returns in the process that is to become the command.
fn enter(landlock: Landlock, policy: &Policy, folder: &Path, swap: Option<&Swap>) -> io::Result<()> {
    let cwd = std::env::current_dir().doing("finding the working directory")?;
    // Landlock can keep signals within one command, but an agent's later command must be able to stop an earlier one's server.
    let has_own_pids = !policy.whole || !landlock.scopes_signals();
    let membership = namespaces::join(folder, has_own_pids, !policy.whole)?;
    // In the user namespace, no mode that a command has given its own folders keeps us from looking into them.
    let mut layout = Layout::new(policy, folder);
    let leads_group = nix::unistd::getpgrp() == nix::unistd::getpid();
    if has_own_pids {
        let private_folder = folder.parent().unwrap_or(folder);
        let note = |path: &Path| Note::Removed.add(&policy.workspace, private_folder, &path.to_string_lossy());
        waiter::fork_command(membership, &layout.absent, note)?;
    }

    unshare(CloneFlags::CLONE_NEWNS).doing("making a mount namespace")?;
    if !policy.writes && !policy.whole {
        namespaces::leave_network()?;
    }
    let swapped = swap.and_then(|swap| Some((layout.open_swapped(&swap.seen_at)?, swap.ours.as_path())));
    mounts::arrange(&layout, swapped, has_own_pids)?;
    // The old working directory is on the mount that is now covered.
    std::env::set_current_dir(&cwd).doing(cwd.display())?;
    drop_capabilities()?;
    landlock.restrict(&layout)?;
    filter::install(landlock.scopes_sockets(), leads_group)?;
    close_range(3, RawFd::MAX, libc::CLOSE_RANGE_CLOEXEC)?;
    if has_own_pids {
        prctl::set_pdeathsig(Signal::SIGKILL)?;
    }
    Ok(())
}

/// Any other user loses all at `exec`, and root all that is dropped here.
fn drop_capabilities() -> io::Result<()> {
    for capability in (0..).filter(|capability| !KEPT_CAPABILITIES.contains(capability)) {
        // SAFETY: the call takes numbers only.
        match Errno::result(unsafe { libc::prctl(libc::PR_CAPBSET_DROP, capability, 0, 0, 0) }) {
            Ok(_) => {}
            Err(Errno::EINVAL) => break,
            Err(error) => return Err(error).doing("dropping capabilities"),
        }
    }
    Ok(())
}

fn close_range(first: RawFd, last: RawFd, flags: libc::c_uint) -> io::Result<()> {
    // SAFETY: the call takes numbers only. Those who close with it never again use what they had open.
    let result = unsafe { libc::syscall(libc::SYS_close_range, first, last, flags) };
    Errno::result(result).map(drop).doing("closing descriptors")
}

/// Closes every descriptor but `kept`, which is in order.
fn close_all_but(kept: &[RawFd]) {
    let mut first = 0;
    for fd in kept {
        // An empty range is an error.
        _ = close_range(first, fd - 1, 0);
        first = fd + 1;
    }
    _ = close_range(first, RawFd::MAX, 0);
}

trait Doing<T> {
    /// Names the step that failed.
    fn doing(self, step: impl Display) -> io::Result<T>;
}

impl<T, E: Into<io::Error>> Doing<T> for Result<T, E> {
    fn doing(self, step: impl Display) -> io::Result<T> {
        self.map_err(|error| io::Error::other(format!("{step}: {}", error.into())))
    }
}
