//! Reads prompts and answers.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Read};
use std::str::Utf8Error;

use dsh_supervisor::common::failure::Failure;
use dsh_supervisor::common::turn::MAX_PROMPT_BYTES;
use tokio::sync::{mpsc, oneshot};

use super::{bad_usage, print};

const TERMINAL: &str = if cfg!(windows) { "CONIN$" } else { "/dev/tty" };
const LINES_AHEAD: usize = 16;
pub const READ_LIMIT: u64 = MAX_PROMPT_BYTES as u64 + 1;

type Line = Result<String, Failure>;

#[derive(Default)]
pub struct Text {
    pub text: String,
    /// Why it is not UTF-8, if it is not. Such bytes have become U+FFFD.
    pub flaw: Option<Utf8Error>,
}

impl Text {
    fn of(read: io::Result<usize>, bytes: &[u8]) -> Result<Self, Failure> {
        if read.map_err(|error| bad_usage(format!("stdin cannot be read: {error}")))? > MAX_PROMPT_BYTES {
            return Err(bad_usage(format!("the prompt is longer than the limit of {} MiB", MAX_PROMPT_BYTES >> 20)));
        }
        let text = String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).into();
        Ok(Self { text, flaw: str::from_utf8(bytes).err() })
    }

    pub fn strictly(self) -> Result<Self, Failure> {
        match self.flaw {
            Some(error) => Err(bad_usage(format!("stdin is not UTF-8 text: {error}"))),
            None => Ok(self),
        }
    }
}

/// Reads it on a thread. The first future is ready with its first bytes, or at its end.
pub fn all_of_stdin() -> (impl Future, impl Future<Output = Result<Text, Failure>>) {
    let ((begin, first_bytes), (end, all)) = (oneshot::channel::<()>(), oneshot::channel());
    std::thread::spawn(move || {
        let (mut stdin, mut bytes) = (io::stdin().lock().take(READ_LIMIT), Vec::new());
        let first = stdin.fill_buf().map(drop);
        drop(begin);
        let read = first.and_then(|()| stdin.read_to_end(&mut bytes));
        _ = end.send(Text::of(read, &bytes));
    });
    (first_bytes, async { all.await.expect("the thread sends before it ends") })
}

/// Lines from a source that is left alone until the first is wanted.
pub struct Lines {
    start: Option<Box<dyn FnOnce() + Send>>,
    incoming: mpsc::Receiver<Line>,
}

impl Lines {
    fn of(source: impl Read + Send + 'static) -> Self {
        let (sender, incoming) = mpsc::channel(LINES_AHEAD);
        let read = move || {
            let mut source = BufReader::new(source);
            loop {
                let mut bytes = Vec::new();
                let read = source.by_ref().take(READ_LIMIT).read_until(b'\n', &mut bytes);
                let line = |read| Ok(Text::of(read, &bytes)?.strictly()?.text);
                if matches!(read, Ok(0)) || sender.blocking_send(line(read)).is_err() {
                    return;
                }
            }
        };
        Self { start: Some(Box::new(read)), incoming }
    }

    async fn next(&mut self) -> Option<Line> {
        self.start.take().map(std::thread::spawn);
        self.incoming.recv().await
    }
}

pub struct Input {
    stdin: Lines,
    /// Where answers come from if stdin is no terminal.
    terminal: Option<Lines>,
    /// Messages typed before a question was shown, which must not count as its answer.
    typed_ahead: VecDeque<Line>,
    /// Whether a person can be asked.
    pub is_attended: bool,
}

impl Input {
    pub fn open(may_ask: bool) -> Self {
        let may_ask = may_ask && io::stderr().is_terminal();
        let is_typed = io::stdin().is_terminal();
        let terminal = (may_ask && !is_typed).then(|| File::open(TERMINAL).ok()).flatten().map(Lines::of);
        let is_attended = may_ask && (is_typed || terminal.is_some());
        Self { stdin: Lines::of(io::stdin()), terminal, typed_ahead: VecDeque::new(), is_attended }
    }

    pub async fn message(&mut self) -> Option<Line> {
        match self.typed_ahead.pop_front() {
            Some(line) => Some(line),
            None => self.stdin.next().await,
        }
    }

    /// Sets aside the lines that were typed so far, so that none counts as the answer to the question that is about to
    /// be shown.
    pub fn set_aside_what_was_typed(&mut self) {
        match &mut self.terminal {
            Some(terminal) => while terminal.incoming.try_recv().is_ok() {},
            None => self.typed_ahead.extend(std::iter::from_fn(|| self.stdin.incoming.try_recv().ok())),
        }
    }

    /// Shows a question, and gives what is typed after it.
    pub async fn ask(&mut self, question: &str) -> String {
        self.set_aside_what_was_typed();
        print::aside(print::STRONG, question);
        self.answer().await.unwrap_or_default().trim().to_lowercase()
    }

    pub async fn confirm(&mut self, question: &str) -> bool {
        matches!(self.ask(&format!("{question} [y]es, [N]o: ")).await.as_str(), "y" | "yes")
    }

    /// The next line that the person types, or `None` once the terminal has closed.
    pub async fn answer(&mut self) -> Option<String> {
        self.terminal.as_mut().unwrap_or(&mut self.stdin).next().await?.ok()
    }
}
