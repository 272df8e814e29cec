//! The user, PID and IPC namespaces that an agent's commands share, and the init process that holds them.
//!
//! File locks in the agent's private folder say whether they exist and who is in them, so no server has to.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::path::Path;

use nix::errno::Errno;
use nix::libc;
use nix::sched::{CloneFlags, setns, unshare};
use nix::sys::prctl;
use nix::sys::signal::{SigHandler, SigSet, Signal, signal};
use nix::sys::socket::{AddressFamily, SockFlag, SockType, socket};
use nix::sys::wait::{WaitStatus, wait, waitpid};
use nix::unistd::{ForkResult, Pid, fork, getegid, geteuid, setsid};

use super::{Doing, close_all_but};
use crate::permissions::sandbox::enter::refuse;
use crate::process::SANDBOX_INIT;

/// Holds init's process id, and is locked while init lives.
const INIT: &str = "sandbox-init";
/// Each running command has a shared lock on it.
const MEMBERS: &str = "sandbox-members";

/// Moves this process into the agent's namespaces, which are made if none exist. They last at least as long as the result is
/// open. With `has_own_pids`, its children get the PID namespace too. `is_detached` is for a new init's session.
pub fn join(folder: &Path, has_own_pids: bool, is_detached: bool) -> io::Result<File> {
    let mut kinds = CloneFlags::CLONE_NEWUSER | CloneFlags::CLONE_NEWIPC;
    kinds.set(CloneFlags::CLONE_NEWPID, has_own_pids);
    // SAFETY: no handler is installed. If the signal were ignored, no child could be waited for.
    unsafe { signal(Signal::SIGCHLD, SigHandler::SigDfl) }?;
    let membership = open(folder, MEMBERS)?;
    membership.lock_shared()?;
    let turn = File::open(folder)?;
    turn.lock()?;
    let record = open(folder, INIT)?;
    if record.try_lock().is_ok() {
        start_init(folder, record, kinds, is_detached)?;
    }
    let init: libc::pid_t = fs::read_to_string(folder.join(INIT))?.parse().map_err(io::Error::other)?;
    // SAFETY: the call takes numbers only, and gives a new descriptor.
    let init = unsafe { OwnedFd::from_raw_fd(Errno::result(libc::syscall(libc::SYS_pidfd_open, init, 0))? as _) };
    setns(init, kinds).doing(format_args!("entering a user namespace{}", hint()))?;
    turn.unlock()?;
    Ok(membership)
}

fn open(folder: &Path, name: &str) -> io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(false).open(folder.join(name)).doing(folder.display())
}

/// Goes through a child that exits, so that init does not end with the command that happened to come first.
fn start_init(folder: &Path, mut record: File, kinds: CloneFlags, is_detached: bool) -> io::Result<()> {
    // SAFETY: this process has one thread.
    if let ForkResult::Parent { child } = unsafe { fork() }.doing("starting a process")? {
        return match waitpid(child, None)? {
            WaitStatus::Exited(_, 0) => Ok(()),
            // It has said why.
            WaitStatus::Exited(_, code) => std::process::exit(code),
            other => Err(io::Error::other(format!("making the namespaces ended with {other:?}"))),
        };
    }
    let mut start = || {
        let members = open(folder, MEMBERS)?;
        if is_detached {
            setsid()?;
        }
        // SAFETY: with no stack given this is a fork, of a process with one thread.
        let init = unsafe { libc::syscall(libc::SYS_clone, kinds.bits() | libc::SIGCHLD, 0, 0, 0, 0) };
        match Errno::result(init).doing(format_args!("making a user namespace{}", hint()))? {
            0 => be_init(&record, &members),
            init => {
                record.set_len(0)?;
                write!(record, "{init}")?;
                map_ids(Pid::from_raw(init as _)).doing(format_args!("setting up a user namespace{}", hint()))
            }
        }
    };
    start().unwrap_or_else(|error| refuse(&error));
    // SAFETY: it ends the process, with none of the parent's clean-up.
    unsafe { libc::_exit(0) }
}

