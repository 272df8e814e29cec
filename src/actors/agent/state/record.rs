//! One conversation's resume record: what the agent has seen, and how a new process continues its session.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use tokio::sync::watch;

use super::{Job, PreparedLaunch};
use crate::actors::shared::Key;
use crate::actors::snapshot::AgentSnapshot;
use crate::common::events::Usage;
use crate::common::failure::{Failure, Stage};
use crate::common::reason::Reason;
use crate::common::turn::{Leading, Message, Takeover};
use crate::history::{self, Handover, Reader};
use crate::protocols::Resume;
use crate::runtime::aside;
use crate::store::{Outside, Record, Store};

/// A shorter message is not what made a request too long.
const LONG_MESSAGE_BYTES: usize = 4000;
const MAX_REFUSED: usize = 256;
const MAX_ALLOWED_CALLS: usize = 1024;

pub struct ResumeRecord {
    key: Key,
    record: Record,
    store: Arc<Store>,
    snapshot: watch::Sender<AgentSnapshot>,
    /// The last message that the agent had been sent before the latest prompt.
    seen_before_prompt: Option<String>,
    /// The latest prompt began with an earlier one that the agent may have lacked.
    has_repeated_prompt: bool,
    /// The messages of the last turn, if the model API rejected it for no known reason.
    rejected: Option<Vec<String>>,
    /// The user has heard that the record cannot be stored.
    told_store_error: bool,
}

impl ResumeRecord {
    pub fn new(key: Key, store: Arc<Store>, snapshot: watch::Sender<AgentSnapshot>) -> Self {
        Self {
            record: Record::new(&key.session, &key.route),
            key,
            store,
            snapshot,
            seen_before_prompt: None,
            has_repeated_prompt: false,
            rejected: None,
            told_store_error: false,
        }
    }

    /// The record of a throwaway agent is never stored.
    fn is_kept(&self) -> bool {
        self.key.throwaway.is_none()
    }

    fn publish(&self) {
        self.snapshot.send_modify(|snapshot| {
            snapshot.seen.clone_from(&self.record.seen);
            snapshot.usage = self.record.usage.unwrap_or_default();
        });
    }

    fn save(&self) {
        self.publish();
        if self.is_kept() {
            self.store.save(self.record.key(), &self.record);
        }
    }

    /// Reads the stored record again.
    pub fn reload(&mut self) {
        let stored = aside(|| self.store.load(self.record.key()));
        let Some(stored) = stored.filter(|stored| self.record.accepts(stored)) else { return };
        if self.is_kept() {
            self.record = stored;
            self.publish();
        } else {
            // A summary has a session of its own, but the same model, which would refuse the same messages.
            (self.record.refused, self.record.max_history_bytes) = (stored.refused, stored.max_history_bytes);
        }
    }

    /// Falls back on the copy in the session log, if there is no record or if later ones could not be stored.
    pub fn recover_from_log(&mut self, messages: &[Message]) {
        if !self.is_kept() {
            return;
        }
        let Some((reply, state)) = self.reader(false).logged_state(messages) else { return };
        let Some(logged) = Record::deserialize(state).ok().filter(|logged| self.record.accepts(logged)) else { return };
        let place = |seen: &Option<String>| messages.iter().rposition(|message| seen.is_some() && message.id == *seen);
        if self.record.native.is_none() && self.record.seen.is_none() {
            self.record = logged;
            self.record.seen = reply.map(str::to_owned);
        } else if place(&self.record.seen).zip(place(&logged.seen)).is_some_and(|(stored, logged)| stored < logged) {
            let allowed = std::mem::take(&mut self.record.allowed);
            self.record = logged;
            self.record.allowed = allowed;
        }
    }

    /// What goes into the session log with a reply, if there is a session to resume.
    pub fn for_log(&self) -> Option<Record> {
        (self.record.native.is_some() && self.is_kept()).then(|| self.record.for_log())
    }

