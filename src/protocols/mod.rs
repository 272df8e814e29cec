//! Each agent's wire as a state machine: lines in, events and lines out. No I/O and no clock.

pub mod acp;
pub mod claude;
pub mod codex;
mod delegation;
pub mod framing;
mod lenient;
pub mod listing;
mod mcp_server;
mod notices;
pub mod one_shot;
mod prose;
mod recap;
mod rpc;

use std::path::PathBuf;

use serde::Serialize;

pub use self::mcp_server::{McpServer, Transport};
use crate::common::commands::AgentCommand;
use crate::common::events::{Answer, Event, Image, ReportedModel, Tool};
use crate::common::failure::{Exit, Failure};
use crate::common::quota::UsageLimit;
use crate::common::secrets::{Audience, Redact, Redacted, Secrets, Stream};
use crate::common::words::Words;

/// One value speaks to one process.
///
/// The caller keeps this order: `open`, `arguments`, the spawn, then `prompt` once [`Signal::Ready`] has come, and the
/// next `prompt` only after the turn's `Finish`. A one-shot protocol is ready as soon as it is opened, and is given its
/// only `prompt` before `arguments`.
pub trait Protocol: Send {
    /// Comes before `open`, where lookups are served. A CLI that has a server of its own is given its port here.
    fn listen(&mut self, _free_port: fn() -> Option<u16>) {}

    /// Begins the handshake.
    fn open(&mut self, out: &mut Output);

    /// Arguments to append to the command: the session to resume, or a prompt that goes by argv.
    fn arguments(&self) -> Result<Vec<String>, Failure> {
        Ok(Vec::new())
    }

    /// Starts a turn. Exactly one `Event::Finish` ends it, unless the process ends first.
    fn prompt(&mut self, prompt: &Prompt, tuning: &Tuning, out: &mut Output);

    /// Adds a message to the running turn, whose one `Finish` then covers it. False if it cannot, and nothing was sent.
    fn steer(&mut self, _prompt: &Prompt, _out: &mut Output) -> bool {
        false
    }

    /// Changes the mode within a turn. It is called just before a plan's approval is answered.
    fn retune(&mut self, _tuning: &Tuning, _out: &mut Output) {}

    /// Starts a turn that compacts the session. False if it cannot, and nothing was sent.
    fn compact(&mut self, _out: &mut Output) -> bool {
        false
    }

    /// Asks for a new [`Signal::Commands`]. False if the agent sends that by itself, or never.
    fn list_commands(&mut self, _out: &mut Output) -> bool {
        false
    }

    /// Interrupts all that runs or is about to, tools included, and withdraws open requests. False if only a signal can.
    fn interrupt(&mut self, out: &mut Output) -> bool;

    /// Answers an `Event::Request`. An unknown id is ignored.
    fn answer(&mut self, _id: &str, _answer: &Answer, _out: &mut Output) {}

    /// Answers a [`Signal::Memorizing`]. With `must_ask`, an `Event::Request` for the edit follows.
    fn let_memorize(&mut self, _id: &str, _must_ask: bool, _out: &mut Output) {}

    /// Whether `read` takes whole lines, without their ending. If not, it takes bytes as they come.
    fn framed(&self) -> bool {
        true
    }

    fn read(&mut self, bytes: &[u8], out: &mut Output);

    /// Takes a line of a resident CLI's stderr, where some report what their wire leaves out.
    fn read_log(&mut self, _line: &str, _out: &mut Output) {}

    /// What the CLI may be waiting for, if it has answered the start of the handshake and not the rest.
    fn holdup(&self) -> Option<Words> {
        None
    }

    /// Answers the [`Output::lookup`] that `read` has set, before any other call.
    fn looked_up(&mut self, _found: Option<Found>, _out: &mut Output) {}

    /// The process has ended and all its output was read. A turn that this leaves open counts as a crash.
    fn exited(&mut self, _exit: Exit, _stderr: &str, _out: &mut Output) {}
}

#[derive(Debug, Default)]
pub struct Output {
    /// For the process's stdin.
    pub bytes: Vec<u8>,
    /// Closes stdin after `bytes`.
    pub close_stdin: bool,
    pub lookup: Option<Lookup>,
    /// The signals as the protocol gave them, not yet redacted. Only the link may read them here; all others use
    /// [`Self::drain`].
    pub signals: Vec<Signal>,
    secrets: Secrets,
    text: Stream,
    reasoning: Stream,
}

impl Output {
    pub fn new(secrets: Secrets) -> Self {
        Self { secrets, ..Self::default() }
    }

