//! What Codex reports. Only the running turn of our own thread reaches the reply.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;

use super::{Codex, Native, items};
use crate::causes::{ReportedError, readable};
use crate::common::events::{Event, Finish, NoticeKind, Todo};
use crate::common::failure::{Failure, Stage};
use crate::common::quota::UsageLimit;
use crate::common::words::words;
use crate::protocols::notices::{self, WARNING_LEVELS};
use crate::protocols::rpc::{Params, Streamed, text};
use crate::protocols::{Output, Signal, recap};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Delta<'a> {
    #[serde(borrow)]
    thread_id: Cow<'a, str>,
    #[serde(borrow)]
    turn_id: Cow<'a, str>,
    #[serde(borrow)]
    item_id: Cow<'a, str>,
    delta: String,
}

/// The fields that are used of any notification. The rest is never parsed.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Notification {
    thread_id: Option<String>,
    turn_id: Option<String>,
    turn: NativeTurn,
    item: Value,
    summary_index: u64,
    token_usage: Value,
    rate_limits: RateLimits,
    plan: Vec<Todo>,
    from_model: String,
    to_model: String,
    will_retry: bool,
    error: Value,
    request_id: Value,
    message: Option<String>,
    summary: Option<String>,
}

/// Without its items, which repeat what has been reported.
#[derive(Default, Deserialize)]
#[serde(default)]
struct NativeTurn {
    id: String,
    status: String,
    error: Value,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct RateLimits {
    /// `codex` for the limits on all use.
    limit_id: Option<String>,
    limit_name: Option<String>,
    primary: Option<Window>,
    secondary: Option<Window>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Window {
    used_percent: f64,
    window_duration_mins: Option<u64>,
    resets_at: Option<i64>,
}

impl Codex {
    /// The fast path. False if the line is not a delta.
    pub(super) fn read_delta(&mut self, line: &[u8], out: &mut Output) -> bool {
        let message = serde_json::from_slice::<Streamed<Delta>>(line);
        message.map(|Streamed { method, params }| self.on_delta(&method, params, out)).is_ok()
    }

    fn is_current(&self, thread: &str, turn: &str) -> bool {
        thread == self.thread.id && self.native.as_ref().is_some_and(|native| native.id == turn)
    }

    fn on_delta(&mut self, method: &str, Delta { thread_id, turn_id, item_id, delta }: Delta, out: &mut Output) {
        if !self.is_current(&thread_id, &turn_id) {
            return;
        }
        match method {
            "item/agentMessage/delta" => {
                if item_id != self.streamed_item {
                    self.streamed_item = item_id.into_owned();
                }
                self.reply.push(delta, out);
            }
            "item/reasoning/summaryTextDelta" | "item/reasoning/textDelta" => {
                out.emit(Event::Reasoning { text: delta })
            }
            "item/commandExecution/outputDelta" => self.items.add_output(&thread_id, &item_id, &delta),
            _ => {}
        }
    }

    pub(super) fn on_notification(&mut self, method: &str, params: Params, out: &mut Output) {
        let Some(params) = params.read::<Notification>() else { return out.noise(&format!("an unreadable {method}")) };
        let thread = params.thread_id.as_deref().unwrap_or_default();
        let turn = params.turn_id.as_ref().unwrap_or(&params.turn.id).as_str();
        let (ours, current) = (thread == self.thread.id, self.is_current(thread, turn));
        match method {
            "turn/started" if ours && turn != self.last_native_id => self.on_turn_start(turn, out),
            "turn/completed" if current => self.on_turn_end(&params.turn, out),
            "turn/started" if !ours => {
                self.subagents.insert(thread.to_owned(), turn.to_owned());
                if self.cancelled {
                    self.interrupt_native(thread, turn, out);
                }
                self.report_background(out);
            }
            "turn/completed" | "thread/closed" if !ours => {
                self.subagents.remove(thread);
                self.items.end_turn(thread, false, out);
                if params.turn.status != "completed" {
                    self.end_commands(thread, out);
                }
                self.report_background(out);
            }
            "item/started" | "item/completed" => {
                self.on_item(thread, &params.item, method == "item/completed", current, out);
            }
            "item/reasoning/summaryPartAdded" if current && params.summary_index != 0 => {
                out.emit(Event::Reasoning { text: "\n\n".to_owned() });
            }
            "thread/tokenUsage/updated" => {
                let step = self.meter.record(thread, &params.token_usage);
                if let Some(usage) = step.filter(|_| current || self.subagents.contains_key(thread)) {
                    out.emit(Event::Usage(usage));
                }
                if let Some(total) = params.token_usage["total"]["totalTokens"].as_u64().filter(|_| current) {
                    out.lookup = self.rollout.reach(total);
                }
            }
            "account/rateLimits/updated" => self.on_limits(params.rate_limits, out),
            "model/rerouted" if current => notices::model_changed(&params.from_model, &params.to_model, out),
            "turn/plan/updated" if current => {
                self.reply.reset();
                notices::todo_list(params.plan, out);
            }
            // An error that is not retried comes again with the turn's end.
            "error" if current && params.will_retry => self.on_retry(&params.error, out),
            "serverRequest/resolved" => self.requests.withdraw(&params.request_id, out),
            "warning" | "configWarning" | "deprecationNotice" => {
                out.noise(&params.message.or(params.summary).unwrap_or_default());
            }
            _ => {}
        }
    }

    fn on_limits(&mut self, RateLimits { limit_id, limit_name, primary, secondary }: RateLimits, out: &mut Output) {
        let scope = limit_id.filter(|id| id != "codex").map(|id| limit_name.unwrap_or(id));
        let mut limits = Vec::new();
        for Window { used_percent, window_duration_mins: minutes, resets_at } in primary.into_iter().chain(secondary) {
            let limit = UsageLimit { minutes, scope: scope.clone(), used_percent: Some(used_percent), resets_at };
            // At 100%, the turn's failure says so.
            if self.native.is_some() && (WARNING_LEVELS[0]..100.0).contains(&used_percent) {
                self.limits.warn(&limit, out);
            }
            limits.push(limit);
        }
        if !limits.is_empty() {
            out.signal(Signal::Limits(limits));
        }
    }

    fn on_retry(&mut self, error: &Value, out: &mut Output) {
        let details = error["additionalDetails"].as_str().unwrap_or_default();
        let notice = readable(&complaint(error));
        // Many proxies refuse a WebSocket, and Codex then goes on over HTTPS. So this is only a notice, and only a
        // failure over HTTPS counts.
        if details.contains("url: ws") {
            return out.emit(Event::notice(NoticeKind::Retry, notice));
        }
        // If there are details, they hold the cause, and the message only counts the attempts.
        let said = if details.is_empty() { &notice } else { details };
        self.reply.retry(&notice, report(error, said).failure(Stage::Turn), out);
    }

    fn on_turn_start(&mut self, id: &str, out: &mut Output) {
        if self.turn.is_none() && !std::mem::replace(&mut self.own_turn, true) {
            out.signal(Signal::OwnTurn);
        }
        self.native = Some(Native { id: id.to_owned(), started: true });
        if self.cancelled {
            self.interrupt_native(&self.thread.id.clone(), id, out);
        }
    }

    fn on_turn_end(&mut self, turn: &NativeTurn, out: &mut Output) {
        let outcome = match turn.status.as_str() {
            "interrupted" => Finish::Cancelled,
            "failed" => failure(&turn.error).into(),
            _ => Finish::Done,
        };
        if outcome != Finish::Done {
            // Codex forgets a message that it had not finished, so it is reminded of that text.
            recap::remind_of_text(self.reply.open_message(), out);
        }
        self.last_native_id = self.native.take().map(|native| native.id).unwrap_or_default();
        self.reply.end_message();
        if self.cancelled {
            self.end_commands(&self.thread.id.clone(), out);
        }
        self.items.end_turn(&self.thread.id, true, out);
        self.report_background(out);
        if std::mem::take(&mut self.own_turn) {
            self.finish(outcome, out);
        } else if let Some(turn) = &mut self.turn {
            turn.outcome = Some(outcome);
        }
    }

    fn on_item(&mut self, thread: &str, item: &Value, ended: bool, current: bool, out: &mut Output) {
        if let Some(tool) = items::tool(item, ended) {
            if current && !ended {
                self.rollout.note_shown(&tool.id);
            }
            if ended {
                self.items.end(thread, &tool.id);
                self.report_background(out);
            } else if current || self.subagents.contains_key(thread) {
                self.items.start(thread, tool.clone());
            }
            if current {
                self.reply.reset();
                out.emit(Event::Tool(Box::new(tool)));
            }
            return;
        }
        match item["type"].as_str().filter(|_| current && ended) {
            Some("agentMessage") => {
                if item["id"] != self.streamed_item {
                    self.reply.push(text(&item["text"]).unwrap_or_default(), out);
                }
                self.reply.end_message();
            }
            Some("plan") => {
                self.reply.end_message();
                self.reply.push(text(&item["text"]).unwrap_or_default(), out);
                self.reply.end_message();
                if let Some(turn) = self.turn.as_mut().filter(|_| !self.own_turn) {
                    turn.plan = text(&item["text"]);
                }
            }
            Some("contextCompaction") => out.emit(Event::notice(
                NoticeKind::Other,
                words!("Codex compacted its context.", "Codex 已压缩其上下文。"),
            )),
            _ => {}
        }
    }
}

fn failure(error: &Value) -> Failure {
    let said = complaint(error);
    report(error, if said.is_empty() { "the turn failed, with no reason given" } else { &said }).failure(Stage::Turn)
}

fn complaint(error: &Value) -> String {
    [&error["message"], &error["additionalDetails"]].into_iter().filter_map(text).collect::<Vec<_>>().join(": ")
}

/// `codexErrorInfo` is a code, or an object from a code to its details.
fn report<'a>(error: &'a Value, text: &'a str) -> ReportedError<'a> {
    let info = &error["codexErrorInfo"];
    match info.as_object().and_then(|info| info.iter().next()) {
        Some((code, details)) => ReportedError { status: details["httpStatusCode"].as_i64(), code, text },
        None => ReportedError { status: None, code: info.as_str().unwrap_or_default(), text },
    }
}
