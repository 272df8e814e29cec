//! Linux and macOS: each CLI runs under a keeper process.

mod keeper;
mod lifeline;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod os;
mod owner;
mod tracker;

use std::any::Any;
use std::ffi::CStr;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::Arc;

use nix::spawn::{PosixSpawnAttr, PosixSpawnFileActions, PosixSpawnFlags, posix_spawn};
use nix::sys::signal::SigSet;
use nix::unistd::{SysconfVar, sysconf};
use tokio::net::unix::pipe;

pub use self::keeper::keep_if_asked;
pub(super) use self::lifeline::KEEPER_NAME;
use self::owner::{KeptTree, Owner};
use super::spec::{SpawnSpec, not_started, too_long};
use super::{Command, Member, ProcessTree, Spawned, Spawner};
use crate::common::failure::{Cause, Failure};

pub struct Keeper {
    binary: PathBuf,
}

impl Keeper {
    /// `binary` is the `dsh-supervisor` program.
    pub fn new(binary: PathBuf) -> Self {
        Self { binary }
    }

    fn start(&self, spec: SpawnSpec) -> io::Result<Spawned> {
        let (their_stdin, stdin) = io::pipe()?;
        let (stdout, their_stdout) = io::pipe()?;
        let (stderr, their_stderr) = io::pipe()?;
        let (lifeline, their_lifeline) = UnixStream::pair()?;
        lifeline.set_nonblocking(true)?;
        let lifeline = tokio::net::UnixStream::from_std(lifeline)?;
        let stdin = Box::new(pipe::Sender::from_owned_fd(stdin.into())?);
        let stdout = Box::new(pipe::Receiver::from_owned_fd(stdout.into())?);
        let stderr = Box::new(pipe::Receiver::from_owned_fd(stderr.into())?);
        let plan_line = lifeline::line(&spec)?;

        let theirs: [OwnedFd; 4] =
            [their_stdin.into(), their_stdout.into(), their_stderr.into(), their_lifeline.into()];
        let mut actions = PosixSpawnFileActions::init()?;
        for (number, fd) in (0..).zip(&theirs) {
            actions.add_dup2(fd.as_raw_fd(), number)?;
        }
        let mut attributes = PosixSpawnAttr::init()?;
        attributes.set_sigmask(&SigSet::empty())?;
        attributes.set_sigdefault(&SigSet::all())?;
        attributes.set_flags(PosixSpawnFlags::POSIX_SPAWN_SETSIGMASK | PosixSpawnFlags::POSIX_SPAWN_SETSIGDEF)?;
        // Unlike fork, this does not copy the host's address space.
        let keeper = posix_spawn(&self.binary, &actions, &attributes, &[KEEPER_NAME], &[] as &[&CStr])?;

        let (tree, exited, gone) = Owner::start(keeper, lifeline, plan_line, spec);
        Ok(Spawned { stdin, stdout, stderr, exited, gone, tree })
    }
}

impl Spawner for Keeper {
    fn spawn(&self, command: &Command) -> Result<Spawned, Failure> {
        let spec = SpawnSpec::new(command)?;
        check_size(&spec)?;
        self.start(spec).map_err(|error| {
            not_started(
                Cause::Internal,
                format!("the keeper `{}` could not be started: {error}", self.binary.display()),
            )
        })
    }

    fn census(&self, trees: &[Arc<dyn ProcessTree>]) -> Vec<Vec<Member>> {
        let table = if trees.is_empty() { Vec::new() } else { os::processes() };
        let kept = trees.iter().map(|tree| (&**tree as &dyn Any).downcast_ref::<KeptTree>());
        kept.map(|tree| tree.map(|tree| tree.members(&table)).unwrap_or_default()).collect()
    }
}

/// Refuses what `exec` would answer with E2BIG.
fn check_size(spec: &SpawnSpec) -> Result<(), Failure> {
    let program = [(None, spec.program.as_os_str().len())];
    let args = spec.args.iter().map(|arg| (None, arg.len()));
    let variables = spec.env.iter().map(|(name, value)| (Some(name), name.len() + 1 + value.len()));
    let longest = os::longest_argument();
    let mut total = 0;
    for (variable, size) in program.into_iter().chain(args).chain(variables) {
        if size > longest {
            let what = variable.map_or("an argument".to_owned(), |name| format!("the variable {name}"));
            return Err(too_long(&what, size, longest, "bytes"));
        }
        total += size + 1 + size_of::<usize>();
    }
    match sysconf(SysconfVar::ARG_MAX) {
        Ok(Some(limit)) if total > limit as usize => {
            Err(too_long("the command line with its environment", total, limit as usize, "bytes"))
        }
        _ => Ok(()),
    }
}