/// Exits when no command runs and none has left a process behind. Its exit would kill them, so it ignores all signals.
fn be_init(record: &File, members: &File) -> ! {
    let mut kept = [record.as_raw_fd(), members.as_raw_fd()];
    kept.sort_unstable();
    close_all_but(&kept);
    _ = (
        prctl::set_name(SANDBOX_INIT),
        forget_arguments(),
        std::env::set_current_dir("/"),
        SigSet::all().thread_block(),
    );
    // SAFETY: no handler is installed. The kernel now reaps the orphans, and `wait` returns once there are none.
    _ = unsafe { signal(Signal::SIGCHLD, SigHandler::SigIgn) };
    while members.lock().is_ok() && waitpid(None, Some(nix::sys::wait::WaitPidFlag::WNOHANG)) != Err(Errno::ECHILD) {
        _ = (members.unlock(), wait());
    }
    // Before `members` is let go, so that the next command does not join namespaces that are ending.
    _ = record.unlock();
    // SAFETY: it ends the process, with none of the parent's clean-up.
    unsafe { libc::_exit(0) }
}

/// They hold the first command's text, so a search for that command with `pgrep -f` would find init.
fn forget_arguments() -> Option<()> {
    /// Counted from the field after the name, in proc_pid_stat(5).
    const ARG_START: usize = 45;
    let stat = fs::read_to_string("/proc/self/stat").ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ').skip(ARG_START).map(str::parse::<usize>);
    let (start, end) = (fields.next()?.ok().filter(|start| *start > 0)?, fields.next()?.ok()?);
    // SAFETY: the kernel says that the arguments are there, on this process's stack, and init never reads them.
    unsafe { std::ptr::with_exposed_provenance_mut::<u8>(start).write_bytes(0, end.checked_sub(start)?) };
    Some(())
}

/// Every id stays what it is. Only root may map more than its own, and needs them to work on the files of others.
fn map_ids(init: Pid) -> io::Result<()> {
    for (map, own) in [("uid_map", geteuid().as_raw()), ("gid_map", getegid().as_raw())] {
        let file = format!("/proc/{init}/{map}");
        let range = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
            [first, _, count] => format!("{first} {first} {count}\n"),
            _ => String::new(),
        };
        let all =
            || fs::read_to_string(format!("/proc/self/{map}")).map(|map| map.lines().map(range).collect::<String>());
        if !geteuid().is_root() || all().and_then(|all| fs::write(&file, all)).is_err() {
            fs::write(format!("/proc/{init}/setgroups"), "deny")?;
            fs::write(&file, format!("{own} {own} 1"))?;
        }
    }
    Ok(())
}

/// The setting that keeps user namespaces from us, in brackets, if one does.
pub fn hint() -> impl std::fmt::Display {
    const SETTINGS: [(&str, &str); 3] = [
        ("kernel.apparmor_restrict_unprivileged_userns", "1"),
        ("kernel.unprivileged_userns_clone", "0"),
        ("user.max_user_namespaces", "0"),
    ];
    std::fmt::from_fn(|out| {
        let is_set = |(name, value): &&(&str, &str)| {
            fs::read_to_string(format!("/proc/sys/{}", name.replace('.', "/"))).is_ok_and(|now| now.trim() == *value)
        };
        SETTINGS.iter().find(is_set).map_or(Ok(()), |(name, value)| write!(out, " ({name} is {value})"))
    })
}

/// Moves this process to a network that has only a loopback of its own, on which a test suite's servers still work.
pub fn leave_network() -> io::Result<()> {
    unshare(CloneFlags::CLONE_NEWNET).doing("making a network namespace")?;
    let socket = socket(AddressFamily::Inet, SockType::Datagram, SockFlag::SOCK_CLOEXEC, None)?;
    // SAFETY: all zeros is a valid request, and it outlives the call.
    let result = unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
        libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &raw const request)
    };
    Errno::result(result).map(drop).doing("starting the loopback")
}
