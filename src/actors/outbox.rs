//! A turn's bounded channel of events, from the agent to its one reader.

use std::ops::Deref;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Notify;

use super::calls::Calls;
use crate::common::events::{Event, Finish, Refusal, Subject, Tool, ToolKind, Usage};
use crate::common::failure::{Cause, Failure, Stage};
use crate::common::secrets::{Redacted, Secrets};
use crate::common::turn::TurnRequest;
use crate::config::Route;
use crate::history::TurnLog;
use crate::runs::TurnRecording;
use crate::store::Record;

/// With this much unread, the agent's output is left in its pipe.
const CAPACITY_BYTES: usize = 1 << 20;
const MAX_TURN_BYTES: usize = 256 << 20;
const EVENT_OVERHEAD_BYTES: usize = 128;

/// All that has come since the last batch. Adjacent deltas are joined.
#[derive(Debug, Default)]
pub struct Batch {
    pub events: Vec<Event>,
    /// The turn waits for [`Turn::supply_history`](super::Turn::supply_history).
    pub history_needed: bool,
}

/// What a turn has done so far.
#[derive(Debug, Clone, Copy, Default)]
pub struct Tally {
    pub usage: Usage,
    pub bytes: usize,
    /// How many events have shown the model at work, which is all but notices.
    pub progress: usize,
    pub tools_running: usize,
    /// A tool has run, or may have.
    pub had_effects: bool,
    /// A tool ran that may have left a process.
    pub ran_command: bool,
    /// The reader is holding the agent up.
    pub is_full: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Flow {
    #[default]
    Bounded,
    /// Nobody reads yet, and perhaps nobody will, so the agent must not wait.
    Unread,
    /// The turn is being ended. The agent's acknowledgement comes after its pending output, so output that does not fit
    /// is dropped.
    Draining,
}

#[derive(Default)]
pub struct Outbox {
    state: Mutex<State>,
    readable: Notify,
    writable: Notify,
}

#[derive(Default)]
struct State {
    batch: Batch,
    unread_bytes: usize,
    /// Lower than [`MAX_TURN_BYTES`], for a reader that can store less.
    limit: Option<usize>,
    flow: Flow,
    finished: bool,
    is_claimed: bool,
    tally: Tally,
    calls: Calls,
    kept_text: Option<String>,
    /// Kept only for a turn that another agent could take over.
    log: Option<TurnLog>,
    resume: Option<Record>,
    recording: Option<TurnRecording>,
}

impl Outbox {
    pub fn push(&self, event: Event) {
        self.extend([event]);
    }

    pub fn extend(&self, events: impl IntoIterator<Item = Event>) {
        let mut state = self.state.lock();
        events.into_iter().for_each(|event| state.push(event));
        if !state.batch.events.is_empty() {
            self.readable.notify_one();
        }
    }

    pub fn allow(&self, call: &str) {
        self.end_call(|calls| calls.allow(call));
    }

    pub fn refuse(&self, asked: Redacted<Tool>, refusal: Refusal) {
        self.end_call(|calls| calls.refuse(asked.into_inner(), refusal));
    }

    fn end_call(&self, end: impl FnOnce(&mut Calls) -> Option<Box<Tool>>) {
        let state = &mut *self.state.lock();
        if let Some(tool) = end(&mut state.calls) {
            let event = Event::Tool(tool);
            state.recording.iter_mut().for_each(|recording| recording.hear(&event));
            state.log.iter_mut().for_each(|log| log.hear(&event));
            state.batch.events.push(event);
            self.readable.notify_one();
        }
    }

    /// From here on the history of runs hears the events. A turn that one agent only passes on stays one run.
    pub fn record(&self, request: &TurnRequest, route: Option<&Route>, begin: impl FnOnce() -> TurnRecording) {
        self.state.lock().recording.get_or_insert_with(begin).describe(request, route);
    }

    pub fn end_recording(&self, finish: &Redacted<Finish>) {
        self.state.lock().recording.take().into_iter().for_each(|recording| recording.finish(finish));
    }

    pub fn has_called(&self, tool: &str) -> bool {
        self.state.lock().calls.called.contains(tool)
    }

    pub fn take_edited(&self) -> Vec<String> {
        std::mem::take(&mut self.state.lock().calls.edited)
    }

    pub fn ask_for_history(&self) {
        self.state.lock().batch.history_needed = true;
        self.readable.notify_one();
    }

    /// Ends the turn, unless it has ended. Tools that never reported get their last event first.
    pub fn finish(&self, finish: Redacted<Finish>, resume: Option<Record>) {
        self.end_recording(&finish);
        let finish = finish.into_inner();
        let state = &mut *self.state.lock();
        if std::mem::replace(&mut state.finished, true) {
            return;
        }
        state.batch.events.extend(state.calls.end_turn(&finish).map(Event::Tool));
        state.batch.events.push(Event::Finish(finish));
        state.resume = resume;
        self.readable.notify_one();
        self.writable.notify_one();
    }

    pub fn keep_log(&self) {
        self.state.lock().log.get_or_insert_default();
    }

    pub fn with_log<T>(&self, use_log: impl FnOnce(&mut TurnLog) -> T) -> Option<T> {
        self.state.lock().log.as_mut().map(use_log)
    }

    /// The turn goes on with another agent, whose calls and usage start from nothing. Gives the titles of the calls that
    /// `failure` has cut off.
    pub fn change_agent(&self, failure: &Failure) -> Vec<String> {
        let state = &mut *self.state.lock();
        state.batch.events.extend(std::mem::take(&mut state.calls).end_turn(&failure.clone().into()).map(Event::Tool));
        state.tally = Tally { bytes: state.tally.bytes, had_effects: failure.had_effects, ..Tally::default() };
        state.log.as_mut().map(TurnLog::cut_off).unwrap_or_default()
    }

