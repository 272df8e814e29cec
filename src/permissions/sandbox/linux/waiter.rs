//! Only a child can enter a PID namespace. Its parent stays outside, and stands for it to whoever started the command.

use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use nix::libc;
use nix::sys::prctl;
use nix::sys::signal::Signal::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use nix::sys::signal::{SigSet, SigmaskHow, kill};
use nix::unistd::{ForkResult, Pid, fork};

use super::{Doing, close_all_but};

/// Returns in the child. The parent passes signals on, removes what the command has put at the `absent` paths, and ends as it did.
pub fn fork_command(membership: File, absent: &[PathBuf], note_removed: impl Fn(&Path)) -> io::Result<()> {
    let signals = SigSet::from_iter([SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2]);
    let before = signals.thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
    let configs: Vec<_> = absent.iter().map(|path| config_beside(path)).collect();
    // SAFETY: this process has one thread.
    let ForkResult::Parent { child } = unsafe { fork() }.doing("starting a process")? else {
        return Ok(before.thread_set_mask()?);
    };
    close_all_but(&[libc::STDERR_FILENO, membership.as_raw_fd()]);
    let status = wait_for(child, &signals);
    let planted = absent.iter().zip(configs).filter(|(path, config)| config_beside(path) == *config);
    for (path, _) in planted.filter(|(path, _)| fs::remove_file(path).is_ok()) {
        note_removed(path);
        eprintln!("dsh-supervisor: the sandbox removed {}, since git would take its settings from it.", path.display());
    }
    // SAFETY: the calls take numbers only, and end the process with none of the parent's clean-up.
    unsafe {
        if libc::WIFSIGNALED(status) {
            _ = prctl::set_dumpable(false);
            libc::signal(libc::WTERMSIG(status), libc::SIG_DFL);
            _ = SigSet::empty().thread_set_mask();
            libc::kill(libc::getpid(), libc::WTERMSIG(status));
        }
        libc::_exit(if libc::WIFEXITED(status) { libc::WEXITSTATUS(status) } else { 1 })
    }
}

/// The stamp of git's `config`, if `path` is the `config.worktree` beside it. git writes to the former before it makes the latter,
/// and only the user's git can.
fn config_beside(path: &Path) -> Option<SystemTime> {
    path.ends_with("config.worktree").then(|| path.with_extension("").metadata().ok()?.modified().ok())?
}

fn wait_for(child: Pid, signals: &SigSet) -> libc::c_int {
    let mut status = 0;
    // SAFETY: `status` is valid for writing. nix's wrapper loses a child that a real-time signal ended.
    while unsafe { libc::waitpid(child.as_raw(), &raw mut status, libc::WNOHANG) } == 0 {
        if let Some(signal) = signals.wait().ok().filter(|signal| *signal != SIGCHLD) {
            _ = kill(child, signal);
        }
    }
    status
}
