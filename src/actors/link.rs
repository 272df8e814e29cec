//! The pipes of one process. Output goes from here straight to the turn's outbox; only the rest reaches the actor.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::sync::{OwnedMutexGuard, mpsc, oneshot};
use tokio::time::{Instant, sleep, timeout};

use super::edits::Edits;
use super::lookup::{free_port, look_up};
use super::outbox::Outbox;
use super::tail::Tail;
use crate::common::events::Event;
use crate::common::failure::{Cause, Exit, Failure, Stage};
use crate::common::secrets::Redacted;
use crate::config::{Launch, Route};
use crate::process::{BoxFuture, ProcessTree, Spawned, Spawner};
use crate::protocols::framing::{LineTooLong, Lines};
use crate::protocols::listing::Listing;
use crate::protocols::{Opening, Output, Prompt, Protocol, Signal};
use crate::runtime::{aside, aside_if_large};

const READ_BYTES: usize = 64 << 10;
/// After the CLI's exit its children may hold the pipes open, so a pause this long counts as their end.
const QUIET_AFTER_EXIT: Duration = Duration::from_millis(50);
/// How long a resident CLI may live on after closing its stdout.
const MUTE_PATIENCE: Duration = Duration::from_secs(1);
/// The rest of a longer line of stderr is not read by the protocol.
const MAX_LOG_LINE_BYTES: usize = 16 << 10;
const MAX_UNWRITTEN_BYTES: usize = 128 << 20;

/// What a link tells its owner, which is an agent actor or a probe.
pub enum LinkEvent {
    /// The link has signals, and reads on once they are handled.
    Signals(oneshot::Sender<()>),
    /// The process can no longer be spoken to.
    Broken(Failure),
    /// The CLI has ended, and its output has been read.
    Exited(Result<Exit, Failure>),
    /// The last event of a process: none of its tree is left.
    Gone,
}

pub type Owner = Arc<dyn Fn(LinkEvent) + Send + Sync>;

pub struct Started {
    pub link: Arc<Link>,
    /// The link does not hold this, so that dropping it ends the processes.
    pub tree: Arc<dyn ProcessTree>,
}

pub struct Link {
    /// The task that reads stdout and the actor each hold this while they work, so that one waits for the other
    /// without blocking a thread.
    at_work: Arc<tokio::sync::Mutex<()>>,
    wiring: Mutex<Wiring>,
    unwritten: Arc<AtomicUsize>,
    tail: Arc<Tail>,
}

struct Wiring {
    protocol: Box<dyn Protocol>,
    out: Output,
    /// Signals for the actor, and all output that came after them, so that the order is kept.
    pending: VecDeque<Signal>,
    /// The actor has taken a signal and may be about to change `sink`.
    is_held: bool,
    sink: Option<Arc<Outbox>>,
    stdin: Option<mpsc::UnboundedSender<Vec<u8>>>,
    last_output: Instant,
}

/// What only the task that reads stdout touches.
struct Intake {
    lines: Lines,
    edits: Edits,
}

impl Link {
    /// A link with no pipes yet. One to another machine never has any, and is given its signals by [`Self::hear`].
    pub fn new(route: &Route, protocol: Box<dyn Protocol>, stdin: Option<mpsc::UnboundedSender<Vec<u8>>>) -> Arc<Self> {
        let wiring = Wiring {
            protocol,
            out: Output::new(route.secrets().clone()),
            pending: VecDeque::new(),
            is_held: true,
            sink: None,
            stdin,
            last_output: Instant::now(),
        };
        let tail = Arc::new(Tail::new(route));
        Arc::new(Self { at_work: Arc::default(), wiring: Mutex::new(wiring), unwritten: Arc::default(), tail })
    }

