//! Why a turn failed, in words that say what to do.

use std::fmt;

use serde::{Deserialize, Serialize, Serializer};
use ts_rs::TS;

use crate::common::reason::Reason;
use crate::common::secrets::{Audience, Redact, Redacted, Secrets, redact_each};
use crate::common::words::{Words, words};

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "events.ts")]
pub struct Failure {
    pub stage: Stage,
    pub cause: Cause,
    /// Once a turn has ended with it, the whole text for the user, with the fields below worked in.
    #[serde(serialize_with = "in_english")]
    #[ts(as = "String")]
    pub message: Words,
    pub exit: Option<Exit>,
    /// The end of stderr.
    pub stderr: Option<String>,
    /// The setting or step that helps.
    #[serde(serialize_with = "hint_in_english")]
    #[ts(as = "Option<String>")]
    pub hint: Option<Box<Words>>,
    /// Whether a tool had run, so that no other agent may take the task over.
    pub had_effects: bool,
    /// What the classifier made of it, if anything.
    #[serde(skip)]
    pub reason: Option<Reason>,
}

/// dsh and the Node API are given a turn's failure in English only.
fn in_english<S: Serializer>(words: &Words, serializer: S) -> Result<S::Ok, S::Error> {
    words.en.serialize(serializer)
}

fn hint_in_english<S: Serializer>(hint: &Option<Box<Words>>, serializer: S) -> Result<S::Ok, S::Error> {
    hint.as_ref().map(|hint| &hint.en).serialize(serializer)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS, strum::Display)]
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
    /// The command was not found or could not be started, or the model does not exist.
    Missing,
    Auth,
    /// A rate limit, a usage limit or an empty account.
    RateLimit,
    /// The model API is overloaded, down or out of reach.
    Unavailable,
    /// The route keeps failing to start.
    Paused,
    Timeout,
    /// The process ended before the turn did.
    Crashed,
    /// A limit of the supervisor, the model or the machine was passed.
    Limit,
    /// The agent or its model API reported an error.
    Agent,
    /// The answer does not fit the schema that was asked for.
    Schema,
    /// A fault in the supervisor itself.
    Internal,
}

/// How a process ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export, export_to = "events.ts")]
pub enum Exit {
    Code(i32),
    Signal(i32),
    /// Its keeper was killed, so nobody saw.
    Unknown,
}

impl Failure {
    pub fn new(stage: Stage, cause: Cause, message: impl Into<Words>) -> Self {
        Self {
            stage,
            cause,
            message: message.into(),
            exit: None,
            stderr: None,
            hint: None,
            had_effects: false,
            reason: None,
        }
    }

    /// Sets the cause and the hint that go with `reason`.
    #[must_use]
    pub fn because(self, reason: Reason) -> Self {
        reason.advice().into_iter().fold(Self { cause: reason.cause(), reason: Some(reason), ..self }, Self::hint)
    }

    #[must_use]
    pub fn hint(self, hint: impl Into<Words>) -> Self {
        Self { hint: Some(Box::new(hint.into())), ..self }
    }

    /// `text`, followed by the exit and the end of stderr.
    pub fn with_evidence(&self, mut text: Words) -> Words {
        if let Some(exit) = self.exit.map(Exit::words) {
            text = words!("{text} ({exit})", "{text}（{exit}）", text, exit);
        }
        if let Some(stderr) = &self.stderr {
            text = words!("{text}\nEnd of stderr:\n{stderr}", "{text}\nstderr 的末尾：\n{stderr}", text);
        }
        text
    }
}

impl Redacted<Failure> {
    /// Works the stage, the exit, stderr and the hint into `message`, which is then the whole text for the user. A
    /// message may quote the agent or the route's `env`, so only a redacted failure can be worded.
    #[must_use]
    pub fn worded(self, route: &str) -> Self {
        self.map(|failure| {
            let (stage, what) = (failure.stage, failure.message.map(|text| text.trim_end().to_owned()));
            let lead = failure.with_evidence(words!("{route} failed ({stage}): {what}", "{route}：{what}", what));
            let hint = failure.hint.as_deref().cloned();
            Failure { message: Words::join([lead].into_iter().chain(hint), "\n", "\n"), ..failure }
        })
    }
}

/// The failure of a route or a request that cannot work as given.
pub(crate) fn invalid(message: impl Into<Words>) -> Failure {
    Failure::new(Stage::Config, Cause::Invalid, message)
}

impl Redact for Failure {
    fn redact(&mut self, secrets: &Secrets, _: Audience) {
        // A hint is always in our own words, and must stay a command that can be typed.
        let Self { message, stderr, stage: _, cause: _, exit: _, hint: _, had_effects: _, reason: _ } = self;
        redact_each!(secrets, Audience::Diagnostics; message, stderr);
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message.en)
    }
}

impl std::error::Error for Failure {}

impl Exit {
    pub fn words(self) -> Words {
        match self {
            Self::Code(code) => words!("exit code {code}", "退出码 {code}"),
            Self::Signal(signal) => words!("signal {signal}", "信号 {signal}"),
            Self::Unknown => words!("its keeper was killed", "其看护进程被终止"),
        }
    }
}
