//! Why a turn failed, in words that say what to do.

use std::fmt;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "events.ts")]
pub struct Failure {
    pub stage: Stage,
    pub cause: Cause,
    /// Once a turn has ended with it, the whole text for the user, with the fields below worked in.
    pub message: String,
    pub exit: Option<Exit>,
    /// The end of stderr.
    pub stderr: Option<String>,
    /// The setting or step that helps.
    pub hint: Option<String>,
    /// Whether a tool had run, so that no other agent may take the task over.
    pub had_effects: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS, strum::Display)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "lowercase")]
#[ts(export, export_to = "events.ts")]
pub enum Stage {
    Config,
    Spawn,
    Handshake,
    Turn,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "events.ts")]
pub enum Cause {
    /// The route or the request cannot work as given.
    Invalid,
    /// The command was not found or could not be started.
    Missing,
    Auth,
    RateLimit,
    /// The route keeps failing to start.
    Paused,
    Timeout,
    /// The process ended before the turn did.
    Crashed,
    /// A stated limit was passed.
    Limit,
    /// The agent or its model API reported an error.
    Agent,
    /// A fault in the supervisor itself.
    Internal,
}

/// How a process ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "events.ts")]
pub enum Exit {
    Code(i32),
    Signal(i32),
    /// Its keeper was killed, so nobody saw.
    Unknown,
}

impl Failure {
    pub fn new(stage: Stage, cause: Cause, message: impl Into<String>) -> Self {
        Self { stage, cause, message: message.into(), exit: None, stderr: None, hint: None, had_effects: false }
    }

    #[must_use]
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Works the stage, the exit, stderr and the hint into `message`.
    #[must_use]
    pub fn worded(self, route: &str) -> Self {
        let mut message = format!("{route} failed ({}): {}", self.stage, self.message.trim_end());
        if let Some(exit) = self.exit {
            message += &format!(" ({exit})");
        }
        if let Some(stderr) = &self.stderr {
            message += &format!("\nEnd of stderr:\n{stderr}");
        }
        if let Some(hint) = &self.hint {
            message += &format!("\n{hint}");
        }
        Self { message, ..self }
    }
}

impl Cause {
    /// What a model API's HTTP status means.
    pub fn of_http_status(status: i64) -> Self {
        match status {
            401 | 403 => Self::Auth,
            429 => Self::RateLimit,
            _ => Self::Agent,
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exit code {code}"),
            Self::Signal(signal) => write!(f, "signal {signal}"),
            Self::Unknown => f.write_str("its keeper was killed"),
        }
    }
}
