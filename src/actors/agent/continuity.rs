//! Keeps the record of what the agent has seen and how to resume it.

use serde::Deserialize;

use super::process::PreparedLaunch;
use super::turns::{Job, Progress, Running};
use super::{Life, State};
use crate::common::events::{Event, NoticeKind, Usage};
use crate::common::failure::{Cause, Failure, Stage};
use crate::common::reason::Reason;
use crate::common::turn::{MAX_PROMPT_BYTES, Message};
use crate::common::words::{Words, words};
use crate::config::Route;
use crate::history::{self, Handover, Reader};
use crate::protocols::Resume;
use crate::runtime::aside;
use crate::store::Record;

impl State {
    /// Another host on the same home may have gone on with the conversation while this agent was parked.
    pub(super) fn refresh_record(&mut self) {
        if matches!(self.life, Life::Parked)
            && self.jobs.is_empty()
            && let Some(stored) =
                aside(|| self.shared.store.load(self.record.key())).filter(|stored| self.record.accepts(stored))
        {
            if self.key.throwaway.is_some() {
                // A summary has a session of its own, but the same model, which would refuse the same messages.
                return (self.record.refused, self.record.max_history_bytes) =
                    (stored.refused, stored.max_history_bytes);
            }
            self.record = stored;
            self.publish_record();
        }
    }

    fn publish_record(&self) {
        let mut row = self.row.lock();
        row.seen.clone_from(&self.record.seen);
        row.usage = self.record.usage.unwrap_or_default();
    }

    pub(super) fn save_record(&self) {
        self.publish_record();
        if self.key.throwaway.is_none() {
            self.shared.store.save(self.record.key(), &self.record);
        }
    }

    /// Falls back on the copy in the session log, if there is no record or if later ones could not be stored.
    pub(super) fn recover_record(&mut self, job: &Job) {
        if self.process().is_some_and(|process| process.first_prompt.is_some()) || self.key.throwaway.is_some() {
            return;
        }
        let messages = &job.request.messages;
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

    pub(super) fn tell_store_error(&mut self, job: &Job) {
        let error = self.shared.store.error().filter(|_| self.key.throwaway.is_none());
        if !std::mem::replace(&mut self.told_store_error, error.is_some())
            && let Some(error) = error
        {
            let text = words!(
                "The state folder cannot be written ({error}). The conversation goes on, but what was allowed for it \
                 is lost at a restart. Free some space there, or check its permissions.",
                "无法写入状态文件夹（{error}）。对话可以继续，但重启后会丢失已为其授予的许可。请释放该处的空间或检查权限。"
            );
            job.outbox.push(Event::notice(NoticeKind::Other, text));
        }
    }

    /// A session from another folder is rebuilt: some agents would not find it, others would go on working there.
    pub(super) fn resumable(&self, plan: &PreparedLaunch, starts_afresh: bool) -> Option<Resume> {
        let is_usable = plan.route.keeps_session && !starts_afresh && self.record.cwd == plan.launch.command.cwd;
        self.record.native.clone().filter(|_| is_usable)
    }

    fn reader(&self, continues: bool) -> Reader<'_> {
        Reader {
            route: &self.key.route,
            continues,
            seen: self.record.seen.as_deref(),
            known_summary: self.record.known_summary.as_deref(),
            refused: &self.record.refused,
            max_history_bytes: self.record.max_history_bytes,
            ..Reader::default()
        }
    }

