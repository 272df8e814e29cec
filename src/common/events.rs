//! The one event type that every protocol's wire becomes.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::common::failure::Failure;
use crate::common::flat_words::{FlatOutput, FlatText, ToolOutput};
use crate::common::secrets::{Audience, Redact, Secrets, redact_each};
use crate::common::words::Words;

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
#[ts(export, export_to = "events.ts", rename = "TurnEvent")]
pub enum Event {
    Text {
        text: String,
    },
    Reasoning {
        text: String,
    },
    /// A tool's whole state so far: once when it starts, and once when it ends.
    Tool(Box<Tool>),
    /// The agent waits for an [`Answer`].
    Request(Box<Request>),
    /// A request needs no answer any more.
    Withdrawn {
        id: String,
    },
    /// What was spent since the last usage event; a turn's usage is their sum.
    Usage(Usage),
    Notice(Notice),
    /// All that follows comes from this route: a fallback, or the turn's own when the conversation returns to it.
    Route(RunsOn),
    /// The answer of a turn that has a schema, once it is known to fit. The turn then ends as done.
    Structured {
        #[ts(type = "unknown")]
        value: serde_json::Value,
    },
    /// The last event of every turn.
    Finish(Finish),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[ts(export, export_to = "events.ts", optional_fields)]
pub struct RunsOn {
    pub route: String,
    pub model: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effort: Option<String>,
}

impl Event {
    /// Whether the text before it only led up to the answer.
    pub fn supersedes_answer(&self) -> bool {
        matches!(self, Self::Tool(tool) if tool.status == ToolStatus::Running)
            || matches!(self, Self::Notice(notice) if notice.kind == NoticeKind::Background)
            || matches!(self, Self::Route(_))
    }

    pub fn notice(kind: NoticeKind, text: impl Into<Words>) -> Self {
        Self::Notice(Notice::new(kind, text.into()))
    }
}

impl Redact for Event {
    fn redact(&mut self, secrets: &Secrets, _: Audience) {
        match self {
            Self::Text { text } | Self::Reasoning { text } => text.redact(secrets, Audience::Content),
            Self::Tool(tool) => tool.redact(secrets, Audience::Content),
            Self::Request(request) => request.subject.redact(secrets, Audience::Content),
            Self::Notice(Notice { text, kind: _ }) => text.redact(secrets, Audience::Diagnostics),
            Self::Finish(finish) => finish.redact(secrets, Audience::Diagnostics),
            // It was read from text that had been redacted.
            Self::Structured { value: _ } => {}
            Self::Withdrawn { id: _ } | Self::Usage(_) | Self::Route(_) => {}
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "events.ts", optional_fields)]
pub struct Tool {
    /// The agent's own id for the call.
    pub id: String,
    /// The agent's own name for the tool.
    pub name: String,
    pub kind: ToolKind,
    /// One line that says what the call does.
    pub title: String,
    pub status: ToolStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// Every file that the call touches.
    pub paths: Vec<String>,
    pub diffs: Vec<Diff>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(type = "unknown", optional)]
    pub input: Option<serde_json::Value>,
    #[serde(flatten)]
    pub output: FlatOutput,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    /// Why a failed call was never made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refused: Option<Refusal>,
    /// The agent's whole todo list, where the call changes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub todos: Option<Vec<Todo>>,
    /// In a request: why the agent asks, in its own words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// In a request: where the command runs, unless that is the agent's own folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// In a request: once allowed, the call can run outside the agent's sandbox.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[ts(as = "Option<bool>", optional)]
    pub leaves_sandbox: bool,
    /// Only in a request.
    #[serde(skip)]
    pub caution: Caution,
    /// It counts as done only because its turn is over, and is still running.
    #[serde(skip)]
    pub outlasts_turn: bool,
}

/// What a CLI says about why it asks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Caution {
    #[default]
    None,
    /// The CLI itself would allow it only with all its checks off.
    Sensitive,
    /// The CLI itself allows it in no mode.
    Dangerous,
    /// The user's own rule or hook wants a person to decide.
    AskRule,
    /// It is a command, and the CLI may not run it through the sandbox.
    Unconfined,
    /// It edits the CLI's own memory, which the CLI asks about only under `read-only` and in plan mode.
    Memory,
}

impl Tool {
    pub fn approximate_bytes(&self) -> usize {
        let texts = [&self.id, &self.name, &self.title].into_iter().chain(&self.command);
        let diffs: usize = self.diffs.iter().map(Diff::bytes).sum();
        let input = self.input.as_ref().map_or(0, |input| input.to_string().len());
        texts.chain(&self.paths).map(String::len).sum::<usize>()
            + diffs
            + input
            + self.output.text().map_or(0, str::len)
    }
}