    /// Hands over the signals, redacted. This is the one place where an agent's text enters the supervisor.
    pub fn drain(&mut self, mut take: impl FnMut(Redacted<Signal>)) {
        let mut signals = std::mem::take(&mut self.signals);
        for mut signal in signals.drain(..) {
            match &mut signal {
                Signal::Event(Event::Text { text }) => {
                    self.flush_reasoning(&mut take);
                    *text = self.text.push(std::mem::take(text), &self.secrets);
                }
                Signal::Event(Event::Reasoning { text }) => {
                    *text = self.reasoning.push(std::mem::take(text), &self.secrets);
                }
                Signal::Event(Event::Tool(tool)) => {
                    delegation::retitle(tool);
                    self.flush(&mut take);
                }
                Signal::Event(Event::Request(_) | Event::Finish(_)) | Signal::OwnTurn => {
                    self.flush(&mut take);
                }
                _ => {}
            }
            take(self.secrets.redact(signal));
        }
        self.signals = signals;
    }

    /// Hands over the end of the reply, which is held back while it could be the start of a credential.
    pub fn flush(&mut self, mut take: impl FnMut(Redacted<Signal>)) {
        self.flush_reasoning(&mut take);
        if let Some(text) = self.text.flush() {
            take(self.secrets.redact(Signal::Event(Event::Text { text })));
        }
    }

    fn flush_reasoning(&mut self, mut take: impl FnMut(Redacted<Signal>)) {
        if let Some(text) = self.reasoning.flush() {
            take(self.secrets.redact(Signal::Event(Event::Reasoning { text })));
        }
    }

    /// Writes one line of JSON.
    pub fn send(&mut self, message: &impl Serialize) {
        serde_json::to_writer(&mut self.bytes, message).expect("protocol messages have only string keys");
        self.bytes.push(b'\n');
    }

    pub fn emit(&mut self, event: Event) {
        self.signals.push(Signal::Event(event));
    }

    pub fn signal(&mut self, signal: Signal) {
        self.signals.push(signal);
    }

    /// Passes on a stray line.
    pub fn noise(&mut self, line: &str) {
        self.signal(Signal::Noise(line.to_owned()));
    }
}

/// Something that the agent keeps off its wire.
#[derive(Debug, PartialEq)]
pub enum Lookup {
    /// What a file holds from an offset on.
    File { path: PathBuf, from: u64 },
    /// A document of the agent's own server on loopback. `login` is `USER:PASSWORD`.
    Http { port: u16, path: String, login: String },
}