    /// Why the record cannot be stored. It is given once, until storing has worked again.
    pub fn new_store_error(&mut self) -> Option<String> {
        let error = self.store.error().filter(|_| self.is_kept());
        let was_told = std::mem::replace(&mut self.told_store_error, error.is_some());
        error.filter(|_| !was_told)
    }

    /// The session to resume. One from another folder is not: some agents would not find it, and others would go on
    /// working there.
    pub fn resumable(&self, prepared: &PreparedLaunch) -> Option<Resume> {
        let is_usable = prepared.route.keeps_session && self.record.cwd == prepared.launch.command.cwd;
        self.record.native.clone().filter(|_| is_usable)
    }

    fn reader(&self, continues: bool) -> Reader<'_> {
        Reader {
            route: &self.key.route,
            continues,
            seen: self.record.seen.as_deref(),
            known_summary: self.record.known_summary.as_deref(),
            took_over: self.record.took_over,
            refused: &self.record.refused,
            max_history_bytes: self.record.max_history_bytes,
            ..Reader::default()
        }
    }

    /// The prompt for `request`. `None` if that takes the whole conversation, and the request has only its end.
    pub fn compose(
        &self,
        job: &Job,
        prepared: &PreparedLaunch,
        continues: bool,
        takes_images: bool,
    ) -> Option<Handover> {
        let request = &job.request;
        let PreparedLaunch { route, launch, .. } = prepared;
        let system = request.system.as_deref().filter(|_| route.forward_system_prompt);
        let opening: Vec<&str> = system.into_iter().chain(launch.preamble.as_deref()).collect();
        let reader = Reader {
            opening: &opening,
            takes_images,
            reads_agents_md: launch.reads_agents_md,
            keeps_session: route.keeps_session,
            ..self.reader(continues)
        };
        let mut handover = match job.repair() {
            None if let Some(Takeover { messages, through }) = &request.takeover => Handover {
                through: through.clone().or_else(|| request.messages.last()?.id.clone()),
                ..reader.handover(&[&request.messages[..], messages].concat(), request.partial)?
            },
            None => reader.handover(&request.messages, request.partial)?,
            // The caller's history has neither of the two messages, so what the agent has seen of that stays the same.
            Some([_, repair]) if continues => {
                Handover { through: self.record.seen.clone(), ..reader.interjection(std::slice::from_ref(repair))? }
            }
            Some(exchange) => Handover {
                through: self.record.seen.clone(),
                ..reader.handover(&[&request.messages[..], exchange].concat(), request.partial)?
            },
        };
        if !handover.is_empty() {
            if continues {
                self.record.reminder.iter().for_each(|missed| handover.put_first(missed));
                self.record.forgotten.iter().for_each(|forgotten| handover.recall(forgotten));
            }
            self.news_of_roles(prepared, continues).iter().for_each(|news| handover.put_first(news));
            launch.reminder.iter().for_each(|reminder| handover.put_first(reminder));
            let worktree = prepared.settings.worktree.iter().filter(|_| !continues && !prepared.settings.throwaway);
            request.news.iter().for_each(|news| handover.put_first(news));
            worktree.for_each(|worktree| handover.put_first(&worktree.introduction()));
            request.schema().iter().for_each(|schema| handover.put_last(&schema.instruction()));
        }
        Some(handover)
    }

    /// A CLI reads a server's instructions once at most, and may keep them over a resume.
    fn news_of_roles(&self, prepared: &PreparedLaunch, continues: bool) -> Option<String> {
        let leading = prepared.settings.leading.as_ref()?;
        let has_changed = self.record.roles.as_ref().map(|told| *told != leading.digest());
        let opening = match prepared.route.lead_introduction() {
            Some(introduction) if !continues || has_changed.is_none() => introduction,
            _ if has_changed == Some(true) => "The roles of the server `supervisor` have changed.",
            _ => return None,
        };
        Some(format!("{opening} {}", leading.instructions))
    }

    /// What is new in `messages`, to be sent in mid-turn.
    pub fn interjection(&self, messages: &[Message]) -> Option<Handover> {
        self.reader(true).interjection(messages)
    }

    /// The messages that such a prompt holds.
    pub fn typed<'m>(&self, messages: &'m [Message]) -> Vec<&'m Message> {
        self.reader(true).typed(messages)
    }

    pub fn interjected(&mut self, handover: Handover) {
        self.record.seen = handover.through;
        self.save();
    }

    /// The job's prompt has gone to a process. `session` is the one that the process has reported, if any.
    pub fn prompted(&mut self, job: &Job, prepared: &PreparedLaunch, session: Option<Resume>) {
        self.seen_before_prompt.clone_from(&self.record.seen);
        let Some(handover) = job.handover() else { return };
        if session.is_some() || !job.continues_session() {
            self.record.native = session;
        }
        self.record.cwd.clone_from(&prepared.launch.command.cwd);
        self.record.seen.clone_from(&handover.through);
        self.record.took_over = job.request.takeover.is_some();
        if self.record.roles.is_some() || prepared.route.lead_introduction().is_some() {
            self.record.roles = prepared.settings.leading.as_ref().map(Leading::digest).or(self.record.roles.take());
        }
        (self.record.known_summary, self.record.reminder) = (None, None);
        self.has_repeated_prompt = self.record.forgotten.take().is_some();
        self.save();
    }

    /// The latest prompt counts as not sent.
    pub fn take_back_prompt(&mut self) {
        self.record.seen.clone_from(&self.seen_before_prompt);
        self.save();
    }

    /// The agent no longer has the session. With `resends`, the latest prompt counts as not sent.
    pub fn lose_session(&mut self, resends: bool) {
        if resends {
            self.record.seen = self.seen_before_prompt.take();
        }
        self.record.native = None;
        self.save();
    }

    /// The next turn starts a new session from the host's history.
    pub fn drop_session(&mut self) {
        (self.record.native, self.record.forgotten) = (None, None);
        self.save();
    }

    /// The agent's CLI has read the roles from our MCP server. It may still go by any that it was told before.
    pub fn read_roles(&mut self, leading: &Leading) {
        self.record.roles.get_or_insert_with(|| leading.digest());
    }

    pub fn set_session(&mut self, session: Resume) {
        if self.record.native.as_ref() != Some(&session) {
            self.record.native = Some(session);
            self.save();
        }
    }

    /// The id of the agent's own session, and the folder in which that began.
    pub fn session(&self) -> Option<(&str, &Path)> {
        Some((&self.record.native.as_ref()?.id, &self.record.cwd))
    }

    pub fn outside(&self) -> Option<Outside> {
        self.record.outside
    }

    pub fn is_away(&self) -> bool {
        self.record.is_away()
    }

    /// The stored record that another route has for this conversation.
    pub fn of_route(&self, route: &str) -> Option<Record> {
        aside(|| self.store.load(Record::new(&self.key.session, route).key()))
    }

    /// The user takes the session to a terminal.
    pub fn leave(&mut self) {
        self.record.native.iter_mut().for_each(Resume::forget_cost);
        self.record.outside = Some(Outside::Terminal);
        self.save();
    }

    pub fn set_outside(&mut self, outside: Option<Outside>) {
        if self.record.outside != outside {
            self.record.outside = outside;
            self.save();
        }
    }

    /// The conversation goes on in the session `id`. Gives the id of the one that it replaces.
    pub fn import(&mut self, id: String, cwd: PathBuf) -> Option<String> {
        let record = &mut self.record;
        let replaced = record.native.take_if(|native| native.id != id).map(|native| native.id);
        if record.native.is_none() {
            record.native = Some(Resume { id, ..Resume::default() });
            (record.forgotten, record.reminder, record.known_summary, record.roles) = (None, None, None, None);
        }
        record.native.iter_mut().for_each(Resume::forget_cost);
        (record.cwd, record.fallback, record.outside) = (cwd, None, Some(Outside::Imported));
        self.save();
        replaced
    }

    pub fn fallback(&self) -> Option<&str> {
        self.record.fallback.as_deref()
    }

    pub fn set_fallback(&mut self, route: Option<String>) {
        if self.record.fallback != route {
            self.record.fallback = route;
            self.save();
        }
    }

    pub fn add_usage(&mut self, usage: Usage) {
        if usage != Usage::default() {
            *self.record.usage.get_or_insert_default() += usage;
            self.save();
        }
    }

    /// The agent has dropped this prompt from its history, so it goes ahead of the next one.
    pub fn repeat_prompt(&mut self, handover: &Handover) {
        self.record.forgotten = Some(handover.kept_text());
        self.save();
    }

    /// The agent crashed with no sign that it had stored this prompt. A prompt that itself repeated an earlier one is
    /// not repeated, because it may be what crashes the agent.
    pub fn repeat_prompt_after_crash(&mut self, handover: &Handover, keeps_session: bool) {
        if !self.has_repeated_prompt {
            self.record.forgotten = keeps_session.then(|| handover.kept_text());
            self.save();
        }
    }

    /// `text` goes ahead of the next prompt.
    pub fn remind(&mut self, text: &str) {
        self.record.reminder = Some(history::reminder(self.record.reminder.as_deref(), text));
        self.save();
    }

    /// If the agent has seen all of `messages`, their summary holds nothing new and need not be sent to it.
    pub fn summarized(&mut self, messages: &[Message], summary: String) {
        if self.reader(self.record.native.is_some()).has_seen_all(messages) {
            self.record.known_summary = Some(summary);
            self.save();
        }
    }

    /// Whether the user has allowed the call with this digest for the rest of the conversation.
    pub fn allows(&self, digest: &String) -> bool {
        self.record.allowed.contains(digest)
    }

    pub fn allowed(&self) -> Vec<String> {
        self.record.allowed.clone()
    }

    pub fn allow(&mut self, digest: String) {
        let allowed = &mut self.record.allowed;
        allowed.drain(..(allowed.len() + 1).saturating_sub(MAX_ALLOWED_CALLS));
        allowed.push(digest);
        self.save();
    }

    /// A turn has ended without a failure. `holds_history` if the agent's session now has the whole conversation.
    pub fn note_no_refusal(&mut self, holds_history: bool) {
        self.rejected = None;
        if holds_history {
            // By the time the history is next handed over, the session may be on a larger model.
            self.record.max_history_bytes = None;
        }
    }

    /// What the model API refused would go out again with every later message, from our history or from the agent's
    /// session. So it is left out of our history, and the session is dropped. True if the session was dropped.
    pub fn note_refusal(&mut self, job: &Job, failure: &Failure) -> bool {
        let Some(handover) = job.handover() else { return false };
        // If the model has begun to work on a message, it has not refused that message.
        let asked = if job.outbox.tally().had_effects { Vec::new() } else { handover.asked.clone() };
        let asked_bytes = handover.bytes() - handover.history_bytes;
        let refused = match (failure.reason, self.rejected.take()) {
            (Some(Reason::TooLong), _) if asked_bytes > handover.history_bytes.max(LONG_MESSAGE_BYTES) => asked,
            (Some(Reason::TooLong), _) => {
                let shorter = (handover.history_bytes > LONG_MESSAGE_BYTES).then_some(handover.history_bytes / 4);
                self.record.max_history_bytes = shorter.or(self.record.max_history_bytes);
                Vec::new()
            }
            (Some(Reason::Content), _) => asked,
            (Some(Reason::Session), _) => Vec::new(),
            // Twice in a row, it may be the first message that the session keeps sending.
            (Some(Reason::Rejected), Some(first)) => first,
            (Some(Reason::Rejected), None) => {
                self.rejected = Some(asked);
                return false;
            }
            _ => return false,
        };
        self.record.refused.extend(refused);
        self.record.refused.drain(..self.record.refused.len().saturating_sub(MAX_REFUSED));
        let drops_session = failure.stage == Stage::Turn;
        if drops_session {
            self.drop_session();
        } else {
            self.save();
        }
        drops_session
    }
}
