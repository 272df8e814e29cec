//! What a caller asks of the supervisor.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::common::access::{Access, Rights, ToolFilter};
use crate::common::events::Image;
use crate::common::failure::{Failure, invalid};
use crate::common::isolation::{Copied, Worktree};
use crate::common::schema::Schema;

pub const MAX_PROMPT_BYTES: usize = 32 << 20;

#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(export, export_to = "turn.ts", optional_fields)]
pub struct TurnRequest {
    /// Names the conversation. Each pair of session and route has an agent of its own.
    pub session: String,
    pub route: String,
    /// The session that started this one, if any.
    pub parent: Option<String>,
    /// The session at the top of that chain; the queue is fair between these. Default: `parent`, else `session`.
    pub root: Option<String>,
    /// The session's working directory. Default: the host's.
    pub cwd: Option<PathBuf>,
    /// The conversation, oldest first. The agent is sent what it has not seen.
    pub messages: Vec<Message>,
    /// `messages` starts at the last one that the agent saw; earlier ones can be had on demand.
    #[serde(default)]
    #[ts(as = "Option<bool>", optional)]
    pub partial: bool,
    /// The host's system prompt and tool schemas, sent only where the route has `forwardSystemPrompt`.
    pub system: Option<String>,
    #[serde(default, rename = "wishes")]
    #[ts(as = "Option<TurnSettings>", optional)]
    pub settings: TurnSettings,
    /// Whether a person can answer requests. If not, they are denied at once.
    #[serde(default)]
    #[ts(as = "Option<bool>", optional)]
    pub attended: bool,
    /// Ends the turn only when the agent's own background subagents have reported.
    #[serde(default)]
    #[ts(as = "Option<bool>", optional)]
    pub await_background: bool,
    /// Another agent can take the task, so until a tool has run, the CLI's retries of a model request are not waited for.
    #[serde(default)]
    #[ts(as = "Option<bool>", optional)]
    pub replaceable: bool,
    /// Lowers the limit on the turn's output, for a caller that cannot store 256 MiB.
    pub max_output_bytes: Option<usize>,
    #[serde(default)]
    #[ts(as = "Option<Purpose>", optional)]
    pub purpose: Purpose,
    /// What a subagent has to know of its worktree for this turn. Its agent's actor sets it.
    #[serde(skip)]
    pub news: Option<Arc<str>>,
    /// The `fallback` of the role that the conversation runs as: routes and their models, tried after the route's own.
    #[serde(skip)]
    pub fallback: Vec<(String, String)>,
    /// Set when another agent has begun this turn.
    #[serde(skip)]
    pub takeover: Option<Takeover>,
}

/// What follows the conversation in the prompt of the agent that takes a turn over.
#[derive(Debug, Clone)]
pub struct Takeover {
    pub messages: Vec<Message>,
    /// The last message of the conversation that is among them.
    pub through: Option<String>,
}

/// The route, model and effort that a turn asked for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pick {
    pub route: String,
    pub model: Option<String>,
    pub effort: Option<String>,
}

/// How the agent is to run a turn. The Node API calls these `wishes`.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, TS)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[ts(export, export_to = "config.ts", rename = "Wishes", optional_fields = nullable)]
pub struct TurnSettings {
    pub model: Option<String>,
    pub effort: Option<String>,
    #[ts(as = "Option<Access>", optional)]
    pub access: Access,
    /// dsh's plan mode.
    #[ts(as = "Option<bool>", optional)]
    pub plan: bool,
    /// A tool call named the route, so its `permissionMode` gives no more than `access`.
    #[ts(as = "Option<bool>", optional)]
    pub capped: bool,
    /// The `access` of a subagent's role, or of one above it. Neither the session nor the route gives more.
    pub role_access: Option<Access>,
    pub persona: Option<String>,
    pub tool_filter: Option<ToolFilter>,
    /// A JSON Schema that the answer must fit.
    #[ts(type = "object | null", optional)]
    pub schema: Option<Schema>,
    /// The CLI's own means for a schema have failed, so only the prompt asks for it.
    #[serde(skip)]
    pub withholds_schema: bool,
    /// A throwaway session without tools.
    #[serde(skip)]
    pub throwaway: bool,
    /// Set by the agent's actor if it may delegate.
    #[serde(skip)]
    pub leading: Option<Leading>,
    /// Set on a route's fallback, which gets no more rights than this would have had.
    #[serde(skip)]
    pub picked: Option<Pick>,
    /// Set by the agent's actor for a subagent that works in one.
    #[serde(skip)]
    pub worktree: Option<Arc<Worktree>>,
    /// Set at the far end of a link, for an agent that works in a copy.
    #[serde(skip)]
    pub copied: Option<Arc<Copied>>,
}

