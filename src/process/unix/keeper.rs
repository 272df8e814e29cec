//! The keeper process: starts one CLI, and ends all its descendants when it exits or the host goes.

use std::fs::{self, DirBuilder, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::{AsFd, FromRawFd, RawFd};
use std::os::unix::fs::{DirBuilderExt, symlink};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::libc;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::socket::{SockaddrStorage, getpeername};
use nix::unistd::{Pid, dup2_stderr, dup2_stdin, dup2_stdout, setsid};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::backend::SignalDelivery;
use signal_hook::iterator::exfiltrator::SignalOnly;

use super::lifeline::{self, KEEPER_NAME, KeeperOrder, KeeperReport, LIFELINE_FD};
use super::os;
use super::tracker::{KILL_ROUND, Tracker};
use crate::process::TEMP;
use crate::process::spec::{SpawnSpec, cannot_start};

/// Puts a command into the sandbox that a policy describes, given the folder of its private files. What it also gives is held
/// until the tree is gone.
type Confine<Held> = fn(&str, &Path, Command) -> io::Result<(Command, Held)>;

/// If this process was started as a keeper, does a keeper's job and exits. Call it before anything else in `main`.
/// Once the tree is gone, `recover` gets the folder of its private files, and finishes what killed commands have left half done.
pub fn keep_if_asked<Held>(confine: Confine<Held>, recover: fn(&Path)) {
    let named = std::env::args_os().next().is_some_and(|name| name.as_encoded_bytes() == KEEPER_NAME.to_bytes());
    if named && getpeername::<SockaddrStorage>(LIFELINE_FD).is_ok() {
        // SAFETY: the descriptor is open, and nothing else in this new process owns it.
        let lifeline = unsafe { UnixStream::from_raw_fd(LIFELINE_FD) };
        std::process::exit(keep(&lifeline, confine, recover).is_err().into());
    }
}

fn keep<Held>(lifeline: &UnixStream, confine: Confine<Held>, recover: fn(&Path)) -> io::Result<()> {
    // Nothing is started before the keeper is out of reach of all that ends the host.
    os::become_keeper()?;
    setsid()?;
    close_inherited()?;
    fcntl(lifeline, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC))?;
    let (wake, waker) = UnixStream::pair()?;
    let signals = SignalDelivery::with_pipe(wake, waker, SignalOnly, [SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGQUIT])?;

    let mut reader = BufReader::new(lifeline);
    let mut line = Vec::new();
    reader.read_until(b'\n', &mut line)?;
    let spec: SpawnSpec = serde_json::from_slice(&line)?;
    let mut keeper = Keeping {
        lifeline,
        host_listens: true,
        signals,
        forks: os::Forks::new()?,
        tracker: Tracker::under(Pid::this(), &spec.marker),
        cli: None,
        order: KeeperOrder::Keep,
    };
    keeper.obey(reader.buffer());
    drop((reader, line));

    let (grace, files_dir) = (spec.grace, spec.files_dir.clone());
    let null = File::options().read(true).write(true).open("/dev/null")?;
    let _lock = spec.lock.as_ref().map(|folder| File::open(folder).inspect(|folder| _ = folder.try_lock_shared()));
    let mut held = None;
    match start(spec, confine, &mut held) {
        Ok(pid) => {
            keeper.cli = Some(Pid::from_raw(pid.cast_signed()));
            keeper.report(&KeeperReport::Started(pid));
        }
        Err(why) => keeper.report(&KeeperReport::NotStarted(why)),
    }
    // Keeps the private files from being swept.
    let _in_use = File::open(files_dir.join(TEMP)).inspect(|temp| _ = temp.try_lock_shared());
    // The CLI is running now, so no error may end the keeper before it has cleared the tree.
    _ = (dup2_stdin(&null), dup2_stdout(&null), dup2_stderr(&null), std::env::set_current_dir("/"));
    keeper.watch();
    keeper.end_tree(grace);
    recover(&files_dir);
    drop(held);
    _ = fs::remove_dir_all(files_dir);
    keeper.report(&KeeperReport::Cleared);
    Ok(())
}

/// Closes what the host left open across `exec`.
fn close_inherited() -> io::Result<()> {
    let numbers = fs::read_dir(os::OPEN_DESCRIPTORS)?.flatten();
    let numbers: Vec<RawFd> = numbers.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for fd in numbers.into_iter().filter(|fd| *fd > LIFELINE_FD) {
        // SAFETY: this process has opened nothing yet but the listing, which is closed already.
        unsafe { libc::close(fd) };
    }
    Ok(())
}

