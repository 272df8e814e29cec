//! One process per turn: the prompt goes in at the start, and the answer is read until the end.

mod codex_jsonl;
mod text;

use super::claude::{Reader, Seen, denials, user_message};
use super::{Output, Prompt, Protocol, Resume, Setup, Signal, Tuning};
use crate::causes::reason_in_stderr;
use crate::common::events::{Event, Finish, Usage};
use crate::common::failure::{Cause, Exit, Failure, Stage};
use crate::common::reason::Reason;

const CHARACTERS_PER_TOKEN: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Options {
    pub input: Input,
    pub output: Format,
    pub prompt_via: PromptVia,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Input {
    /// The whole conversation as text, every turn.
    Transcript,
    /// Claude's stream-json messages, with `--resume`.
    StreamJson,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Format {
    Text,
    StreamJson,
    CodexJsonl,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum PromptVia {
    Argv,
    Stdin,
    StdinDash,
}

pub fn protocol(_setup: &Setup, options: &Options, resume: Option<Resume>, _tuning: &Tuning) -> Box<dyn Protocol> {
    Box::new(OneShot {
        options: *options,
        claude: Reader::new(resume.filter(|_| options.input == Input::StreamJson)),
        codex: codex_jsonl::Reader::default(),
        text: text::Decoder::default(),
        argument: None,
        prompt_characters: 0,
        answer_characters: 0,
        acted: false,
        counted: false,
        over: false,
    })
}

struct OneShot {
    options: Options,
    claude: Reader,
    codex: codex_jsonl::Reader,
    text: text::Decoder,
    /// The prompt, if it goes by argv.
    argument: Option<String>,
    prompt_characters: usize,
    answer_characters: usize,
    /// The agent has run a tool.
    acted: bool,
    /// The agent has reported its own usage.
    counted: bool,
    over: bool,
}

impl OneShot {
    fn read_stream_json(&mut self, line: &str, out: &mut Output) -> Option<Finish> {
        match Seen::parse(line, out) {
            Seen::Result(result) if self.claude.lost_session(&result) => {
                self.over = true;
                out.signal(Signal::SessionGone);
                None
            }
            seen => {
                if let Seen::Result(result) = &seen {
                    denials(result).for_each(|tool| out.signal(Signal::Denied(Box::new(tool))));
                }
                self.claude.read(seen, out)
            }
        }
    }

    /// Takes note of the signals from `first` on.
    fn review(&mut self, first: usize, out: &mut Output) {
        for signal in &out.signals[first..] {
            match signal {
                Signal::Event(Event::Text { text }) => self.answer_characters += text.chars().count(),
                Signal::Event(Event::Tool(_)) => self.acted = true,
                Signal::Event(Event::Usage(_)) => self.counted = true,
                _ => {}
            }
        }
        // An agent that is given the whole transcript every turn must not report a session, or it would be sent only
        // what is new.
        if self.options.input == Input::Transcript {
            out.signals.extract_if(first.., |signal| matches!(signal, Signal::Session(_))).for_each(drop);
        }
    }

    fn finish(&mut self, finish: Finish, out: &mut Output) {
        self.over = true;
        if !self.counted && self.answer_characters > 0 {
            let tokens = |characters: usize| characters.div_ceil(CHARACTERS_PER_TOKEN) as u64;
            out.emit(Event::Usage(Usage {
                input_tokens: tokens(self.prompt_characters),
                output_tokens: tokens(self.answer_characters),
                ..Usage::default()
            }));
        }
        out.emit(Event::Finish(match finish {
            Finish::Done if self.answer_characters == 0 && !self.acted => {
                let hint = "Check that the route's `output` names the format that the command prints.";
                Failure::new(Stage::Turn, Cause::Agent, "it printed no answer").hint(hint).into()
            }
            finish => finish,
        }));
    }
}

impl Protocol for OneShot {
    fn open(&mut self, out: &mut Output) {
        out.signal(Signal::Ready { takes_images: self.options.input == Input::StreamJson });
    }

    fn arguments(&self) -> Result<Vec<String>, Failure> {
        let mut arguments = self.claude.resume_arguments();
        arguments.extend(self.argument.as_deref().map(as_argument).transpose()?);
        Ok(arguments)
    }

    fn prompt(&mut self, prompt: &Prompt, _tuning: &Tuning, out: &mut Output) {
        self.prompt_characters = prompt.text.chars().count();
        match (self.options.input, self.options.prompt_via) {
            (Input::Transcript, PromptVia::Argv) => self.argument = Some(prompt.text.clone()),
            (Input::StreamJson, PromptVia::Argv) => self.argument = Some(user_message([prompt]).to_string()),
            (Input::Transcript, _) => out.bytes.extend_from_slice(prompt.text.as_bytes()),
            (Input::StreamJson, _) => out.send(&user_message([prompt])),
        }
        out.close_stdin = true;
    }

    fn interrupt(&mut self, _out: &mut Output) -> bool {
        false
    }

    fn framed(&self) -> bool {
        self.options.output != Format::Text
    }

    fn read(&mut self, bytes: &[u8], out: &mut Output) {
        if self.over {
            return;
        }
        let first = out.signals.len();
        let finish = match self.options.output {
            Format::Text => {
                self.text.read(bytes, out);
                None
            }
            Format::StreamJson => self.read_stream_json(&String::from_utf8_lossy(bytes), out),
            Format::CodexJsonl => self.codex.read(&String::from_utf8_lossy(bytes), out),
        };
        self.review(first, out);
        if let Some(finish) = finish {
            self.finish(finish, out);
        }
    }

    fn exited(&mut self, exit: Exit, stderr: &str, out: &mut Output) {
        if self.over {
            return;
        }
        if self.claude.died_of_lost_session(stderr) {
            self.over = true;
            return out.signal(Signal::SessionGone);
        }
        let first = out.signals.len();
        self.text.end(out);
        self.review(first, out);
        let answered = self.answer_characters > 0;
        let finish = match (exit, self.codex.last_error()) {
            (Exit::Code(0), _) if answered => Finish::Done,
            (_, Some(failure)) => failure.into(),
            (Exit::Code(0), None) => Finish::Done,
            (Exit::Code(_), None) => command_failed(stderr).into(),
            (Exit::Signal(_) | Exit::Unknown, None) => return,
        };
        self.finish(finish, out);
        if let Some(Signal::Event(Event::Finish(Finish::Failed { failure }))) = out.signals.last_mut() {
            failure.exit = Some(exit);
            failure.stderr = Some(stderr.trim().to_owned()).filter(|stderr| !stderr.is_empty());
        }
    }
}

/// The spawner refuses an argument that is too long for the system.
fn as_argument(prompt: &str) -> Result<String, Failure> {
    if prompt.contains('\0') {
        let message = "the prompt has a NUL character, which an argument cannot hold";
        let hint = "Set the route's `promptVia` to `stdin` or `stdin-dash`, if the command can read its prompt there.";
        let failure = Failure::new(Stage::Spawn, Cause::Invalid, message).hint(hint);
        return Err(Failure { reason: Some(Reason::Content), ..failure });
    }
    // A prompt that starts with `-` gets a space before it. A `--` would not do: it would become the value of a flag
    // such as `-p`.
    Ok(if prompt.starts_with('-') { format!(" {prompt}") } else { prompt.to_owned() })
}

fn command_failed(stderr: &str) -> Failure {
    let Some(reason) = reason_in_stderr(stderr) else {
        return Failure::new(Stage::Turn, Cause::Agent, "the command failed");
    };
    Failure::new(Stage::Turn, reason.cause(), format!("the command failed: {}", reason.sentence().en)).because(reason)
}