    /// The job's prompt, or `None` while the whole history is being fetched.
    pub(super) fn compose<'j>(
        &self,
        job: &'j mut Job,
        plan: &PreparedLaunch,
        continues: bool,
    ) -> Result<Option<&'j Handover>, Failure> {
        // Whether it takes images is certain only after the handshake.
        let takes_images = plan.route.takes_images && self.process().is_none_or(|process| process.takes_images);
        let is_stale = |(made_for, handover): &(bool, Handover)| {
            *made_for != continues || (handover.earlier_images > 0 && !takes_images)
        };
        if job.handover.as_ref().is_none_or(is_stale) {
            let system = job.request.system.as_deref().filter(|_| plan.route.forward_system_prompt);
            let opening: Vec<&str> = system.into_iter().chain(plan.launch.preamble.as_deref()).collect();
            let reader = Reader {
                opening: &opening,
                takes_images,
                reads_agents_md: plan.launch.reads_agents_md,
                keeps_session: plan.route.keeps_session,
                ..self.reader(continues)
            };
            let Some(mut handover) = reader.handover(&job.request.messages, job.request.partial) else {
                if !std::mem::replace(&mut job.awaits_history, true) {
                    job.outbox.ask_for_history();
                }
                return Ok(None);
            };
            if let Some(missed) = self.record.reminder.as_ref().filter(|_| continues && !handover.is_empty()) {
                handover.put_first(missed);
            }
            if let Some(forgotten) = self.record.forgotten.as_ref().filter(|_| continues && !handover.is_empty()) {
                handover.recall(forgotten);
            }
            if let Some(reminder) = plan.launch.reminder.as_ref().filter(|_| !handover.is_empty()) {
                handover.put_first(reminder);
            }
            check(&job.handover.insert((continues, handover)).1, &plan.route)?;
        }
        Ok(job.handover.as_ref().map(|(_, handover)| handover))
    }

    pub(super) fn supply_history(&mut self, turn: u32, messages: Vec<Message>) {
        if let Some(job) = self.jobs.iter_mut().find(|job| job.id == turn) {
            (job.request.messages, job.request.partial, job.awaits_history) = (messages, false, false);
        }
    }

    pub(super) fn record_delivery(&mut self, turn: &mut Running) {
        turn.seen_before.clone_from(&self.record.seen);
        let Some((continues, handover)) = &turn.job.handover else { return };
        let (route, omitted) = (&self.key.route, handover.omitted);
        let rebuilt = handover.rebuilt.then(|| {
            words!(
                "{route} started a new session and was given this conversation's history.",
                "{route} 已开始新会话，并收到了本对话的历史记录。"
            )
        });
        let cut = (omitted > 0).then(|| {
            words!("{omitted} older messages were left out for length.", "因长度所限，省略了 {omitted} 条较早的消息。")
        });
        let text = Words::join(rebuilt.into_iter().chain(cut), " ", "");
        if !text.en.is_empty() && self.key.throwaway.is_none() {
            turn.job.outbox.push(Event::notice(NoticeKind::Rebuilt, text));
        }
        if handover.omitted_images > 0 && self.key.throwaway.is_none() && turn.plan.route.keeps_session {
            let (route, count) = (&self.key.route, handover.omitted_images);
            let text = words!(
                "{route} was not given {count} of the images in earlier messages.",
                "较早消息中有 {count} 张图片未交给 {route}。"
            );
            turn.job.outbox.push(Event::notice(NoticeKind::Other, text));
        }
        let session = self.process().and_then(|process| process.session.clone());
        if session.is_some() || !continues {
            self.record.native = session;
        }
        self.record.cwd.clone_from(&turn.plan.launch.command.cwd);
        self.record.seen.clone_from(&handover.through);
        (self.record.known_summary, self.record.reminder) = (None, None);
        turn.recalls = self.record.forgotten.take().is_some();
        self.save_record();
    }

    pub(super) fn record_usage(&mut self, usage: Usage) {
        if usage != Usage::default() {
            *self.record.usage.get_or_insert_default() += usage;
            self.save_record();
        }
    }

    /// The agent has no way to compact its session, so the next turn starts a new one from the host's summary.
    pub(super) fn drop_session(&mut self) {
        (self.record.native, self.record.forgotten) = (None, None);
        self.retire(words!("it can be compacted only by a new session", "它只能通过新会话来压缩"));
        self.save_record();
    }

    pub(super) fn record_forgotten(&mut self) {
        if let Some((_, handover)) = self.prompted.as_ref().and_then(|turn| turn.job.handover.as_ref()) {
            self.record.forgotten = Some(handover.kept_text());
            self.save_record();
        }
    }

    pub(super) fn record_reminder(&mut self, text: &str) {
        self.record.reminder = Some(history::reminder(self.record.reminder.as_deref(), text));
        self.save_record();
    }

    pub(super) fn record_session(&mut self, session: Resume) {
        let Some(process) = self.process_mut() else { return };
        process.session = Some(session.clone());
        if process.first_prompt.is_some() && process.retired.is_none() && self.record.native.as_ref() != Some(&session)
        {
            self.record.native = Some(session);
            self.save_record();
        }
    }

    pub(super) fn steer(&mut self, turn: u32, messages: &[Message]) -> bool {
        let Some(handover) = self.reader(true).interjection(messages) else { return true };
        let Some(process) = self.process() else { return false };
        let is_open = |running: &Running| {
            running.job.id == turn && running.verdict.is_none() && running.progress == Progress::Working
        };
        let is_delivered = self.running().next().is_some_and(is_open)
            && !self.holds_back_message
            && check(&handover, &process.plan.route).is_ok()
            && (process.takes_images || handover.prompt.images.is_empty())
            && process.link.speak(|protocol, out| protocol.steer(&handover.prompt, out));
        if is_delivered {
            self.record.seen = handover.through;
            self.save_record();
        }
        self.holds_back_message = !is_delivered && self.running().next().is_some();
        is_delivered
    }

    pub(super) fn summarized(&mut self, messages: &[Message], summary: String) {
        if self.reader(self.record.native.is_some()).has_seen_all(messages) {
            self.record.known_summary = Some(summary);
            self.save_record();
        }
    }
}

fn check(handover: &Handover, route: &Route) -> Result<(), Failure> {
    if !route.takes_images && !handover.prompt.images.is_empty() {
        return Err(no_images());
    }
    let bytes = handover.bytes();
    if bytes > MAX_PROMPT_BYTES {
        let message =
            format!("the prompt has {} MiB, and the limit is {} MiB", bytes.div_ceil(1 << 20), MAX_PROMPT_BYTES >> 20);
        return Err(Failure::new(Stage::Config, Cause::Limit, message).because(Reason::TooLong));
    }
    Ok(())
}

pub(super) fn no_images() -> Failure {
    let failure = Failure::new(Stage::Config, Cause::Invalid, "it does not take images");
    Failure { reason: Some(Reason::Content), ..failure }.hint("Send the message without them, or pick another agent.")
}
