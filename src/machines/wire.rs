//! The messages on a link. Both ends have the same version, so these change freely.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::common::access::{Access, ToolFilter};
use crate::common::commands::AgentCommand;
use crate::common::events::{Answer, Event, Finish, NoticeKind, ReportedModel, Request, Subject, Tool, Usage};
use crate::common::failure::{Cause, Exit, Failure, Stage};
use crate::common::isolation::Copied;
use crate::common::quota::UsageLimit;
use crate::common::reason::Reason;
use crate::common::schema::Schema;
use crate::common::turn::{Leading, Pick, Relay, TurnSettings};
use crate::common::words::Words;
use crate::config::SentRoute;
use crate::protocols::{Prompt, Resume};
use crate::worktrees::{CopyName, Shipment};

/// The most that one transfer of code or work may hold.
pub const MAX_PACK_BYTES: usize = 1 << 30;

/// The first message of a channel, which says what it is for. Only home opens channels.
#[derive(Serialize, Deserialize)]
pub enum Opening {
    /// [`Order`]s go there and [`Report`]s come back. The far end closes it once the agent's tree is gone.
    Converse(Box<Conversation>),
    /// The lines of MCP for a relay of that conversation, after [`Report::Connected`].
    Tools(String),
    /// The doctor's diagnosis comes back.
    Examine { route: SentRoute, has_copy: bool },
    /// [`Filling`]s come back, and a pack goes there if one of them asks for it.
    Send { copy: CopyName, shipment: Box<Shipment>, setup: Vec<String>, route: SentRoute },
    /// A delivery and its pack come back if there is new work. Home answers once it has stored them.
    Fetch(CopyName),
    /// The top of the copy comes back, or why there is none. Its files stay as they are.
    Locate(CopyName),
    /// Those of these files come back that the copy has and has not delivered.
    Unknown { copy: CopyName, paths: Vec<String> },
    /// [`Attaching`]s come back, and the file goes there if one of them asks for it.
    Attach { digest: String, name: String },
    /// A [`Listing`] comes back: that of the guest if it is still open, or else of a CLI that is started for it.
    Commands { guest: Option<String>, parent: Option<String>, terms: Box<Terms> },
}

#[derive(Serialize, Deserialize)]
pub struct Conversation {
    pub id: String,
    pub terms: Terms,
    /// In a copy, the agent's folder.
    pub cwd: Option<PathBuf>,
    pub copied: Option<Copied>,
    pub resume: Option<Resume>,
    /// The calls that the user has allowed for the conversation.
    pub allowed: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub enum Filling {
    /// The far end lacks objects, and has these commits.
    Has(Vec<String>),
    SettingUp,
    /// The top of the copy.
    Done(PathBuf),
    Failed(Words),
}

#[derive(Serialize, Deserialize)]
pub enum Attaching {
    Lacks,
    Done(PathBuf),
    Failed(Words),
}

#[derive(Serialize, Deserialize)]
pub enum Listing {
    Commands(Vec<AgentCommand>),
    Failed(#[serde(with = "boxed")] Box<Failure>),
}

/// A route and its settings. Each field is named here, so that nothing new leaves this machine unnoticed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Terms {
    pub route: SentRoute,
    model: Option<String>,
    effort: Option<String>,
    access: Access,
    plan: bool,
    capped: bool,
    role_access: Option<Access>,
    persona: Option<String>,
    tool_filter: Option<ToolFilter>,
    schema: Option<Schema>,
    picked: Option<Pick>,
    /// Set if the agent may delegate.
    instructions: Option<String>,
    pub throwaway: bool,
}

impl Terms {
    pub fn new(route: SentRoute, settings: TurnSettings) -> Self {
        Self {
            route,
            model: settings.model,
            effort: settings.effort,
            access: settings.access,
            plan: settings.plan,
            capped: settings.capped,
            role_access: settings.role_access,
            persona: settings.persona,
            tool_filter: settings.tool_filter,
            schema: settings.schema.filter(|_| !settings.withholds_schema),
            picked: settings.picked,
            instructions: settings.leading.map(|leading| leading.instructions),
            throwaway: settings.throwaway,
        }
    }