impl Redact for ToolOutput {
    fn redact(&mut self, secrets: &Secrets, audience: Audience) {
        match self {
            Self::Text(text) => text.redact(secrets, audience),
            Self::Note(note) => note.redact(secrets, audience),
        }
    }
}

impl Redact for Tool {
    fn redact(&mut self, secrets: &Secrets, audience: Audience) {
        let Self {
            name,
            title,
            command,
            paths,
            diffs,
            input,
            output,
            todos,
            reason,
            folder,
            refused: _,
            leaves_sandbox: _,
            id: _,
            kind: _,
            status: _,
            exit_code: _,
            caution: _,
            outlasts_turn: _,
        } = self;
        redact_each!(secrets, audience; name, title, command, paths, diffs, input, &mut output.0, todos, reason, folder);
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "events.ts")]
pub enum ToolKind {
    Read,
    Search,
    /// Writes, moves or deletes files.
    Edit,
    Execute,
    Fetch,
    /// Starts one of the agent's own subagents.
    Delegate,
    #[default]
    Other,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "events.ts")]
pub enum ToolStatus {
    #[default]
    Running,
    Done,
    Failed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "events.ts")]
pub enum Refusal {
    /// A person said no.
    Rejected,
    /// The session does not allow it, or nobody could be asked.
    Denied,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[ts(export, export_to = "events.ts")]
pub struct Todo {
    #[serde(alias = "content", alias = "step")]
    pub text: String,
    pub status: TodoStatus,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "events.ts")]
pub enum TodoStatus {
    #[serde(alias = "in_progress")]
    InProgress,
    Completed,
    Cancelled,
    #[serde(other)]
    Pending,
}

impl Redact for Todo {
    fn redact(&mut self, secrets: &Secrets, audience: Audience) {
        let Self { text, status: _ } = self;
        text.redact(secrets, audience);
    }
}

/// A change of one file. A large file has one for each place that changes, with a few lines around it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "events.ts")]
pub struct Diff {
    pub path: String,
    /// Absent for a new file, and with `oldUnknown`.
    pub old_text: Option<String>,
    pub new_text: String,
    /// What it replaces could not be read, or is not for showing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[ts(as = "Option<bool>", optional)]
    pub old_unknown: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub moved_from: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[ts(as = "Option<bool>", optional)]
    pub deleted: bool,
    /// The size of the file's whole change, where only its start was kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub total: Option<LineCounts>,
    /// With `total`: stands for the text that was left out, so that a grant covers no other.
    #[serde(skip)]
    pub digest: Option<uuid::Uuid>,
    #[serde(skip)]
    pub basis: Basis,
}

impl Diff {
    pub fn bytes(&self) -> usize {
        self.old_text.as_ref().map_or(0, String::len) + self.new_text.len()
    }
}

impl Redact for Diff {
    fn redact(&mut self, secrets: &Secrets, audience: Audience) {
        let Self { path, old_text, new_text, moved_from, old_unknown: _, deleted: _, total: _, digest: _, basis: _ } =
            self;
        redact_each!(secrets, audience; path, old_text, new_text, moved_from);
    }
}

/// How a protocol's diff relates to the file. All are made exact before they reach an actor.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Basis {
    #[default]
    Exact,
    /// The new text takes the place of whatever the file holds.
    WholeFile,
    /// The old text is searched for in the file.
    Replacement { all: bool },
    /// The file is lost, if there is one, because another is moved to its path.
    Displaced { by: String },
    /// The new text takes the place of this cell of a notebook.
    Cell(String),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(export, export_to = "events.ts")]