pub struct Found {
    /// Where in the file `bytes` begin, which is at most its end.
    pub offset: u64,
    pub bytes: Vec<u8>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Signal {
    /// Belongs to the agent's own turn while one is open, else to the prompted one.
    Event(Event),
    /// The handshake is done.
    Ready {
        takes_images: bool,
    },
    /// The handshake failed; the process is stopped.
    Refused(Failure),
    /// The session to resume is gone or cannot be resumed, and no prompt has had any effect. The process is stopped, and
    /// a new one is given the history.
    SessionGone,
    /// As [`Self::SessionGone`], because another process has the session open.
    SessionInUse,
    /// The answer to an [`Opening::Listing`]. `None` if the agent lists no sessions.
    Sessions(Option<Vec<listing::CliSession>>),
    /// How to resume this session. It may come at any time, and again when it changes.
    Session(Resume),
    Models(Vec<ReportedModel>),
    /// All of the agent's slash commands and skills.
    Commands(Vec<AgentCommand>),
    /// The agent could not connect to the MCP server of this name.
    ServerFailed(String),
    /// How much of the account's limits is used.
    Limits(Vec<UsageLimit>),
    /// The agent began a turn by itself. Events up to the next `Finish` belong to it, even if a prompt is waiting.
    OwnTurn,
    /// The agent's background work. A subagent counts until the turn that reports its result has begun.
    Background {
        subagents: usize,
        commands: usize,
    },
    /// The turn cannot succeed, though the CLI would go on trying. It is interrupted and ends with this failure.
    Doomed(Failure),
    /// A model request has failed, and the CLI means to try again. The actor decides whether that is worth waiting for.
    Retrying(Failure),
    /// A one-shot command has denied this call by itself. Comes before the turn's `Finish`.
    Denied(Box<Tool>),
    /// The agent is about to edit the memory that later sessions read, and waits to hear whether it must ask first.
    Memorizing {
        id: String,
    },
    /// The agent has dropped the running turn's prompt from its history. Comes before that turn's `Finish`.
    Forgot,
    /// Text that the agent has lost, such as a reply that was cut short. It goes ahead of the next prompt.
    Remind(String),
    /// The agent takes a command only by itself, so this text, which stood before one, goes ahead of the next prompt.
    Deferred(String),
    /// Stray output, for diagnostics only.
    Noise(String),
}

impl Redact for Signal {
    fn redact(&mut self, secrets: &Secrets, audience: Audience) {
        match self {
            // A request is judged as the agent made it. The actor redacts the copy that it shows.
            Self::Event(Event::Request(_)) | Self::Denied(_) => {}
            Self::Event(event) => event.redact(secrets, audience),
            Self::Refused(failure) | Self::Doomed(failure) | Self::Retrying(failure) => {
                failure.redact(secrets, audience);
            }
            Self::Commands(commands) => commands.redact(secrets, Audience::Content),
            Self::Remind(text) | Self::Deferred(text) => text.redact(secrets, Audience::Content),
            Self::Noise(line) => line.redact(secrets, audience),
            Self::Models(models) => models.iter_mut().for_each(|model| model.name.redact(secrets, Audience::Content)),
            Self::Sessions(sessions) => {
                sessions.iter_mut().flatten().for_each(|session| session.title.redact(secrets, Audience::Content));
            }
            Self::Ready { .. }
            | Self::SessionGone
            | Self::SessionInUse
            | Self::Session(_)
            | Self::ServerFailed(_)
            | Self::Limits(_)
            | Self::OwnTurn
            | Self::Background { .. }
            | Self::Memorizing { .. }
            | Self::Forgot => {}
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, serde::Deserialize)]
pub struct Resume {
    /// The agent's own session id.
    pub id: String,
    /// What the protocol needs to know after a restart, such as running totals.
    #[serde(default, skip_serializing_if = "serde_json::Value::is_null")]
    pub carry: serde_json::Value,
}

impl Resume {
    /// Turns taken elsewhere add to an ACP session's running cost, so the total that we last saw says nothing after them.
    pub fn forget_cost(&mut self) {
        if let Some(carry) = self.carry.as_object_mut() {
            carry.remove("cost");
        }
    }
}

/// What a process is started for.
pub enum Opening {
    /// A new session, or this one.
    Session(Option<Resume>),
    /// The list of its sessions, or of the one with this id. Codex and ACP only.
    Listing(Option<String>),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, serde::Deserialize)]
pub struct Prompt {
    pub text: String,
    pub images: Vec<Image>,
    /// How many bytes at the end of `text` are a message that starts with a slash, and so may be a command.
    pub command_bytes: usize,
    /// How many of the first `images` belong to earlier messages.
    pub earlier_images: usize,
}

impl Prompt {
    pub fn plain(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// What goes ahead of the possible command, and that command. A CLI would not find it behind other text.
    pub fn split_command(&self) -> Option<(&str, &str)> {
        let (context, command) = self.text.split_at_checked(self.text.len().checked_sub(self.command_bytes)?)?;
        (!command.is_empty()).then(|| (context.trim_end(), command))
    }

    /// Keeps a CLI from finding a command in it.
    pub fn make_plain(&mut self) {
        self.text.insert_str(0, "The user's message:\n");
        self.command_bytes = 0;
    }
}

/// What may change from turn to turn on a live process. `None` is the agent's own default, also after another value.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Tuning {
    pub model: Option<String>,
    pub effort: Option<String>,
    /// Claude's permission mode, Codex's approval policy, or an ACP mode id.
    pub mode: Option<String>,
    /// Codex's sandbox mode.
    pub sandbox: Option<String>,
    /// The agent is to plan, not act.
    pub plan: bool,
    /// The JSON Schema of the answer, for Codex.
    pub schema: Option<serde_json::Value>,
}

/// What is fixed for the life of a process.
#[derive(Debug, Clone, PartialEq)]
pub struct Setup {
    pub wire: Wire,
    pub cwd: PathBuf,
    /// Added to the agent's own instructions over the wire. Claude and Codex only.
    pub instructions: Option<String>,
    /// The JSON Schema of every answer, for Claude.
    pub schema: Option<serde_json::Value>,
    /// The session is thrown away, so the CLI need not store it.
    pub ephemeral: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Wire {
    Claude,
    Codex(codex::Options),
    Acp(acp::Options),
    OneShot(one_shot::Options),
}

impl Setup {
    /// `tuning` is the first turn's, so that the session can start with it.
    pub fn protocol(&self, resume: Option<Resume>, tuning: &Tuning) -> Box<dyn Protocol> {
        match &self.wire {
            Wire::Claude => claude::protocol(self, resume, tuning),
            Wire::Codex(options) => codex::protocol(self, options, resume, tuning),
            Wire::Acp(options) => acp::protocol(self, options, resume, tuning),
            Wire::OneShot(options) => one_shot::protocol(self, options, resume, tuning),
        }
    }
}

impl Wire {
    /// Whether one process serves many turns.
    pub fn is_resident(&self) -> bool {
        !matches!(self, Self::OneShot(_))
    }

    pub fn shows_tools(&self) -> bool {
        !matches!(self, Self::OneShot(options) if options.output == one_shot::Format::Text)
    }
}
