//! Landlock. Beside the rules below, it keeps a process from mounting, and from tracing or reading one outside its sandbox.

use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::Path;

use landlock::{
    ABI, Access, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, PathFd, Ruleset, RulesetAttr,
    RulesetCreatedAttr, RulesetError, Scope,
};
use nix::errno::Errno;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::libc;
use nix::sys::stat::{SFlag, fstat};

use super::Doing;
use super::mounts::{DEVICES, NEW_TERMINAL, SHARED_MEMORY, TERMINALS, has_own_memory};
use crate::permissions::sandbox::layout::{Layout, Right};

/// The flag with which `landlock_create_ruleset` gives the kernel's version of Landlock.
const VERSION: libc::c_uint = 1;

/// What a kernel's Landlock lacks, a PID namespace or the seccomp filter makes up for.
#[derive(Clone, Copy)]
pub struct Landlock(ABI);

impl Landlock {
    pub fn of_kernel() -> io::Result<Self> {
        // SAFETY: with this flag the call reads no memory.
        let version = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, VERSION) };
        match Errno::result(version).doing("Landlock is missing from this kernel, or switched off")? {
            // The first version lets no file move to another folder.
            ..2 => {
                Err(io::Error::other("this kernel's Landlock is too old; that of Linux 5.19 is the oldest that serves"))
            }
            version => Ok(Self(ABI::from(version.min(9) as i32))),
        }
    }

    pub fn scopes_signals(self) -> bool {
        self.0 >= ABI::V6
    }

    /// Whether it can tell a command's own Unix sockets from the host's, by path as well as by abstract name.
    pub fn scopes_sockets(self) -> bool {
        self.0 >= ABI::V9
    }

    pub fn restrict(self, layout: &Layout) -> io::Result<()> {
        self.try_restrict(layout).map_err(|error| io::Error::other(format!("Landlock: {error}")))
    }

    fn try_restrict(self, layout: &Layout) -> Result<(), RulesetError> {
        // Only harmless devices can be opened at all, so their `ioctl` needs no rule.
        let handled = AccessFs::from_write(self.0) & !AccessFs::IoctlDev;
        let writing = handled & !(AccessFs::ResolveUnix | AccessFs::MakeChar | AccessFs::MakeBlock);
        let mut ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement).handle_access(handled)?;
        if self.scopes_signals() {
            // The commands of one agent may signal each other, and their PID namespace holds nobody else.
            let is_among_own = nix::unistd::getppid().as_raw() == 0;
            ruleset =
                ruleset.scope(if is_among_own { Scope::AbstractUnixSocket.into() } else { Scope::from_all(self.0) })?;
        }
        let mut ruleset = ruleset.create()?;
        let mut allow = |fd: BorrowedFd, rights: BitFlags<AccessFs>| {
            let rights = if kind(fd) == SFlag::S_IFDIR { rights } else { rights & AccessFs::from_file(self.0) };
            (&mut ruleset).add_rule(PathBeneath::new(fd, rights)).map(drop)
        };

        let places = layout.places.iter().filter(|(_, right)| **right == Right::Write).map(|(path, _)| path.as_path());
        let own =
            DEVICES.into_iter().chain([TERMINALS, NEW_TERMINAL]).chain(has_own_memory(layout).then_some(SHARED_MEMORY));
        for path in places.chain(own.map(Path::new)) {
            // A later command may use the socket of a server that an earlier one has left in the private folder.
            let rights = if path == layout.temp { writing | (handled & AccessFs::ResolveUnix) } else { writing };
            PathFd::new(path).map_or(Ok(()), |fd| allow(fd.as_fd(), rights))?;
        }
        // `> /dev/stderr` opens the file anew, wherever it is.
        for output in [io::stdout().as_fd(), io::stderr().as_fd()].into_iter().filter(|fd| is_written_file(*fd)) {
            // The kernel refuses a rule for a file that is only in memory, and does not check such a file either.
            _ = allow(output, writing);
        }
        ruleset.restrict_self().map(drop)
    }
}

fn kind(fd: BorrowedFd) -> SFlag {
    fstat(fd).map_or(SFlag::empty(), |file| SFlag::from_bits_truncate(file.st_mode) & SFlag::S_IFMT)
}

fn is_written_file(fd: BorrowedFd) -> bool {
    let is_written = |flags| OFlag::from_bits_truncate(flags).intersects(OFlag::O_WRONLY | OFlag::O_RDWR);
    [SFlag::S_IFREG, SFlag::S_IFCHR].contains(&kind(fd)) && fcntl(fd, FcntlArg::F_GETFL).is_ok_and(is_written)
}