    pub fn set_flow(&self, flow: Flow) {
        let mut state = self.state.lock();
        if state.flow != Flow::Draining {
            state.flow = flow;
        }
        self.writable.notify_one();
    }

    /// For a turn that the agent began by itself. True only for the first caller, which then reads or drops the turn.
    pub fn claim(&self) -> bool {
        !std::mem::replace(&mut self.state.lock().is_claimed, true)
    }

    pub fn is_claimed(&self) -> bool {
        self.state.lock().is_claimed
    }

    pub fn set_limit(&self, bytes: Option<usize>) {
        self.state.lock().limit = bytes;
    }

    /// The limit on the turn's output, once it has been passed.
    pub fn passed_limit(&self) -> Option<usize> {
        let state = self.state.lock();
        Some(state.limit.unwrap_or(MAX_TURN_BYTES).min(MAX_TURN_BYTES)).filter(|limit| state.tally.bytes > *limit)
    }

    pub fn flow(&self) -> Flow {
        self.state.lock().flow
    }

    pub fn tally(&self) -> Tally {
        let state = self.state.lock();
        Tally { tools_running: state.calls.running(), is_full: state.is_full(), ..state.tally }
    }

    /// From here on, keeps a copy of the answer: the text since the last tool began or background work reported.
    pub fn keep_text(&self) {
        self.state.lock().kept_text = Some(String::new());
    }

    pub fn take_kept_text(&self) -> Option<String> {
        self.state.lock().kept_text.take()
    }

    pub fn resume(&self) -> Option<Record> {
        self.state.lock().resume.clone()
    }

    pub fn is_finished(&self) -> bool {
        self.state.lock().finished
    }

    /// Waits until the reader has caught up.
    pub async fn room(&self) {
        while self.state.lock().is_full() {
            self.writable.notified().await;
        }
    }

    /// Empty only after the batch that held `Finish`.
    pub async fn next(&self) -> Batch {
        loop {
            if let Some(batch) = self.try_next() {
                return batch;
            }
            self.readable.notified().await;
        }
    }

    fn try_next(&self) -> Option<Batch> {
        let mut state = self.state.lock();
        if state.batch.events.is_empty() && !state.batch.history_needed && !state.finished {
            return None;
        }
        if state.is_full() {
            self.writable.notify_one();
        }
        state.unread_bytes = 0;
        Some(std::mem::take(&mut state.batch))
    }
}

impl State {
    fn is_full(&self) -> bool {
        self.flow == Flow::Bounded && !self.finished && self.unread_bytes >= CAPACITY_BYTES
    }

    fn push(&mut self, event: Event) {
        if self.finished || matches!(&event, Event::Tool(tool) if !self.calls.report(tool)) {
            return;
        }
        self.recording.iter_mut().for_each(|recording| recording.hear(&event));
        self.log.iter_mut().for_each(|log| log.hear(&event));
        let bytes = self.count(&event);
        self.tally.progress += usize::from(!matches!(event, Event::Notice(_) | Event::Route(_)));
        if self.flow == Flow::Draining && self.unread_bytes >= 2 * CAPACITY_BYTES {
            return;
        }
        self.unread_bytes += bytes;
        self.tally.bytes += bytes;
        match (self.batch.events.last_mut(), event) {
            (_, Event::Text { text } | Event::Reasoning { text }) if text.is_empty() => {}
            (Some(Event::Text { text }), Event::Text { text: more })
            | (Some(Event::Reasoning { text }), Event::Reasoning { text: more }) => text.push_str(&more),
            (_, event) => self.batch.events.push(event),
        }
    }

    /// Adds the event to the tally and returns about how much memory it takes.
    fn count(&mut self, event: &Event) -> usize {
        if let Some(kept) = self.kept_text.as_mut().filter(|_| event.supersedes_answer()) {
            kept.clear();
        }
        match event {
            Event::Text { text } => {
                if let Some(kept) = &mut self.kept_text {
                    kept.push_str(text);
                }
                text.len()
            }
            Event::Reasoning { text } => text.len(),
            Event::Tool(tool) => {
                self.tally.had_effects = true;
                self.tally.ran_command |= matches!(tool.kind, ToolKind::Execute | ToolKind::Delegate | ToolKind::Other);
                EVENT_OVERHEAD_BYTES + tool.approximate_bytes()
            }
            Event::Usage(usage) => {
                self.tally.usage += *usage;
                EVENT_OVERHEAD_BYTES
            }
            Event::Notice(notice) => EVENT_OVERHEAD_BYTES + notice.text.en.len() + notice.text.zh.len(),
            Event::Request(request) => {
                let Subject::Permission { tool } = &request.subject else { return EVENT_OVERHEAD_BYTES };
                self.calls.asked(tool);
                EVENT_OVERHEAD_BYTES + tool.approximate_bytes()
            }
            Event::Withdrawn { .. } | Event::Structured { .. } | Event::Route(_) | Event::Finish(_) => {
                EVENT_OVERHEAD_BYTES
            }
        }
    }
}

/// The writing end of an outbox. Dropping it ends the turn, so a panic or a dead mailbox cannot leave a reader waiting.
pub struct Writer(pub Arc<Outbox>);

impl Deref for Writer {
    type Target = Arc<Outbox>;

    fn deref(&self) -> &Arc<Outbox> {
        &self.0
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        if !self.is_finished() {
            let message =
                "The supervisor stopped this conversation: it is shutting down, or it met a fault of its own.";
            let failure = Failure::new(Stage::Turn, Cause::Internal, message);
            let finish = Failure { had_effects: self.tally().had_effects, ..failure }.into();
            self.finish(Secrets::default().redact(finish), None);
        }
    }
}
