//! Qwen Code and opencode retry a model request without a word over ACP. Their presets have them log it to stderr.

use super::{Acp, Dialect, vibe};
use crate::causes::{ReportedError, explained};
use crate::common::failure::{Cause, Failure, Stage};
use crate::common::reason::Reason;
use crate::common::words::words;
use crate::protocols::{Output, rpc};

/// What the log has shown of this turn.
#[derive(Default)]
pub struct Log {
    /// The failed request that the user was last told of, while none has succeeded since.
    told: Option<String>,
    failures: u32,
    /// An attempt has begun, and no failure has been logged for it.
    is_attempting: bool,
}

enum Logged {
    /// A new model request begins, so what was logged before is about one that is over.
    Next,
    Attempt,
    Failure(String),
}

impl Acp {
    /// opencode passes on an API's words without its status. It retries only a fault of the service.
    pub(super) fn failure_of_prompt(&self, error: &rpc::Error) -> Failure {
        if let Some(words) = vibe::without_link(&error.message()).filter(|_| self.speaks(Dialect::Vibe)) {
            return ReportedError::worded(&words).failure(Stage::Turn);
        }
        match super::failure(error, Stage::Turn) {
            failure if failure.reason.is_none() && error.name() == Some("APIError") => {
                explained(failure, if self.log.failures > 1 { Reason::Unavailable } else { Reason::Unexplained })
            }
            failure => failure,
        }
    }

    pub(super) fn on_log(&mut self, line: &str, out: &mut Output) {
        if !self.in_turn() || self.cancelled {
            return;
        }
        let error = match opencode(line, &self.session.id).or_else(|| client_library(line)) {
            Some(Logged::Failure(error)) => {
                self.log.is_attempting = false;
                error
            }
            Some(Logged::Next) => return self.log = Log::default(),
            // A stream that was cut shows only in the attempt that follows.
            Some(Logged::Attempt) if self.log.is_attempting => "stream disconnected".to_owned(),
            Some(Logged::Attempt) => return self.log.is_attempting = true,
            None => return,
        };
        self.on_failed_request(error, out);
    }

    pub(super) fn on_failed_request(&mut self, error: String, out: &mut Output) {
        self.log.failures = self.log.failures.saturating_add(1);
        let failure = ReportedError::worded(&error).failure(Stage::Turn);
        // The CLI retries only these causes. It gives up on the others at once, and its response then says more than
        // the log.
        let is_retried = matches!(failure.cause, Cause::RateLimit | Cause::Unavailable) || failure.reason.is_none();
        // Qwen Code makes dozens of attempts. After a cut stream, each one starts the text over.
        let is_news = self.log.told.as_ref() != Some(&error) || failure.reason == Some(Reason::Connection);
        if is_retried && is_news {
            let why = failure.message.clone();
            let notice = words!(
                "A model request failed, and the agent may wait and try again: {why}",
                "模型请求失败，智能体可能会等待后重试：{why}",
                why
            );
            self.log.told = Some(error);
            self.reply.retry(notice, failure, out);
        }
    }
}

/// `message=process` begins a request, `message=stream` each attempt at it, and `message="stream error"` ends one with
/// `error.error="AI_APICallError: Overloaded"`. A small model's requests are for titles.
fn opencode(line: &str, session: &str) -> Option<Logged> {
    let (_, entry) = line.split_once(" message=")?;
    let (fields, error) = entry.split_once(" error.error=").unwrap_or((entry, ""));
    let has = |wanted: &str| fields.split(' ').any(|field| field == wanted);
    if !has(&format!("session.id={session}")) || has("small=true") {
        return None;
    }
    match fields.split(' ').next()? {
        "process" if line.contains(" level=INFO ") => Some(Logged::Next),
        "stream" => Some(Logged::Attempt),
        _ if fields.starts_with(r#""stream error" "#) => {
            let error: String = serde_json::Deserializer::from_str(error).into_iter().next()?.ok()?;
            Some(Logged::Failure(error.replacen("AI_APICallError: ", "", 1)))
        }
        _ => None,
    }
}

/// The client libraries of OpenAI and Anthropic: `[log_1a2b] post URL failed with status 429 in 5ms - retrying, ...`.
fn client_library(line: &str) -> Option<Logged> {
    let line = line.strip_prefix("[log_").filter(|line| !line.ends_with("not retryable"))?;
    if line.contains(" succeeded with status ") {
        return Some(Logged::Next);
    }
    let status = line.split_once(" failed with status ").and_then(|(_, rest)| rest.split(' ').next());
    let is_unreachable = line.contains("] connection failed") || line.contains("] connection timed out");
    let error = status.map(|status| format!("HTTP {status}")).or(is_unreachable.then(|| "connection error".into()));
    error.map(Logged::Failure)
}