fn start<Held>(spec: SpawnSpec, confine: Confine<Held>, held: &mut Option<Held>) -> Result<u32, String> {
    write_files(&spec).map_err(|error| {
        format!("the temporary folder `{}` could not be written: {error}", spec.files_dir.display())
    })?;
    let mut command = Command::new(&spec.program);
    command.args(&spec.args).envs(&spec.env).current_dir(&spec.cwd);
    if let Some(policy) = &spec.sandbox {
        let confined = confine(policy, &spec.files_dir, command);
        let (confined, holding) = confined.map_err(|error| format!("the sandbox could not be set up: {error}"))?;
        (command, *held) = (confined, Some(holding));
    }
    // In a group of its own, a CLI that signals its group does not hit the keeper.
    command.process_group(0).spawn().map(|child| child.id()).map_err(|error| cannot_start(&spec.program, &error))
}

fn write_files(spec: &SpawnSpec) -> io::Result<()> {
    if !spec.files.is_empty() || spec.sandbox.is_some() {
        DirBuilder::new().mode(0o700).create(&spec.files_dir)?;
        fs::create_dir(spec.files_dir.join(TEMP))?;
    }
    spec.links.iter().try_for_each(|(name, target)| symlink(target, spec.files_dir.join(name)))?;
    spec.files.iter().try_for_each(|(name, content)| fs::write(spec.files_dir.join(name), content))
}

struct Keeping<'a> {
    lifeline: &'a UnixStream,
    host_listens: bool,
    signals: SignalDelivery<UnixStream, SignalOnly>,
    forks: os::Forks,
    tracker: Tracker,
    /// The CLI's process, until it has been reaped.
    cli: Option<Pid>,
    order: KeeperOrder,
}

impl Keeping<'_> {
    /// Returns when the tree is to end.
    fn watch(&mut self) {
        while self.cli.is_some() && self.order == KeeperOrder::Keep {
            self.forks.follow(&mut self.tracker);
            self.wait(None);
            self.reap();
        }
    }

    fn end_tree(&mut self, grace: Duration) {
        if self.is_empty() {
            return;
        }
        if self.order != KeeperOrder::Kill {
            self.tracker.terminate();
        }
        let began = Instant::now();
        while self.order != KeeperOrder::Kill && began.elapsed() < grace && !self.is_empty() {
            self.wait(Some(grace.saturating_sub(began.elapsed())));
        }
        let mut round = KILL_ROUND;
        while !self.is_empty() && !self.tracker.kill().only_out_of_reach() {
            self.wait(Some(round));
            // A process stuck in the kernel can take long to die.
            round = (round * 2).min(Duration::from_millis(250));
        }
    }

    fn is_empty(&mut self) -> bool {
        let has_children = self.reap();
        // Every live descendant of a subreaper is, or is below, one of its children.
        self.forks.follow(&mut self.tracker) == 0 && !has_children
    }

    /// Whether any child is left.
    fn reap(&mut self) -> bool {
        loop {
            let mut status = 0;
            // SAFETY: `status` is valid for writing. nix's wrapper loses a child that a real-time signal ended.
            match unsafe { libc::waitpid(-1, &raw mut status, libc::WNOHANG) } {
                0 => return true,
                -1 => return false,
                pid if self.cli.take_if(|cli| cli.as_raw() == pid).is_none() => {}
                _ if libc::WIFSIGNALED(status) => self.report(&KeeperReport::Signalled(libc::WTERMSIG(status))),
                _ => self.report(&KeeperReport::Exited(libc::WEXITSTATUS(status))),
            }
        }
    }

    /// Sleeps until a signal, an order or a fork.
    fn wait(&mut self, limit: Option<Duration>) {
        let lifeline = self.host_listens.then(|| self.lifeline.as_fd());
        let sources = lifeline.into_iter().chain([self.signals.get_read().as_fd()]).chain(self.forks.fd());
        let mut sources: Vec<_> = sources.map(|fd| PollFd::new(fd, PollFlags::POLLIN)).collect();
        // The timeout counts whole milliseconds, rounded down.
        let timeout = limit.map(|limit| PollTimeout::try_from(limit.max(KILL_ROUND)).unwrap_or(PollTimeout::MAX));
        if timeout.is_none() {
            os::shrink();
        }
        _ = poll(&mut sources, timeout.unwrap_or(PollTimeout::NONE));

        if self.host_listens && sources[0].any() != Some(false) {
            let mut orders = [0; 16];
            let count = self.lifeline.read(&mut orders).unwrap_or(0);
            self.host_listens = count > 0;
            self.obey(if self.host_listens { &orders[..count] } else { &[KeeperOrder::Terminate as u8] });
        }
        if self.signals.pending().filter(|signal| *signal != SIGCHLD).count() > 0 {
            self.obey(&[KeeperOrder::Terminate as u8]);
        }
    }

    fn obey(&mut self, orders: &[u8]) {
        for order in orders {
            self.order = self.order.max(if *order == KeeperOrder::Kill as u8 {
                KeeperOrder::Kill
            } else {
                KeeperOrder::Terminate
            });
        }
    }

    /// A host that is gone needs no report.
    fn report(&mut self, report: &KeeperReport) {
        _ = lifeline::line(report).map(|line| self.lifeline.write_all(&line));
    }
}
