//! What a `result` line and a retry notice mean.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::tools;
use super::wire::{Tokens, list, text};
use crate::causes::ReportedError;
use crate::common::events::{Event, Finish, NoticeKind, Tool, Usage};
use crate::common::failure::{Cause, Stage};
use crate::common::words::words;
use crate::protocols::lenient::{self, apply, or_default};
use crate::protocols::{Output, Signal};

/// A retry that is further off is not waited for.
const LONGEST_WAIT_SECONDS: f64 = 600.0;
pub const SESSION_NOT_FOUND: &str = "No conversation found";

/// How a `result` line says that the turn ended.
#[apply(_ => #[serde(default, deserialize_with = "or_default")])]
#[derive(Default, Deserialize)]
struct ResultLine<'a> {
    subtype: &'a str,
    is_error: bool,
    terminal_reason: &'a str,
    stop_reason: &'a str,
    startup_failure_reason: &'a str,
    api_error_status: Option<i64>,
    num_turns: u64,
    result: &'a str,
    errors: Vec<Value>,
    error: ErrorMessage,
}

#[apply(_ => #[serde(default, deserialize_with = "or_default")])]
#[derive(Default, Deserialize)]
struct ErrorMessage {
    message: String,
}

/// An `api_retry` line.
#[apply(_ => #[serde(default, deserialize_with = "or_default")])]
#[derive(Default, Deserialize)]
struct RetryNotice<'a> {
    error: &'a str,
    error_status: Option<i64>,
    attempt: Option<u64>,
    max_retries: Option<u64>,
    retry_delay_ms: f64,
    /// Present when the account's allowance is used up.
    usage_limit: Option<Map<String, Value>>,
}

/// `api_error` is the kind of the API failure that the turn ended on, if any.
pub fn finish(result: &Value, api_error: Option<&str>, out: &mut Output) -> Finish {
    let ResultLine {
        subtype, is_error, terminal_reason: reason, stop_reason, api_error_status: status, errors, ..
    } = lenient::read(result);
    if reason.starts_with("aborted") {
        return Finish::Cancelled;
    }
    if stop_reason == "max_tokens" || api_error == Some("max_output_tokens") {
        return Finish::MaxTokens;
    }
    if !is_error && !subtype.starts_with("error") {
        return Finish::Done;
    }
    if reason == "completed" && status.is_none() && api_error.is_none() && !errors.is_empty() {
        // The model answered, and the errors are about tools that were not run.
        out.emit(Event::notice(NoticeKind::Other, complaint(result)));
        return Finish::Done;
    }
    ReportedError { status, code: api_error.unwrap_or_default(), text: &complaint(result) }.failure(Stage::Turn).into()
}

/// The CLI's own words for a failure.
pub fn complaint(result: &Value) -> String {
    let ResultLine { errors, result, error, subtype, .. } = lenient::read(result);
    let errors: Vec<_> = errors.iter().filter_map(Value::as_str).collect();
    [&errors.join("\n"), result, &error.message, subtype]
        .into_iter()
        .find(|words| !words.is_empty())
        .unwrap_or("it reported an error without a message")
        .to_owned()
}

/// The calls that were denied in the turn.
pub fn denials(result: &Value) -> impl Iterator<Item = Tool> {
    let describe =
        |call| tools::describe(text(call, "tool_use_id"), text(call, "tool_name"), call["tool_input"].clone());
    list(result, "permission_denials").iter().map(describe)
}

pub fn session_is_gone(result: &Value) -> bool {
    let ResultLine { startup_failure_reason: reason, num_turns, .. } = lenient::read(result);
    matches!(reason, "resume_target_not_found" | "worktree_resume_refused")
        || (num_turns == 0 && complaint(result).contains(SESSION_NOT_FOUND))
}

/// With `renews_login`, the first refused login does not end the turn: the CLI answers it by fetching a new token.
pub fn retry(notice: &Value, renews_login: bool, out: &mut Output) {
    let notice: RetryNotice = lenient::read(notice);
    let (status, kind, attempt) = (notice.error_status, notice.error, notice.attempt.unwrap_or(1));
    let why = status.map_or_else(
        || words!("the connection failed", "连接失败"),
        |status| words!("HTTP {status}, {kind}", "HTTP {status}，{kind}"),
    );
    let seconds = notice.retry_delay_ms / 1000.0;
    let is_far_off = seconds >= LONGEST_WAIT_SECONDS;
    let minutes = (seconds / 60.0).ceil() as u64;
    let said = match is_far_off {
        true => format!("{}. It can be tried again in {} h {} min.", why.en, minutes / 60, minutes % 60),
        false => why.en.clone(),
    };
    let is_spent = notice.usage_limit.is_some();
    let failure =
        ReportedError { status, code: if is_spent { "billing_error" } else { kind }, text: &said }.failure(Stage::Turn);
    if is_far_off || is_spent {
        return out.signal(Signal::Doomed(failure));
    }
    let of = notice.max_retries.map(|most| words!(" of {most}", "（最多 {most} 次）")).unwrap_or_default();
    let text = words!(
        "The model request failed ({why}). Retry {attempt}{of} in {seconds:.1} s.",
        "模型请求失败（{why}）。{seconds:.1} 秒后进行第 {attempt} 次重试{of}。",
        why,
        of
    );
    let is_login = failure.cause == Cause::Auth;
    if is_login && (attempt > 1 || !renews_login) {
        return out.signal(Signal::Doomed(failure));
    }
    out.emit(Event::notice(NoticeKind::Retry, text));
    if !is_login {
        out.signal(Signal::Retrying(failure));
    }
}

/// Reports tokens after each model request, so that a budget can act within a turn, and settles up at the result.
#[derive(Default)]
pub struct Meter {
    reported: Usage,
}

impl Meter {
    pub fn report(&mut self, usage: Usage, out: &mut Output) {
        if usage != Usage::default() {
            self.reported += usage;
            out.emit(Event::Usage(usage));
        }
    }

    pub fn settle(&mut self, result: &Value, total_cost: &mut Option<f64>, out: &mut Output) {
        let read = |tokens| Usage::from(Tokens::deserialize(tokens).unwrap_or_default());
        let mut spent = Usage::default();
        // Unlike `usage`, this counts subagents.
        match result["model_usage_since_last_result"].as_object() {
            Some(models) => models.values().for_each(|model| spent += read(model)),
            None => spent = read(&result["usage"]),
        }
        // A failed start reports 0 without resetting the total.
        let total = result["total_cost_usd"].as_f64().filter(|total| *total > 0.0);
        let growth = total.map(|total| total - total_cost.filter(|before| *before <= total).unwrap_or(0.0));
        *total_cost = total.or(*total_cost);
        let rest = Usage { cost_usd: spent.cost_usd.or(growth), ..spent.since(&self.reported) };
        self.report(rest, out);
        self.reported = Usage::default();
    }
}