    /// Spawns the CLI and begins its handshake. A one-shot process gets its `prompt` here, because that may go into its
    /// arguments. `slot` is held until the tree is gone, whatever becomes of the owner.
    pub fn start(
        route: &Route,
        launch: &Launch,
        opening: Opening,
        prompt: Option<&Prompt>,
        spawner: &dyn Spawner,
        slot: impl Send + 'static,
        owner: impl Fn(LinkEvent) + Send + Sync + 'static,
    ) -> Result<Started, Failure> {
        let (secrets, resumes) = (route.secrets(), matches!(opening, Opening::Session(Some(_))));
        let (stdin, queued) = mpsc::unbounded_channel();
        let protocol = match opening {
            Opening::Session(resume) => launch.setup.protocol(resume, &launch.tuning),
            Opening::Listing(wanted) => Box::new(Listing::new(&launch.setup, wanted)),
        };
        let link = Self::new(route, protocol, Some(stdin));
        let mut command = launch.command.clone();
        command.files.extend(launch.orders().map(|orders| orders.file()));
        command.args.extend(link.speak(|protocol, out| {
            protocol.listen(free_port);
            protocol.open(out);
            prompt.inspect(|prompt| protocol.prompt(prompt, &launch.tuning, out));
            protocol.arguments()
        })?);
        let spawned = aside(|| spawner.spawn(&command))?;
        tracing::info!(program = *secrets.redact(command.program), resumes, "spawned");
        let tree = Arc::clone(&spawned.tree);
        let intake = Intake { lines: Lines::default(), edits: Edits::new(launch.setup.cwd.clone(), secrets.clone()) };
        link.run(spawned, queued, intake, launch.setup.wire.is_resident(), slot, Arc::new(owner));
        Ok(Started { link, tree })
    }

    /// Runs the pipes until the tree is gone. `queued` is what the protocol writes.
    fn run(
        self: &Arc<Self>,
        spawned: Spawned,
        queued: mpsc::UnboundedReceiver<Vec<u8>>,
        intake: Intake,
        is_resident: bool,
        slot: impl Send + 'static,
        owner: Owner,
    ) {
        let Spawned { stdin, stdout, stderr, exited, gone, .. } = spawned;
        let writer = tokio::spawn(write(stdin, queued, Arc::clone(&self.unwritten)));
        let stderr = tokio::spawn(Arc::clone(self).read_stderr(stderr, is_resident, Arc::clone(&owner)));
        let others = [writer.abort_handle(), stderr.abort_handle()];
        let reader =
            tokio::spawn(Arc::clone(self).read(intake, stdout, exited, stderr, is_resident, Arc::clone(&owner)));
        tokio::spawn(async move {
            let gone = async {
                gone.await;
                drop(slot);
            };
            let read = async {
                if reader.await.is_err() {
                    let fault = Failure::new(Stage::Turn, Cause::Internal, "the supervisor panicked on its output");
                    owner(LinkEvent::Broken(fault));
                }
            };
            tokio::join!(gone, read);
            others.iter().for_each(tokio::task::AbortHandle::abort);
            owner(LinkEvent::Gone);
        });
    }

    /// Waits until the task that reads stdout is between two pieces of output, and keeps it there.
    pub async fn pause_reader(&self) -> OwnedMutexGuard<()> {
        Arc::clone(&self.at_work).lock_owned().await
    }

    /// The end of stderr and of stray output.
    pub fn stderr(&self) -> &Arc<Tail> {
        &self.tail
    }

    /// Calls the protocol, and passes on what it writes and signals.
    pub fn speak<T>(&self, call: impl FnOnce(&mut dyn Protocol, &mut Output) -> T) -> T {
        let wiring = &mut *self.wiring.lock();
        let result = call(wiring.protocol.as_mut(), &mut wiring.out);
        if !wiring.out.bytes.is_empty()
            && let Some(stdin) = &wiring.stdin
        {
            self.unwritten.fetch_add(wiring.out.bytes.len(), Ordering::Relaxed);
            // A process that has closed its stdin shows as an exit or a timeout.
            let _ = stdin.send(std::mem::take(&mut wiring.out.bytes));
        }
        wiring.out.bytes.clear();
        if wiring.out.close_stdin {
            wiring.stdin = None;
        }
        wiring.out.drain(|signal| self.take(signal, &mut wiring.pending));
        wiring.pass_on();
        result
    }

    fn take(&self, signal: Redacted<Signal>, pending: &mut VecDeque<Signal>) {
        match signal.into_inner() {
            Signal::Noise(line) => self.tail.push_line(&line),
            signal => pending.push_back(signal),
        }
    }

    /// Passes on the end of a reply that its process will not finish.
    pub fn flush(&self) {
        let wiring = &mut *self.wiring.lock();
        wiring.out.flush(|signal| self.take(signal, &mut wiring.pending));
        wiring.pass_on();
    }

