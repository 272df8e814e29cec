//! Linux: orphans come to the keeper, and `/proc` describes them.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::BorrowedFd;
use std::time::Duration;

use nix::libc;
use nix::sys::prctl;
use nix::sys::signal::Signal;
use nix::unistd::{Pid, SysconfVar, sysconf};

use super::lifeline::KEEPER_NAME;
use super::tracker::{Process, Tracker};

pub const HAS_SUBREAPER: bool = true;
pub const OPEN_DESCRIPTORS: &str = "/proc/self/fd";

pub fn become_keeper() -> io::Result<()> {
    prctl::set_name(KEEPER_NAME)?;
    prctl::set_child_subreaper(true)?;
    // Wakes a stopped keeper when the host dies, so that it sees the lifeline close.
    Ok(prctl::set_pdeathsig(Signal::SIGCONT)?)
}

/// Nothing to do on Linux: as a subreaper the keeper inherits every orphan, so it need not follow forks.
pub struct Forks;

impl Forks {
    pub fn new() -> io::Result<Self> {
        Ok(Self)
    }

    pub fn fd(&self) -> Option<BorrowedFd<'_>> {
        None
    }

    pub fn follow(&mut self, _tracker: &mut Tracker) -> usize {
        0
    }
}

/// Before a long sleep, gives back freed memory and the pages of the program that starting up has touched.
pub fn shrink() {
    unsafe extern "C" fn unmap_code(program: *mut libc::dl_phdr_info, _: usize, _: *mut libc::c_void) -> libc::c_int {
        let page = page_size();
        // SAFETY: the loader describes a loaded object. Pages that are never written come back from its file unchanged.
        unsafe {
            let segments = std::slice::from_raw_parts((*program).dlpi_phdr, (*program).dlpi_phnum.into());
            for segment in segments.iter().filter(|it| it.p_type == libc::PT_LOAD && it.p_flags & libc::PF_W == 0) {
                let start = ((*program).dlpi_addr + segment.p_vaddr) as usize;
                let whole_pages = start.next_multiple_of(page)..(start + segment.p_memsz as usize) / page * page;
                libc::madvise(whole_pages.start as *mut _, whole_pages.len(), libc::MADV_DONTNEED);
            }
        }
        // Stop after the first object, which is the program. The pages of libraries are shared with other processes
        // anyway.
        1
    }
    // SAFETY: neither call has preconditions.
    unsafe {
        #[cfg(target_env = "gnu")]
        libc::malloc_trim(0);
        libc::dl_iterate_phdr(Some(unmap_code), std::ptr::null_mut());
    }
}

/// The kernel's MAX_ARG_STRLEN, less the closing NUL.
pub fn longest_argument() -> usize {
    32 * page_size() - 1
}

fn page_size() -> usize {
    sysconf(SysconfVar::PAGE_SIZE).ok().flatten().map_or(4096, |size| size as usize)
}

/// Time since boot.
pub fn now() -> Duration {
    let uptime = fs::read_to_string("/proc/uptime").unwrap_or_default();
    Duration::from_secs_f64(uptime.split(' ').next().and_then(|seconds| seconds.parse().ok()).unwrap_or_default())
}

pub fn processes() -> Vec<Process> {
    let ticks_per_second = sysconf(SysconfVar::CLK_TCK).ok().flatten().map_or(100, |ticks| ticks as u32);
    let mut stat = [0; 1024];
    let read = |entry: fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?);
        let length = File::open(format!("/proc/{pid}/stat")).ok()?.read(&mut stat).ok()?;
        parse_stat(pid, &String::from_utf8_lossy(&stat[..length]), ticks_per_second)
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect()
}

/// The fields are those of proc_pid_stat(5). The name may hold spaces and brackets.
fn parse_stat(pid: Pid, stat: &str, ticks_per_second: u32) -> Option<Process> {
    let (name, rest) = stat.split_once('(')?.1.rsplit_once(") ")?;
    let fields: Vec<&str> = rest.splitn(21, ' ').collect();
    let &[state, parent, group, session, .., threads, _, started, _] = fields.as_slice() else { return None };
    let id = |field: &str| field.parse().ok().map(Pid::from_raw);
    Some(Process {
        pid,
        parent: id(parent)?,
        group: id(group)?,
        session: id(session)?,
        started: Duration::from_secs(started.parse().ok()?) / ticks_per_second,
        name: name.to_owned(),
        // A process whose first thread has ended also shows as Z.
        zombie: matches!(state, "Z" | "X") && matches!(threads, "0" | "1"),
    })
}

pub fn environment(pid: Pid) -> Vec<u8> {
    fs::read(format!("/proc/{pid}/environ")).unwrap_or_default()
}

/// Its proportional set size. A process that forbids tracing shows only its resident size.
pub fn memory_bytes(pid: Pid) -> u64 {
    let kibibytes = |file: &str, field: &str| {
        let text = fs::read_to_string(format!("/proc/{pid}/{file}")).ok()?;
        text.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().next()?.parse::<u64>().ok())
    };
    kibibytes("smaps_rollup", "Pss:").or_else(|| kibibytes("status", "VmRSS:")).unwrap_or(0) << 10
}
