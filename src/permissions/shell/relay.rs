//! Passes a confined command's output on, and notices whether the sandbox may have stopped it.

use std::fs::File;
use std::io::{self, PipeReader, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::{process, thread};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{WaitStatus, waitpid};
use nix::unistd::{ForkResult, dup2_stderr, dup2_stdout, fork};
use signal_hook::low_level;

const CHUNK_BYTES: usize = 64 << 10;
/// A message may be split between two reads.
const OVERLAP_BYTES: usize = 512;
/// More than a pipe holds. What comes after the command's end beyond this is from its background children.
const LAST_CHUNKS: usize = 32;

struct Stream {
    from: PipeReader,
    to: File,
    /// The end of the last read.
    seen: Vec<u8>,
}

pub struct Relay<'a> {
    streams: Vec<Stream>,
    looks_refused: &'a dyn Fn(&str) -> bool,
    pub was_refused: bool,
    ending: WaitStatus,
}

impl<'a> Relay<'a> {
    /// Runs `command`, which must replace or end its process, in a child. Returns when that has ended and its output is passed on.
    /// A command that `has_terminal` writes to that itself.
    pub fn run(
        command: impl FnOnce(),
        has_terminal: bool,
        looks_refused: &'a dyn Fn(&str) -> bool,
    ) -> io::Result<Self> {
        let out = File::from(io::stdout().as_fd().try_clone_to_owned()?);
        let err = File::from(io::stderr().as_fd().try_clone_to_owned()?);
        let identity = |file: &File| file.metadata().map(|file| (file.dev(), file.ino()));
        // Where both lead to one place, one pipe keeps their order.
        let targets = if identity(&out)? == identity(&err)? { vec![out] } else { vec![out, err] };
        let (mut streams, mut writers) = (Vec::new(), Vec::new());
        for to in targets.into_iter().filter(|_| !has_terminal) {
            let (from, writer) = io::pipe()?;
            streams.push(Stream { from, to, seen: Vec::new() });
            writers.push(writer);
        }
        // SAFETY: the stand-in has one thread.
        let ForkResult::Parent { child } = (unsafe { fork() })? else {
            #[cfg(target_os = "linux")]
            nix::sys::prctl::set_pdeathsig(Signal::SIGKILL)?;
            writers.first().map(dup2_stdout).transpose()?;
            writers.last().map(dup2_stderr).transpose()?;
            drop((streams, writers));
            command();
            process::exit(126)
        };
        drop(writers);
        for signal in [Signal::SIGTERM, Signal::SIGINT, Signal::SIGHUP, Signal::SIGQUIT] {
            // SAFETY: `kill` may be called in a signal handler.
            unsafe { low_level::register(signal as i32, move || _ = kill(child, signal)) }?;
        }
        let (ended, running) = io::pipe()?;
        let waiter = thread::Builder::new().spawn(move || {
            let _running = running;
            std::iter::repeat_with(|| waitpid(child, None)).find(|ending| *ending != Err(Errno::EINTR))
        })?;
        let mut relay = Self { streams, looks_refused, was_refused: false, ending: WaitStatus::StillAlive };
        while relay.pass_on(Some(&ended), PollTimeout::NONE) {}
        (0..LAST_CHUNKS).all(|_| relay.pass_on(None, PollTimeout::ZERO));
        relay.ending = waiter.join().ok().flatten().unwrap_or(Err(Errno::ECHILD))?;
        Ok(relay)
    }

    /// One read of each stream that has something. False once `ended` is closed, or when nothing came in time.
    fn pass_on(&mut self, ended: Option<&PipeReader>, patience: PollTimeout) -> bool {
        let pipes = self.streams.iter().map(|stream| &stream.from).chain(ended);
        let mut polled: Vec<_> = pipes.map(|pipe| PollFd::new(pipe.as_fd(), PollFlags::POLLIN)).collect();
        match poll(&mut polled, patience) {
            Ok(1..) => {}
            other => return other == Err(Errno::EINTR),
        }
        let mut ready = polled.iter().map(|pipe| pipe.any() != Some(false)).collect::<Vec<_>>().into_iter();
        let mut chunk = [0; CHUNK_BYTES];
        self.streams.retain_mut(|Stream { from, to, seen }| {
            if ready.next() != Some(true) {
                return true;
            }
            let Ok(count @ 1..) = from.read(&mut chunk) else { return false };
            seen.extend_from_slice(&chunk[..count]);
            let text = String::from_utf8_lossy(seen);
            self.was_refused = self.was_refused || (self.looks_refused)(&text);
            seen.drain(..seen.len().saturating_sub(OVERLAP_BYTES));
            write_all(to, &chunk[..count]).is_ok()
        });
        ready.next() != Some(true)
    }

    /// Ends as the command did.
    pub fn exit(mut self) -> ! {
        // A background child that still holds a pipe would die of its next write if nobody read it.
        // SAFETY: the other thread has been joined.
        if !self.streams.is_empty() && matches!(unsafe { fork() }, Ok(ForkResult::Child)) {
            while !self.streams.is_empty() && self.pass_on(None, PollTimeout::NONE) {}
            process::exit(0)
        }
        process::exit(match self.ending {
            WaitStatus::Exited(_, code) => code,
            WaitStatus::Signaled(_, signal, _) => {
                _ = low_level::emulate_default_handler(signal as i32);
                128 + signal as i32
            }
            _ => 1,
        })
    }
}

/// The CLI may have made its end of the pipe non-blocking.
fn write_all(to: &mut File, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        match to.write(bytes) {
            Ok(count) => bytes = &bytes[count..],
            Err(error) if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted) => {
                _ = poll(&mut [PollFd::new(to.as_fd(), PollFlags::POLLOUT)], PollTimeout::NONE);
            }
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