    /// Sends output to `sink` from here on, and gives the next signal that is for the actor.
    pub fn next_signal(&self, sink: Option<&Arc<Outbox>>) -> Option<Signal> {
        let mut wiring = self.wiring.lock();
        wiring.sink = sink.cloned();
        wiring.is_held = false;
        wiring.pass_on();
        wiring.is_held = !wiring.pending.is_empty();
        wiring.pending.pop_front()
    }

    /// Keeps output back until the next [`Self::next_signal`].
    pub fn hold(&self) {
        self.wiring.lock().is_held = true;
    }

    pub fn close_stdin(&self) {
        self.wiring.lock().stdin = None;
    }

    pub fn last_output(&self) -> Instant {
        self.wiring.lock().last_output
    }

    async fn read(
        self: Arc<Self>,
        mut intake: Intake,
        mut stdout: Box<dyn AsyncRead + Send + Unpin>,
        mut exited: BoxFuture<Result<Exit, Failure>>,
        stderr: tokio::task::JoinHandle<()>,
        is_resident: bool,
        owner: Owner,
    ) {
        let (mut buffer, mut exit) = (Vec::with_capacity(READ_BYTES), None);
        let broken = |cause, message: String| {
            owner(LinkEvent::Broken(Failure::new(Stage::Turn, cause, message)));
        };
        loop {
            buffer.clear();
            tokio::select! {
                biased;
                read = stdout.read_buf(&mut buffer) => if !read.is_ok_and(|count| count > 0) { break },
                ended = &mut exited, if exit.is_none() => { exit = Some(ended); continue }
                () = async { sleep(QUIET_AFTER_EXIT).await }, if exit.is_some() => break,
            }
            if let Err(excess) = self.take_in(&buffer, &mut intake).await {
                broken(Cause::Limit, excess);
                // After an overlong line the stream cannot be framed any more, so the memory of that line is freed.
                intake.lines = Lines::default();
                break;
            }
            self.catch_up(&owner).await;
        }
        if intake.lines.unfinished_bytes() > 0 {
            // The process has nothing more to say, so a limit no longer matters.
            let _ = self.take_in(b"\n", &mut intake).await;
        }
        self.catch_up(&owner).await;
        if exit.is_none() && is_resident {
            exit = timeout(MUTE_PATIENCE, &mut exited).await.ok();
            if exit.is_none() {
                broken(Cause::Crashed, "it closed its stdout".into());
            }
        }
        let exit = match exit {
            Some(exit) => exit,
            None => exited.await,
        };
        let _ = timeout(QUIET_AFTER_EXIT, stderr).await;
        if let Ok(exit) = exit {
            let stderr = self.tail.text();
            self.speak(|protocol, out| protocol.exited(exit, &stderr, out));
        }
        self.flush();
        owner(LinkEvent::Exited(exit));
    }

    /// Feeds stdout to the protocol. The error says which limit the output has passed.
    async fn take_in(&self, mut bytes: &[u8], Intake { lines, edits }: &mut Intake) -> Result<(), String> {
        let _at_work = self.at_work.lock().await;
        while !bytes.is_empty() {
            let size = memchr::memchr(b'\n', bytes).map_or(0, |end| lines.unfinished_bytes() + end);
            let (fed, mut signals, lookup) = aside_if_large(size, || {
                let wiring = &mut *self.wiring.lock();
                (wiring.feed(&mut bytes, lines), std::mem::take(&mut wiring.out.signals), wiring.out.lookup.take())
            });
            edits.settle(&mut signals).await;
            aside_if_large(size, || self.speak(|_, out| out.signals = signals));
            fed.map_err(|error| error.to_string())?;
            if let Some(lookup) = lookup {
                let found = look_up(lookup).await;
                let size = found.as_ref().map_or(0, |found| found.bytes.len());
                aside_if_large(size, || self.speak(|protocol, out| protocol.looked_up(found, out)));
            }
        }
        self.excess().map_or(Ok(()), Err)
    }

    /// Which limit the agent has passed, if any.
    pub fn excess(&self) -> Option<String> {
        if let Some(limit) = self.wiring.lock().sink.as_ref().and_then(|sink| sink.passed_limit()) {
            return Some(format!("the turn's output passed the limit of {} MiB", limit >> 20));
        }
        let is_deaf = self.unwritten.load(Ordering::Relaxed) > MAX_UNWRITTEN_BYTES;
        is_deaf.then(|| format!("it has left more than {} MiB of its input unread", MAX_UNWRITTEN_BYTES >> 20))
    }

