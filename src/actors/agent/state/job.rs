//! A turn as it was asked for, with what has been worked out for it while it waits for a process.

use std::sync::Arc;

use tokio::time::Instant;

use super::{Failover, PreparedLaunch};
use crate::actors::outbox::Writer;
use crate::actors::policy::admission::Urgency;
use crate::common::events::{Event, NoticeKind};
use crate::common::failure::{Cause, Failure, Stage};
use crate::common::reason::Reason;
use crate::common::schema::Mismatch;
use crate::common::turn::{MAX_PROMPT_BYTES, Message, Purpose, TurnRequest};
use crate::common::words::{Words, words};
use crate::history::Handover;
use crate::protocols::Prompt;

const MAX_COLLISIONS: u32 = 4;
/// The turn itself may be what ends its pod, as by using up the memory.
const MAX_LOST_PODS: u32 = 2;

pub struct Job {
    pub id: u32,
    pub request: TurnRequest,
    pub outbox: Writer,
    /// Set if other routes can take the turn.
    pub failover: Option<Failover>,
    prepared: Option<Arc<PreparedLaunch>>,
    /// The prompt.
    handover: Option<Handover>,
    /// The prompt was made for a session that the agent already has, and not for a new one.
    continues_session: bool,
    awaits_history: bool,
    /// Resuming has failed, so this turn starts a new session.
    starts_afresh: bool,
    /// When its process was spawned, if it had to wait for that.
    spawned_at: Option<Instant>,
    told_backoff: bool,
    /// How often its process has been started again because another was setting up the same files.
    collisions: u32,
    lost_pods: u32,
    /// An answer that did not fit the turn's schema, and the message that asks for its repair.
    repair: Option<[Message; 2]>,
}

impl Job {
    pub fn new(id: u32, request: TurnRequest, outbox: Writer, failover: Option<Failover>) -> Self {
        if failover.is_some() {
            outbox.keep_log();
        }
        outbox.set_limit(request.max_output_bytes);
        if request.purpose == Purpose::Summary || request.schema().is_some() {
            outbox.keep_text();
        }
        Self {
            id,
            request,
            outbox,
            failover,
            prepared: None,
            handover: None,
            continues_session: false,
            awaits_history: false,
            starts_afresh: false,
            spawned_at: None,
            told_backoff: false,
            collisions: 0,
            lost_pods: 0,
            repair: None,
        }
    }

    pub fn urgency(&self) -> Urgency {
        match self.request.purpose {
            Purpose::Turn | Purpose::Commands => Urgency::Turn,
            Purpose::Summary | Purpose::Compact => Urgency::Now,
        }
    }

    pub fn notify(&self, kind: NoticeKind, text: Words) {
        self.outbox.push(Event::notice(kind, text));
    }

    pub fn prepared(&self) -> Option<&Arc<PreparedLaunch>> {
        self.prepared.as_ref()
    }

    pub fn set_prepared(&mut self, prepared: Arc<PreparedLaunch>) {
        self.prepared = Some(prepared);
    }

    pub fn handover(&self) -> Option<&Handover> {
        self.handover.as_ref()
    }

    pub fn continues_session(&self) -> bool {
        self.continues_session
    }

    /// Whether the prompt has yet to be made, or was made for another session or an agent that takes images.
    pub fn needs_handover(&self, continues_session: bool, takes_images: bool) -> bool {
        self.handover.as_ref().is_none_or(|handover| {
            self.continues_session != continues_session || (handover.prompt.earlier_images > 0 && !takes_images)
        })
    }

    pub fn set_handover(&mut self, handover: Handover, continues_session: bool) {
        (self.handover, self.continues_session) = (Some(handover), continues_session);
    }

    pub fn discard_handover(&mut self) {
        self.handover = None;
    }

    pub fn repair(&self) -> Option<&[Message; 2]> {
        self.repair.as_ref()
    }

    pub fn set_repair(&mut self, answer: String, mismatch: &Mismatch) {
        self.repair =
            Some([Message { source: "model".into(), ..Message::user(answer) }, Message::user(mismatch.repair().en)]);
    }

    /// Readies a job that has run for a further prompt.
    pub fn start_over(&mut self) {
        (self.handover, self.starts_afresh, self.spawned_at) = (None, false, None);
        self.outbox.keep_text();
    }

    /// Asks the turn's reader for the whole conversation, once.
    pub fn ask_for_history(&mut self) {
        if !std::mem::replace(&mut self.awaits_history, true) {
            self.outbox.ask_for_history();
        }
    }

    pub fn awaits_history(&self) -> bool {
        self.awaits_history
    }

    pub fn supply_history(&mut self, messages: Vec<Message>) {
        (self.request.messages, self.request.partial, self.awaits_history) = (messages, false, false);
    }

    pub fn starts_afresh(&self) -> bool {
        self.starts_afresh
    }

    pub fn start_afresh(&mut self) {
        self.starts_afresh = true;
    }

    pub fn spawned_at(&self) -> Option<Instant> {
        self.spawned_at
    }

    pub fn set_spawned_at(&mut self, at: Instant) {
        self.spawned_at = Some(at);
    }

    /// Counts a start that failed because another process was setting up the same files. False past the limit.
    pub fn retry_after_collision(&mut self) -> bool {
        self.collisions += 1;
        self.collisions <= MAX_COLLISIONS
    }

    pub fn may_lose_pod(&self) -> bool {
        self.lost_pods < MAX_LOST_PODS
    }

    pub fn lose_pod(&mut self) {
        self.lost_pods += 1;
        self.start_over();
    }

    /// Tells the user, once, that the turn waits out a backoff.
    pub fn tell_backoff(&mut self, until: Instant) {
        if !std::mem::replace(&mut self.told_backoff, true) {
            let (route, seconds) = (&self.request.route, (until - Instant::now()).as_secs_f32());
            let text = words!(
                "{route} has crashed more than once. It restarts in {seconds:.1} s.",
                "{route} 已多次崩溃，将在 {seconds:.1} 秒后重启。"
            );
            self.notify(NoticeKind::Queued, text);
        }
    }

    pub fn prompt_mut(&mut self) -> Option<&mut Prompt> {
        self.handover.as_mut().map(|handover| &mut handover.prompt)
    }
}

pub fn check_images(handover: &Handover, takes_images: bool) -> Result<(), Failure> {
    if !takes_images && !handover.prompt.images.is_empty() {
        let failure = Failure::new(Stage::Config, Cause::Invalid, "it does not take images");
        let hint = "Send the message without them, or pick another agent.";
        return Err(Failure { reason: Some(Reason::Content), ..failure }.hint(hint));
    }
    Ok(())
}

/// Refuses a prompt that is too large, or has images for an agent that takes none.
pub fn check_prompt(handover: &Handover, takes_images: bool) -> Result<(), Failure> {
    check_images(handover, takes_images)?;
    let bytes = handover.bytes();
    if bytes > MAX_PROMPT_BYTES {
        let message =
            format!("the prompt has {} MiB, and the limit is {} MiB", bytes.div_ceil(1 << 20), MAX_PROMPT_BYTES >> 20);
        return Err(Failure::new(Stage::Config, Cause::Limit, message).because(Reason::TooLong));
    }
    Ok(())
}
