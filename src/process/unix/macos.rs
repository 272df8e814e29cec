//! macOS: orphans go to launchd, so the keeper notes each descendant as it is forked.

use std::collections::HashSet;
use std::ffi::CStr;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd};
use std::ptr::null_mut;
use std::time::{Duration, SystemTime};

use nix::libc;
use nix::sys::event::{EvFlags, EventFilter, FilterFlag, KEvent, Kqueue};
use nix::unistd::{Pid, SysconfVar, getsid, sysconf};

use super::tracker::{Process, Tracker};

pub const HAS_SUBREAPER: bool = false;
pub const OPEN_DESCRIPTORS: &str = "/dev/fd";

const AT_ONCE: Option<libc::timespec> = Some(libc::timespec { tv_sec: 0, tv_nsec: 0 });

/// macOS has no subreaper, and a process cannot change its name.
pub fn become_keeper() -> io::Result<()> {
    Ok(())
}

/// Wakes the keeper when a member of its tree forks or exits.
pub struct Forks {
    queue: Kqueue,
    followed: HashSet<(Pid, Duration)>,
}

impl Forks {
    pub fn new() -> io::Result<Self> {
        Ok(Self { queue: Kqueue::new()?, followed: HashSet::new() })
    }

    pub fn fd(&self) -> Option<BorrowedFd<'_>> {
        Some(self.queue.as_fd())
    }

    /// Shows `tracker` the processes of the moment, and counts the members that the keeper must wait for.
    pub fn follow(&mut self, tracker: &mut Tracker) -> usize {
        let event = |pid: Pid| {
            let (flags, notes) = (EvFlags::EV_ADD | EvFlags::EV_CLEAR, FilterFlag::NOTE_FORK | FilterFlag::NOTE_EXIT);
            KEvent::new(pid.as_raw() as usize, EventFilter::EVFILT_PROC, flags, notes, 0, 0)
        };
        let mut events = [event(Pid::this()); 32];
        while self.queue.kevent(&[], &mut events, AT_ONCE) == Ok(events.len()) {}

        let table = processes();
        let live = tracker.look(&table).into_iter().filter(|member| !member.zombie);
        let before = std::mem::replace(&mut self.followed, live.map(|member| (member.pid, member.started)).collect());
        let mut is_behind = false;
        for (pid, _) in self.followed.difference(&before) {
            _ = self.queue.kevent(&[event(*pid)], &mut [], AT_ONCE);
            is_behind = true;
        }
        if is_behind {
            // A new member may have forked before it was followed, so the keeper is woken for another look.
            let flags = EvFlags::EV_ADD | EvFlags::EV_ONESHOT;
            let again = KEvent::new(0, EventFilter::EVFILT_USER, flags, FilterFlag::NOTE_TRIGGER, 0, 0);
            _ = self.queue.kevent(&[again], &mut [], AT_ONCE);
        }
        self.followed.len()
    }
}

/// The allocator gives freed pages back by itself.
pub fn shrink() {}

/// Only the total is limited.
pub fn longest_argument() -> usize {
    sysconf(SysconfVar::ARG_MAX).ok().flatten().map_or(1 << 20, |size| size as usize)
}

/// Time since the epoch.
pub fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// This user's processes.
pub fn processes() -> Vec<Process> {
    // SAFETY: with no buffer, it only counts.
    let count = unsafe { libc::proc_listallpids(null_mut(), 0) };
    let mut pids: Vec<libc::pid_t> = vec![0; count.max(0) as usize + 256];
    // SAFETY: the size given is the buffer's.
    let count = unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), size_of_val(&*pids) as libc::c_int) };
    pids.into_iter().take(count.max(0) as usize).filter(|pid| *pid > 1).filter_map(describe).collect()
}

fn describe(pid: libc::pid_t) -> Option<Process> {
    let mut info = MaybeUninit::<libc::proc_bsdinfo>::zeroed();
    let size = size_of_val(&info) as libc::c_int;
    // SAFETY: the size given is the buffer's, and all zeroes is a valid value of it.
    let (written, info) = unsafe {
        (libc::proc_pidinfo(pid, libc::PROC_PIDTBSDINFO, 0, info.as_mut_ptr().cast(), size), info.assume_init())
    };
    let pid = (written == size).then_some(Pid::from_raw(pid))?;
    let name = info.pbi_name.map(|byte| byte as u8);
    Some(Process {
        pid,
        parent: Pid::from_raw(info.pbi_ppid.cast_signed()),
        group: Pid::from_raw(info.pbi_pgid.cast_signed()),
        session: getsid(Some(pid)).ok()?,
        started: Duration::from_secs(info.pbi_start_tvsec) + Duration::from_micros(info.pbi_start_tvusec),
        name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned(),
        zombie: info.pbi_status == libc::SZOMB,
    })
}

/// Its arguments, and its environment unless the system protects the program.
pub fn environment(pid: Pid) -> Vec<u8> {
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, pid.as_raw()];
    let mut bytes = vec![0_u8; longest_argument()];
    let mut size = bytes.len();
    // SAFETY: the sizes given are those of `name` and `bytes`.
    let result = unsafe { libc::sysctl(name.as_mut_ptr(), 3, bytes.as_mut_ptr().cast(), &raw mut size, null_mut(), 0) };
    bytes.truncate(if result == 0 { size } else { 0 });
    bytes
}

/// Its physical footprint, as Activity Monitor shows it.
pub fn memory_bytes(pid: Pid) -> u64 {
    let mut usage = MaybeUninit::<libc::rusage_info_v2>::zeroed();
    // SAFETY: the buffer has the type that the flavour asks for, and all zeroes is a valid value of it.
    unsafe {
        libc::proc_pid_rusage(pid.as_raw(), libc::RUSAGE_INFO_V2, usage.as_mut_ptr().cast());
        usage.assume_init().ri_phys_footprint
    }
}