    /// Takes a signal from another machine. No file is read for it, since its paths are not ours to follow.
    pub async fn hear(&self, signal: Signal, owner: &Owner) {
        let at_work = self.at_work.lock().await;
        self.speak(|_, out| out.signal(signal));
        drop(at_work);
        self.hand_over(owner).await;
    }

    /// Waits for the actor to take its signals, so that its mailbox stays short.
    async fn hand_over(&self, owner: &Owner) {
        if !self.wiring.lock().pending.is_empty() {
            let (done, handled) = oneshot::channel();
            owner(LinkEvent::Signals(done));
            if handled.await.is_err() {
                self.wiring.lock().pending.clear();
            }
        }
    }

    /// Waits for the actor, and then for the turn's reader.
    pub async fn catch_up(&self, owner: &Owner) {
        self.hand_over(owner).await;
        let sink = self.wiring.lock().sink.clone();
        if let Some(sink) = sink {
            sink.room().await;
        }
        // A flood of output must not keep the thread from other agents, nor from handling this agent's cancel.
        tokio::task::yield_now().await;
    }

    async fn read_stderr(
        self: Arc<Self>,
        mut stderr: Box<dyn AsyncRead + Send + Unpin>,
        is_resident: bool,
        owner: Owner,
    ) {
        let (mut buffer, mut line) = (Vec::with_capacity(READ_BYTES / 8), Vec::new());
        while stderr.read_buf(&mut buffer).await.is_ok_and(|count| count > 0) {
            self.tail.push(&buffer);
            if is_resident {
                let at_work = self.at_work.lock().await;
                self.read_log(&buffer, &mut line);
                drop(at_work);
                self.hand_over(&owner).await;
            } else {
                // A one-shot command reports its progress on stderr, so that counts as output. A resident CLI's log
                // does not.
                self.wiring.lock().last_output = Instant::now();
            }
            buffer.clear();
        }
    }

    /// `line` holds the start of the line that earlier bytes left open.
    fn read_log(&self, bytes: &[u8], line: &mut Vec<u8>) {
        self.speak(|protocol, out| {
            for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
                line.extend(piece.iter().take(MAX_LOG_LINE_BYTES - line.len()));
                if piece.ends_with(b"\n") {
                    protocol.read_log(String::from_utf8_lossy(line).trim_end(), out);
                    line.clear();
                }
            }
        });
    }
}

impl Wiring {
    /// Gives the protocol the start of `bytes`: all of them, or up to the line that makes it ask for a lookup.
    fn feed(&mut self, bytes: &mut &[u8], lines: &mut Lines) -> Result<(), LineTooLong> {
        self.last_output = Instant::now();
        if !self.protocol.framed() {
            self.protocol.read(std::mem::take(bytes), &mut self.out);
        }
        while !bytes.is_empty() && self.out.lookup.is_none() {
            let (piece, rest) = bytes.split_at(memchr::memchr(b'\n', bytes).map_or(bytes.len(), |end| end + 1));
            *bytes = rest;
            lines.feed(piece, |line| self.protocol.read(line, &mut self.out))?;
        }
        Ok(())
    }

    /// Moves plain output to the sink. With no turn open, it belongs to none and is dropped.
    fn pass_on(&mut self) {
        if self.is_held {
            return;
        }
        let is_plain = |signal: &&Signal| {
            matches!(
                signal,
                Signal::Event(Event::Text { .. } | Event::Reasoning { .. } | Event::Tool(_) | Event::Usage(_))
            )
        };
        let plain = self.pending.iter().take_while(is_plain).count();
        let events = self.pending.drain(..plain).filter_map(|signal| match signal {
            Signal::Event(event) => Some(event),
            _ => None,
        });
        if let Some(sink) = &self.sink {
            sink.extend(events);
        }
    }
}

async fn write(
    mut stdin: Box<dyn AsyncWrite + Send + Unpin>,
    mut queued: mpsc::UnboundedReceiver<Vec<u8>>,
    unwritten: Arc<AtomicUsize>,
) {
    while let Some(bytes) = queued.recv().await {
        if stdin.write_all(&bytes).await.is_err() || stdin.flush().await.is_err() {
            return;
        }
        unwritten.fetch_sub(bytes.len(), Ordering::Relaxed);
    }
    let _ = stdin.shutdown().await;
}