    /// `relay` is the far end's own.
    pub fn settings(self, relay: Option<Relay>) -> TurnSettings {
        let Self { model, effort, access, plan, capped, role_access, persona, tool_filter, schema, picked, .. } = self;
        let leading = relay.zip(self.instructions).map(|(relay, instructions)| Leading { relay, instructions });
        TurnSettings {
            model,
            effort,
            access,
            plan,
            capped,
            role_access,
            persona,
            tool_filter,
            schema,
            picked,
            leading,
            ..TurnSettings::default()
        }
    }
}

/// What the far end has to know of a turn, beside its prompt.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Occasion {
    pub parent: Option<String>,
    pub root: String,
    pub await_background: bool,
    /// The prompt holds only what is new to the agent's session.
    pub continues: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Order {
    /// For the turns to come, and with `at_once` for what runs now.
    Terms {
        terms: Box<Terms>,
        at_once: bool,
    },
    /// Comes before each `Prompt` and `Compact`.
    Occasion(Occasion),
    Prompt(Prompt),
    Compact,
    Steer(Prompt),
    Answer {
        id: String,
        answer: Answer,
    },
    Cancel,
    /// Whether its subagents are at work, so that it lends its slot.
    Lends(bool),
    /// Whether a subagent beneath it waits for a person.
    HeldUp(bool),
}

#[derive(Serialize, Deserialize)]
pub enum Report {
    Text(String),
    Reasoning(String),
    Tool(Box<Tool>),
    Request {
        id: String,
        subject: Subject,
    },
    Withdrawn(String),
    Usage(Usage),
    Notice {
        kind: NoticeKind,
        text: Words,
    },
    Finish(#[serde(with = "WholeFinish")] Finish),
    /// Comes before the `Finish` of a turn whose prompt never reached the agent.
    Unsent,
    /// In place of a `Finish`: the prompt was made for a session that the agent no longer has.
    SessionGone,
    Session(Resume),
    Models(Vec<ReportedModel>),
    Limits(Vec<UsageLimit>),
    OwnTurn,
    Retrying(#[serde(with = "boxed")] Box<Failure>),
    Forgot,
    Remind(String),
    /// Whether stopping the agent would end more than the CLI.
    HasLeftovers(bool),
    /// The digest of a call that the user has allowed for the conversation.
    Allowed(String),
    /// Answers [`Order::Steer`].
    Steered(bool),
    /// The agent has started its MCP server.
    Connected,
}

impl Report {
    /// `None` for the events that only home makes.
    pub fn of(event: Event) -> Option<Self> {
        Some(match event {
            Event::Text { text } => Self::Text(text),
            Event::Reasoning { text } => Self::Reasoning(text),
            Event::Tool(tool) => Self::Tool(tool),
            Event::Request(request) => {
                let Request { id, subject } = *request;
                Self::Request { id, subject }
            }
            Event::Withdrawn { id } => Self::Withdrawn(id),
            Event::Usage(usage) => Self::Usage(usage),
            Event::Notice(notice) => Self::Notice { kind: notice.kind, text: notice.text.0 },
            Event::Finish(finish) => Self::Finish(finish),
            Event::Route(_) | Event::Structured { .. } => return None,
        })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Finish")]
enum WholeFinish {
    Done,
    MaxTokens,
    Cancelled,
    Failed {
        #[serde(with = "boxed")]
        failure: Box<Failure>,
    },
}

/// A failure's own form is that of the Node API, which leaves out the Chinese and the reason.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Failure")]
struct WholeFailure {
    stage: Stage,
    cause: Cause,
    message: Words,
    exit: Option<Exit>,
    stderr: Option<String>,
    hint: Option<Box<Words>>,
    had_effects: bool,
    reason: Option<Reason>,
}

mod boxed {
    use serde::{Deserializer, Serializer};

    use super::{Failure, WholeFailure};

    pub fn serialize<S: Serializer>(failure: &Failure, serializer: S) -> Result<S::Ok, S::Error> {
        WholeFailure::serialize(failure, serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Box<Failure>, D::Error> {
        WholeFailure::deserialize(deserializer).map(Box::new)
    }
}
