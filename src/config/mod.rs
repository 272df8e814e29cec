//! Routes, presets and limits.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::events::{ReportedModel, Tool};
use crate::failure::{Cause, Failure};
use crate::process::{Command, Env};
use crate::protocols::{Setup, Tuning};

/// What the session allows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
#[ts(export, export_to = "config.ts")]
pub enum Access {
    ReadOnly,
    #[default]
    WorkspaceWrite,
    DangerFullAccess,
}

/// What a turn wants of its agent.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, TS)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[ts(export, export_to = "config.ts", optional_fields = nullable)]
pub struct Wishes {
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
    pub persona: Option<String>,
    pub tool_filter: Option<ToolFilter>,
    /// A throwaway session without tools.
    #[serde(skip)]
    pub throwaway: bool,
}

/// dsh's names for tools, or the CLI's own.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[ts(export, export_to = "config.ts", optional_fields)]
pub struct ToolFilter {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allow: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deny: Option<Vec<String>>,
}

/// A wrong field. It never holds a value of `env`.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[ts(export, export_to = "config.ts")]
pub struct Problem {
    /// Such as `agents.mine.output`.
    pub path: String,
    pub message: String,
}

/// What routes are resolved against.
#[derive(Clone, Default, PartialEq)]
pub struct Host {
    /// The host's environment, not yet scrubbed.
    pub env: Env,
    /// Our own binary: the keeper and the `demo` agent.
    pub binary: PathBuf,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Limits {
    pub max_processes: usize,
    pub max_memory_bytes: u64,
    pub idle: Duration,
}

impl Limits {
    /// Reads the `supervisor` row. A wrong field keeps its default.
    pub fn parse(_row: &serde_json::Value) -> (Self, Vec<Problem>) {
        todo!()
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self { max_processes: 16, max_memory_bytes: u64::MAX, idle: Duration::from_secs(600) }
    }
}

/// What the settings page may change about a route.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "config.ts", optional_fields)]
pub struct RouteSettings {
    pub enabled: Option<bool>,
    pub default_model: Option<String>,
    pub permission_mode: Option<String>,
}

#[derive(Clone, Default)]
pub struct Routes {
    /// Enabled or not, discovered ones included.
    pub all: IndexMap<String, Arc<Route>>,
    pub problems: Vec<Problem>,
}

impl Routes {
    /// Reads the `dsh-host` row, applies `settings` (route name to [`RouteSettings`]) and discovers presets on the PATH.
    pub fn parse(_row: &serde_json::Value, _settings: &serde_json::Value, _host: &Arc<Host>) -> Self {
        todo!()
    }

    /// The enabled route, or why there is none: its problems, or the valid names.
    pub fn get(&self, _name: &str) -> Result<&Arc<Route>, Failure> {
        todo!()
    }

    /// Every route, disabled and broken ones too.
    pub fn describe(&self, _reported: &dyn Fn(&str) -> Vec<ReportedModel>) -> Vec<RouteInfo> {
        todo!()
    }
}

/// Equal routes start the same process, so a reload leaves their agents alone.
#[derive(Clone, PartialEq)]
pub struct Route {
    pub name: String,
    pub timeout: Option<Duration>,
    pub grace: Duration,
    pub forward_system_prompt: bool,
    /// The CLI reads AGENTS.md by itself.
    pub reads_agents_md: bool,
    /// The CLI keeps its own session. If not, every turn sends the whole transcript.
    pub keeps_session: bool,
    pub takes_images: bool,
}

impl Route {
    /// Called when a process is to start and when the wishes change. A live process is kept if `command` and `setup`
    /// come out the same. Refuses what cannot be enforced.
    pub fn launch(&self, _cwd: &Path, _wishes: &Wishes) -> Result<Launch, Failure> {
        todo!()
    }

    /// `text` without the values of `env` and of passed credentials.
    pub fn redact(&self, _text: &str) -> String {
        todo!()
    }

    /// The setting or step that helps with this cause: how to install, how to log in, `passEnv` for a withheld key.
    pub fn hint(&self, _cause: Cause) -> Option<String> {
        todo!()
    }
}

#[derive(Clone)]
pub struct Launch {
    pub command: Command,
    pub setup: Setup,
    pub tuning: Tuning,
    pub policy: Policy,
    /// A persona that the CLI has no mechanism for. It goes ahead of a session's first prompt.
    pub preamble: Option<String>,
    /// Goes ahead of this turn's prompt: the instruction to plan, where the CLI has no plan mode.
    pub reminder: Option<String>,
}

/// Decides the permission requests that the CLI passes on.
#[derive(Debug, Clone, PartialEq)]
pub struct Policy {}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Allow,
    Ask,
    Deny,
}

impl Policy {
    pub fn judge(&self, _tool: &Tool) -> Verdict {
        todo!()
    }

    /// One sentence that names the setting which would allow `tool`.
    pub fn how_to_allow(&self, _tool: &Tool) -> String {
        todo!()
    }
}

/// A route as the picker and the settings page see it. It holds no command, argument or `env`.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "config.ts")]
pub struct RouteInfo {
    pub id: String,
    pub name: String,
    pub preset: Option<String>,
    pub enabled: bool,
    /// If there are any, a turn on this route fails with them.
    pub problems: Vec<Problem>,
    /// `default` first.
    pub models: Vec<ModelInfo>,
    pub default_model: Option<String>,
    pub permission_mode: Option<String>,
    pub permission_modes: Vec<String>,
    pub keeps_session: bool,
    pub takes_images: bool,
    pub forward_system_prompt: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "config.ts")]
pub struct ModelInfo {
    pub id: String,
    pub name: String,
    /// Never set for an agent that keeps its own session, so that dsh does not compact it.
    pub context_window: Option<u64>,
    pub efforts: Vec<String>,
}