pub struct LineCounts {
    pub added: usize,
    pub removed: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[ts(export, export_to = "events.ts", rename = "AgentRequest")]
pub struct Request {
    pub id: String,
    #[serde(flatten)]
    pub subject: Subject,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase")]
#[ts(export, export_to = "events.ts")]
pub enum Subject {
    Permission {
        tool: Box<Tool>,
    },
    Questions {
        questions: Vec<Question>,
    },
    Plan {
        plan: String,
        /// The turn's text already holds it. If not, it is added there once the review has closed.
        #[serde(rename = "inReply")]
        in_reply: bool,
    },
}

impl Redact for Subject {
    fn redact(&mut self, secrets: &Secrets, audience: Audience) {
        match self {
            Self::Permission { tool } => tool.redact(secrets, audience),
            Self::Plan { plan, in_reply: _ } => plan.redact(secrets, audience),
            Self::Questions { questions } => {
                for Question { question, header, options, multi_select: _ } in questions {
                    redact_each!(secrets, audience; question, header);
                    for Choice { label, description } in options {
                        redact_each!(secrets, audience; label, description);
                    }
                }
            }
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "events.ts")]
pub struct Question {
    pub question: String,
    pub header: Option<String>,
    pub options: Vec<Choice>,
    pub multi_select: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[ts(export, export_to = "events.ts", rename = "QuestionOption")]
pub struct Choice {
    pub label: String,
    pub description: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase")]
#[ts(export, export_to = "events.ts")]
pub enum Answer {
    Allow,
    /// Also allows the same command for the rest of the conversation. Protocols only ever see `Allow`.
    AllowAlways,
    /// The person said no. The agent is given `message` where its protocol has a place for one, or if it stops over this.
    Deny {
        message: Option<String>,
    },
    /// The person said no, and what to do instead. Every agent gets `text`, within the same turn.
    Feedback {
        text: String,
    },
    /// Nobody could be asked. It is denied, and a notice says so. Protocols only ever see `Deny`.
    Unavailable,
    /// Per question, the chosen labels or the typed text.
    Chosen {
        answers: Vec<Vec<String>>,
    },
}

impl Answer {
    /// Ends the message of a denial that no person will follow up.
    pub const CARRY_ON: &str = "Go on with the rest of your task, and then say what you left undone.";
}

/// The counts do not overlap: `input_tokens` leaves out what was cached.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(export, export_to = "events.ts", optional_fields)]
pub struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
    /// Spent, but not yet sorted into the counts above. The event that sorts them takes them back.
    #[serde(skip_serializing_if = "is_zero")]
    #[ts(as = "Option<i64>", optional)]
    pub pending_tokens: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_usd: Option<f64>,
}

fn is_zero(count: &i64) -> bool {
    *count == 0
}

impl Usage {
    pub fn total(&self) -> u64 {
        [self.output_tokens, self.cache_read_tokens, self.cache_write_tokens]
            .into_iter()
            .fold(self.input_tokens, u64::saturating_add)
            .saturating_add_signed(self.pending_tokens)
    }

    /// The tokens that these running totals have gained.
    #[must_use]
    pub fn since(&self, earlier: &Self) -> Self {
        Self {
            input_tokens: self.input_tokens.saturating_sub(earlier.input_tokens),
            output_tokens: self.output_tokens.saturating_sub(earlier.output_tokens),
            cache_read_tokens: self.cache_read_tokens.saturating_sub(earlier.cache_read_tokens),
            cache_write_tokens: self.cache_write_tokens.saturating_sub(earlier.cache_write_tokens),
            ..Self::default()
        }
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
        self.cache_read_tokens = self.cache_read_tokens.saturating_add(more.cache_read_tokens);
        self.cache_write_tokens = self.cache_write_tokens.saturating_add(more.cache_write_tokens);
        self.pending_tokens = self.pending_tokens.saturating_add(more.pending_tokens);
        self.cost_usd = self.cost_usd.into_iter().chain(more.cost_usd).reduce(|sum, cost| sum + cost);
    }
}

/// Something to tell the user that is no part of the reply.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "events.ts")]
pub struct Notice {
    pub kind: NoticeKind,
    #[serde(flatten)]
    pub text: FlatText,
}

impl Notice {
    pub fn new(kind: NoticeKind, text: Words) -> Self {
        Self { kind, text: FlatText(text) }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "events.ts")]
pub enum NoticeKind {
    /// The CLI retries a model request.
    Retry,
    /// The turn waits for a process slot or for a restart's backoff.
    Queued,
    /// The agent's session was rebuilt from the history.
    Rebuilt,
    /// A request was denied because nobody could be asked.
    Denied,
    /// Background work reported back; the text that follows is a newer answer.
    Background,
    /// Something that the agent had running was ended.
    Evicted,
    /// The account is close to a usage limit.
    UsageLimit,
    /// The vendor or the CLI answers with another model than the one asked for.
    ModelChanged,
    /// The conversation moves to a fallback, returns from one, or has none left.
    Failover,
    Other,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(tag = "reason", rename_all = "camelCase")]
#[ts(export, export_to = "events.ts")]
pub enum Finish {
    Done,
    /// The model reached its output limit.
    MaxTokens,
    Cancelled,
    Failed {
        failure: Box<Failure>,
    },
}

impl Redact for Finish {
    fn redact(&mut self, secrets: &Secrets, audience: Audience) {
        match self {
            Self::Failed { failure } => failure.redact(secrets, audience),
            Self::Done | Self::MaxTokens | Self::Cancelled => {}
        }
    }
}

impl From<Failure> for Finish {
    fn from(failure: Failure) -> Self {
        Self::Failed { failure: Box::new(failure) }
    }
}

/// A model that an agent says it has.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ReportedModel {
    pub id: String,
    pub name: String,
    pub efforts: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "events.ts")]
pub struct Image {
    pub media_type: String,
    /// Base64.
    pub data: String,
}
