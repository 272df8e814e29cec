//! `session/update` notifications.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use super::envelope::Envelope;
use super::usage::Counts;
use super::{Acp, Dialect, Turn, vibe};
use crate::causes::{ReportedError, readable};
use crate::common::events::{Event, NoticeKind, Usage};
use crate::common::failure::Stage;
use crate::protocols::rpc::{Params, Streamed};
use crate::protocols::{Output, notices};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Chunked<'a> {
    #[serde(default)]
    session_id: String,
    #[serde(borrow)]
    update: Chunk<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Chunk<'a> {
    session_update: ChunkKind,
    #[serde(borrow)]
    content: Content<'a>,
    message_id: Option<String>,
    #[serde(rename = "_meta")]
    meta: Option<Box<Meta>>,
}

/// All of a chunk but its text.
pub struct Header {
    session_id: String,
    kind: ChunkKind,
    message_id: Option<String>,
    meta: Option<Box<Meta>>,
}

#[derive(Deserialize, PartialEq)]
enum ChunkKind {
    #[serde(rename = "agent_message_chunk")]
    Message,
    #[serde(rename = "agent_thought_chunk")]
    Thought,
}

#[derive(Deserialize)]
struct Content<'a> {
    #[serde(borrow)]
    text: &'a RawValue,
}

/// Any agent may put anything here, so no field has a type that could fail the chunk.
#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct Meta {
    /// Qwen Code: one model request.
    usage: Value,
    /// Qwen Code: it comes from a subagent.
    parent_tool_call_id: Option<IgnoredAny>,
    /// Qwen Code: it is about this task.
    background_task: Value,
    source: Value,
    /// Gemini CLI: the stream was cut.
    retry: Value,
}

/// Enough of an update to tell whether the rest is of use.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Addressed<'a> {
    #[serde(default)]
    session_id: String,
    #[serde(borrow)]
    update: &'a RawValue,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Tagged {
    session_update: String,
}

impl Acp {
    /// The fast path. False if the line is anything but a piece of text or reasoning.
    pub(super) fn read_chunk(&mut self, line: &[u8], out: &mut Output) -> bool {
        let repeated = |(envelope, header): (Envelope, Header)| Some((envelope.open(line)?, header, Some(envelope)));
        let Some((text, header, envelope)) = self.last_chunk.take().and_then(repeated).or_else(|| parse_chunk(line))
        else {
            return false;
        };
        self.on_chunk(&header, text, out);
        self.last_chunk = envelope.map(|envelope| (envelope, header));
        true
    }

    fn on_chunk(&mut self, Header { session_id, kind, message_id, meta }: &Header, text: String, out: &mut Output) {
        if let Some(mode) = text.strip_prefix("[MODE_UPDATE] ").filter(|mode| self.settings.has_mode(mode)) {
            return self.settings.mode_is(&mode.into());
        }
        if !self.in_turn() {
            return out.noise(&text);
        }
        if self.copilot.as_mut().is_some_and(|events| events.takes_aside(&text)) {
            return;
        }
        if meta.as_ref().is_some_and(|meta| self.on_meta(meta, kind, &text, out)) || *session_id != self.session.id {
            return;
        }
        if let Some(id) = message_id {
            if self.cancelled_message_id.as_ref() == Some(id) {
                return;
            } else if *kind == ChunkKind::Message && *id != self.message_id {
                self.message_id.clone_from(id);
                self.next_step(out);
            }
        }
        match kind {
            ChunkKind::Message => self.reply.push(text, out),
            ChunkKind::Thought if is_retry_notice(&text) => self.on_retry(&text, out),
            ChunkKind::Thought if text.is_empty() => {}
            ChunkKind::Thought => out.emit(Event::Reasoning { text }),
        }
    }

    fn on_retry(&mut self, notice: &str, out: &mut Output) {
        // The error stands between `[Retry 1/10]` and the wait.
        let error = notice.split_once("] ").map_or(notice, |(_, rest)| rest);
        let error = error.rsplit_once(". Retrying in").map_or(error, |(error, _)| error);
        self.reply.retry(readable(notice), ReportedError::worded(error).failure(Stage::Turn), out);
    }

    /// opencode takes a cancel during a subagent's work for that subagent alone, and goes on.
    fn next_step(&mut self, out: &mut Output) {
        self.reply.end_message();
        if self.cancelled {
            self.send_cancel(out);
        }
    }