/// What an agent that may delegate is given.
#[derive(Debug, Clone, PartialEq)]
pub struct Leading {
    pub relay: Relay,
    /// How to use the tools, and the roles. A change keeps the process.
    pub instructions: String,
}

impl Leading {
    pub fn digest(&self) -> String {
        uuid::Uuid::new_v5(&uuid::Uuid::NAMESPACE_OID, self.instructions.as_bytes()).to_string()
    }
}

/// The command that a CLI starts as the MCP server with the delegation tools.
#[derive(Debug, Clone, PartialEq)]
pub struct Relay {
    pub program: String,
    /// The name of the socket that the supervisor listens on.
    pub socket: String,
}

impl TurnSettings {
    pub fn set(&mut self, rights: Rights) {
        (self.access, self.plan) = (rights.access, rights.plan);
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "turn.ts")]
pub enum Purpose {
    #[default]
    Turn,
    /// Summarizes `messages` in a throwaway session without tools. It never waits for a process slot.
    Summary,
    /// Has the agent compact its own session, where it can. `messages` is ignored.
    Compact,
    /// Starts the agent, unless it runs, so that it lists its commands. Nothing is sent to the model.
    #[serde(skip)]
    Commands,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(export, export_to = "turn.ts", optional_fields)]
pub struct Message {
    /// Stable and unique within the session. Without one, the message counts as new.
    pub id: Option<String>,
    /// dsh's `source.kind` (`user`, `model`, `tool`, `coordinator`...), or `source.plugin` for kind `plugin`.
    /// Default: `user`.
    #[serde(default)]
    #[ts(as = "Option<String>", optional)]
    pub source: String,
    /// For a model's message, the route that wrote it.
    pub route: Option<String>,
    /// The resume state stored with a model's message.
    #[ts(type = "unknown", optional)]
    pub resume: Option<serde_json::Value>,
    pub parts: Vec<Part>,
}

#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
#[ts(export, export_to = "turn.ts")]
pub enum Part {
    Text { text: String },
    Image(Image),
    ToolCall { name: String, arguments: String },
    ToolResult { text: String },
}

/// The absolute folder that a request's `cwd` stands for.
pub fn workspace(cwd: Option<&Path>) -> Result<PathBuf, Failure> {
    std::path::absolute(cwd.unwrap_or(".".as_ref())).map_err(|error| invalid(format!("no working directory: {error}")))
}

impl TurnRequest {
    /// The schema that this turn's answer must fit. A summary or a compaction is no answer.
    pub fn schema(&self) -> Option<&Schema> {
        self.settings.schema.as_ref().filter(|_| self.purpose == Purpose::Turn)
    }

    pub fn root(&self) -> &str {
        self.root.as_ref().or(self.parent.as_ref()).unwrap_or(&self.session)
    }
}

impl Message {
    pub fn user(text: impl Into<String>) -> Self {
        Self { parts: vec![Part::Text { text: text.into() }], ..Self::default() }
    }

    pub fn bytes(&self) -> usize {
        let bytes = |part: &Part| match part {
            Part::Text { text } | Part::ToolResult { text } | Part::ToolCall { arguments: text, .. } => text.len(),
            Part::Image(image) => image.data.len(),
        };
        self.parts.iter().map(bytes).sum()
    }
}
