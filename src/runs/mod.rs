//! The history of runs: who ran, for whom, what it did and what that cost. `docs/history.md` describes it.

mod credentials;
mod database;
mod query;
mod recorder;
mod recording;
#[cfg(test)]
mod tests;

pub use query::{Grouping, Lane, RunHistory, RunQuery, Timeline, Total};
pub use recorder::{Recorder, Task, TaskRecorder, store_before_exit};
pub use recording::{Recording, TurnRecording};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::common::events::{ToolStatus, Usage};
use crate::delegation::Status;

/// One turn of an agent CLI, or one task of a subagent on one route. Users have these stored, so a field keeps its name
/// and a new one has a default.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(export, export_to = "runs.ts")]
pub struct Run {
    pub id: String,
    /// The same for all runs of a conversation and of the subagents beneath it.
    pub tree: String,
    pub front_end: FrontEnd,
    pub kind: RunKind,
    /// For a subagent, its `subagent_id`.
    pub session: String,
    /// The session that it worked for.
    pub parent: Option<String>,
    pub role: Option<String>,
    pub label: Option<String>,
    /// The route, or a provider of dsh.
    pub agent: String,
    pub model: Option<String>,
    /// Absent if it ran here.
    pub machine: Option<String>,
    pub folder: Option<String>,
    /// The start of what it was asked.
    pub prompt: Option<String>,
    /// In milliseconds since 1970.
    pub started_at: i64,
    /// The start by the local clock, as `2027-01-02 15:04:05`.
    pub local_time: String,
    /// When it ended. If it is running or was interrupted, when it was last heard of.
    pub updated_at: i64,
    pub outcome: Status,
    pub error: Option<String>,
    /// Only while it is running.
    pub doing: Option<Activity>,
    pub commands: Vec<Command>,
    pub denied: Vec<String>,
    pub files: Vec<ChangedFile>,
    pub omitted: Omitted,
    /// Its own, without that of its subagents.
    pub usage: Usage,
}

impl Run {
    /// What it was for, in a line.
    pub fn title(&self) -> &str {
        self.label.as_ref().or(self.prompt.as_ref()).map_or("", String::as_str)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
#[ts(export, export_to = "runs.ts")]
pub enum FrontEnd {
    Dsh,
    Mcp,
    CommandLine,
    #[default]
    NodeApi,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
#[ts(export, export_to = "runs.ts")]
pub enum RunKind {
    #[default]
    Turn,
    /// A subagent's, with all the turns that it took.
    Task,
    /// A turn that the agent began by itself.
    OwnTurn,
    Compaction,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "camelCase")]
#[ts(export, export_to = "runs.ts")]
pub enum Activity {
    Thinking,
    Writing,
    Tool { title: String },
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "runs.ts", rename = "RunCommand")]
pub struct Command {
    pub command: String,
    pub status: ToolStatus,
    pub exit_code: Option<i32>,
}

/// The lines are counted where the folder was compared before and after, which is done for subagents.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[ts(export, export_to = "runs.ts", rename = "RunFile")]
pub struct ChangedFile {
    pub path: String,
    pub added: Option<u32>,
    pub removed: Option<u32>,
}

/// How many more there were than a run has room for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, TS)]
#[ts(export, export_to = "runs.ts")]
pub struct Omitted {
    pub commands: usize,
    pub denied: usize,
    pub files: usize,
}

fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}