    /// True if the chunk's text is no part of the reply.
    fn on_meta(&mut self, meta: &Meta, kind: &ChunkKind, text: &str, out: &mut Output) -> bool {
        if let Ok(counts) = Counts::deserialize(&meta.usage) {
            self.meter.request(counts.usage(), out);
        }
        if meta.background_task.is_object() && meta.source != "background_notification_response" {
            if meta.source == "background_notification" {
                self.tools.background_reported(&meta.background_task, out);
                out.emit(Event::notice(NoticeKind::Other, text));
            }
            return true;
        }
        if meta.retry == true && *kind == ChunkKind::Thought {
            self.on_retry(text.trim_matches(['_', '[', ']']), out);
            return true;
        }
        meta.parent_tool_call_id.is_some()
    }

    pub(super) fn on_update(&mut self, params: Params, out: &mut Output) {
        let Some(Addressed { session_id, update }) = params.read() else { return };
        let Ok(Tagged { session_update }) = serde_json::from_str(update.get()) else { return };
        let update = || serde_json::from_str::<Value>(update.get()).unwrap_or_default();
        let ours = session_id == self.session.id;
        match session_update.as_str() {
            kind @ ("tool_call" | "tool_call_update") if self.in_turn() => {
                if kind == "tool_call" {
                    self.next_step(out);
                    self.reply.reset();
                    // A tool call shows that the model request before it is over, so its tokens can be looked up.
                    out.lookup = self.meter.lookup(&self.session.id);
                }
                let mut update = update();
                self.copilot.iter().for_each(|events| events.complete(&mut update));
                if self.speaks(Dialect::Vibe) {
                    vibe::complete(&mut update);
                }
                let left_plan_mode = self.tools.update(&update, kind == "tool_call", out);
                for (id, params) in self.kilo.as_mut().map(|early| early.released_by(&update)).unwrap_or_default() {
                    self.on_permission_request(id, params, out);
                }
                if left_plan_mode && let Some(change) = self.settings.mode_change(&self.tuning) {
                    self.set(change, out);
                }
            }
            "plan" if ours && self.in_turn() => {
                if let Ok(todos) = Vec::deserialize(&update()["entries"]) {
                    self.reply.reset();
                    notices::todo_list(todos, out);
                }
            }
            "usage_update" if ours && self.in_turn() => {
                let update = update();
                self.meter.context_size(u32::deserialize(&update["used"]).unwrap_or_default(), out);
                self.on_cost(&update["cost"], out);
                if self.speaks(Dialect::Vibe) {
                    self.meter.totals(vibe::totals(&update["_meta"]), out);
                }
            }
            "current_mode_update" if ours => self.settings.mode_is(&update()["currentModeId"]),
            "config_option_update" if ours => {
                let before = self.settings.model().filter(|_| matches!(self.turn, Some(Turn::Sent)));
                self.settings.read_options(&update(), out);
                if let Some((from, to)) = before.zip(self.settings.model()).filter(|(from, to)| from != to) {
                    notices::model_changed(&from, &to, out);
                }
            }
            "available_commands_update" => {
                self.commands.listed(&update()["availableCommands"], out);
                self.advance(out);
            }
            _ => {}
        }
    }

    /// The cost is the session's running total. The rest of a `usage_update` is how full the context is.
    fn on_cost(&mut self, cost: &Value, out: &mut Output) {
        let Some(total) = cost["amount"].as_f64().filter(|_| cost["currency"] == "USD") else { return };
        let before = *self.cost.get_or_insert(total);
        let spent = if total < before { total } else { total - before };
        if spent > 0.0 {
            out.emit(Event::Usage(Usage { cost_usd: Some(spent), ..Usage::default() }));
            self.cost = Some(total);
        }
        self.save_session(out);
    }
}

fn parse_chunk(line: &[u8]) -> Option<(String, Header, Option<Envelope>)> {
    let message: Streamed<Chunked> = serde_json::from_slice(line).ok()?;
    let Chunked { session_id, update } = (message.method == "session/update").then_some(message.params)?;
    let Chunk { session_update: kind, content: Content { text }, message_id, meta } = update;
    let header = Header { session_id, kind, message_id, meta };
    Some((serde_json::from_str(text.get()).ok()?, header, Envelope::around(text, line)))
}

/// Gemini CLI passes these off as thoughts: `[Retry 1/10] ...`.
fn is_retry_notice(text: &str) -> bool {
    text.strip_prefix("[Retry ").is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))
}
