//! What the model says and does, as events.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::outcome::{self, Meter};
use super::tools;
use super::wire::{Envelope, RateLimit, Said, StreamEvent, Tokens, text};
use crate::common::events::{Event, Finish, NoticeKind, Tool, ToolKind};
use crate::common::failure::{Cause, Failure, Stage};
use crate::common::words::words;
use crate::protocols::notices::{self, LimitWarnings};
use crate::protocols::prose::Prose;
use crate::protocols::{Output, Resume, Signal};

/// A parsed line, which the caller may look at before it is read.
pub enum Seen<'a> {
    Delta(StreamEvent<'a>),
    Assistant(Said<'a>),
    /// A subagent's message, with the tool call that started the subagent.
    Delegated(&'a str, Said<'a>),
    ToolResults(Said<'a>),
    System(Value),
    Result(Value),
    Control(Value),
    RateLimit(RateLimit),
    /// The CLI has emptied its conversation, as `/clear` does.
    Reset,
    Unimportant,
}

impl<'a> Seen<'a> {
    pub fn parse(line: &'a str, out: &mut Output) -> Self {
        Self::try_parse(line).unwrap_or_else(|_| {
            out.noise(line);
            Self::Unimportant
        })
    }

    fn try_parse(line: &'a str) -> serde_json::Result<Self> {
        let envelope: Envelope = serde_json::from_str(line)?;
        Ok(match (envelope.kind, envelope.parent_tool_use_id) {
            ("stream_event", None) => envelope.event.map_or(Self::Unimportant, Self::Delta),
            ("assistant", None) => Self::Assistant(serde_json::from_str(line)?),
            ("assistant", Some(parent)) => Self::Delegated(parent, serde_json::from_str(line)?),
            ("user", _) => Self::ToolResults(serde_json::from_str(line)?),
            ("system", None) => Self::System(serde_json::from_str(line)?),
            ("result", None) => Self::Result(serde_json::from_str(line)?),
            ("control_request" | "control_response" | "control_cancel_request" | "command_lifecycle", _) => {
                Self::Control(serde_json::from_str(line)?)
            }
            ("rate_limit_event", _) => Self::RateLimit(serde_json::from_str(line)?),
            ("conversation_reset", _) => Self::Reset,
            ("stream_event" | "system" | "result" | "keep_alive" | "tool_progress", _) => Self::Unimportant,
            _ => return Err(serde::de::Error::custom("unknown type")),
        })
    }
}

/// The model request that is being answered.
#[derive(Default)]
struct Draft {
    id: Option<String>,
    /// Its words came as deltas, so its `assistant` lines only repeat them.
    streamed: bool,
    tokens: Tokens,
    text: Prose,
    reasoning: Prose,
}

/// What is known of the CLI's current turn.
#[derive(Default)]
struct Progress {
    answered: bool,
    task_ended: bool,
    api_error: Option<String>,
    compact_error: Option<String>,
}

/// What the next process of this session must know.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Carry {
    /// The CLI's running total, which survives a clean restart and starts over after a kill.
    total_cost_usd: Option<f64>,
    pub displaced_model: Option<String>,
}

#[derive(Default)]
pub struct Reader {
    pub(super) carry: Carry,
    /// The session that the process was asked to resume, until it is seen to have done so.
    resuming: Option<String>,
    session: Option<Resume>,
    renews_login: bool,
    draft: Draft,
    progress: Progress,
    /// The next text starts a second answer within one of our turns.
    new_paragraph: bool,
    running: HashMap<String, Tool>,
    /// The calls that started subagents since the last prompt. Older subagents are no part of this turn.
    delegations: HashSet<String>,
    meter: Meter,
    limits: LimitWarnings,
}

impl Reader {
    pub fn new(resume: Option<Resume>) -> Self {
        let mut reader = Self::default();
        if let Some(resume) = resume {
            reader.carry = serde_json::from_value(resume.carry).unwrap_or_default();
            reader.resuming = Some(resume.id);
        }
        reader
    }

    pub fn resume_arguments(&self) -> Vec<String> {
        match &self.resuming {
            None => Vec::new(),
            Some(id) if id.starts_with('-') => vec![format!("--resume={id}")],
            Some(id) => vec!["--resume".to_owned(), id.clone()],
        }
    }

    /// Whether `result` says that the session to resume does not exist.
    pub fn lost_session(&self, result: &Value) -> bool {
        self.resuming.is_some() && outcome::session_is_gone(result)
    }

    /// Whether the stderr of a process that has ended says that the session to resume does not exist.
    pub fn died_of_lost_session(&self, stderr: &str) -> bool {
        self.resuming.is_some()
            && [outcome::SESSION_NOT_FOUND, "--resume requires a valid"].iter().any(|words| stderr.contains(words))
    }

    pub(super) fn new_prompt(&mut self) {
        self.running.clear();
        self.delegations.clear();
    }

    pub(super) fn continue_in_new_paragraph(&mut self, wanted: bool) {
        self.new_paragraph = wanted;
    }

    /// Returns how the CLI's turn ended, if this line ends it.
    pub fn read(&mut self, seen: Seen, out: &mut Output) -> Option<Finish> {
        match seen {
            Seen::Delta(event) => self.delta(event, out),
            Seen::Assistant(said) => self.assistant(said, out),
            Seen::Delegated(parent, said) if self.delegations.contains(parent) => {
                for block in said.message.blocks().into_iter().filter(|block| block.kind == "tool_use") {
                    self.start_tool(tools::describe(&block.id, &block.name, block.input), out);
                }
            }
            Seen::ToolResults(said) => self.tool_results(&said, out),
            Seen::System(line) => self.system(&line, out),
            Seen::Result(result) => return Some(self.result(&result, out)),
            Seen::RateLimit(event) => {
                event.warning().inspect(|limit| self.limits.warn(limit, out));
                out.signal(Signal::Limits(event.limits()));
            }
            Seen::Reset => out.emit(Event::notice(
                NoticeKind::Other,
                words!(
                    "The agent has cleared its memory, and no longer knows the messages above.",
                    "智能体已清空记忆，不再知道上面的消息。"
                ),
            )),
            Seen::Delegated(..) | Seen::Control(_) | Seen::Unimportant => {}
        }
        None
    }

    fn delta(&mut self, event: StreamEvent, out: &mut Output) {
        match (event.kind, event.delta) {
            ("content_block_delta", Some(delta)) => {
                if let Some(text) = delta.text {
                    self.draft.streamed = true;
                    self.say(text, out);
                } else if let Some(thought) = delta.thinking {
                    self.draft.streamed = true;
                    self.think(thought, out);
                }
            }
            ("message_start", _) => {
                let message = event.message.unwrap_or_default();
                self.start_message(message.id);
                self.draft.tokens = message.usage.unwrap_or_default();
            }
            ("message_delta", _) => {
                let tokens = event.usage.unwrap_or_default().or(std::mem::take(&mut self.draft.tokens));
                self.meter.report(tokens.into(), out);
                self.end_message();
            }
            _ => {}
        }
    }

    /// If the message before it never ended, this one is its retry.
    fn start_message(&mut self, id: Option<String>) {
        self.resuming = None;
        self.progress.api_error = None;
        self.draft.id = id;
        self.draft.streamed = false;
        self.draft.text.rewind();
        self.draft.reasoning.rewind();
    }

    fn end_message(&mut self) {
        self.draft.text = Prose::default();
        self.draft.reasoning = Prose::default();
    }

    fn assistant(&mut self, said: Said, out: &mut Output) {
        if said.error.is_some() || said.is_api_error_message {
            self.progress.api_error = Some(said.error.unwrap_or_default());
            return;
        }
        let blocks = said.message.blocks();
        if self.draft.id.is_none() && self.draft.streamed {
            self.draft.id = Some(said.message.id.unwrap_or_default());
        } else if said.message.id.is_none() || said.message.id != self.draft.id {
            self.start_message(said.message.id);
        }
        for block in blocks {
            match block.kind {
                "text" if !self.draft.streamed => self.say(block.text.into_owned(), out),
                "thinking" if !self.draft.streamed => self.think(block.text.into_owned(), out),
                "tool_use" => self.start_tool(tools::describe(&block.id, &block.name, block.input), out),
                _ => {}
            }
        }
        if !self.draft.streamed {
            self.end_message();
        }
    }

    fn say(&mut self, text: String, out: &mut Output) {
        if let Some(mut text) = self.draft.text.add(text) {
            if std::mem::take(&mut self.new_paragraph) {
                text.insert_str(0, "\n\n");
            }
            self.progress.answered = true;
            out.emit(Event::Text { text });
        }
    }

    fn think(&mut self, thought: String, out: &mut Output) {
        if let Some(text) = self.draft.reasoning.add(thought) {
            out.emit(Event::Reasoning { text });
        }
    }

    fn start_tool(&mut self, tool: Tool, out: &mut Output) {
        if tool.kind == ToolKind::Delegate {
            self.delegations.insert(tool.id.clone());
        }
        if self.running.insert(tool.id.clone(), tool.clone()).is_none() {
            out.emit(Event::Tool(Box::new(tool)));
        }
    }

    fn tool_results(&mut self, said: &Said, out: &mut Output) {
        for block in said.message.blocks().into_iter().filter(|block| block.kind == "tool_result") {
            if let Some(tool) = self.running.remove(&block.id) {
                let tool = tools::complete(tool, block.content, block.is_error == Some(true), said.details());
                out.emit(Event::Tool(Box::new(tool)));
            }
        }
    }

    fn system(&mut self, line: &Value, out: &mut Output) {
        match text(line, "subtype") {
            "init" => {
                self.renews_login = matches!(text(line, "apiKeySource"), "none" | "apiKeyHelper");
                self.note_session(line, out);
                // With its stdin closed, the CLI holds the result back until its subagents have reported.
                if self.progress.answered && std::mem::take(&mut self.progress.task_ended) {
                    out.emit(Event::notice(
                        NoticeKind::Background,
                        words!("Background work has reported back.", "后台任务已返回结果。"),
                    ));
                }
            }
            "model_fallback" | "model_refusal_fallback" => {
                notices::model_changed(text(line, "original_model"), text(line, "fallback_model"), out);
            }
            "task_notification" => self.progress.task_ended = true,
            "api_retry" => outcome::retry(line, self.renews_login, out),
            "status" if line["compact_result"] == "failed" => {
                self.progress.compact_error = Some(text(line, "compact_error").to_owned());
            }
            "compact_boundary" if line["compact_metadata"]["trigger"] == "auto" => {
                out.emit(Event::notice(
                    NoticeKind::Other,
                    words!("The agent compacted its own context.", "智能体已压缩自己的上下文。"),
                ));
            }
            _ => {}
        }
    }

    fn result(&mut self, result: &Value, out: &mut Output) -> Finish {
        let mut finish = outcome::finish(result, self.progress.api_error.as_deref(), out);
        if let Some(error) = self.progress.compact_error.take().filter(|_| result["local_command"] == "compact") {
            finish = Failure::new(Stage::Turn, Cause::Agent, format!("it could not compact: {error}")).into();
        }
        // What the model handed to its tool for structured output. The second name is Qwen Code's.
        let structured =
            ["structured_output", "structured_result"].iter().map(|key| &result[key]).find(|it| it.is_object());
        if let Some(value) = structured.filter(|_| finish == Finish::Done) {
            self.end_message();
            self.new_paragraph |= self.progress.answered;
            self.say(value.to_string(), out);
        } else if finish == Finish::Done && !self.progress.answered {
            self.say(text(result, "result").to_owned(), out);
        }
        self.meter.settle(result, &mut self.carry.total_cost_usd, out);
        self.note_session(result, out);
        self.resuming = None;
        self.draft = Draft::default();
        self.progress = Progress::default();
        finish
    }

    fn note_session(&mut self, line: &Value, out: &mut Output) {
        let known = self.session.as_ref().map(|session| session.id.as_str());
        let Some(id) = line["session_id"].as_str().filter(|id| !id.is_empty()).or(known) else { return };
        let session = Resume { id: id.to_owned(), carry: json!(self.carry) };
        if self.session.as_ref() != Some(&session) {
            self.session = Some(session.clone());
            out.signal(Signal::Session(session));
        }
    }
}
